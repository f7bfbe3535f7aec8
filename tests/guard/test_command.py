"""The commands as real processes, in real time: signals, the watchdog, and a person's rollback."""

import json
import os
import shlex
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import pytest

from pitbird.cli.main import run
from pitbird.errors import InputError
from pitbird.guard.record import Acting, Paged, Reading
from pitbird.guard.record_file import read_record
from tests.guard.world import DEPLOY, ROLLBACK, lines, roll_back, watch, write_manifest
from tests.support.command import PITBIRD

QUICK = shlex.split("--tolerate 0s --warmup 0s --max-rate 50 --rollback-above 30% --verify 4s --latency-above 2000")
URL = "http://shop.invalid/"


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def record_text():
    return "".join(path.read_text() for path in Path(".pitbird").rglob("record.ndjson"))


@pytest.fixture
def start():
    """Starts a guard in a process group of its own, and waits for its first reading of the watch."""
    processes = []

    def start(target, *arguments, waits_for='"phase": "watch", "seconds"'):
        command = [*PITBIRD, "guard", target, "--json", "--duration", "3s", *QUICK, *arguments]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        processes.append(subprocess.Popen(command, text=True, start_new_session=True, **pipes))
        until(lambda: waits_for in record_text())
        return processes[-1]

    yield start
    for process in processes:
        with suppress(ProcessLookupError):
            process.kill()
        process.communicate()


def ended(process):
    out, _ = process.communicate(timeout=60)
    return process.returncode, json.loads(out)["outcome"]


@pytest.fixture
def paged_guard(shop, inbox):
    Path(".env").write_text(f"HOOK={inbox.url}\n")
    # It waits three durations for v2, which leaves a slow test the time to signal it.
    guard = {"url": shop.url, "rollback": ROLLBACK, "release": {"header": "x-release", "equals": "v2"}}
    write_manifest(notifications={"hook": {"webhook": "${HOOK}"}}, guards={"shop": guard})
    return "shop"


def test_standard_output_is_one_document_whatever_the_commands_print(pitbird, shop):
    shop.behaviours["v2"] = 500
    commands = ("--deploy", f"echo deploying; {DEPLOY}", "--rollback", f"echo undoing; {ROLLBACK}")
    done = pitbird("guard", shop.url, *commands, "--baseline", "0s", "--duration", "2s", *QUICK, "--json")
    assert (done.code, done.json["outcome"], done.json["decided_after_s"] > 0) == (1, "rolled_back", True)
    assert all(text in done.err for text in ("deploying", "undoing", "PAGE: Rolling back"))
    assert read_record(Path(done.json["record"])).finished.reason == done.json["reason"]


def test_the_watchdog_outlives_a_killed_group_and_pages_and_the_guard_resumes(start, paged_guard, inbox, shop):
    guard = start(paged_guard)
    os.killpg(guard.pid, signal.SIGKILL)
    assert "The guard died" in guard.communicate(timeout=30)[1]
    until(lambda: '"cause": "died"' in record_text())
    shop.put_live("v2")
    assert ended(start(paged_guard)) == (0, "promoted")
    assert (inbox.causes, record_text().count('"event": "started"')) == (["died"], 1)


def test_a_stopped_guard_is_paged_about_and_a_person_can_still_roll_back(start, paged_guard, inbox, pitbird):
    guard = start(paged_guard, "--duration", "4s", "--deadline", "1s")
    guard.send_signal(signal.SIGSTOP)
    until(lambda: inbox.causes)
    forced = pitbird("guard", "rollback", "--json")
    guard.send_signal(signal.SIGCONT)
    assert (forced.code, forced.json["outcome"]) == ended(guard) == (1, "rolled_back")
    record = read_record(Path(forced.json["record"]))
    assert [(each.cause, each.by) for each in record.all(Paged)] == [("stalled", "watchdog")]
    assert (lines("rollbacks"), record.first(Acting).by) == (["v2>"], "person")


def test_a_cancelled_job_pages_that_the_release_is_live_and_unjudged(start, paged_guard, inbox):
    guard = start(paged_guard, "--duration", "4s")
    guard.terminate()
    assert ended(guard) == (143, "inconclusive")
    assert (inbox.causes, "live and unjudged" in inbox.events[0]["text"]) == (["interrupted"], True)


def test_a_deploy_that_was_cancelled_is_looked_at_by_one_run_and_repeated_by_the_next(start, shop):
    deploy = f"{DEPLOY}; test -e again || sleep 60"
    arguments = (shop.url, "--rollback", ROLLBACK, "--deploy", deploy, "--release", "v2", "--baseline", "0s")
    guard = start(*arguments, waits_for='"phase": "deploy"')
    until(lambda: lines("deploys"))
    guard.terminate()
    assert "the one after it deploys" in json.loads(guard.communicate(timeout=60)[0])["reason"]
    Path("again").touch()
    assert (ended(start(*arguments)), len(lines("deploys"))) == ((3, "inconclusive"), 1)
    assert (ended(start(*arguments)), len(lines("deploys"))) == ((0, "promoted"), 2)


