"""History in blocks of format 1, from ten minutes of a 0.3.0 server and its agent.

`history.zip` has samples at every stage of compaction. `history.json` is what 0.3.0 reported of it.
"""

import json
from pathlib import Path

import pytest
from sqlalchemy import select

from pitbird.accounts.organisations import ensure_project
from pitbird.monitors import placing
from pitbird.projects import resources
from pitbird.reasons import Reason
from pitbird.runs.history import tables
from pitbird.runs.history.recording import Sample, record_samples
from pitbird.server.storage import open_database
from tests.history.rig import History

V2 = Path(__file__).parent / "v2"
THEN = json.loads((V2 / "history.json").read_text())
SAID = "status: expected 2xx, got 404"


@pytest.fixture
def history(pitbird, clock):
    assert pitbird("admin", "restore", V2 / "history.zip", "--data", "data").code == 0
    clock.now = THEN["now"]
    with open_database(Path("data"), clock=clock) as db:
        with db.writing() as tx:
            history = History(db, ensure_project(tx), clock)
            history.monitors = resources.find(tx, history.scope, "monitor", THEN["reports"])
        yield history


def reported(history, what, name):
    """Without what 0.3.0 did not say, which must be null."""
    report = history.report(what, name).model_dump(mode="json")
    assert {item.pop("location", None) for item in report.get("items", ())} <= {None}
    return report


def test_every_report_is_what_the_release_that_wrote_it_gave(history):
    blobs = [one.c.samples for one in (tables.sample_inbox, tables.sample_shards, tables.sample_windows)]
    with history.db.reading() as tx:
        for column in (*blobs, tables.rollups.c.data, tables.failure_evidence.c.data):
            assert {blob[0] for blob in tx.execute(select(column)).scalars()} == {1}
    for name, reports in THEN["reports"].items():
        assert {what: reported(history, what, name) for what in reports} == reports


def test_new_results_join_the_old_at_every_stage_and_none_is_lost_or_counted_twice(history):
    broken, far = (history.monitors[name].key for name in ("broken", "far"))
    with history.db.writing() as tx:
        office = placing.keys_by_name(tx, history.scope)["office"]
        failed = (tx.now - 0.5, Reason.STATUS, 2.0, None)
        record_samples(tx, [Sample(broken, *failed, SAID), Sample(far, *failed, f"at office: {SAID}", office)])
    for move_on in (history.tidy, history.roll_up, history.tidy):
        for name, location in (("broken", None), ("far", "office")):
            then = THEN["reports"][name]
            new, *old = history.report("results", name).model_dump(mode="json")["items"]
            assert (new["duration_ms"], new["location"]) == (2000, location)
            assert old == [item | {"location": None} for item in then["results"]["items"]]
            latency = history.report("uptime", name).latency
            assert (latency.count, latency.max_ms) == (len(old) + 1, 2000)
            assert latency.min_ms == then["uptime"]["latency"]["min_ms"]
        assert [one.count for one in history.report("failures", "broken").items] == [57]
        assert reported(history, "failures", "far")["items"][1:] == THEN["reports"]["far"]["failures"]["items"]
        move_on()
    assert (history.rows()["sample_inbox"], history.rows()["sample_shards"]) == (0, 0)


def test_purging_one_monitor_rewrites_old_blocks_and_leaves_the_others_whole(history):
    history.purge("broken")
    assert history.report("results", "broken").items == []
    for name in ("steady", "far"):
        for what in ("results", "failures"):
            assert reported(history, what, name) == THEN["reports"][name][what]
