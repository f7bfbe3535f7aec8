import asyncio
from contextlib import AsyncExitStack, aclosing

from pitbird.browser import tabs
from pitbird.browser.pool import BrowserPool
from pitbird.browser.traffic import Traffic

SLOW_TO_READ = """<script>const quick = getComputedStyle
getComputedStyle = (node) => { for (const end = Date.now() + 400; Date.now() < end; ); return quick(node) }
</script><h1>Orders</h1>"""


def test_a_page_that_is_slow_to_read_is_not_taken_for_one_that_hangs(site, monkeypatch):
    monkeypatch.setattr(tabs, "_ANSWER_WITHIN_S", 0.1)

    async def look_after_the_first_answer():
        async with AsyncExitStack() as stack:
            stack.push_async_callback((pool := BrowserPool()).close)
            context = await stack.enter_async_context(pool.context())
            await (opened := tabs.Tabs(context, Traffic(context, set()))).open()
            await context.pages[0].goto(site.serve("/", SLOW_TO_READ))
            looks = await stack.enter_async_context(aclosing(opened.looks([None])))
            while not (await anext(looks)).is_whole:
                await asyncio.sleep(0.05)
            return await anext(looks)

    assert asyncio.run(look_after_the_first_answer()).is_whole