def test_a_rollback_in_progress_is_finished_before_an_interrupt_and_verified_on_resuming(start, shop):
    shop.behaviours["v1"] = lambda: 200 if lines("rollbacks") else 500
    arguments = (shop.url, "--rollback", f"sleep 1; {ROLLBACK}")
    guard = start(*arguments, waits_for='"acting"')
    os.killpg(guard.pid, signal.SIGINT)
    assert (ended(guard), len(lines("rollbacks"))) == ((130, "inconclusive"), 1)
    assert (ended(start(*arguments)), len(lines("rollbacks"))) == ((1, "rolled_back"), 1)


def test_during_a_watch_a_second_guard_is_refused_and_two_people_roll_back_once(start, shop, pitbird):
    arguments = (shop.url, "--rollback", f"sleep 1; {ROLLBACK}", "--duration", "10m", "--verify", "1s")
    guard = start(*arguments, waits_for='"phase": "watch"')
    second = pitbird("guard", *arguments, "--json")
    assert (second.code, second.json["error"]["code"]) == (3, "locked")
    people = [subprocess.Popen([*PITBIRD, "guard", "rollback", "--json"], stdout=subprocess.PIPE) for _ in range(2)]
    assert {ended(each) for each in (*people, guard)} == {(1, "rolled_back")}
    assert len(lines("rollbacks")) == 1


def test_a_guard_for_a_newer_release_supersedes_the_running_one(start, shop):
    older = start(shop.url, "--rollback", ROLLBACK, "--release", "v1", "--duration", "10m", waits_for='"phase"')
    start(shop.url, "--rollback", ROLLBACK, "--release", "v2")
    assert ended(older) == (3, "superseded")


def test_a_pipeline_that_the_rollback_triggers_is_told_that_it_will_not_roll_back(start, shop):
    shop.behaviours["v1"] = 500
    start(shop.url, "--rollback", ROLLBACK, "--release", "v2", "--verify", "1m", waits_for='"acted"')
    assert ended(start(shop.url, "--rollback", ROLLBACK, "--release", "revert-of-v2")) == (6, "frozen")
    assert len(lines("rollbacks")) == 1


async def test_a_promoted_release_can_be_rolled_back_once_and_is_then_no_way_back(clock, shop):
    for release in ("v1", "v2"):
        await watch(clock, shop.url, release=release, duration=8, verify=2, max_rate=50)
    assert [(await roll_back(clock, shop.url)).outcome for _ in range(2)] == ["rolled_back"] * 2
    shop.behaviours["v2"] = 500
    await watch(clock, shop.url, release="v3", deploy=DEPLOY, baseline=5)
    assert lines("rollbacks") == ["v2>v1", "v3>v1"]


def test_a_person_needs_no_watch_and_no_probes_secrets_and_may_repeat_a_failed_rollback(pitbird, shop):
    guard = {"url": shop.url + "?key=${UNSET}", "rollback": f"test -e fixed && {{ {ROLLBACK}; }}"}
    write_manifest(guards={"shop": guard}, notifications={"hook": {"webhook": "${UNSET}"}})
    assert pitbird("guard", "rollback", "--rollback-to", "v1").code == 6
    Path("fixed").touch()
    done = pitbird("guard", "rollback", "shop")
    assert (done.code, "not verified" in done.out, lines("rollbacks")) == (1, True, [">v1"])


async def test_a_rollback_of_days_ago_is_not_passed_off_as_the_one_that_a_person_asks_for(clock, shop):
    shop.behaviours["v2"] = 500
    await watch(clock, shop.url, deploy=DEPLOY, baseline=5, duration=8, verify=8)
    clock.elapsed += 3 * 86400
    with pytest.raises(InputError, match="Nothing was done"):
        await roll_back(clock)
    assert ((await roll_back(clock, again=True)).outcome, len(lines("rollbacks"))) == ("rolled_back", 2)


def command(capsys, *arguments):
    code = run(["guard", *map(str, arguments)])
    return code, *capsys.readouterr()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([URL], "Say how to roll back"),
        (["shop.example", "--rollback", "freeze"], "starts with http://"),
        ([URL, "--rollback", "frezee"], "did you mean 'freeze'"),
        ([URL, "--rollback", "auto"], "none was found"),
        ([URL, "--rollback", "undo ${UNSET}"], "${UNSET}, which is not set"),
        ([URL, "--rollback", "freeze", "--rollback-above", "0%"], "--rollback-above: must be above 0%"),
        ([URL, "--rollback", "freeze", "--duration", "0"], "--duration: should be greater than 0"),
        ([URL, "--rollback", "freeze", "--header", "token"], "'Name: value'"),
        ([URL, "--rollback", "freeze", "--expect-status", "ok"], "--expect-status: expected a status"),
        ([URL, "--rollback", "freeze", "--release-header", "x-release"], "give --release too"),
        ([URL, "--rollback", "freeze", "--release", ""], "must not be empty"),
        ([URL, "--rollback", "freeze", "--notify", "ops"], "There is no pitbird.yaml"),
        (["rollback"], "Say which guard"),
        (["replay", "missing.ndjson"], "Cannot read missing.ndjson"),
    ],
)
def test_wrong_usage_is_refused_at_the_start(capsys, arguments, message):
    code, _, err = command(capsys, *arguments)
    assert (code, record_text()) == (2, "")
    assert message in err


