"""One measure's case against a release: is it over the limit, and is the release to blame?"""

import math
from dataclasses import dataclass
from typing import Literal

from pitbird.guard.judge.blocks import Step
from pitbird.guard.judge.levels import Levels
from pitbird.guard.judge.measures import Measure, Tally
from pitbird.guard.judge.policy import PROBE_TIMEOUT_S, Policy, Source
from pitbird.guard.judge.timeline import Timeline, Window
from pitbird.units import format_duration

SURE = 0.65
"""The chance of being over the limit from which a lane looks for a window that shows it."""
BEYOND_DOUBT = 5.6
"""The misfit at which a window rules out a steady 60% of the limit."""
WORSE = 3.3
"""By how many standard deviations a release must be worse than its baseline or its control."""
CLEARED = 4.0
"""The log of the odds by which a control must look like its usual self, and not like the release."""
FORGIVEN_BLIPS = 3

_WANDER_S = 60.0
"""Over a longer window than this, a healthy service's wandering begins to average out."""
_LASTING_WANDER = 0.03
"""The share of its variance that never does, since the baseline was measured at another time."""
_BURST = 2.5
_OUTLASTS = 3.5
_FALLING = 0.25
_LOOK_BACK_S = 1200.0
_REGRESSION = 4.0
_REGRESSION_WINDOWS_S = (120.0, 480.0, math.inf)

Blame = Literal["release", "shared", "unclear"]


@dataclass(frozen=True, slots=True)
class Baseline:
    usual: float
    """The best guess at the value before the deploy."""
    measured: Tally
    is_poor: bool = False
    """What was measured is plainly over the limit, so `usual` may flatter it."""

    @property
    def worst(self) -> float:
        return self.measured.value if self.is_poor else self.usual


@dataclass(frozen=True, slots=True)
class Finding:
    """The measure is over its limit."""

    blame: Blame
    sentence: str


