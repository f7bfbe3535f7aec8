"""Analyses the records that the real guard writes. The watches run side by side, since each takes real seconds."""

import json
import os
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from pitbird.guard.record import Missed, Paged, Reading
from pitbird.guard.record_file import read_record
from tests.support.command import PITBIRD, run_pitbird
from tests.support.site import Site

QUICK = ["--tolerate", "1s", "--warmup", "0", "--verify", "20s", "--notify", "ops"]


class Watch:
    """A guard on a site that fails while the file `broken` exists."""

    def __init__(self, folder, rollback="rm -f broken", *, is_broken=False, duration="20s", options=()):
        self.folder, self.broken, self.site = folder, folder / "broken", Site()
        if is_broken:
            self.broken.touch()
        url = self.site.route("/", lambda request: request.reply("", 500 if self.broken.exists() else 200))
        (folder / "pitbird.yaml").write_text(json.dumps({"notifications": {"ops": {"webhook": self.site.serve("/h")}}}))
        self.process = self.start(url, "--rollback", rollback, "--duration", duration, *QUICK, *options)

    def start(self, *arguments):
        environment = {"PATH": os.environ["PATH"], "PITBIRD_HOME": str(self.folder)}
        with (self.folder / "log").open("a") as log:
            return subprocess.Popen(
                [*PITBIRD, "guard", *arguments], cwd=self.folder, env=environment, stdout=log, stderr=log
            )

    @property
    def path(self):
        return next(self.folder.glob(".pitbird/guard/**/record.ndjson"), None)

    def wait_for(self, kind):
        deadline = time.monotonic() + 120
        while not (self.path and self.path.stat().st_size and read_record(self.path).first(kind)):
            assert time.monotonic() < deadline, (self.folder / "log").read_text()
            time.sleep(0.2)

    def __enter__(self):
        return self

    def __exit__(self, kind, *_):
        try:
            self.process.wait(0 if kind else 150)
        finally:
            self.process.kill()
            self.site.close()


def timely(folder):
    with Watch(folder, is_broken=True) as watch:
        return watch


def promoted(folder):
    with Watch(folder, duration="12s", options=["--rollback-above", "50%"]) as watch:
        return watch


def failed(folder):
    with Watch(folder, "exit 1", is_broken=True) as watch:
        return watch


def stopped(folder):
    with Watch(folder, options=["--deadline", "4s"]) as watch:
        watch.wait_for(Reading)
        watch.process.send_signal(signal.SIGSTOP)
        watch.broken.touch()
        watch.wait_for(Paged)
        time.sleep(7)  # So that it is late wherever in the silence the trouble began.
        watch.process.send_signal(signal.SIGCONT)
        watch.wait_for(Missed)
        return watch


def killed(folder):
    with Watch(folder) as watch:
        watch.wait_for(Reading)
        watch.process.kill()
        watch.wait_for(Paged)
        return watch


def forced(folder):
    with Watch(folder) as watch:
        watch.wait_for(Reading)
        watch.start("rollback").wait(150)
        return watch


SCENARIOS = (timely, promoted, failed, stopped, killed, forced)


@pytest.fixture(scope="module")
def watches(tmp_path_factory):
    with ThreadPoolExecutor(len(SCENARIOS)) as pool:
        running = {scenario: pool.submit(scenario, tmp_path_factory.mktemp("watch")) for scenario in SCENARIOS}
    return {scenario: future.result() for scenario, future in running.items()}


def test_each_kind_of_watch_gets_its_own_explanation(watches):
    """One test, so that parallel workers do not each run all the watches."""
    reports = {scenario: run_pitbird("analyze", watch.path, "--json").json for scenario, watch in watches.items()}
    rows = {scenario: {row["id"]: row for row in report["classifications"]} for scenario, report in reports.items()}
    paths = {scenario: report["failure_path"] for scenario, report in reports.items()}
    not_correct = {
        scenario: {name: row["class"] for name, row in found.items() if row["class"] != "PRESENT_AND_CORRECT"}
        for scenario, found in rows.items()
    }
    assert not_correct == {
        timely: {},
        promoted: {},
        failed: {"CA-1": "WRONG"},
        stopped: {"CA-1": "LATE", "FC-1": "LATE"},
        killed: {"CA-1": "UNKNOWN", "FC-1": "MISSING"},
        forced: {},
    }
    origins = {scenario: path["origin"]["id"] for scenario, path in paths.items() if path["origin"]}
    assert origins == {failed: "CA-1", stopped: "FC-1", killed: "FC-1"}

    assert rows[timely]["CA-1"]["confidence"] == paths[timely]["recovery"]["confidence"] == "VERIFIED"
    assert "had recovered" in paths[timely]["recovery"]["text"] and reports[timely]["design_findings"] == []
    assert "never due" in rows[promoted]["CA-1"]["evidence"] and paths[promoted]["proximate_trigger"] is None
    assert paths[failed]["recovery"]["confidence"] == "UNKNOWN"
    assert rows[stopped]["CA-1"]["confidence"] == "INFERRED" and "It was taken" in rows[stopped]["CA-3"]["evidence"]
    assert "the guard died" in rows[killed]["FC-1"]["evidence"]
    assert paths[forced]["recovery"]["id"] == "CA-2"
