"""A component's status and days, from those of its monitors. Pure. Times are whole milliseconds."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

Level = Literal["up", "unknown", "maintenance", "degraded", "down"]

WORST_FIRST: tuple[Level, ...] = ("down", "degraded", "maintenance", "unknown", "up")
LEVEL_OF_IMPACT: dict[str, Level] = {"minor": "degraded", "major": "down", "critical": "down"}

_RANKS: dict[str, int] = {level: rank for rank, level in enumerate(WORST_FIRST)}
_UNKNOWN = _RANKS["unknown"]
_UNSEEN_IN_A_GREEN_DAY = 0.05
"""A restart of the server leaves a gap, which should not take the colour out of a whole day."""


class Spent(NamedTuple):
    """A day's time at each level."""

    up: int = 0
    unknown: int = 0
    maintenance: int = 0
    degraded: int = 0
    down: int = 0
    available: int = 0
    """While some monitor worked and none was down, whatever the others did."""

    @property
    def level(self) -> Level:
        if self.down or self.degraded or self.maintenance:
            return "down" if self.down else "degraded" if self.degraded else "maintenance"
        return "up" if self.unknown < _UNSEEN_IN_A_GREEN_DAY * (self.up + self.unknown) else "unknown"


def worst(statuses: Iterable[str]) -> Level:
    """Whatever is no level, such as `paused`, is unknown. So is the worst of nothing."""
    return WORST_FIRST[min([_RANKS.get(status, _UNKNOWN) for status in statuses] or [_UNKNOWN])]


def uptime_of(days: Sequence[Spent]) -> float | None:
    available, down = sum(day.available for day in days), sum(day.down for day in days)
    return available / (available + down) if available or down else None


class Tally:
    """Takes one component's transitions in the order of time. A monitor counts from its first."""

    def __init__(self, edges: Sequence[int]) -> None:
        self._edges, self._at, self._day = edges, edges[0], 0
        self._days: list[dict[str, int]] = [defaultdict(int) for _ in edges[1:]]
        self._statuses: dict[int, str] = {}
        self._counts: dict[str, int] = defaultdict(int)

    def turn(self, at: int, monitor: int, status: str) -> None:
        self._count_until(at)
        if monitor in self._statuses:
            self._counts[self._statuses[monitor]] -= 1
        self._statuses[monitor] = status
        self._counts[status] += 1

    def days(self) -> list[Spent]:
        self._count_until(self._edges[-1])
        return [Spent(**day) for day in self._days]

    def _count_until(self, until: int) -> None:
        if (until := min(until, self._edges[-1])) <= self._at:
            return
        present = [status for status, count in self._counts.items() if count]
        columns: list[str] = [worst(present)] if present else []
        if "down" not in present and ("up" in present or "degraded" in present):
            columns.append("available")
        while self._at < until:
            while self._edges[self._day + 1] <= self._at:
                self._day += 1
            end, day = min(until, self._edges[self._day + 1]), self._days[self._day]
            for column in columns:
                day[column] += end - self._at
            self._at = end
