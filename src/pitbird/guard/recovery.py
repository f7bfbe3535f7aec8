"""Whether the service has recovered since a rollback."""

from dataclasses import replace

from pitbird.guard.controller import about
from pitbird.guard.judge import Block, Step, has_recovered
from pitbird.guard.record import Sample, Verified
from pitbird.guard.state import State
from pitbird.guard.trail import Trail, seconds_of
from pitbird.rollback.releases import Standing
from pitbird.units import format_duration, format_rate

_FEWEST = 3
_RECENT_S = 30.0
_TWO_SCRAPES_S = 130.0
"""At Prometheus' default of one a minute."""


def verify(state: State, now: float) -> Verified | None:
    """None to go on looking. The feeds that crossed a limit must show recovery, and no other may show trouble."""
    is_due = state.observed_s >= state.header.verify_s + (_TWO_SCRAPES_S if _awaits_scrape(state) else 0)
    problem = _still_live(state) or _unrecovered(state, is_due)
    waited = format_duration(round(state.observed_s, 1))
    if problem is None:
        return Verified(at=now, recovered=True, reason=f"The service had recovered {waited} after the rollback")
    if is_due:
        return Verified(at=now, recovered=False, reason=f"No recovery was seen {waited} after the rollback: {problem}")
    return None


def _awaits_scrape(state: State) -> bool:
    """The metrics have to show the recovery, and Prometheus has not scraped twice since the rollback."""
    return any(
        trail.feed.kind == "metrics" and trail.last is None and (name in state.crossed or len(state.trails) == 1)
        for name, trail in state.trails.items()
    )


def _still_live(state: State) -> str | None:
    if state.live and state.live.standing is Standing.SUSPECT:
        return f"{state.live.release} is still live"
    if any(trail.last and trail.last.new for trail in state.trails.values()):
        return "the release that was rolled back is still answering"
    return None


def _unrecovered(state: State, is_due: bool) -> str | None:
    trails = state.trails.values()
    recovered = {
        trail.feed.name for trail in trails if _is_shown(state, trail) or (is_due and _looks_well(state, trail))
    }
    for trail in trails:
        if trail.feed.name in recovered:
            continue
        recent = _recent(state, trail)
        if _is_failing(state, recent) or not recovered:
            return _trouble(state, trail, recent)
        # A rollback removes the instances whose counters crossed the limit. Then the probes speak for them.
        is_gone = trail.feed.kind == "metrics" and not recent.requests and is_due and _has_answered(trail)
        if trail.feed.name in state.crossed and not is_gone:
            return _trouble(state, trail, recent)
        if trail.last and trail.last.hanging and not is_due:
            return _trouble(state, trail, recent)
    return None if recovered else "there is nothing to probe"


def _is_shown(state: State, trail: Trail) -> bool:
    """The judge waits out a blip's length, which a short `verify` would not leave time for."""
    policy = state.header.policy
    policy = replace(policy, tolerate_s=min(policy.tolerate_s, state.header.verify_s / 4))
    steps = [Step(sample.seconds, _serving(trail, sample)) for sample in trail.samples]
    return bool(steps) and has_recovered(steps, policy, _history(state, trail))


def _looks_well(state: State, trail: Trail) -> bool:
    """For a feed that is too slow to prove anything in time."""
    recent, history = _recent(state, trail), _history(state, trail)
    if recent.requests < _FEWEST or recent.errors > state.header.policy.rollback_above * recent.requests:
        return False
    if not (history and history.latency_sum_s and recent.latency_sum_s and history.timed and recent.timed):
        return True
    return recent.latency_sum_s / recent.timed <= state.header.policy.latency_limit(
        history.latency_sum_s / history.timed
    )


def _is_failing(state: State, recent: Block) -> bool:
    is_over = recent.errors > state.header.policy.rollback_above * recent.requests
    return is_over and recent.errors >= min(_FEWEST, recent.requests)


def _recent(state: State, trail: Trail) -> Block:
    """The last third of the time since the rollback, or more if that holds too few requests."""
    recent, seconds = Block(), 0.0
    for sample in reversed(trail.samples):
        is_covered = seconds >= min(_RECENT_S, seconds_of(trail.samples) / 3)
        if is_covered and (recent.requests >= _FEWEST or not recent.requests):
            break
        recent, seconds = recent + (_serving(trail, sample) or Block()), seconds + sample.seconds
    return recent


def _serving(trail: Trail, sample: Sample) -> Block | None:
    """Once the release's own instances are gone, their traffic shows in the control's counters."""
    is_gone = trail.feed.kind == "metrics" and not (sample.canary and sample.canary.requests)
    return sample.control if is_gone and sample.control else sample.canary


def _has_answered(trail: Trail) -> bool:
    return trail.last is None or trail.last.canary is not None


def _history(state: State, trail: Trail) -> Block | None:
    return state.baseline.counts.get(trail.feed.name) if state.baseline else None


def _trouble(state: State, trail: Trail, recent: Block) -> str:
    if not recent.requests:
        return about(state, trail, trail.blindness[1] if trail.blindness else "no request was counted")
    text = f"{recent.errors:,.0f} of the last {recent.requests:,.0f} requests failed"
    if recent.errors:
        text += f" ({format_rate(recent.errors / recent.requests)})" + (f": {trail.failure}" if trail.failure else "")
    elif recent.latency_sum_s and recent.timed:
        text += f", and they took {format_duration(recent.latency_sum_s / recent.timed)} on average"
    return about(state, trail, text)
