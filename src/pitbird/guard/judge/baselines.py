"""Turns the history into what each lane measures, its limit and its baseline."""

import math
from functools import partial

from pitbird.guard.judge.blocks import Block
from pitbird.guard.judge.lanes import Baseline
from pitbird.guard.judge.measures import FEWEST_TIMED, MeanLatency, Measure, Share, Tally
from pitbird.guard.judge.policy import Policy
from pitbird.units import format_duration

ASSUMED_ERROR_RATE = 0.01

_QUANTILES = (0.5, 0.9, 0.99)
_CAUTION = 1.645
"""Baseline latencies are taken this many standard deviations on the slow side."""


def error_measure(limit: float, history: Block | None) -> tuple[Measure, Baseline]:
    measure = Share(limit, lambda block: Tally(block.requests, block.errors), "failed", wander=0.5, fewest_bad=4)
    assumed, seen = min(ASSUMED_ERROR_RATE, limit / 5), measure.read(history or Block())
    # A short history is drawn towards the assumed rate, unless it plainly contradicts it.
    usual = seen.plus(Tally(1 / assumed, 1)).value
    return measure, Baseline(usual, seen, is_poor=seen.value > limit and measure.misfit(seen, assumed) > 3)


def latency_measures(policy: Policy, history: Block) -> list[tuple[Measure, Baseline]]:
    if history.timed < FEWEST_TIMED:
        return []
    measures: list[tuple[Measure, Baseline]] = []
    if history.latency_sum_s:
        mean, spread = history.latency_sum_s / history.timed, _spread(history)
        cautious = mean * (1 + _CAUTION * math.sqrt(spread / history.timed))
        measures.append(
            (
                MeanLatency(policy.latency_limit(cautious), spread),
                Baseline(cautious, Tally(history.timed, history.latency_sum_s)),
            )
        )
    # Coarse buckets give several quantiles one bound, and then the highest says all that the others could.
    shares = {_slow_bound(policy, history, quantile): 1 - quantile for quantile in _QUANTILES}
    for bound, share in shares.items():
        if bound < math.inf:
            # Slow answers come in clusters, and a small shift in latency multiplies the share beyond a bound.
            measure = Share(
                share, partial(_slower_than, bound), f"took over {format_duration(bound)}", wander=1.0, fewest_bad=10
            )
            seen = measure.read(history)
            measures.append((measure, Baseline(max(seen.value, share / 10), seen)))
    return measures


def _slow_bound(policy: Policy, history: Block, quantile: float) -> float:
    """The first bound past the limit for this quantile, wherever in its bucket the usual value lies."""
    rank = history.timed * quantile + _CAUTION * math.sqrt(history.timed * quantile * (1 - quantile))
    usual = next((bound for bound, count in history.latency_buckets if count >= rank), math.inf)
    limit = policy.latency_limit(usual) - 1e-9
    return next((bound for bound, _ in history.latency_buckets if bound >= limit), math.inf)


def _slower_than(bound: float, block: Block) -> Tally:
    for upper, count in block.latency_buckets:
        if bound <= upper < math.inf:
            return Tally(block.timed, block.timed - count)
    return Tally()


def _spread(history: Block) -> float:
    """Variance over squared mean, from the buckets' middles. Without buckets, that of an exponential distribution."""
    total = squares = lower = below = 0.0
    for upper, count in (*history.latency_buckets, (math.inf, history.timed)):
        middle = (lower + upper) / 2 if upper < math.inf else 2 * lower
        total += (count - below) * middle
        squares += (count - below) * middle**2
        lower, below = (upper if upper < math.inf else lower), count
    return max(0.25, squares * history.timed / total**2 - 1) if total > 1e-9 else 1.0
