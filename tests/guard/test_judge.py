"""Timelines: what the service does in each second, and what the judge must make of it."""

import math
import random
from itertools import cycle
from statistics import NormalDist

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pitbird.guard.judge import PROBE_BUCKETS, Block, Judge, Policy, Step, has_recovered

HISTORY = Block(9000, 45)
COARSE_BUCKETS = (0.05, 0.1, 0.25, 0.5, 1, 2.5)
TRAFFIC = pytest.mark.parametrize("rate", [1, 10, 100, 1000])
STEPS = pytest.mark.parametrize("step_s", [5, 15])


def during(start, end, inside, outside=0.005):
    return lambda t: inside if start <= t < end else outside


def steady(value):
    return lambda t: value


def blocks(errors_at, rate=100, step_s=5, seconds=600):
    """Evenly spaced requests, which fail at exactly the given rate."""
    owed = 0.0
    for start in range(0, seconds, step_s):
        owed += rate * sum(errors_at(start + tenth / 10) for tenth in range(10 * step_s)) / 10
        errors = min(math.floor(owed + 1e-6), rate * step_s)
        owed -= errors
        yield Block(rate * step_s, errors)


def steps(errors_at, rate=100, step_s=5, seconds=600, control_at=None):
    controls = blocks(control_at, rate, step_s, seconds) if control_at else cycle([None])
    return [Step(step_s, *pair) for pair in zip(blocks(errors_at, rate, step_s, seconds), controls, strict=False)]


def timed(requests, median_s, bounds=PROBE_BUCKETS, tail=0.0):
    """Lognormal latencies, of which the share `tail` takes ten times as long."""
    below = NormalDist(math.log(median_s), 0.4).cdf
    buckets = tuple(
        (bound, round(requests * ((1 - tail) * below(math.log(bound)) + tail * below(math.log(bound / 10)))))
        for bound in bounds
    )
    return Block(requests, 0, requests * median_s * math.exp(0.08) * (1 + 9 * tail), buckets)


def fed(watch, history=HISTORY, source="metrics", **policy):
    judge = Judge(Policy(**policy), history, source)
    return judge, [judge.feed(step) for step in watch]


def conclusion(watch, history=HISTORY, source="metrics", **policy):
    return fed(watch, history, source, **policy)[0].conclude()


def probed(outcome_at, step_s, seconds=200):
    """Probes that speed up on suspicion. `outcome_at` gives "ok", "error" or "hang" for the moment one is sent."""
    judge, rate, answers = Judge(Policy(), Block(30, 0), "probes"), 1, []
    for start in range(0, seconds, step_s):
        for sent in (start + tick / rate for tick in range(rate * step_s)):
            answers.append((sent + 5 * (outcome_at(sent) == "hang"), outcome_at(sent) != "ok"))
        failed = [failed for at, failed in answers if start <= at < start + step_s]
        rate = 10 if judge.feed(Step(step_s, Block(len(failed), sum(failed)))).suspicious else 1
    return judge.conclude()


@TRAFFIC
@STEPS
def test_a_release_like_its_baseline_is_promoted(rate, step_s):
    judge, assessments = fed(steps(steady(0.005), rate, step_s))
    assert judge.conclude().decision == "promote"
    assert judge.regression() is None
    assert not any(each.shared for each in assessments)
    assert sum(each.suspicious for each in assessments) < len(assessments) / 10


@TRAFFIC
@STEPS
@pytest.mark.parametrize("onset", [0, 120])
def test_ten_percent_of_errors_is_rolled_back(rate, step_s, onset):
    result = conclusion(steps(during(onset, 600, 0.1), rate, step_s))
    assert result.decision == "rollback"
    assert onset + 10 < result.at_s <= onset + (150 if rate == 1 else 45)


def test_the_reason_gives_the_figures():
    assert conclusion(steps(during(100, 600, 0.2), control_at=steady(0.004))).reason == (
        "400 of 2,000 requests (20%) failed in the last 20s, "
        "against a limit of 5%, a baseline of 0.5% and 0.4% on the control"
    )
    assert conclusion(steps(steady(1)), history=None).reason.endswith("an assumed baseline of 1% and no control")


def test_a_ramp_is_rolled_back_soon_after_it_crosses_the_limit_and_not_before():
    result = conclusion(steps(lambda t: min(0.07, t / 4000)))
    assert result.decision == "rollback"
    assert 200 < result.at_s <= 260


@pytest.mark.parametrize("rate", [2, 10, 1000])
@STEPS
@pytest.mark.parametrize("onset", [0, 61, 67, 74.5])
def test_an_outage_is_rolled_back_within_30_seconds(rate, step_s, onset):
    result = conclusion(steps(during(onset, 600, 1), rate, step_s, seconds=150))
    assert result.decision == "rollback"
    assert result.at_s - onset <= 30