class Lane:
    def __init__(self, measure: Measure, baseline: Baseline, policy: Policy, source: Source) -> None:
        self.measure, self.baseline = measure, baseline
        # A blip in which some probes hang has its errors spread over one timeout more.
        self._blip_s = policy.tolerate_s + (PROBE_TIMEOUT_S if source == "probes" else 0)
        self._warmup_s = policy.warmup_s
        self.timeline = Timeline(measure, self._blip_s)
        self._levels = Levels(measure, baseline.usual, self._blip_s, self._warmup_s)
        self._latest = Tally()
        self.sighted_s = 0.0
        """Seconds since the last gap."""

    @property
    def chance_over(self) -> float:
        return self._levels.chance_over

    def add(self, step: Step) -> None:
        canary = self.measure.read(step.canary) if step.canary else Tally()
        self.timeline.add(step.seconds, canary, self.measure.read(step.control) if step.control else Tally())
        self._levels.add(step.seconds, canary)
        self.sighted_s = self.sighted_s + step.seconds if step.canary else 0.0
        if canary.requests:
            self._latest = canary

    def excess(self, tally: Tally) -> float:
        """How badly the limit explains a tally that is above it. Negative below the limit."""
        return math.copysign(self.measure.misfit(tally, self.measure.limit), tally.value - self.measure.limit)

    def is_bursting(self) -> bool:
        """Whether the latest requests were clearly over the limit, be it a blip or the start of worse."""
        return self._latest.value > self.measure.limit and self.excess(self._latest) > _BURST

    def finding(self) -> Finding | None:
        windows = self._lasting()
        return Finding(self._blame(windows), self.sentence(windows[0])) if windows else None

    def regression(self) -> str | None:
        """A sentence, if the release is clearly worse than its baseline and its control, though under the limit."""
        warm = self.timeline.step_at(self._warmup_s)
        for seconds in _REGRESSION_WINDOWS_S:
            first = max(warm, self.timeline.step_ago(seconds))
            if self._above_baseline(self.timeline.since(first)) < _REGRESSION:
                continue
            window = self.timeline.without_blips(first, FORGIVEN_BLIPS)
            if (
                window.seconds >= _WANDER_S
                and window.canary.value <= self.measure.limit
                and self._above_baseline(window) >= _REGRESSION
                and not self._control_explains(window)
            ):
                return self.sentence(window)
        return None

    def sentence(self, window: Window) -> str:
        spell, measured = self.measure.spell, self.baseline.measured
        baseline = (
            f"a baseline of {spell(measured.value)}"
            if measured.requests
            else f"an assumed baseline of {spell(self.baseline.usual)}"
        )
        control = f"{spell(window.control.value)} on the control" if window.control.requests else "no control"
        return (
            f"{self.measure.describe(window.canary)} in the last {format_duration(round(window.seconds, 1))}, "
            f"against a limit of {spell(self.measure.limit)}, {baseline} and {control}"
        )

    def _lasting(self) -> list[Window]:
        """The window that best shows a lasting level over the limit, then all longer ones."""
        if self.chance_over < SURE or self._still_warming():
            return []
        starts = list(self.timeline.starts(_LOOK_BACK_S))
        windows = [self.timeline.without_blips(first, 1) for first in starts]
        for index in sorted(range(len(windows)), key=lambda index: -self.excess(windows[index].canary)):
            if self._is_over(windows[index].canary) and self._outlasts_blip(starts[index]):
                return windows[index:]
        return []

    def _outlasts_blip(self, first: int) -> bool:
        """With little traffic a blip may not stand out, so the rest of the window must show trouble by itself."""
        usual = min(self.baseline.usual, self.measure.limit)
        rest = self.timeline.without_worst(first, usual)
        return rest.value > (usual + self.measure.limit) / 2 and self.measure.misfit(rest, usual) >= _OUTLASTS

    def _still_warming(self) -> bool:
        """A warm-up tails off. Soon after one, trouble must show in the steps since, and must not be falling."""
        timeline = self.timeline
        now_s = timeline.since(0).seconds
        if now_s > 3 * self._warmup_s:
            return False
        third = timeline.step_at(now_s / 3)
        early, late = timeline.between(0, third).canary, timeline.since(third).canary
        fall = self.measure.position(early.value) - self.measure.position(late.value)
        if fall > _FALLING and self._difference(early, late) > 0.5:
            return True
        return not self._is_over(timeline.since(timeline.step_at(self._warmup_s)).canary)

    def _is_over(self, tally: Tally) -> bool:
        """Above the limit, and too far above 60% of it to be a few unlucky requests of a release that is well under."""
        limit = self.measure.limit
        return (
            tally.value > limit
            and self.measure.is_enough(tally)
            and self.measure.misfit(tally, 0.6 * limit) >= BEYOND_DOUBT
        )

    def _blame(self, windows: list[Window]) -> Blame:
        """The first window shows the trouble. Longer ones may show better that it is no mere wandering."""
        trouble = windows[0]
        if self._control_explains(trouble):
            return self._blame_beside(trouble, trouble.control.value)
        # A control that was in trouble a moment ago may only have been lucky since.
        longer = self.timeline.since(self.timeline.step_ago(trouble.seconds + _WANDER_S))
        if self._unusual(longer.control) > CLEARED and self._control_explains(longer):
            return "unclear"
        if any(self._above_baseline(window) >= WORSE for window in windows):
            return "release"
        return self._blame_beside(trouble, self.baseline.worst)

    def _blame_beside(self, trouble: Window, reference: float) -> Blame:
        gap = self.measure.position(trouble.canary.value) - self.measure.position(reference)
        return "shared" if reference > self.measure.limit or gap < self.measure.wander / 2 else "unclear"

    def _above_baseline(self, window: Window) -> float:
        if self.baseline.is_poor:
            return self._above(window, self.baseline.measured)
        return self._deviations(window, self.baseline.usual, self.measure.misfit(window.canary, self.baseline.usual))

    def _above(self, window: Window, reference: Tally) -> float:
        return self._deviations(window, reference.value, self._difference(window.canary, reference))

    def _difference(self, one: Tally, other: Tally) -> float:
        pooled = one.plus(other).value
        return self.measure.misfit(one, pooled) + self.measure.misfit(other, pooled)

    def _deviations(self, window: Window, reference: float, misfit: float) -> float:
        """How far the window is above a reference, given sampling and a healthy service's wandering together."""
        gap = self.measure.position(window.canary.value) - self.measure.position(reference)
        if gap <= 0 or misfit <= 0:
            return 0.0
        wandering = self.measure.wander**2 * (_WANDER_S / (_WANDER_S + window.seconds) + _LASTING_WANDER)
        return 1 / math.sqrt(1 / (2 * misfit) + wandering / gap**2)

    def _unusual(self, tally: Tally) -> float:
        return self.measure.misfit(tally, self.baseline.usual) if tally.value > self.baseline.usual else 0.0

    def _control_explains(self, window: Window) -> bool:
        canary, control, usual = window.canary, window.control, self.baseline.usual
        if not control.requests or self._above(window, control) >= WORSE:
            return False
        # A control with little traffic can never be cleared beyond doubt, and must not block every rollback.
        attainable = self._difference(canary, Tally(control.requests, control.requests * usual))
        return self._difference(canary, control) - self._unusual(control) < min(CLEARED, attainable * 0.6)
