"""One rollback for a release, and only for the release that was judged."""

import json
import shutil
from pathlib import Path

import pytest

from pitbird.errors import InputError
from pitbird.guard.record import Acting, Decided, Missed
from pitbird.guard.record_file import read_record
from pitbird.guard.store import Watch
from tests.guard.world import DEPLOY, ROLLBACK, KilledError, lines, watch, write_manifest
from tests.rollback import projects

NAMED = {"release": "v2", "release_header": "x-release"}


@pytest.fixture
def bad(shop):
    shop.behaviours["v2"] = 500
    return shop


def with_live_command(shop, **guard):
    rollback = {"command": ROLLBACK, "live": "cat live"}
    write_manifest(guards={"shop": {"url": shop.url, "rollback": rollback, "duration": "100s"} | guard})


def records():
    return sorted(Path(".pitbird/guard").glob("*/0*/record.ndjson"))


def cut_after(event):
    """Leaves the record as a kill would have, in the middle of the line that follows `event`."""
    (path,) = records()
    kept = path.read_text().splitlines(keepends=True)
    position = next(position for position, line in enumerate(kept) if event in line)
    path.write_text("".join(kept[: position + 1]) + kept[position + 1][:25])


async def killed(clock, seconds, *arguments, **settings):
    clock.kill_at(seconds)
    with pytest.raises(KilledError):
        await watch(clock, *arguments, **settings)


async def test_a_killed_guard_resumes_without_deploying_again_and_makes_up_the_time(clock, shop):
    await killed(clock, 52, shop.url, deploy=DEPLOY)
    clock.elapsed += 200
    watched = await watch(clock, shop.url, deploy=DEPLOY)
    assert (watched.outcome, lines("deploys"), len(records())) == ("promoted", ["deployed"], 1)
    assert watched.after_s == pytest.approx(40 + watched.record.first(Missed).seconds, abs=0.2)


async def test_a_guard_that_was_suspended_does_not_count_that_time_as_watched(clock, shop):
    clock.at(12, lambda: setattr(clock, "elapsed", clock.elapsed + 500))
    assert (await watch(clock, shop.url)).after_s >= 540


async def test_a_watch_that_died_days_ago_is_not_resumed(clock, shop):
    await killed(clock, 52, shop.url, deploy=DEPLOY)
    clock.elapsed += 3 * 86400
    await watch(clock, shop.url, deploy=DEPLOY)
    assert [read_record(path).finished.outcome for path in records()] == ["superseded", "promoted"]
    assert len(lines("deploys")) == 2


@pytest.mark.parametrize("variable", ["GITHUB_SHA", "TAG"])
async def test_a_killed_watch_without_an_id_is_not_resumed_for_another_commit(clock, shop, monkeypatch, variable):
    settings = {"deploy": f"{DEPLOY} $TAG", "baseline": 2, "duration": 8}
    monkeypatch.setenv(variable, "1a410ef")
    await killed(clock, 5, shop.url, **settings)
    monkeypatch.setenv(variable, "9fceb02")
    await watch(clock, shop.url, **settings)
    assert len(lines("deploys")) == 2


async def test_each_deploy_without_an_id_gets_its_own_watch_and_its_own_rollback(clock, bad):
    outcomes = [(await watch(clock, bad.url, deploy=deploy)).outcome for deploy in (DEPLOY, DEPLOY, "true", DEPLOY)]
    assert (outcomes, len(lines("rollbacks"))) == (["rolled_back", "rolled_back", "promoted", "rolled_back"], 3)


@pytest.mark.parametrize(("live", "outcome"), [("v1", "rolled_back"), ("v2", "rollback_failed")])
async def test_a_guard_killed_during_the_rollback_verifies_and_does_not_run_it_again(clock, bad, live, outcome):
    await watch(clock, bad.url, deploy=DEPLOY, verify=30)
    cut_after('"event": "acting"')
    bad.put_live(live)
    watched = await watch(clock, bad.url, deploy=DEPLOY, verify=30)
    assert (watched.outcome, len(lines("rollbacks")), len(watched.record.all(Acting))) == (outcome, 1, 1)


async def test_a_guard_killed_before_its_intent_was_written_still_rolls_back(clock, bad):
    await watch(clock, bad.url, deploy=DEPLOY)
    cut_after('"event": "decided"')
    Path("rollbacks").unlink()
    bad.put_live("v2")
    assert ((await watch(clock, bad.url, deploy=DEPLOY)).outcome, len(lines("rollbacks"))) == ("rolled_back", 1)


@pytest.mark.parametrize(("settings", "outcome"), [(NAMED, "promoted"), ({}, "inconclusive")])
async def test_a_guard_killed_during_the_deploy_promotes_only_a_release_it_sees_live(clock, shop, settings, outcome):
    await watch(clock, shop.url, deploy=DEPLOY, **settings)
    cut_after('"phase": "deploy"')
    assert ((await watch(clock, shop.url, deploy=DEPLOY, **settings)).outcome, lines("deploys")) == (
        outcome,
        ["deployed"],
    )


