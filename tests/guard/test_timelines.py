"""The controller, the pace, recovery and the watchdog's alarms, as functions of a record and a time."""

import pytest

from pitbird.guard import baselines
from pitbird.guard.alarms import guard_alarms, watchdog_alarms
from pitbird.guard.controller import crossings, decide, finish
from pitbird.guard.judge import Block
from pitbird.guard.narration import Narrator
from pitbird.guard.pace import fast_rates, timeout_for
from pitbird.guard.record import (
    Acted,
    Acting,
    Baseline,
    Cleared,
    Crossed,
    Decided,
    Feed,
    Paged,
    Phase,
    Reading,
    Record,
    Sample,
)
from pitbird.guard.recovery import verify
from tests.guard.timelines import METRICS, PROBES, Timeline, blind, probes

USUAL = Baseline(at=0, origin="measured", counts={"api": probes(200).canary})


def verdict(timeline):
    decided = decide(timeline.state, timeline.now, None)
    return decided and decided.decision


def alarms(timeline, later=0, is_alive=True):
    return [cause for cause, _ in watchdog_alarms(timeline.state, timeline.now + later, is_alive)]


def crossed(timeline, feed="api"):
    return timeline.add(Crossed, feed=feed, signal="error_rate", error_rate=0.052)


def rolled_back(timeline):
    timeline.add(Decided, decision="rollback", reason="bad").add(Acting, to="v1")
    return timeline.add(Acted, ok=True, detail="The rollback succeeded")


def test_a_watch_that_is_cut_short_is_never_promoted():
    timeline = Timeline().read(95, probes(50))
    assert verdict(timeline) is None
    assert verdict(timeline.read(5, probes(50))) == "promote"


def test_the_reason_for_promoting_many_checks_stays_short_enough_for_a_server():
    names = [f"page-{number}" for number in range(200)]
    timeline = Timeline(feeds=[Feed(name=name, kind="probes", control=False) for name in names], duration_s=5)
    samples = dict.fromkeys(names, probes(500)) | {"page-7": probes(500, 1)}
    decided = decide(timeline.add(Reading, phase="watch", seconds=5, samples=samples).state, 5, None)
    assert (decided.decision, "page-7: 1 of 500" in decided.reason, len(decided.reason) < 400) == (
        "promote",
        True,
        True,
    )


def test_a_persons_rollback_and_the_watchdog_need_no_judge(monkeypatch):
    monkeypatch.setattr("pitbird.guard.trail.Judge", None)
    timeline = Timeline().read(50, probes(5))
    assert alarms(timeline, is_alive=False) == ["died"]
    timeline.add(Decided, by="person", decision="rollback", reason="forced").add(Acting, by="person", to="v1")
    assert list(guard_alarms(timeline.state, timeline.now)) == []


def test_progress_says_that_the_old_release_still_answers():
    timeline, said = Timeline().add(Phase, phase="watch", awaits_release=True), []
    narrator = Narrator(Record(timeline.events), said.append)
    narrator.catch_up(Record(timeline.read(30, probes(0, old=5)).events), timeline.state)
    assert said == ["Still waiting for the new release, 30s: 30 answers named the old one."]


def test_a_slow_release_crosses_the_latency_limit_and_is_rolled_back():
    timeline = Timeline(USUAL).read(60, probes(50, latency_s=0.3))
    assert [event.signal for event in crossings(timeline.state, timeline.now)] == ["latency"]
    assert verdict(timeline) == "rollback"


@pytest.mark.parametrize("latency_s", [0.0003, 0.002])
def test_a_release_that_is_far_quicker_than_its_limit_is_promoted(latency_s):
    assert verdict(Timeline(USUAL).read(100, probes(50, latency_s=latency_s))) == "promote"


def test_a_service_that_answers_within_a_millisecond_is_promoted_with_no_regression():
    quick = probes(50, latency_s=0.0004)
    timeline = Timeline(Baseline(at=0, origin="measured", counts={"api": quick.canary})).read(100, quick)
    finished = finish(timeline.add(Decided, decision=verdict(timeline), reason="fine").state, timeline.now)
    assert (finished.outcome, finished.regression) == ("promoted", None)


def test_a_slow_blip_in_the_last_promoted_watch_is_no_part_of_the_baseline_but_its_slow_tail_is():
    tailed = Sample(seconds=5, canary=Block.of_probes(5, 0, [0.1, 0.1, 0.1, 0.1, 2]))
    then = Timeline().read(40, probes(5)).read(10, probes(50, latency_s=3)).read(10, tailed)
    usual = baselines.promoted(then.state, Timeline().state, True, 0).counts["api"]
    assert (usual.requests, usual.latency_sum_s) == (50, pytest.approx(8.8))


def test_a_clear_regression_under_the_limit_is_promoted_and_reported():
    usual = Baseline(at=0, origin="measured", counts={"the metrics": Block(100_000, 100)})
    timeline = Timeline(usual, feeds=[METRICS], duration_s=300)
    timeline.read(300, metrics=Sample(seconds=5, canary=Block(5000, 100)))
    timeline.add(Decided, decision=verdict(timeline), reason="fine")
    finished = finish(timeline.state, timeline.now)
    assert (finished.outcome, "(2%)" in finished.regression) == ("promoted", True)