@pytest.mark.parametrize("step_s", [1, 2, 5, 15])
@pytest.mark.parametrize("outcome", ["error", "hang"])
def test_probes_roll_an_outage_back_within_30_seconds_even_if_they_hang(step_s, outcome):
    for onset in (0, *range(60, 75)):
        result = probed(during(onset, 999, outcome, "ok"), step_s, seconds=120)
        assert result.decision == "rollback"
        assert result.at_s - onset <= 30


@given(
    rate=st.sampled_from([1, 3, 10, 100, 5000]),
    step_s=st.sampled_from([1, 2, 5, 10, 15, 60]),
    start=st.integers(0, 900).map(lambda tenths: tenths / 10),
    height=st.sampled_from([0.08, 0.2, 0.5, 1]),
    usual=st.sampled_from([0, 0.005, 0.02]),
    tolerate_s=st.sampled_from([5, 10, 30]),
    warmup_s=st.sampled_from([0, 20]),
)
def test_a_blip_within_tolerate_never_rolls_back(rate, step_s, start, height, usual, tolerate_s, warmup_s):
    watch = steps(during(start, start + tolerate_s, height, usual), rate, step_s, seconds=240)
    result = conclusion(watch, Block(9000, 9000 * usual), tolerate_s=tolerate_s, warmup_s=warmup_s)
    assert result.decision != "rollback"


@given(st.sampled_from([1, 2, 5, 15]), st.floats(0, 60), st.floats(0, 10), st.booleans())
def test_a_blip_in_which_probes_fail_and_hang_never_rolls_back(step_s, start, turn, hangs_first):
    first, second = ("hang", "error") if hangs_first else ("error", "hang")
    inside = during(start, start + turn, first, second)
    assert probed(lambda t: inside(t) if start <= t < start + 10 else "ok", step_s).decision == "promote"


def test_retries_do_not_make_a_blip_look_like_an_outage():
    calm = [Step(15, Block(1500, 5))] * 10
    assert conclusion([*calm, Step(15, Block(10_500, 10_000)), *calm]).decision == "promote"
    assert conclusion([*calm, Step(15, Block(10_500, 10_500))]).decision == "rollback"


@STEPS
def test_a_blip_does_not_tip_over_a_release_that_is_under_the_limit(step_s):
    assert conclusion(steps(during(200, 210, 1, 0.03), step_s=step_s)).decision == "promote"


def test_a_longer_tolerance_forgives_a_longer_blip():
    watch = steps(during(100, 140, 1))
    assert conclusion(watch).decision == "rollback"
    assert conclusion(watch, tolerate_s=45).decision == "promote"


def test_a_longer_warm_up_forgives_a_slower_start():
    watch = steps(during(0, 55, 0.2))
    assert conclusion(watch).decision == "rollback"
    assert conclusion(watch, warmup_s=60).decision == "promote"


@TRAFFIC
def test_a_warm_up_that_tails_off_is_forgiven(rate):
    assert conclusion(steps(lambda t: 0.005 + 0.2 * math.exp(-t / 18), rate)).decision == "promote"


def test_a_crash_loop_is_rolled_back_though_each_crash_is_a_blip():
    for result in (
        conclusion(steps(lambda t: t % 40 < 8)),
        probed(lambda t: "error" if t % 40 < 8 else "ok", step_s=15, seconds=600),
    ):
        assert result.decision == "rollback"
        assert result.reason.startswith("errors keep coming back")


def test_a_regression_under_the_limit_is_reported_and_promoted():
    judge, _ = fed(steps(steady(0.03)))
    assert "(3%) failed" in judge.regression()
    assert judge.conclude().decision == "promote"


def test_a_blip_is_no_regression():
    assert fed(steps(during(550, 560, 0.3)))[0].regression() is None


@pytest.mark.parametrize(("limit", "decision"), [(0.001, "rollback"), (0.01, "rollback"), (0.2, "promote")])
def test_the_limit_is_the_users(limit, decision):
    assert conclusion(steps(steady(0.03)), Block(90_000, 9), rollback_above=limit).decision == decision


@TRAFFIC
@pytest.mark.parametrize("errors", [0.2, 1])
def test_a_control_that_is_just_as_bad_means_neither_rollback_nor_promotion(rate, errors):
    fault = during(300, 600, errors)
    judge, assessments = fed(steps(fault, rate, control_at=fault))
    assert assessments[-1].shared
    assert "just as bad" in assessments[-1].reason
    assert judge.is_over(0.05)
    assert judge.conclude().decision == "inconclusive"


def test_a_release_far_worse_than_a_troubled_control_is_rolled_back():
    assert conclusion(steps(steady(0.6), control_at=steady(0.1))).decision == "rollback"


