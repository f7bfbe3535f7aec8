"""What a guard makes of what its probes see."""

import time
from itertools import cycle

import pytest

from pitbird.guard.feeds import Feeds
from pitbird.guard.record import Baseline, Crossed, Decided, Missed, Reading, Verified
from tests.guard.world import DEPLOY, ROLLBACK, every, lines, watch, write_manifest
from tests.support.site import free_port

NAMED = {"release": "v2", "release_header": "x-release"}


def during(clock, start, end, status=500):
    began = clock.elapsed
    return lambda: status if start <= clock.elapsed - began < end else 200


async def test_a_healthy_release_is_watched_to_the_end_at_about_one_probe_a_second(clock, shop):
    watched = await watch(clock, shop.url, duration=600)
    assert (watched.outcome, watched.after_s, watched.causes) == ("promoted", 600, [])
    assert 600 <= len(shop.site.seen) <= 900
    assert "No notification channel" in watched.text


async def test_an_outage_is_rolled_back_and_verified_with_its_events_in_order(clock, shop):
    shop.behaviours["v2"] = 500
    watched = await watch(clock, shop.url, deploy=DEPLOY, **NAMED)
    assert (watched.outcome, lines("rollbacks"), watched.causes) == ("rolled_back", ["v2>v1"], ["over_limit"])
    assert watched.after_s <= 30
    assert [each.event for each in watched.record.events if each.event not in ("reading", "paged")] == [
        *("started", "phase", "phase", "deployed", "baseline", "phase", "arrived"),
        *("crossed", "decided", "acting", "acted", "verified", "finished"),
    ]


async def test_a_blip_is_forgiven(clock, shop):
    shop.behaviours["v1"] = during(clock, 22, 31)
    assert (await watch(clock, shop.url)).outcome == "promoted"


async def test_a_steady_tenth_of_errors_is_found_by_probing_faster_but_never_above_max_rate(clock, shop):
    shop.behaviours["v2"] = every(10)
    watched = await watch(clock, shop.url, deploy=DEPLOY, duration=600, max_rate=8)
    rates = [
        each.samples["the URL"].canary.requests / each.seconds
        for each in watched.record.all(Reading)
        if each.seconds > 1
    ]
    assert (watched.outcome, max(rates)) == ("rolled_back", 8)


async def test_a_short_watch_probes_fast_enough_to_promote(clock, shop):
    watched = await watch(clock, shop.url, deploy=DEPLOY, baseline=5, duration=20, max_rate=10)
    assert (watched.outcome, watched.after_s) == ("promoted", 20)


@pytest.mark.parametrize("behaviour", [500, every(2), every(5)])
async def test_a_short_watch_goes_on_until_a_bad_release_is_rolled_back(clock, shop, behaviour):
    shop.behaviours["v2"] = behaviour
    watched = await watch(clock, shop.url, deploy=DEPLOY, baseline=5, duration=20, max_rate=10, verify=10)
    assert (watched.outcome, shop.live) == ("rolled_back", "v1")


async def test_a_short_watch_with_a_few_errors_gathers_more_evidence_and_promotes(clock, shop):
    shop.behaviours["v2"] = every(50)
    assert (await watch(clock, shop.url, deploy=DEPLOY, baseline=5, duration=20, max_rate=10)).outcome == "promoted"


async def test_a_watch_too_short_for_evidence_says_what_it_would_take(clock, shop):
    watched = await watch(clock, shop.url, duration=3)
    assert (watched.outcome, watched.after_s, watched.causes) == ("inconclusive", 3, [])
    assert "about 60 requests" in watched.reason


async def test_one_dead_check_among_many_is_not_diluted(clock, shop):
    monitors = {f"page{number}": {"http": shop.site.serve(f"/{number}")} for number in range(24)}
    monitors["cart"] = {"http": shop.url}
    write_manifest(monitors=monitors, guards={"shop": {"checks": list(monitors), "rollback": ROLLBACK}})
    shop.behaviours["v2"] = 500
    shop.put_live("v2")
    watched = await watch(clock, "shop", verify=10)
    assert (watched.outcome, watched.reason[:5]) == ("rolled_back", "cart:")


@pytest.mark.parametrize("kind", ["post", "steps"])
async def test_checks_that_may_change_things_are_never_sped_up(clock, shop, kind):
    check = {"http": {"url": shop.url, "method": "POST"}} if kind == "post" else {"steps": [{"http": shop.url}]}
    write_manifest(tests={"order": check}, guards={"shop": {"checks": ["order"], "rollback": ROLLBACK}})
    shop.behaviours["v2"] = 500
    watched = await watch(clock, "shop", deploy=DEPLOY, baseline=5, duration=40, verify=10)
    assert watched.outcome == "rolled_back"
    assert len(shop.site.seen) <= clock.elapsed + 5