def test_a_hanging_outage_is_rolled_back_within_thirty_seconds_though_probes_wait_ten():
    timeline = Timeline(USUAL).read(40, probes(5)).read(10, probes(0, hanging=4))
    while not verdict(timeline):
        timeline.read(5, probes(5, 5, hanging=9))
    assert (verdict(timeline), timeline.now - 40 <= 25) == ("rollback", True)


def test_probes_that_hang_at_the_end_put_off_the_promotion():
    timeline = Timeline().read(95, probes(5)).read(5, probes(1, hanging=3))
    assert verdict(timeline) is None
    assert verdict(timeline.read(5, probes(9))) == "promote"


def test_a_generous_timeout_is_cut_only_for_an_endpoint_that_has_proved_quick():
    assert timeout_for(60, probes(30).canary) == 10
    assert timeout_for(60, probes(30).canary + probes(1, latency_s=12).canary) == 60
    assert (timeout_for(60, probes(5).canary), timeout_for(2, probes(30).canary)) == (60, 2)


def test_suspicious_checks_share_the_most_probes_a_second():
    feeds = [PROBES, Feed(name="the metrics", kind="probes", control=False)]
    timeline = Timeline(feeds=feeds).read(10, probes(5, 5), probes(5, 5))
    assert fast_rates(timeline.state, ["api", "the metrics"]) == {"api": 5, "the metrics": 5}


def test_a_blip_that_staggered_scrapes_spread_over_three_samples_is_still_a_blip():
    def scrape(errors):
        return Sample(seconds=15, canary=Block(1500, errors), smear_s=13.5)

    timeline = Timeline(feeds=[METRICS], duration_s=600)
    for errors in (0, 0, 0, 0, 0, 150, 700, 150, 0):
        assert verdict(timeline.read(5, metrics=scrape(errors))) is None


def test_the_watchdog_pages_when_the_limit_is_crossed_and_nothing_follows():
    timeline = crossed(Timeline().read(60, probes(5)))
    assert alarms(timeline.read(30, probes(5))) == []
    assert alarms(timeline.read(5, probes(5))) == ["no_action"]


@pytest.mark.parametrize(
    "answer",
    [
        rolled_back,
        lambda timeline: timeline.add(Cleared, feed="api"),
        lambda timeline: timeline.add(Paged, cause="shared", message="", raised_at=0),
    ],
)
def test_the_watchdog_is_quiet_once_a_crossing_is_answered(answer):
    assert alarms(answer(crossed(Timeline())).read(100, probes(5))) == []


def test_the_watchdog_pages_when_a_feed_goes_stale_but_not_between_scrapes():
    timeline = Timeline(feeds=[PROBES, METRICS]).read(90, probes(5))
    assert alarms(timeline) == []
    assert alarms(timeline.read(65, probes(5), blind())) == ["stale_feed"]
    assert alarms(Timeline().read(35, blind("no resolver"))) == ["stale_feed"]


def test_the_watchdog_pages_when_the_loop_stalls_or_dies_unless_nothing_was_deployed():
    timeline = Timeline().read(10, probes(5))
    assert (alarms(timeline, 35), alarms(timeline, 36), alarms(timeline, is_alive=False)) == ([], ["stalled"], ["died"])
    assert alarms(Timeline(phase="baseline"), 100, is_alive=False) == []


def test_an_outage_while_the_deploy_command_hangs_pages():
    timeline = Timeline(phase="deploy").read(20, probes(5)).read(55, probes(5, 5))
    assert list(guard_alarms(timeline.state, timeline.now)) == []
    assert [cause for cause, _ in guard_alarms(timeline.read(5, probes(5, 5)).state, timeline.now)] == ["deploy"]


def test_healthy_probes_do_not_verify_a_rollback_while_the_metrics_still_fail():
    timeline = rolled_back(crossed(Timeline(feeds=[PROBES, METRICS]), "the metrics"))
    failing = Sample(seconds=5, canary=Block(500, 100))
    assert verify(timeline.read(55, probes(50), failing).state, timeline.now) is None
    assert verify(timeline.read(5, probes(50), failing).state, timeline.now).recovered is False


@pytest.mark.parametrize(
    ("sample", "recovered"),
    [
        (Sample(seconds=5, canary=Block(), control=Block(500, 1), blind="no series"), True),
        (Sample(seconds=5, canary=Block(), blind="no series"), True),
        (Sample(seconds=5, canary=Block(), control=Block(500, 400), blind="no series"), False),
        (blind(), False),
    ],
)
def test_after_a_rollback_has_removed_the_canary_its_control_or_the_probes_speak_for_it(sample, recovered):
    timeline = rolled_back(crossed(Timeline(feeds=[PROBES, METRICS]), "the metrics")).read(60, probes(50), sample)
    assert verify(timeline.state, timeline.now).recovered is recovered


def test_a_service_that_is_still_slow_or_hangs_has_not_recovered():
    for sample in (probes(50, latency_s=0.4), probes(0, hanging=40)):
        timeline = rolled_back(crossed(Timeline(USUAL))).read(60, sample)
        assert verify(timeline.state, timeline.now).recovered is False
