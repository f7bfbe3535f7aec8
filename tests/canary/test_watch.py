"""Whole watches over real HTTP, on a clock that only the test moves."""

import json
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import pytest

from pitbird.canary.evidence import Check, Mode, Observation
from pitbird.canary.run import Canary, Settings
from pitbird.canary.summary import change, claim_folder, find_baseline
from pitbird.canary.target import read_target
from pitbird.canary.watch import Clock, Interruption, Schedule
from pitbird.cli.canary_output import Printer

URL = "https://shop.example/"


class Time:
    now = 1000.0

    async def sleep(self, seconds):
        self.now += seconds


def watch(site, schedule, takes_s=0.0, statuses=()):
    time, answers = Time(), iter(statuses)

    def answer(request):
        time.now += takes_s
        request.reply("<h1>Shop</h1>", next(answers, 200))

    settings = Settings(read_target(site.route("/", answer)), schedule, browser=False)
    return Canary(settings, Printer(settings), Clock(lambda: time.now, time.sleep)).run(Interruption())


@pytest.mark.parametrize(
    ("schedule", "takes_s", "times"),
    [
        (Schedule(), 0, [0]),
        (Schedule(600, 60), 7, list(range(0, 601, 60))),
        (Schedule(60, 45), 1, [0, 45, 60]),
        (Schedule(60, 300), 1, [0, 60]),
        (Schedule(60, 10), 25, [0, 30, 60]),
        (Schedule(60, 10), 70, [0]),
    ],
)
def test_checks_keep_to_the_interval_however_long_each_takes(site, schedule, takes_s, times):
    assert [check.at_s for check in watch(site, schedule, takes_s).checks] == times
    assert len(site.seen) == len(times)


def test_one_bad_check_breaks_a_watch_which_still_runs_to_its_end(site, capsys):
    run = watch(site, Schedule(600, 60), statuses=[200, 200, 502])
    summary = json.loads((run.folder / "summary.json").read_text())
    assert (summary["verdict"], summary["checks"], summary["duration"]) == ("BROKEN", 11, "10m")
    assert summary["alerts"] == [{"check": 3, "severity": "CRITICAL", "message": "expected status 200, got 502"}]
    assert run.report.read_text().count("<circle") == 11
    assert "02:00  check 3: status 502" in capsys.readouterr().err


@pytest.mark.parametrize(("count", "p95"), [(1, 1), (10, 10), (19, 19), (20, 19), (21, 20), (60, 57), (100, 95)])
def test_p95_is_the_sorted_sample_at_its_index_and_leaves_out_unanswered_checks(site, count, p95):
    checks = [Check(1, 0, Observation(seconds=seconds)) for seconds in [None, *range(count, 0, -1)]]
    run = replace(watch(site, Schedule()), checks=checks)
    assert (run.p95_s, run.average_s) == (p95, (count + 1) / 2)


def test_a_change_is_a_percentage_and_a_baseline_of_zero_breaks_nothing():
    assert [change(3, 2), change(1, 2), change(0, 0), change(2, 0), change(None, 2)] == [50, -50, 0, None, None]


def earlier_run(name, text=None, **fields):
    summary = {"url": URL, "mode": "full", "verdict": "HEALTHY", "avgResponseTime": 0.5, "consoleErrors": 1} | fields
    Path(f"canary-{name}").mkdir()
    Path(f"canary-{name}/summary.json").write_text(json.dumps(summary) if text is None else text)


def test_the_baseline_is_the_latest_earlier_good_run_of_the_same_url_and_mode():
    earlier_run("2030-01-01T0900-9")
    earlier_run("2030-01-01T0900-10", verdict="DEGRADED", url=URL.rstrip("/"), avgResponseTime=0)
    unfit = [
        {"verdict": "BROKEN"},
        {"verdict": "INCONCLUSIVE"},
        {"mode": "degraded"},
        {"url": URL + "other"},
        {"url": 7},
        {"formatVersion": 2},
        {"avgResponseTime": None},
        {"avgResponseTime": "fast"},
        {"avgResponseTime": float("nan")},
        {"consoleErrors": float("inf")},
        {"text": ""},
        {"text": "[]"},
        {"text": "[" * 100_000},
    ]
    for number, fields in enumerate(unfit, 2):
        earlier_run(f"2030-01-01T1000-{number}", **fields)
    earlier_run("2030-01-01T1101")
    baseline = find_baseline(Path("canary-2030-01-01T1100"), URL, Mode.FULL)
    assert baseline == ("canary-2030-01-01T0900-10", 0, 1)


def test_runs_in_one_minute_do_not_collide(tmp_path):
    names = [claim_folder(tmp_path, datetime(2030, 1, 2, 3, 4, tzinfo=UTC)).name for _ in range(3)]
    assert names == ["canary-2030-01-02T0304", "canary-2030-01-02T0304-2", "canary-2030-01-02T0304-3"]
