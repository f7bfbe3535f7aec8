"""One measure's case against a release: is it over the limit, and is the release to blame?"""

import math
from dataclasses import dataclass
from typing import Literal

from pitbird.guard.judge.blocks import Step
from pitbird.guard.judge.levels import Levels
from pitbird.guard.judge.measures import Measure, Tally
from pitbird.guard.judge.timeline import Timeline, Window
from pitbird.units import format_duration

SURE = 0.9
"""The chance of being over the limit at which a lane says that it is."""
WORSE = 3.0
"""By how many standard deviations a release must differ from a reference."""
WANDER_S = 60.0
CLEARED = 4.0
"""The log of the odds by which a control must look like its usual self, and not like the release."""

_LOOK_BACK_S = 1200.0
_FLAPPING_S = 300.0
_FLAPPING_MISFIT = 8.0
_REGRESSION = 4.0
_REGRESSION_WINDOWS_S = (120.0, 480.0, math.inf)
FORGIVEN_BLIPS = 3


@dataclass(frozen=True, slots=True)
class Baseline:
    usual: float
    """The best guess at the value before the deploy."""
    doubted: Tally | None = None
    """What was measured, if it is so poor that `usual` may flatter it."""
    assumed: bool = False

    @property
    def worst(self) -> float:
        return self.doubted.value if self.doubted else self.usual


@dataclass(frozen=True, slots=True)
class Finding:
    """The measure is over its limit."""

    blame: Literal["release", "shared", "unclear"]
    sentence: str


class Lane:
    def __init__(self, measure: Measure, baseline: Baseline, blip_s: float, warmup_s: float) -> None:
        self.measure, self.baseline = measure, baseline
        self.timeline = Timeline(measure, blip_s)
        self._blip_s, self._warmup_s = blip_s, warmup_s
        self._levels = Levels(measure, baseline.usual, blip_s, warmup_s)
        self._latest = Tally()

    @property
    def chance_over(self) -> float:
        return self._levels.chance_over

    def add(self, step: Step) -> None:
        canary = self.measure.read(step.canary) if step.canary else Tally()
        self.timeline.add(step.seconds, canary, self.measure.read(step.control) if step.control else Tally())
        self._levels.add(step.seconds, canary)
        if canary.requests:
            self._latest = canary

    def excess(self, tally: Tally) -> float:
        """How badly the limit explains a tally that is above it. Negative below the limit."""
        return math.copysign(self.measure.misfit(tally, self.measure.limit), tally.value - self.measure.limit)

    def is_bursting(self) -> bool:
        """Whether the latest requests were clearly over the limit, be it a blip or the start of worse."""
        return self._latest.value > self.measure.limit and self.excess(self._latest) > 2.5

    def finding(self) -> Finding | None:
        windows = self._lasting() or self._flapping()
        if not windows:
            return None
        trouble = windows[0]
        if self._control_explains(trouble):
            return self._explained(trouble, trouble.control.value)
        if not any(self._above_baseline(window) >= WORSE for window in windows):
            return self._explained(trouble, self.baseline.worst)
        return Finding("release", self.sentence(trouble))

    def regression(self) -> str | None:
        """A sentence, if the release is clearly worse than its baseline and its control, though under the limit."""
        warm = self.timeline.step_at(self._warmup_s)
        for seconds in _REGRESSION_WINDOWS_S:
            first = max(warm, self.timeline.step_ago(seconds))
            if self._above_baseline(self.timeline.since(first)) < _REGRESSION:
                continue
            window = self.timeline.without_blips(first, FORGIVEN_BLIPS)
            if (
                window.seconds >= WANDER_S
                and window.canary.value <= self.measure.limit
                and self._above_baseline(window) >= _REGRESSION
                and not self._control_explains(window)
            ):
                return self.sentence(window)
        return None

    def sentence(self, window: Window) -> str:
        spell = self.measure.spell
        baseline = f"{'an assumed' if self.baseline.assumed else 'a'} baseline of {spell(self.baseline.worst)}"
        control = f"{spell(window.control.value)} on the control" if window.control.requests else "no control"
        return (
            f"{self.measure.describe(window.canary)} in the last {format_duration(round(window.seconds, 1))}, "
            f"against a limit of {spell(self.measure.limit)}, {baseline} and {control}"
        )

    def _lasting(self) -> list[Window]:
        """The window that best shows a lasting level over the limit, then all longer ones."""
        if self.chance_over < SURE:
            return []
        windows = [self.timeline.without_blips(first, 1) for first in self.timeline.starts(_LOOK_BACK_S)]
        over = [index for index, window in enumerate(windows) if window.canary.value > self.measure.limit]
        return windows[max(over, key=lambda index: self.excess(windows[index].canary)) :] if over else []

    def _flapping(self) -> list[Window]:
        """Blips that keep coming, as from a crash loop, leave no lasting level but are no longer blips."""
        if not self.is_bursting():
            return []
        first = max(self.timeline.step_at(self._warmup_s), self.timeline.step_ago(max(_FLAPPING_S, 30 * self._blip_s)))
        if self.excess(self.timeline.since(first).canary) < _FLAPPING_MISFIT:
            return []
        window = self.timeline.without_blips(first, FORGIVEN_BLIPS)
        return [window] if window.seconds > 8 * self._blip_s and self.excess(window.canary) >= _FLAPPING_MISFIT else []

    def _explained(self, trouble: Window, reference: float) -> Finding:
        gap = self.measure.position(trouble.canary.value) - self.measure.position(reference)
        just_as_bad = reference > self.measure.limit or gap < self.measure.wander / 2
        return Finding("shared" if just_as_bad else "unclear", self.sentence(trouble))

    def _above_baseline(self, window: Window) -> float:
        if self.baseline.doubted:
            return self._above(window, self.baseline.doubted)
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
        wandering = self.measure.wander**2 * (WANDER_S / (WANDER_S + window.seconds) + 0.03)
        return 1 / math.sqrt(1 / (2 * misfit) + wandering / gap**2)

    def _control_explains(self, window: Window) -> bool:
        canary, control, usual = window.canary, window.control, self.baseline.usual
        if not control.requests or self._above(window, control) >= WORSE:
            return False
        unusual = self.measure.misfit(control, usual) if control.value > usual else 0.0
        # A control with little traffic can never be cleared beyond doubt, and must not block every rollback.
        attainable = self._difference(canary, Tally(control.requests, control.requests * usual))
        return self._difference(canary, control) - unusual < min(CLEARED, attainable * 0.6)