def test_a_control_with_next_to_no_traffic_does_not_block_a_rollback():
    assert conclusion([Step(5, Block(500, 60), Block(1, 0))] * 12).decision == "rollback"


@pytest.mark.parametrize("history", [Block(9000, 1800), Block(30, 5)])
def test_a_baseline_that_is_just_as_bad_means_neither_rollback_nor_promotion(history):
    judge, assessments = fed(steps(during(100, 110, 1, 0.2)), history)
    assert assessments[-1].shared
    assert judge.conclude().decision == "inconclusive"
    assert conclusion(steps(steady(1)), history).decision == "rollback"


def test_a_limit_is_crossed_by_a_lasting_rate_and_not_by_a_blip():
    judge, _ = fed(steps(steady(0.035)))
    assert [judge.is_over(limit) for limit in (0, 0.02, 0.05, 0.08, 1)] == [True, True, False, False, False]
    for step in steps(steady(1), seconds=10):
        judge.feed(step)
        assert not judge.is_over(0.05)
        assert not judge.is_over(0.08)
    assert judge.feed(Step(5, Block(500, 500))).rollback
    assert judge.is_over(0.05)
    assert judge.is_over(0.08)


def test_a_few_errors_raise_suspicion_and_clean_probes_settle_it():
    watch = [*[Step(5, Block(5, 0))] * 30, Step(5, Block(5, 2)), *[Step(5, Block(50, 0))] * 2]
    _, assessments = fed(watch, None, "probes")
    assert [each.suspicious for each in assessments[-4:]] == [False, True, False, False]
    assert assessments[-3].error_rate == pytest.approx(2 / 30)


@pytest.mark.parametrize(("requests", "decision"), [(0, "inconclusive"), (58, "inconclusive"), (59, "promote")])
def test_promotion_takes_59_clean_requests(requests, decision):
    assert conclusion([Step(1, Block(1, 0))] * requests, None, "probes").decision == decision


@pytest.mark.parametrize(
    ("watch", "reason"),
    [
        ([Step(5, None)] * 100, "no data for 8m20s of 8m20s"),
        ([Step(5, None)] * 61 + steps(steady(0), seconds=300), "no data for 5m5s of 10m5s"),
        ([Step(5, Block())] * 90 + steps(steady(0), seconds=100), "no data for"),
        (steps(steady(0)) + [Step(5, None)] * 3, "no data in the last 15s"),
        (steps(steady(0)) + [Step(5, Block())] * 7, "no data in the last 35s"),
        (steps(during(595, 600, 0.5)), "it may be over a limit"),
        (steps(steady(0.045), rate=1), "it may be over a limit"),
    ],
)
def test_a_watch_that_is_blind_or_ends_in_doubt_is_inconclusive(watch, reason):
    result = conclusion(watch)
    assert result.decision == "inconclusive"
    assert result.reason.startswith(reason)


def test_gaps_neither_count_against_a_release_nor_hide_a_fault():
    def with_gaps(watch):
        return [Step(5, None) if number % 3 == 1 else step for number, step in enumerate(watch)]

    assert conclusion(with_gaps(steps(steady(0.005)))).decision == "promote"
    assert conclusion(with_gaps(steps(steady(0.1)))).decision == "rollback"


def test_a_blip_before_the_guard_went_away_is_not_an_outage():
    calm = [Step(5, Block(50, 0))] * 30
    assert conclusion([*calm, Step(5, Block(50, 50)), Step(47.3, None), *calm], source="probes").decision == "promote"


@pytest.mark.parametrize("bounds", [PROBE_BUCKETS, COARSE_BUCKETS, ()])
@pytest.mark.parametrize(
    ("before_s", "after_s", "decision"),
    [(0.1, 0.2, "rollback"), (0.1, 0.135, "promote"), (0.01, 0.025, "promote"), (0.01, 0.09, "rollback")],
)
def test_latency_must_be_both_half_as_long_again_and_50_ms_longer(bounds, before_s, after_s, decision):
    watch = [Step(5, timed(500, after_s, bounds))] * 60
    assert conclusion(watch, timed(9000, before_s, bounds)).decision == decision


@pytest.mark.parametrize("bounds", [PROBE_BUCKETS, COARSE_BUCKETS])
def test_a_slow_tail_is_rolled_back_though_the_mean_is_within_the_limit(bounds):
    result = conclusion([Step(5, timed(500, 0.1, bounds, tail=0.04))] * 60, timed(9000, 0.1, bounds))
    assert result.decision == "rollback"
    assert "took over" in result.reason


@pytest.mark.parametrize("step_s", [5, 60])
@pytest.mark.parametrize("after_s", [0.0001, 0.001, 0.005, 0.55, 2.8, 30])
def test_a_latency_far_from_the_limit_is_judged_wherever_it_lies(step_s, after_s):
    watch = [Step(step_s, Block(1000 * step_s, 0, 1000 * step_s * after_s))] * 12
    assert conclusion(watch, Block(9000, 0, 9)).decision == ("promote" if after_s < 0.05 else "rollback")


