"""Pages, webhooks and reports, and that no secret gets into any of them."""

import base64
import hmac
import json
from pathlib import Path

import pytest

from pitbird.guard.record import Paged
from tests.guard.world import DEPLOY, ROLLBACK, lines, watch, write_manifest

TOKEN = "tok-3f9a1c77e2"


def guard_with(shop, inbox, **guard):
    guard = {"url": shop.url, "deploy": DEPLOY, "rollback": ROLLBACK, "duration": "40s", "baseline": "10s"} | guard
    write_manifest(notifications=inbox.channels, guards={"shop": guard})


async def test_a_rollback_opens_an_incident_and_resolves_it_once_recovery_is_verified(clock, shop, inbox):
    shop.behaviours["v2"] = 500
    guard_with(shop, inbox)
    watched = await watch(clock, "shop", release="v2")
    page, finished = inbox.events
    assert (page["event"], page["guard"]["id"], page["guard"]["release"]) == ("guard.page", "shop", "v2")
    assert (finished["event"], finished["guard"]["outcome"]) == ("guard.finished", "rolled_back")
    assert [each["event_action"] for each in inbox.incidents] == ["trigger", "resolve"]
    assert len({each["dedup_key"] for each in inbox.incidents}) == 1
    assert watched.record.first(Paged).delivered == ("hook", "oncall")


async def test_a_promotion_is_announced_but_opens_no_incident(clock, shop, inbox):
    guard_with(shop, inbox)
    await watch(clock, "shop")
    assert ([each["guard"]["outcome"] for each in inbox.events], inbox.incidents) == (["promoted"], [])


async def test_an_incident_stays_open_if_the_service_did_not_recover(clock, shop, inbox):
    shop.behaviours["v2"] = 500
    guard_with(shop, inbox, rollback="true; true", verify="10s")
    await watch(clock, "shop")
    assert {each["event_action"] for each in inbox.incidents} == {"trigger"}


async def test_a_channel_that_refuses_the_page_is_recorded_and_stops_nothing(clock, shop, inbox):
    shop.behaviours["v2"] = 500
    inbox.site.serve("/hook", status=404)
    guard_with(shop, inbox)
    watched = await watch(clock, "shop")
    paged = watched.record.first(Paged)
    assert (watched.outcome, paged.delivered, list(paged.failed)) == ("rolled_back", ("oncall",), ["hook"])


@pytest.mark.parametrize(("status", "outcome"), [(200, "rolled_back"), (500, "rollback_failed")])
async def test_a_rollback_webhook_is_signed_names_both_releases_and_is_sent_once(
    clock, shop, inbox, monkeypatch, status, outcome
):
    def roll_back(request):
        shop.put_live("v1")
        request.reply("", status)

    shop.behaviours["v2"] = 500
    monkeypatch.setenv("GIT_SHA", "v2")
    hook = {"url": inbox.site.route("/undo", roll_back), "secret": "signing secret"}
    guard_with(shop, inbox, rollback={"webhook": hook}, release={"header": "x-release", "equals": "${GIT_SHA}"})
    assert (await watch(clock, "shop")).outcome == outcome
    (seen,) = [each for each in inbox.site.seen if each.path == "/undo"]
    signed = f"{seen.headers['webhook-id']}.{seen.headers['webhook-timestamp']}.".encode() + seen.body
    assert (
        seen.headers["webhook-signature"]
        == "v1," + base64.b64encode(hmac.digest(b"signing secret", signed, "sha256")).decode()
    )
    order = json.loads(seen.body)
    assert (order["event"], order["guard"]["release"], order["guard"]["rollback_to"]) == ("guard.rollback", "v2", "v1")


async def test_a_masked_release_id_still_reaches_commands_and_tells_releases_apart(clock, shop, inbox, monkeypatch):
    deploy = 'echo "$PITBIRD_RELEASE" > live'
    guard_with(shop, inbox, deploy=deploy, release={"equals": "${GIT_SHA}"})
    shop.behaviours["bbbb2222"] = 500
    outcomes = []
    for sha in ("aaaa1111", "bbbb2222", "cccc3333"):
        monkeypatch.setenv("GIT_SHA", sha)
        watched = await watch(clock, "shop")
        outcomes.append(watched.outcome)
        assert sha not in watched.ending.record.read_text() + watched.ending.report.read_text() + watched.text
    assert (outcomes, lines("rollbacks")) == (["promoted", "rolled_back", "promoted"], ["bbbb2222>aaaa1111"])


async def test_values_reach_a_command_through_its_environment_and_are_never_run(clock, shop, inbox):
    hostile = "$(touch run); `touch run` ' \""
    Path(".env").write_text("NOTE='$(touch run)'\n")
    shop.behaviours["v2"] = 500
    guard_with(shop, inbox, rollback=f'echo "${{NOTE}}" > note; {ROLLBACK}')
    await watch(clock, "shop", release=hostile)
    assert (lines("rollbacks"), lines("note"), Path("run").exists()) == ([hostile + ">"], ["$(touch run)"], False)


async def test_no_secret_and_no_markup_from_a_target_gets_into_anything_written_or_sent(
    clock, shop, inbox, monkeypatch, capfd
):
    monkeypatch.setenv("TOKEN", TOKEN)
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", "summary.md")
    echo = f"{TOKEN} <script>\x1b[2J"
    shop.site.route("/", lambda request: request.reply(json.dumps({"db": echo if shop.live == "v2" else "ok"})))
    url = {"url": shop.url + "?key=${TOKEN}", "headers": {"Authorization": "Bearer ${TOKEN}"}}
    rollback = f'echo "<b>${{TOKEN}}"; {ROLLBACK}'
    guard_with(shop, inbox, url=url, expect={"json": {"$.db": "ok"}}, rollback=rollback)
    watched = await watch(clock, "shop")
    files = [path for path in Path().rglob("*") if path.is_file()]
    written = "".join(path.read_text() for path in files) + str(inbox.site.seen) + watched.text + capfd.readouterr().err
    report, summary = watched.ending.report.read_text(), Path("summary.md").read_text()
    assert (watched.outcome, "<script>" in watched.reason) == ("rolled_back", True)
    assert TOKEN not in written
    assert ("<script>" in report, "<b>" in report, "<script>" in summary) == (False, False, False)
    assert all("Rolled back" in text and "There was no control" in text for text in (report, summary))
    assert "<svg" in report


async def test_secrets_that_were_typed_on_the_command_line_are_not_kept(clock, shop):
    url = shop.url.replace("//", f"//ops:{TOKEN}@") + f"?key={TOKEN}"
    await watch(clock, url, header=(f"X-Token: {TOKEN}",), duration=10)
    assert shop.site.seen[0].headers["X-Token"] == TOKEN
    assert not any(TOKEN in f"{path}{path.read_text()}" for path in Path().rglob("*") if path.is_file())


async def test_options_override_a_manifests_guard(clock, shop, inbox):
    shop.behaviours["v1"] = 418
    guard_with(shop, inbox, url={"url": shop.url, "headers": {"A": "1"}}, deploy=None, notify=["oncall"])
    watched = await watch(
        clock, "shop", max_rate=10, duration=20, header=("B: 2",), expect_status=("200,418",), notify=("hook",)
    )
    assert (watched.outcome, watched.after_s, watched.record.header.channels) == ("promoted", 20, ("hook",))
    assert (shop.site.seen[0].headers["A"], shop.site.seen[0].headers["B"]) == ("1", "2")
