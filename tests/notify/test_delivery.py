import asyncio
from dataclasses import replace

import pytest

from pitbird.notify import delivery
from pitbird.notify.attempts import DELIVERED, Attempt
from pitbird.notify.channels import Channel
from pitbird.references import References
from tests.notify.sending import PAGE, posted, silent_server


@pytest.fixture
def short_pauses(monkeypatch):
    monkeypatch.setattr(delivery, "PAUSES_S", (0.01, 0.01, 0.01))


def deliver(channels, notification=PAGE, references=None, **options):
    models = {name: Channel.model_validate(channel) for name, channel in channels.items()}
    return delivery.deliver(models, notification, references or References(), **options)


async def test_retries_carry_the_same_delivery_id(site, short_pauses):
    statuses = iter([503, 429, 204])
    results = await deliver(
        {"ops": {"webhook": site.route("/hook", lambda request: request.reply("", next(statuses)))}}
    )
    assert (results["ops"].status, results["ops"].error, results["ops"].attempts) == ("delivered", None, 3)
    assert [body["delivery_id"] for body in posted(site)] == [PAGE.delivery_id] * 3


async def test_each_channel_has_its_own_result_and_retries_are_bounded(site, short_pauses):
    results = await deliver(
        {
            "good": {"webhook": site.serve("/good")},
            "broken": {"webhook": site.serve("/broken", "", 500)},
            "gone": {"slack": site.serve("/gone", "no_service", 404)},
            "busy": {"slack": site.serve("/busy", "", 429, {"Retry-After": "3600"})},
            "unset": {"slack": "${SLACK_URL}"},
        }
    )
    assert {name: (result.status, result.attempts) for name, result in results.items()} == {
        "good": ("delivered", 1),
        "broken": ("failed", 4),
        "gone": ("failed", 1),
        "busy": ("failed", 1),
        "unset": ("failed", 1),
    }
    assert "${SLACK_URL}" in results["unset"].error


@pytest.fixture
def hanging():
    with silent_server() as listener:
        port = listener.getsockname()[1]
        yield {
            "mail": {"email": {"host": "127.0.0.1", "port": port, "from": "a@shop.example", "to": "b@shop.example"}},
            "chat": {"apprise": f"json://127.0.0.1:{port}"},
            "hook": {"webhook": f"http://127.0.0.1:{port}"},
        }


async def test_channels_that_hang_hold_up_no_other(site, hanging):
    sending = asyncio.create_task(deliver(hanging | {"ops": {"webhook": site.serve("/hook")}}, within=1000))
    async with asyncio.timeout(50):  # Less than the four attempts of one that hangs.
        while not site.seen:
            await asyncio.sleep(0.01)
    assert sending.cancel()
    await asyncio.wait([sending])


async def test_channels_that_hang_fail_at_the_deadline(hanging):
    results = await deliver(hanging, within=0.3)
    assert [(result.status, result.attempts) for result in results.values()] == [("failed", 1)] * 3


async def test_a_known_secret_reaches_no_channel(site):
    references = References()
    references.masker.add("hunter2222")
    page = replace(PAGE, title="hunter2222", text="got hunter2222", payload={"guard": {"log": ["hunter2222", 1]}})
    await deliver({"ops": {"webhook": site.serve("/hook")}}, page, references)
    assert b"hunter" not in site.seen[0].body
    assert posted(site)[0]["guard"] == {"log": ["***", 1]}


async def test_a_payload_that_is_not_json_fails_its_channel_and_no_other(site):
    channels = {"ops": {"webhook": site.serve("/hook")}, "chat": {"slack": site.serve("/slack")}}
    results = await deliver(channels, replace(PAGE, payload={"at": object()}))
    assert [result.status for result in results.values()] == ["failed", "delivered"]


def test_a_pause_grows_honours_the_receiver_and_fits_the_time_left():
    busy = Attempt("failed", "busy", retry_after=0)
    assert 0.8 <= delivery.pause_after(busy, 1, 60) <= 1.2 < delivery.pause_after(busy, 3, 60)
    assert delivery.pause_after(replace(busy, retry_after=20), 1, 60) == 20
    assert delivery.pause_after(replace(busy, retry_after=20), 1, 15) is None
    assert delivery.pause_after(DELIVERED, 1, 60) is None
