"""Lays out a monitor's latency over time. Places are percentages of the chart's width and height."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pitbird.reports.plot import round_step
from pitbird.runs.history.ranges import Step
from pitbird.runs.history.rollup import DAY, HOUR
from pitbird.runs.history.views import Latency, Period

PHASES = ("DNS", "Connect", "TLS", "First byte", "The rest")

_FILLED = 0.8
_LEAST_SHADE = 0.3


class Range(NamedTuple):
    label: str
    step: Step
    step_s: int
    steps: int
    ticks: tuple[str, ...]
    """Evenly spread. They are relative, so that they are right in any time zone."""

    def ends(self, now: float) -> tuple[int, int]:
        """Whole steps, so that the newest bar is as wide as any other."""
        end = (int(now) // self.step_s + 1) * self.step_s
        return end - self.steps * self.step_s, end


RANGES = {
    "1h": Range("1 h", "minute", 60, 60, ("1 h ago", "45 min", "30 min", "15 min", "Now")),
    "24h": Range("24 h", "hour", HOUR, 24, ("24 h ago", "18 h", "12 h", "6 h", "Now")),
    "7d": Range("7 d", "hour", HOUR, 7 * 24, ("7 d ago", "6 d", "5 d", "4 d", "3 d", "2 d", "1 d", "Now")),
    "30d": Range("30 d", "day", DAY, 30, ("30 d ago", "20 d", "10 d", "Today")),
    "90d": Range("90 d", "day", DAY, 90, ("90 d ago", "60 d", "30 d", "Today")),
}


class Chart:
    def __init__(self, shown: Range, now: float, periods: Sequence[Period]) -> None:
        self.range, self.periods, (self.start, self.end) = shown, periods, shown.ends(now)
        self.stacks = [(period, stack_of(period.latency)) for period in periods]
        self.highest = max(sum(stack) for _, stack in self.stacks)
        self._grid_step = round_step((self.highest or 100) / 4)
        self._lines = math.ceil((self.highest or 100) / self._grid_step)
        self.step_width = round(100 / shown.steps, 3)

    def x(self, at: float) -> float:
        return round(100 * (at - self.start) / (self.end - self.start), 3)

    def y(self, milliseconds: float) -> float:
        return round(100 - 100 * milliseconds / (self._grid_step * self._lines), 2)

    def grid(self) -> Iterator[tuple[float, str]]:
        for line in range(self._lines + 1):
            value = line * self._grid_step
            yield self.y(value), f"{value / 1000:g} s" if self._grid_step >= 500 else f"{value:g} ms"

    def paths(self) -> dict[int, str]:
        """For each phase that took any time, its part of every bar. A step without an answer has no bar."""
        paths: dict[int, str] = {}
        width, margin = round(self.step_width * _FILLED, 3), self.range.step_s * (1 - _FILLED) / 2
        for period, stack in self.stacks:
            left, below = self.x(period.start + margin), 0.0
            for phase, length in enumerate(stack):
                if length > 0:
                    shape = f"M{left} {self.y(below)}V{self.y(below + length)}h{width}V{self.y(below)}z"
                    paths[phase] = paths.get(phase, "") + shape
                below += length
        return dict(sorted(paths.items()))

    def shade(self, start: float, duration: float) -> tuple[float, float]:
        """The left and the width, which is enough to be seen however short the time."""
        width = max(self.x(self.start + duration), _LEAST_SHADE)
        return min(self.x(start), 100 - width), width


def stack_of(latency: Latency | None) -> list[float]:
    """The mean, shared out between PHASES. A check without phases has it all in the last."""
    if not (latency and latency.mean_ms):
        return []
    known = latency.phases
    phases = [known.dns_ms, known.connect_ms, known.tls_ms, known.first_byte_ms] if known else [0.0] * 4
    return [*phases, max(0.0, latency.mean_ms - sum(phases))]
