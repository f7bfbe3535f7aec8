"""A lane's readings so far, and sums over any stretch of them."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from pitbird.guard.judge.measures import Measure, Tally

OUTLIER = 6.0
"""The misfit at which a stretch stands out from the rest as a blip."""

_SLACK_S = 1e-6


class Window(NamedTuple):
    """The last `seconds` of the watch."""

    seconds: float
    canary: Tally
    control: Tally


class Timeline:
    """Steps are numbered from 0. A window is named by its first step, and runs to the present."""

    def __init__(self, measure: Measure, blip_s: float) -> None:
        self._measure, self._blip_s = measure, blip_s
        self._times = [0.0]
        self._blip_starts = [0]
        """For each end of a step, the earliest step that one blip can touch together with that step."""
        self._canary, self._control = [Tally()], [Tally()]

    def __len__(self) -> int:
        return len(self._times) - 1

    def add(self, seconds: float, canary: Tally, control: Tally) -> None:
        self._blip_starts.append(self._step_holding(self._times[-1] - self._blip_s))
        self._times.append(max(self._times[-1] + seconds, math.nextafter(self._times[-1], math.inf)))
        self._canary.append(self._canary[-1].plus(canary))
        self._control.append(self._control[-1].plus(control))

    def between(self, first: int, end: int) -> Window:
        return Window(
            self._times[end] - self._times[first],
            self._canary[end].minus(self._canary[first]),
            self._control[end].minus(self._control[first]),
        )

    def since(self, first: int) -> Window:
        return self.between(first, len(self))

    def step_at(self, seconds: float) -> int:
        """The first step that starts no earlier than this long into the watch."""
        return min(bisect_left(self._times, seconds - _SLACK_S), len(self))

    def step_ago(self, seconds: float) -> int:
        """The first step of the shortest window that covers this many seconds, or of the whole watch."""
        return max(0, min(self._step_holding(self._times[-1] - seconds), len(self) - 1))

    def starts(self, longest_s: float) -> Iterator[int]:
        """The first steps of ever longer windows, each too long for one blip to touch all of it."""
        oldest = self.step_ago(longest_s)
        length = len(self) - self._blip_starts[-1] + 1
        while length < len(self) - oldest:
            yield len(self) - length
            length += max(1, length // 3)
        if self._blip_starts[-1] > 0:
            yield min(oldest, self._blip_starts[-1] - 1)

    def without_blips(self, first: int, blips: int) -> Window:
        """The window less its worst stretches, as far as each could be one blip and stands out from the rest."""
        measure, (seconds, canary, control) = self._measure, self.since(first)
        stretches = self._stretches(first)
        for _ in range(blips):
            if not stretches:
                break
            start, end = self._worst(stretches, canary.value)
            blip = self.between(start, end)
            rest = canary.minus(blip.canary)
            if measure.misfit(blip.canary, canary.value) + measure.misfit(rest, canary.value) < OUTLIER:
                break
            canary, control = rest, control.minus(blip.control)
            stretches = [(a if b <= start else max(a, end), b) for a, b in stretches if not start < b <= end]
        return Window(seconds, canary, control)

    def without_worst(self, first: int, usual: float) -> Tally:
        """The window less the stretch in which a blip would do most harm, whether it stands out or not."""
        return self.since(first).canary.minus(self.between(*self._worst(self._stretches(first), usual)).canary)

    def _step_holding(self, moment_s: float) -> int:
        return max(0, bisect_right(self._times, moment_s + _SLACK_S) - 1)

    def _stretches(self, first: int) -> list[tuple[int, int]]:
        return [(max(first, self._blip_starts[end]), end) for end in range(first + 1, len(self) + 1)]

    def _worst(self, stretches: list[tuple[int, int]], level: float) -> tuple[int, int]:
        sums = self._canary

        def excess(stretch: tuple[int, int]) -> float:
            before, after = sums[stretch[0]], sums[stretch[1]]
            return after.total - before.total - level * (after.requests - before.requests)

        return max(stretches, key=excess)
