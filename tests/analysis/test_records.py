"""Watches that are hard to bring about with a real guard, written in its record's own types."""

import pytest

from pitbird.analysis.records import describe
from pitbird.analysis.report import analyze, as_json
from pitbird.guard import record as events
from pitbird.guard.judge import Block, Policy
from tests.analysis.incidents import CORRECT, rows

START = 1_800_000_000
HEADER = {
    "format": events.FORMAT,
    "version": events.VERSION,
    "guard": "shop",
    "release": "v2",
    "policy": Policy(),
    "page_above": 0.05,
    "step_s": 5,
    "deadline_s": 30,
    "baseline_s": 0,
    "duration_s": 600,
    "verify_s": 180,
    "feeds": [
        {"name": "api", "kind": "probes", "control": False},
        {"name": "prom", "kind": "metrics", "control": True},
    ],
    "channels": ["ops"],
    "rollback": "command",
    "deploys": False,
    "watchdog": True,
    "dry_run": False,
}


def at(second, kind, **keys):
    return kind(at=START + second, **keys)


def readings(first, last, errors=0, **others):
    samples = {"api": events.Sample(seconds=5, canary=Block(5, errors)), **others}
    return [
        at(second, events.Reading, phase="watch", seconds=5, samples=samples) for second in range(first, last + 1, 5)
    ]


def crossed(second):
    return at(second, events.Crossed, feed="api", signal="error_rate", error_rate=0.4)


def decided(second, decision):
    return at(second, events.Decided, decision=decision, reason="why")


def rolled_back(second):
    return [
        decided(second, "rollback"),
        at(second, events.Acting, to="v1"),
        at(second, events.Acted, ok=True, detail=""),
    ]


def paged(second, cause, by="guard", **result):
    keys = result or {"delivered": ["ops"]}
    return at(second + 1, events.Paged, by=by, cause=cause, message="", raised_at=START + second, **keys)


def finished(second, outcome):
    return at(second, events.Finished, outcome=outcome, reason="", decided_after_s=None)


def report(*happened, **header):
    started = at(0, events.Started, **HEADER | header)
    return as_json(analyze(describe(events.Record([started, *sorted(happened, key=lambda event: event.at)]))))


def not_correct(analysis):
    return {name: row["class"] for name, row in rows(analysis).items() if row["class"] != CORRECT}


def test_a_guard_that_sees_a_crossing_and_idles_is_late_itself():
    pages = paged(20, "over_limit"), paged(51, "no_action", "watchdog")
    analysis = report(*readings(5, 200, errors=2), crossed(20), *pages, *rolled_back(200))
    assert not_correct(analysis) == {"CA-1": "LATE"}
    assert (rows(analysis)["CA-1"]["delay_s"], analysis["failure_path"]["origin"]["confidence"]) == (180, "VERIFIED")


def test_a_control_that_is_just_as_bad_calls_for_no_rollback():
    held = crossed(20), decided(20, "hold"), paged(20, "shared")
    analysis = report(*readings(5, 600, errors=2), *held, decided(600, "inconclusive"), finished(601, "inconclusive"))
    assert not_correct(analysis) == {} and "not needed" in rows(analysis)["CA-1"]["evidence"]


def test_a_freeze_is_the_guards_action():
    analysis = report(
        *readings(5, 20, errors=5), crossed(20), decided(20, "freeze"), paged(20, "frozen"), finished(90, "frozen")
    )
    assert not_correct(analysis) == {} and analysis["map"]["actions"][0]["does"] == "freeze"
    assert analysis["failure_path"]["recovery"]["confidence"] == "UNKNOWN"


def test_a_blind_feed_is_missing_while_the_other_delivers():
    blind = events.Sample(seconds=5, blind="Prometheus answered 503")
    happened = *readings(5, 100, prom=blind), paged(66, "stale_feed", "watchdog"), decided(100, "inconclusive")
    analysis = report(*happened, finished(100, "inconclusive"))
    assert not_correct(analysis) == {"CA-1": "UNKNOWN", "FC-2": "MISSING"}
    assert "answered 503" in rows(analysis)["FC-2"]["evidence"]


def test_a_watchdog_that_sleeps_through_a_stall_is_missing():
    happened = *readings(5, 20), at(300, events.Missed, seconds=280), *readings(305, 320), decided(320, "promote")
    analysis = report(*happened, finished(320, "promoted"))
    assert not_correct(analysis) == {"CA-3": "MISSING", "FC-1": "LATE", "FC-2": "LATE"}
    assert rows(analysis)["CA-1"]["confidence"] == "INFERRED"


def test_a_page_that_no_channel_took_is_missing():
    page = paged(20, "over_limit", failed={"ops": "answered 500"})
    analysis = report(*readings(5, 25, errors=5), crossed(20), *rolled_back(20), page)
    assert not_correct(analysis) == {"FC-page": "MISSING"} and "answered 500" in rows(analysis)["FC-page"]["evidence"]


def test_a_record_that_just_stops_shows_nothing_of_the_release():
    assert not_correct(report(*readings(5, 20), watchdog=False)) == {"CA-1": "UNKNOWN"}


def test_a_dry_run_says_so_and_shows_nothing_of_its_pages():
    analysis = report(*readings(5, 20, errors=5), crossed(20), decided(20, "rollback"), dry_run=True)
    assert not_correct(analysis) == {"FC-page": "UNKNOWN"} and "dry run" in rows(analysis)["CA-1"]["evidence"]


@pytest.mark.parametrize(
    ("header", "kind"),
    [
        ({"page_above": 0.08}, "unwatched_band"),
        ({"channels": []}, "no_page"),
        ({"watchdog": False}, "unwatched_controller"),
    ],
)
def test_a_guards_settings_have_design_findings(header, kind):
    assert [finding["kind"] for finding in report(**header)["design_findings"]] == [kind]
