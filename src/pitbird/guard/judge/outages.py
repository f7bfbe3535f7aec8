"""The short way to a rollback: more failures than a blip could cause even if it failed every request."""

from pitbird.guard.judge.lanes import Lane
from pitbird.guard.judge.measures import Tally
from pitbird.guard.judge.timeline import Window

BEYOND_BLIP = 6.0
"""The misfit at which the worst possible blip is ruled out."""

_MOSTLY = 0.45


def find_outage(lane: Lane, tolerate_s: float) -> Window | None:
    timeline = lane.timeline
    failed_s = seconds = inverse_precision = 0.0
    for first in reversed(range(timeline.step_ago(2.5 * tolerate_s + 1), len(timeline))):
        step = timeline.between(first, first + 1)
        if not step.canary.total:
            break
        # Probing speeds up during trouble, so steps are weighed by their length and not by their requests.
        seconds += step.seconds
        failed_s += step.seconds * step.canary.value
        inverse_precision += step.seconds**2 / step.canary.requests
        window, share = timeline.since(first), failed_s / seconds
        otherwise = max(lane.measure.limit, lane.baseline.worst, window.control.value)
        with_blip = otherwise + (1 - otherwise) * tolerate_s / seconds
        requests = seconds**2 / inverse_precision
        if share > max(with_blip, _MOSTLY, (1 + otherwise) / 2 - 0.1) and (
            lane.measure.misfit(Tally(requests, requests * share), with_blip) >= BEYOND_BLIP
        ):
            return window
    return None
