import pytest_asyncio

from pitbird.browser.pool import BrowserPool
from tests.flows.hurry import hurry
from tests.recorder.person import Person


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def browsers():
    pool = BrowserPool(size=2)
    yield pool
    await pool.close()


@pytest_asyncio.fixture(loop_scope="module")
async def person(browsers, monkeypatch):
    hurry(monkeypatch)
    async with browsers.context() as context:
        yield Person(context, browsers)
