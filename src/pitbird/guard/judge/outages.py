"""The short way to a rollback: more failures than a blip could cause, even if it failed every request."""

from pitbird.guard.judge.lanes import Lane
from pitbird.guard.judge.measures import Tally
from pitbird.guard.judge.policy import PROBE_TIMEOUT_S
from pitbird.guard.judge.timeline import Window

_BEYOND_BLIP = 6.0
"""The misfit at which the worst possible blip is ruled out."""
_FEWEST_PROBES = 8
_PACE_S = 60.0


def outage_in_probes(lane: Lane, tolerate_s: float) -> Window | None:
    """Probes are evenly spaced, so a stretch longer than a blip without one success needs no statistics."""
    shortest_s = tolerate_s + PROBE_TIMEOUT_S / 2
    for first in reversed(range(lane.timeline.step_ago(shortest_s) + 1)):
        window = lane.timeline.since(first)
        if window.canary.value < 1 or _background(lane, window) >= 0.5:
            return None
        if window.canary.requests >= _FEWEST_PROBES:
            return window if shortest_s <= window.seconds <= lane.sighted_s + 1e-6 else None
    return None


def outage_in_metrics(lane: Lane, tolerate_s: float) -> Window | None:
    """A blip can fail only its own share of a window, which tells an outage from it within one long step."""
    timeline = lane.timeline
    for first in reversed(range(timeline.step_ago(2.5 * tolerate_s + 1), len(timeline))):
        if not timeline.between(first, first + 1).canary.total:
            break
        window = timeline.since(first)
        background = _background(lane, window)
        with_blip = background + (1 - background) * tolerate_s / window.seconds
        failed = _without_retries(window, timeline.between(timeline.step_ago(window.seconds + _PACE_S), first))
        is_severe = failed.value > max(with_blip, 0.4 + background / 2)
        if is_severe and lane.measure.misfit(failed, with_blip) >= _BEYOND_BLIP:
            return window
    return None


def _background(lane: Lane, window: Window) -> float:
    """The share of failures that would not be held against the release."""
    return max(lane.measure.limit, lane.baseline.worst, window.control.value)


def _without_retries(window: Window, before: Window) -> Tally:
    """Clients that retry send more during a blip, which makes it look longer. Errors beyond the usual pace go."""
    if not before.canary.requests:
        return window.canary
    expected = before.canary.requests / before.seconds * window.seconds
    surplus = window.canary.requests - expected
    if surplus <= 3 * expected**0.5:
        return window.canary
    dropped = min(surplus, window.canary.total)
    return window.canary.minus(Tally(dropped, dropped))