async def test_a_control_that_is_just_as_bad_pages_and_does_not_roll_back(clock, shop):
    shop.behaviours["v1"] = 500
    watched = await watch(clock, shop.url, control=shop.site.serve("/stable", status=500), duration=40)
    assert (watched.outcome, watched.causes, lines("rollbacks")) == ("inconclusive", ["shared"], [])
    assert watched.record.first(Decided).decision == "hold"


async def test_a_baseline_that_is_just_as_bad_pages_and_does_not_roll_back(clock, shop):
    shop.behaviours = {"v1": 500, "v2": 500}
    watched = await watch(clock, shop.url, deploy=DEPLOY, duration=40)
    assert (watched.outcome, watched.causes, lines("rollbacks")) == ("inconclusive", ["shared"], [])


async def test_the_last_promoted_watch_is_the_next_baseline_without_its_blip(clock, shop):
    shop.behaviours["v1"] = during(clock, 22, 31)
    await watch(clock, shop.url, release="v1")
    shop.put_live("v2")
    shop.behaviours["v2"] = 500
    watched = await watch(clock, shop.url, release="v2")
    baseline = watched.record.first(Baseline)
    assert (baseline.origin, baseline.counts["the URL"].errors <= 2) == ("promoted", True)
    assert lines("rollbacks") == ["v2>v1"]


async def test_another_machines_latency_is_no_baseline(clock, shop, monkeypatch):
    monkeypatch.setenv("RUNNER_ENVIRONMENT", "github-hosted")
    await watch(clock, shop.url, duration=20, max_rate=4)
    usual = (await watch(clock, shop.url, duration=20, max_rate=4)).record.first(Baseline).counts["the URL"]
    assert (usual.requests > 59, usual.timed) == (True, 0)


async def test_the_old_releases_errors_are_left_out_while_it_still_answers(clock, shop):
    turns = cycle(["v1", "v2"])
    shop.site.route("/", lambda request: shop.answer(request, next(turns)))
    shop.behaviours["v1"] = 500
    assert (await watch(clock, shop.url, duration=60, **NAMED)).outcome == "promoted"


async def test_the_old_releases_successes_do_not_hide_a_bad_new_one(clock, shop):
    turns = cycle(["v1"] * 24 + ["v2"])
    shop.site.route("/", lambda request: shop.answer(request, "v1" if lines("rollbacks") else next(turns)))
    shop.behaviours["v2"] = 500
    assert (await watch(clock, shop.url, duration=300, **NAMED)).outcome == "rolled_back"


async def test_a_release_too_broken_to_name_itself_is_rolled_back(clock, shop):
    shop.behaviours["v2"], shop.unnamed = 502, {502}
    watched = await watch(clock, shop.url, deploy=DEPLOY, **NAMED)
    assert (watched.outcome, lines("rollbacks"), watched.after_s <= 30) == ("rolled_back", ["v2>v1"], True)


async def test_a_release_that_gives_a_wrong_name_while_it_fails_is_rolled_back(clock, shop):
    shop.behaviours["unknown"] = 500
    assert (await watch(clock, shop.url, deploy="echo unknown > live", **NAMED)).outcome == "rolled_back"


async def test_a_healthy_service_that_is_still_old_after_five_minutes_pages(clock, shop):
    shop.behaviours["v1"], shop.unnamed = every(100, 502), {502}
    watched = await watch(clock, shop.url, deploy="true", duration=600, **NAMED)
    assert (watched.outcome, watched.causes, watched.after_s) == ("inconclusive", ["not_live"], 300)


async def test_a_late_release_gets_its_whole_duration(clock, shop):
    clock.at(60, lambda: shop.put_live("v2"))
    watched = await watch(clock, shop.url, **NAMED)
    assert (watched.outcome, 100 <= watched.after_s <= 105) == ("promoted", True)


async def test_a_header_may_hold_the_short_form_of_the_commit(clock, shop):
    shop.put_live("9fceb02")
    watched = await watch(
        clock, shop.url, release="9fceb02d0ae598e95dc970b74767f19372d61af8", release_header="x-release"
    )
    assert watched.outcome == "promoted"


async def test_a_failed_deploy_that_leaves_an_outage_is_rolled_back(clock, shop):
    shop.behaviours["v2"] = 500
    watched = await watch(clock, shop.url, deploy="echo v2 > live; exit 7")
    assert (watched.outcome, watched.causes) == ("rolled_back", ["deploy", "over_limit"])


async def test_a_failed_deploy_is_never_promoted(clock, shop):
    watched = await watch(clock, shop.url, deploy="exit 7")
    assert (watched.outcome, watched.causes, lines("rollbacks")) == ("inconclusive", ["deploy"], [])
    assert "exited with status 7" in watched.reason


