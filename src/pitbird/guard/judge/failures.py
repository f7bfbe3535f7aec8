"""The lane for errors. Besides a lasting level it knows an outage, and blips that keep coming as from a crash loop."""

import math

from pitbird.guard.judge.blocks import Step
from pitbird.guard.judge.lanes import FORGIVEN_BLIPS, Baseline, Finding, Lane
from pitbird.guard.judge.measures import Measure
from pitbird.guard.judge.outages import outage_in_metrics, outage_in_probes
from pitbird.guard.judge.policy import Policy, Source
from pitbird.guard.judge.timeline import Timeline, Window

_UNDER_LIMIT = 2.99
"""The misfit that shows a rate to be under the limit: one chance in twenty, or 59 clean requests at 5%."""
_FLAPPING = 4.0
"""The misfit at which recurring blips rule out the limit."""
_FLAPPING_S = 300.0


class FailureLane(Lane):
    def __init__(self, measure: Measure, baseline: Baseline, policy: Policy, source: Source) -> None:
        super().__init__(measure, baseline, policy, source)
        self._tolerate_s = policy.tolerate_s
        self._find_outage = outage_in_probes if source == "probes" else outage_in_metrics
        # At most one request a second counts here. Probes speed up just after a blip, and would otherwise drown it.
        self._by_time = Timeline(measure, self._blip_s)

    def add(self, step: Step) -> None:
        super().add(step)
        latest = self.timeline.since(len(self.timeline) - 1)
        self._by_time.add(step.seconds, latest.canary.capped(step.seconds), latest.control.capped(step.seconds))

    def finding(self) -> Finding | None:
        if outage := self._find_outage(self, self._tolerate_s):
            return Finding("release", self.sentence(outage))
        return super().finding() or self._flapping()

    def was_under_limit(self) -> bool:
        """Whether the whole watch, less a few blips, shows the rate to be under the limit."""
        counts = (self.timeline.since(0), self.timeline.without_blips(0, FORGIVEN_BLIPS))
        if not any(map(self._shows_under, counts)):
            return False
        # At one request a second a short blip cannot stand out, so one is forgiven even if it does not.
        by_time = (self._by_time.without_blips(0, FORGIVEN_BLIPS).canary, self._by_time.without_worst(0, 0))
        return any(each.value < self.measure.limit for each in by_time)

    def is_under_limit(self) -> bool:
        """Whether some window that ends now, and is longer than a blip, shows the rate to be under the limit."""
        return any(self._shows_under(self.timeline.since(first)) for first in self.timeline.starts(math.inf))

    def _shows_under(self, window: Window) -> bool:
        return self.excess(window.canary) <= -_UNDER_LIMIT

    def _flapping(self) -> Finding | None:
        if not self.is_bursting():
            return None
        timeline = self._by_time
        first = max(timeline.step_at(self._warmup_s), timeline.step_ago(max(_FLAPPING_S, 30 * self._blip_s)))
        recent = timeline.since(first)
        if recent.seconds <= 8 * self._blip_s or self.excess(recent.canary) < _FLAPPING:
            return None
        forgiven = timeline.without_blips(first, FORGIVEN_BLIPS)
        if self.excess(forgiven.canary) < _FLAPPING:
            return None
        share, counts = self.measure.spell(recent.canary.value), self.sentence(self.timeline.since(first))
        return Finding(self._blame([forgiven]), f"errors keep coming back, {share} of the time: {counts}")
