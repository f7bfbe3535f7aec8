from dataclasses import replace

import pytest

from tests.notify.sending import PAGE, posted, send

ROUTING_KEY = "0123456789abcdef" * 2


@pytest.fixture
def channel(site):
    return {"pagerduty": {"routing_key": ROUTING_KEY, "url": site.serve("/v2/enqueue", '{"status":"success"}', 202)}}


@pytest.mark.parametrize("dedup_key", ["shop/v2", "é" * 300])
async def test_a_resolve_names_the_alert_that_the_trigger_opened(site, channel, dedup_key):
    await send(channel, replace(PAGE, dedup_key=dedup_key))
    await send(channel, replace(PAGE, dedup_key=dedup_key, resolves=True, severity="info", delivery_id="msg_2"))
    trigger, resolve = posted(site)
    assert trigger["event_action"] == "trigger" and len(trigger["dedup_key"]) <= 255
    assert trigger["payload"].items() >= {"summary": PAGE.title, "source": "pitbird", "severity": "critical"}.items()
    assert trigger["payload"]["custom_details"] == {"guard": {"id": "shop"}, "text": "Nothing rolled back."}
    assert resolve == {"routing_key": ROUTING_KEY, "event_action": "resolve", "dedup_key": trigger["dedup_key"]}


async def test_a_retry_opens_no_second_alert_even_without_a_dedup_key(site, channel):
    await send(channel, replace(PAGE, dedup_key=None))
    assert posted(site)[0]["dedup_key"] == PAGE.delivery_id


async def test_news_wakes_nobody(site, channel):
    result = await send(channel, replace(PAGE, severity="info"))
    assert (result.status, site.seen) == ("skipped", [])


async def test_a_huge_notification_still_fits_an_event(site, channel):
    await send(channel, replace(PAGE, title="é" * 5000, text="é" * 10**6, payload={"log": "x" * 10**6}))
    assert len(site.seen[0].body) < 512_000
    assert len(posted(site)[0]["payload"]["summary"].encode()) <= 1024


async def test_an_error_does_not_repeat_the_routing_key(site, channel):
    site.serve("/v2/enqueue", f"Invalid routing key {ROUTING_KEY}", 400)
    assert (await send(channel)).error == "127.0.0.1 answered 400: Invalid routing key ***"