async def test_a_pipeline_that_runs_again_neither_deploys_nor_rolls_back_again(clock, bad):
    await watch(clock, bad.url, deploy=DEPLOY, release="v2")
    again = await watch(clock, bad.url, deploy=DEPLOY, release="v2")
    assert (again.outcome, len(lines("deploys")), len(lines("rollbacks"))) == ("rolled_back", 1, 1)


async def test_a_rolled_back_release_that_is_put_live_again_pages(clock, bad):
    await watch(clock, bad.url, deploy=DEPLOY, release="v2")
    bad.put_live("v2")
    again = await watch(clock, bad.url, release="v2")
    assert (again.outcome, again.causes, len(lines("rollbacks"))) == ("frozen", ["frozen"], 1)


async def test_a_rollback_is_never_rolled_back(clock, bad):
    for release in ("v0", "v1"):
        await watch(clock, bad.url, release=release, duration=25)
    await watch(clock, bad.url, deploy=DEPLOY, release="v2")
    bad.behaviours["v1"] = 500
    for _ in range(2):
        watched = await watch(clock, bad.url, release="v1")
        assert (watched.outcome, lines("rollbacks")) == ("frozen", ["v2>v1"])


async def test_a_deploy_waits_for_a_rollback_that_began_during_its_baseline_and_never_returns_to_that_release(
    clock, shop
):
    await killed(clock, 12, shop.url, deploy=DEPLOY, baseline=5, **NAMED)
    earlier = Watch(records()[0].parent)

    def begin_rollback():
        earlier.turn.take()
        earlier.write(Decided(at=clock.now(), decision="rollback", reason="bad"), Acting(at=clock.now(), to="v1"))

    clock.at(2, begin_rollback)
    clock.at(7, lambda: (shop.put_live("v1"), earlier.turn.release()))
    shop.behaviours["v3"] = 500
    await watch(clock, shop.url, deploy="echo v3 > live", baseline=5, verify=5, **NAMED | {"release": "v3"})
    assert lines("rollbacks") == ["v3>v1"]


async def test_a_newer_release_in_the_header_supersedes_the_watch_even_if_it_is_broken(clock, shop):
    shop.behaviours["v3"] = 500
    clock.at(45, lambda: shop.put_live("v3"))
    watched = await watch(clock, shop.url, deploy=DEPLOY, **NAMED)
    assert (watched.outcome, lines("rollbacks"), watched.after_s < 35) == ("superseded", [], True)


@pytest.mark.parametrize("live", ["v3", "v1"])
async def test_the_live_release_is_read_again_just_before_acting(clock, shop, live):
    with_live_command(shop, deploy=DEPLOY, tolerate="2s", baseline="10s")
    clock.at(11, lambda: (shop.behaviours.update({live: 500}), shop.put_live(live)))
    watched = await watch(clock, "shop")
    assert (watched.outcome, lines("rollbacks"), watched.after_s <= 15) == ("superseded", [], True)


async def test_a_live_command_that_fails_with_the_service_does_not_stop_the_rollback(clock, bad):
    rollback = {"command": ROLLBACK, "live": "grep v1 live"}
    write_manifest(guards={"shop": {"url": bad.url, "rollback": rollback, "deploy": DEPLOY}})
    assert ((await watch(clock, "shop")).outcome, lines("rollbacks")) == ("rolled_back", [">v1"])


async def test_a_first_deploy_with_nothing_to_go_back_to_freezes_and_says_so_at_the_start(clock, shop):
    with_live_command(shop, deploy=DEPLOY)
    shop.behaviours = {"": 502, "v2": 500}
    shop.put_live("")
    watched = await watch(clock, "shop")
    assert (watched.outcome, watched.causes, lines("rollbacks")) == ("frozen", ["frozen"], [])
    assert "first deploy" in watched.said[1]


async def test_a_command_that_needs_an_earlier_release_is_not_run_without_one(clock, bad):
    watched = await watch(clock, bad.url, deploy=DEPLOY, rollback='echo "$PITBIRD_ROLLBACK_TO" > live')
    assert (watched.outcome, bad.live, "--rollback-to" in watched.said[1]) == ("frozen", "v2", True)


async def test_freeze_pages_and_stops_without_rolling_back(clock, bad):
    watched = await watch(clock, bad.url, deploy=DEPLOY, rollback="freeze")
    assert (watched.outcome, watched.causes, bad.live) == ("frozen", ["frozen"], "v2")