async def test_a_person_must_say_which_guard_unless_there_is_only_one(clock, shop, capsys):
    await watch(clock, shop.url, duration=1)
    write_manifest(guards={"production": {"url": URL, "rollback": ROLLBACK}})
    code, _, err = command(capsys, "rollback")
    assert (code, f"{shop.url}, production" in err, lines("rollbacks")) == (2, True, [])


def test_every_unset_reference_is_reported_at_once_before_anything_runs(capsys):
    guard = {"checks": ["api"], "release": {"equals": "${A}"}, "deploy": "touch deploys ${B}", "rollback": "undo ${C}"}
    monitors, channels = {"api": {"http": URL + "${D}"}}, {"oncall": {"pagerduty": {"routing_key": "${E}"}}}
    write_manifest(monitors=monitors, notifications=channels, guards={"shop": guard})
    code, _, err = command(capsys, "shop")
    assert (code, [name for name in "ABCDE" if f"${{{name}}}" not in err], Path("deploys").exists()) == (2, [], False)


@pytest.mark.parametrize(
    ("guards", "message"),
    [
        ({"replay": {"url": URL, "rollback": "freeze"}}, "needs another id"),
        ({"shop": {"url": URL}}, "needs 'rollback'"),
        ({"shop": {"rollback": "freeze"}}, "something to watch"),
        (
            {"shop": {"rollback": "freeze", "metrics": {"prometheus": URL, "requests": "rate(a[1m])", "errors": "a"}}},
            "plain selector",
        ),
        ({"shops": {"url": URL, "rollback": "freeze"}}, "Did you mean 'shops'"),
    ],
)
def test_a_wrong_guard_in_the_manifest_is_refused(capsys, guards, message):
    write_manifest(guards=guards)
    code, _, err = command(capsys, "shop")
    assert (code, message in err) == (2, True)


async def test_replay_judges_a_guards_own_record_by_its_policy_or_another(clock, shop, capsys):
    shop.behaviours["v1"] = lambda: 500 if 40 < clock.elapsed < 65 else 200
    record = (await watch(clock, shop.url, tolerate=60, duration=200)).ending.record
    same, stricter = (
        json.loads(command(capsys, "replay", record, "--json", *more)[1]) for more in ([], ["--tolerate", "5s"])
    )
    assert (same["decision"], stricter["decision"], 45 < stricter["at_s"] <= 65) == ("promote", "rollback", True)


async def test_replay_does_not_promote_a_watch_that_its_rollback_cut_short(clock, shop, capsys):
    shop.behaviours["v2"] = 500
    watched = await watch(clock, shop.url, deploy=DEPLOY)
    assert "rollback at" in command(capsys, "replay", watched.ending.record)[1]
    assert "inconclusive" in command(capsys, "replay", watched.ending.record, "--tolerate", "2m")[1]


def test_replay_prints_a_line_for_each_recorded_watch(capsys):
    watches = [{"id": errors, "step_s": 5, "canary": [{"requests": 500, "errors": errors}] * 40} for errors in (0, 100)]
    Path("watches.ndjson").write_text("".join(json.dumps(each) + "\n" for each in watches))
    for arguments, decisions in ([], ["promote", "rollback"]), (["--rollback-above", "40%"], ["promote", "promote"]):
        code, out, _ = command(capsys, "replay", "watches.ndjson", "--json", *arguments)
        assert (code, [json.loads(line)["decision"] for line in out.splitlines()]) == (0, decisions)


def test_a_flow_that_has_only_drifted_is_no_error(pitbird, site):
    def label_the_field(label):
        return site.serve("/", f"<form action=/done><label>{label} <input name=q></label><button>Go</button></form>")

    site.serve("/done", "<h1>Found</h1>")
    steps = [{"fill": {"label": "Search", "value": "tea"}}, {"click": {"role": "button", "name": "Go"}}]
    flow = {"url": label_the_field("Search"), "steps": steps, "outcomes": [{"role": "heading", "name": "Found"}]}
    write_manifest(monitors={"find": {"flow": flow}}, guards={"shop": {"checks": ["find"], "rollback": "freeze"}})
    assert pitbird("baseline").code == 0
    label_the_field("Look for")
    record = read_record(Path(pitbird("guard", "shop", "--duration", "1s", "--json").json["record"]))
    blocks = [block for reading in record.all(Reading) if (block := reading.samples["find"].canary)]
    assert sum(block.requests for block in blocks) > 0
    assert sum(block.errors for block in blocks) == 0