@pytest.mark.parametrize("limit", [0.05, 0.5])
def test_a_busy_service_without_any_error_is_promoted(limit):
    assert conclusion(steps(steady(0), 1000, 60), Block(90_000, 0), rollback_above=limit).decision == "promote"


def test_latency_that_the_release_does_not_report_does_not_stand_in_its_way():
    judge, seen = fed(steps(steady(0)), timed(9000, 0.1))
    assert (judge.conclude().decision, seen[-1].suspicious) == ("promote", False)
    assert "latency was not judged" in judge.conclude().reason


@pytest.mark.parametrize("seed", range(5))
def test_short_steps_do_not_pass_steady_errors_off_as_a_chain_of_blips(seed):
    rng = random.Random(seed)
    watch = [Step(0.5, Block(5, sum(rng.random() < 0.2 for _ in range(5)))) for _ in range(120)]
    assert conclusion(watch, Block(30, 0), "probes").decision == "rollback"


def test_a_blip_among_slow_probes_is_forgiven_once_quick_ones_show_that_it_is_over():
    counts = [(5, 0), (5, 0), (5, 4), *[(50, 1), (50, 0)] * 5, (50, 0), (50, 0)]
    assert conclusion([Step(5, Block(*each)) for each in counts], Block(30, 0), "probes").decision == "promote"


def test_a_crash_loop_is_not_promoted_though_the_watch_is_too_short_to_roll_it_back():
    counts = [(5, 3), (50, 0), (50, 0)] * 4
    assert conclusion([Step(5, Block(*each)) for each in counts], Block(30, 0), "probes").decision == "inconclusive"


def test_a_latency_blip_is_forgiven():
    calm = [Step(5, timed(500, 0.1))] * 20
    assert conclusion([*calm, *[Step(5, timed(500, 3))] * 3, *calm], timed(9000, 0.1)).decision == "promote"


def test_a_control_that_is_just_as_slow_prevents_a_rollback():
    judge, assessments = fed([Step(5, timed(500, 0.3), timed(500, 0.3))] * 40, timed(9000, 0.1))
    assert assessments[-1].shared
    assert judge.conclude().decision == "inconclusive"


def test_without_a_baseline_latency_is_judged_by_the_control_or_said_not_to_be():
    assert conclusion([Step(5, timed(500, 0.3), timed(500, 0.1))] * 40, None).decision == "rollback"
    assert conclusion([Step(5, timed(500, 0.3))] * 40, None).reason.endswith("latency was not judged")


def test_asking_questions_changes_nothing_so_a_resumed_judge_agrees():
    rng = random.Random(1)
    watch = [
        Step(rng.uniform(0.5, 20), None if rng.random() < 0.1 else Block(200, rng.randint(0, number)))
        for number in range(60)
    ]
    asked, assessments = Judge(Policy(), HISTORY), []
    for step in watch:
        assessments.append(asked.feed(step))
        asked.is_over(0.08), asked.regression(), asked.conclude()
    assert assessments == fed(watch)[1]
    assert assessments[-1].rollback
    assert assessments[-1].at_s < sum(step.seconds for step in watch)


@pytest.mark.parametrize(
    ("watch", "recovered"),
    [
        ([], False),
        (steps(during(0, 30, 1, 0), rate=10, seconds=60), True),
        (steps(during(0, 30, 1, 0), rate=10, seconds=35), False),
        (steps(steady(0), rate=1, seconds=30), False),
        (steps(steady(0.07), rate=10, seconds=180), False),
        (steps(during(60, 90, 1, 0), rate=10, seconds=90), False),
        (steps(steady(0), rate=10, seconds=60) + [Step(5, None)] * 4, False),
    ],
)
def test_recovery_takes_fresh_evidence_that_errors_are_under_the_limit(watch, recovered):
    assert has_recovered(watch, Policy(), HISTORY) is recovered


@pytest.mark.parametrize("seconds", [20, 25, 30, 60])
@pytest.mark.parametrize(("median_s", "recovered"), [(0.1, True), (0.3, False)])
def test_recovery_takes_latency_to_be_back_too(seconds, median_s, recovered):
    assert has_recovered([Step(5, timed(50, median_s))] * (seconds // 5), Policy(), timed(900, 0.1)) is recovered


@pytest.mark.parametrize(
    "settings",
    [{"rollback_above": 0}, {"rollback_above": 1}, {"latency_above": 1}, {"tolerate_s": -1}, {"max_rate": 0}],
)
def test_a_senseless_policy_is_refused(settings):
    with pytest.raises(ValueError, match="must"):
        Policy(**settings)