@pytest.mark.parametrize("status", [401, 403, 429])
async def test_a_firewall_that_refuses_fast_probes_slows_them_and_is_not_counted(clock, shop, status):
    times = []

    def firewall():
        times.append(clock.elapsed)
        return (
            status if sum(at > clock.elapsed - 3 for at in times[-40:]) > 6 else 500 if 40 < clock.elapsed < 45 else 200
        )

    shop.behaviours["v1"] = firewall
    watched = await watch(clock, shop.url, duration=200, max_rate=10)
    samples = [each.samples["the URL"] for each in watched.record.all(Reading)]
    refused = next(position for position, each in enumerate(samples) if each.refused)
    assert (watched.outcome, watched.record.all(Crossed)) == ("promoted", [])
    assert not any(each.fast for each in samples[refused + 1 : refused + 20])


@pytest.mark.parametrize("status", [403, 429])
async def test_a_ban_that_lasts_pages_and_ends_inconclusive(clock, shop, status):
    times = []

    def ban():
        times.append(clock.elapsed)
        if any(count > at + 5 for count, at in enumerate(times)):
            return status
        return 500 if clock.elapsed > 40 else 200

    shop.behaviours["v1"] = ban
    watched = await watch(clock, shop.url, duration=600)
    assert (watched.outcome, watched.causes, lines("rollbacks")) == ("inconclusive", ["refused"], [])
    assert watched.after_s < 200


async def test_a_release_that_itself_answers_403_is_rolled_back_even_in_a_short_watch(clock, shop):
    shop.behaviours["v2"] = 403
    assert (await watch(clock, shop.url, deploy=DEPLOY, baseline=5, duration=20, max_rate=10)).outcome == "rolled_back"


async def test_the_guards_own_dns_failing_is_never_a_rollback(clock):
    watched = await watch(clock, "http://shop.invalid/")
    assert (watched.outcome, watched.causes, lines("rollbacks")) == ("inconclusive", ["stale_feed"], [])


async def test_the_guards_own_way_out_failing_is_never_a_rollback(clock, shop):
    url = {"url": shop.url, "proxy": f"http://127.0.0.1:{free_port()}"}
    write_manifest(guards={"shop": {"url": url, "rollback": ROLLBACK, "duration": "1m"}})
    watched = await watch(clock, "shop")
    assert (watched.outcome, watched.causes, lines("rollbacks")) == ("inconclusive", ["stale_feed"], [])


@pytest.mark.parametrize(("redirecting", "outcome"), [({"v2"}, "rolled_back"), ({"v1", "v2"}, "promoted")])
async def test_landing_on_another_host_is_an_error_unless_the_baseline_landed_there(
    clock, shop, make_site, redirecting, outcome
):
    sign_in = make_site("127.0.0.2").serve("/sign-in", "Sign in")
    shop.site.route(
        "/",
        lambda request: (
            request.reply("", 302, {"Location": sign_in}) if shop.live in redirecting else shop.answer(request)
        ),
    )
    assert (await watch(clock, shop.url, deploy=DEPLOY)).outcome == outcome


async def test_an_old_version_that_is_broken_too_pages_after_the_rollback(clock, shop):
    shop.behaviours = {"v1": 500, "v2": 500}
    shop.put_live("v2")
    watched = await watch(clock, shop.url, verify=30)
    assert (watched.outcome, watched.causes) == ("rollback_failed", ["over_limit", "rollback_failed"])
    assert (watched.record.first(Verified).recovered, len(lines("rollbacks"))) == (False, 1)


async def test_a_rollback_that_takes_a_while_to_work_is_waited_for(clock, shop):
    shop.behaviours["v2"] = 500
    shop.put_live("v2")
    clock.at(70, lambda: shop.put_live("v1"))
    assert (await watch(clock, shop.url, rollback="true", verify=120)).outcome == "rolled_back"


async def test_a_rollback_that_leaves_the_release_answering_is_not_verified(clock, shop):
    shop.behaviours["v2"] = during(clock, 0, 25)
    shop.put_live("v2")
    watched = await watch(clock, shop.url, rollback="true", verify=40, **NAMED)
    assert (watched.outcome, "still answering" in watched.reason) == ("rollback_failed", True)


async def test_a_lower_page_limit_pages_about_a_release_that_is_not_rolled_back(clock, shop):
    shop.behaviours["v1"] = every(5)
    watched = await watch(clock, shop.url, rollback_above=0.6, page_above=0.02, duration=300)
    assert (watched.outcome, watched.causes) == ("promoted", ["over_limit"])


async def test_a_higher_page_limit_is_warned_of_by_its_band(clock, shop):
    assert "band from 5% to 8% is unwatched" in (await watch(clock, shop.url, page_above=0.08, duration=10)).text


async def test_a_stall_between_two_steps_is_recorded_as_missed(clock, shop, monkeypatch):
    step, stalls = Feeds.step, [3.2]

    async def step_then_stall_once(*arguments):
        await step(*arguments)
        if stalls:
            time.sleep(stalls[0])
            clock.elapsed += stalls.pop()

    monkeypatch.setattr(Feeds, "step", step_then_stall_once)
    watched = await watch(clock, shop.url)
    assert ([missed.seconds for missed in watched.record.all(Missed)], watched.outcome) == ([3.2], "promoted")