@pytest.mark.parametrize(("command", "problem"), [("exit 3", "exited with status 3"), ("sleep 60", "timed out")])
async def test_a_rollback_that_fails_or_hangs_pages(clock, bad, command, problem):
    write_manifest(guards={"shop": {"url": bad.url, "rollback": {"command": command, "timeout": "500ms"}}})
    watched = await watch(clock, "shop", deploy=DEPLOY)
    assert (watched.outcome, problem in watched.reason, watched.causes[-1]) == (
        "rollback_failed",
        True,
        "rollback_failed",
    )


async def test_auto_goes_back_to_what_was_live_before_the_deploy(clock, bad, programs):
    cli = projects.start(programs, projects.heroku, "A")

    def now_live(history, release):
        projects.heroku(cli, history)
        bad.put_live(release)

    clock.at(33, lambda: now_live("AB", "v2"))
    clock.at(80, lambda: now_live("ABA", "v1"))
    watched = await watch(clock, bad.url, deploy="true", rollback="auto", verify=60)
    assert watched.outcome == "rolled_back"
    assert [line for line in cli.lines if "rollback" in line] == [projects.RUNNABLE[projects.heroku][1]]


async def test_auto_without_a_deploy_needs_an_earlier_release_and_says_so_at_the_start(clock, shop, programs):
    cli = projects.start(programs, projects.heroku, "A")
    projects.heroku(cli, "AB")
    with pytest.raises(InputError, match="Give --rollback-to, such as v"):
        await watch(clock, shop.url, rollback="auto")
    assert (shop.site.seen, records()) == ([], [])


async def test_a_release_that_was_promoted_as_its_own_way_back_is_the_way_back_for_the_next(clock, bad, programs):
    cli = projects.start(programs, projects.kubernetes, "A")
    settings = {"rollback": "auto", "duration": 25, "verify": 1, "release_header": "x-release"}
    await watch(clock, bad.url, release="v1", rollback_to="1", **settings)
    projects.kubernetes(cli, "AB")
    bad.put_live("v2")
    await watch(clock, bad.url, release="v2", **settings)
    assert [line for line in cli.lines if "undo" in line] == [projects.RUNNABLE[projects.kubernetes][1]]


async def test_a_dry_run_judges_but_runs_nothing_pages_nobody_and_changes_no_later_run(clock, bad, inbox):
    write_manifest(notifications=inbox.channels)
    bad.put_live("v2")
    dry = await watch(clock, bad.url, release="v2", file="pitbird.yaml", dry_run=True)
    await watch(clock, bad.url, release="v0", file="pitbird.yaml", dry_run=True, deploy=DEPLOY, duration=10)
    assert (dry.outcome, "dry run" in dry.reason, "Would page" in dry.text) == ("rolled_back", True, True)
    assert (lines("rollbacks"), lines("deploys"), inbox.site.seen, records()) == ([], [], [], [])
    assert ((await watch(clock, bad.url, release="v2")).outcome, lines("rollbacks")) == ("rolled_back", ["v2>"])


async def test_a_guard_that_a_variable_points_at_two_sites_keeps_their_histories_apart(
    clock, bad, make_site, monkeypatch
):
    write_manifest(guards={"shop": {"url": "${SITE}", "rollback": ROLLBACK, "release": {"equals": "v2"}}})
    monkeypatch.setenv("SITE", bad.url)
    await watch(clock, "shop", deploy=DEPLOY)
    monkeypatch.setenv("SITE", make_site().serve("/"))
    assert (await watch(clock, "shop", duration=25)).outcome == "promoted"


async def test_state_of_a_newer_version_is_refused_untouched(clock, shop):
    await killed(clock, 12, shop.url)
    ids = records()[0].with_name("ids.json")
    ids.write_text(json.dumps({"version": 2}))
    before = shutil.copy(records()[0], "before")
    with pytest.raises(InputError, match="newer version"):
        await watch(clock, shop.url)
    assert records()[0].read_bytes() == Path(before).read_bytes()


@pytest.mark.parametrize(
    ("live", "settings"), [({"live": "cat live"}, NAMED), ({}, NAMED), ({"live": "cat live"}, {"release": "9fceb02"})]
)
async def test_a_release_that_a_failed_deploy_left_live_keeps_its_way_back_for_the_next_try(
    clock, shop, live, settings
):
    guard = {"url": shop.url, "rollback": {"command": ROLLBACK} | live, "baseline": "4s", "duration": "20s"}
    write_manifest(guards={"shop": guard})
    first = await watch(clock, "shop", deploy=f"{DEPLOY}; false", **settings)
    assert (first.outcome, "again to deploy" in first.reason) == ("inconclusive", True)
    clock.at(5, lambda: shop.behaviours.update(v2=500))
    await watch(clock, "shop", deploy=DEPLOY, verify=1, **settings)
    assert [line.partition(">")[2] for line in lines("rollbacks")] == ["v1"]
