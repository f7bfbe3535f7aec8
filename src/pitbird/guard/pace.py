"""How long a step is, how often each check is probed, and how long a probe may take."""

from collections.abc import Collection

from pitbird.checks.types import DEFAULT_TIMEOUT
from pitbird.guard.controller import arrival_s, is_unsettled
from pitbird.guard.judge import Block, Policy
from pitbird.guard.state import State
from pitbird.guard.trail import Trail

_BASELINE_PROBES = 30
_SPARE = 2.5
"""This many times the fewest probes that could promote a release leave room for a few errors."""
_SLOW_AFTER_REFUSAL_S = 120.0
_LAST_STRETCH_S = 30.0
_QUICK_S = DEFAULT_TIMEOUT / 4
_FEWEST_TO_KNOW = 20


def step_for(duration_s: float) -> float:
    return min(max(duration_s / 8, 0.25), 5.0)


def next_step_s(state: State) -> float:
    """The last step of a phase is cut to fit."""
    header = state.header
    watch_s = arrival_s(header) if state.awaits_release else header.duration_s
    lengths = {"baseline": header.baseline_s, "watch": watch_s, "verify": header.verify_s}
    left_s = lengths.get(state.phase or "", 0) - state.observed_s
    return max(left_s, header.step_s / 2) if 0 < left_s < header.step_s else header.step_s


def base_rate(policy: Policy) -> float:
    return min(1.0, policy.max_rate)


def fast_rates(state: State, speedable: Collection[str]) -> dict[str, float]:
    """Probes a second, for those of the checks that are to be sped up. Together they stay within `max_rate`."""
    policy = state.header.policy
    trails = [state.trails[name] for name in speedable if name in state.trails]
    wanted = {trail.feed.name: _wanted(state, trail) for trail in trails if not _was_refused(trail)}
    fast = {name: rate for name, rate in wanted.items() if rate > base_rate(policy) * 1.2}
    share = policy.max_rate / max(len(fast), 1)
    return {name: min(rate, share) for name, rate in fast.items() if share > base_rate(policy)}


def timeout_for(own_s: float, known: Block) -> float:
    """A generous timeout would hide a hanging outage for as long, so it is cut once the endpoint proves quick."""
    quick = max((count for bound, count in known.latency_buckets if bound <= _QUICK_S), default=0)
    return min(own_s, DEFAULT_TIMEOUT) if _FEWEST_TO_KNOW <= quick == known.timed else own_s


def _wanted(state: State, trail: Trail) -> float:
    header = state.header
    if state.phase == "baseline":
        return _BASELINE_PROBES / header.baseline_s
    if state.phase == "verify":
        return header.policy.max_rate
    # The first step shows whether 401 and 403 come at the base rate too, and so from the release.
    if state.phase != "watch" or trail.last is None:
        return 0
    if trail.last.newer or state.judged[trail.feed.name].assessment.suspicious:
        return header.policy.max_rate
    if state.awaits_release:
        return 0
    left_s = header.duration_s - state.observed_s
    if left_s <= _LAST_STRETCH_S and is_unsettled(state.judged[trail.feed.name]):
        return header.policy.max_rate
    return (_SPARE * 3 / header.policy.rollback_above - trail.requests) / max(left_s, header.step_s)


def _was_refused(trail: Trail) -> bool:
    return any(sample.refused for sample in trail.recent(_SLOW_AFTER_REFUSAL_S))
