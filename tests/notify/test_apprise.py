import asyncio
from dataclasses import replace

import pytest

from pitbird.notify.channels import Channel
from tests.notify.sending import PAGE, posted, send, silent_server


def apprise_url(url):
    return url.replace("http://", "json://")


async def test_a_service_gets_the_text_with_its_mentions_defused(site):
    page = replace(PAGE, text="@everyone <!channel> <@12> ana@shop.example")
    assert (await send({"apprise": apprise_url(site.serve("/hook"))}, page)).status == "delivered"
    (body,) = posted(site)
    assert (body["title"], body["type"]) == (PAGE.title, "failure")
    assert body["message"] == "@\u200beveryone <\u200b!channel> <\u200b@\u200b12> ana@shop.example"


async def test_a_text_is_cut_to_the_services_limit_unless_the_url_says_to_split_it(site):
    site.serve("/hooks/token")
    url, page = site.serve("/token").replace("http://", "mmost://"), replace(PAGE, text="word " * 1000)
    assert (await send({"apprise": url}, page)).status == "delivered"
    (body,) = posted(site)
    assert body["text"].startswith(PAGE.title) and 3900 < len(body["text"]) <= 4000
    await send({"apprise": f"{url}?overflow=split"}, page)
    assert sum(body["text"].count("word") for body in posted(site)[1:]) == 1000


def test_pagerduty_is_sent_to_its_own_channel():
    with pytest.raises(ValueError, match="use the `pagerduty` channel"):
        Channel.model_validate({"apprise": "pagerduty://key@token"})


async def test_a_failure_is_retried_and_names_only_the_service(site):
    result = await send({"apprise": apprise_url(site.serve("/token123", "", 500))})
    assert (result.error, result.retry_after) == ("Apprise could not deliver to json://", 0)


async def test_an_unknown_service_is_not_retried():
    result = await send({"apprise": "nosuchservice://token123"})
    assert (result.error, result.retry_after) == ("Apprise does not accept this nosuchservice:// URL", None)


async def test_a_service_that_hangs_is_hung_up_on_when_the_caller_gives_up():
    loop = asyncio.get_running_loop()
    with silent_server() as listener:
        listener.setblocking(False)
        url = f"json://127.0.0.1:{listener.getsockname()[1]}/?rto=1000"
        sending = asyncio.create_task(send({"apprise": url}, timeout=1000))
        connection, _ = await loop.sock_accept(listener)
        sending.cancel()
        with pytest.raises(asyncio.CancelledError):
            await sending
        with connection:
            async with asyncio.timeout(30):
                while await loop.sock_recv(connection, 65536):
                    pass
