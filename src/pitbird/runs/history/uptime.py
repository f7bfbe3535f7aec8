"""Uptime and outages from transitions. Times are whole milliseconds, and a range includes its start but not its end.

Each stretch carries the totals of all before it, so a range is the difference between two stretches,
however often the monitor flapped in between.
"""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from itertools import pairwise
from operator import sub
from typing import NamedTuple

DOWN, NO_DATA = "down", "no_data"


class Totals(NamedTuple):
    """Milliseconds in each status, and the number of outages. The time that is left had no data."""

    up: int = 0
    degraded: int = 0
    down: int = 0
    unknown: int = 0
    paused: int = 0
    maintenance: int = 0
    outages: int = 0

    @property
    def uptime(self) -> float | None:
        available = self.up + self.degraded
        return available / (available + self.down) if available or self.down else None


_PLACES = {status: place for place, status in enumerate(Totals._fields[:-1])}


class Stretch(NamedTuple):
    """The time from one transition to the next."""

    at: int
    number: int
    until: int | None
    """None for the last."""
    status: str
    reason: str | None
    message: str
    before: Totals


class Outage(NamedTuple):
    stretch: Stretch
    start: int
    end: int | None
    """None while it goes on."""
    duration: int


def milliseconds(seconds: float) -> int:
    return round(seconds * 1000)


def following(last: Stretch | None, at: int, status: str, reason: str | None, message: str) -> Stretch:
    """It never starts before the last one did: when the clock steps back, time that has been counted stays as it is."""
    if last is None:
        return Stretch(at, 1, None, status, reason, message, Totals())
    at = max(at, last.at)
    return Stretch(at, last.number + 1, None, status, reason, message, Totals(*_totals_at(last, at)))


def totals_between(stretches: Sequence[Stretch], edges: Sequence[int], fresh_until: int) -> list[Totals]:
    """For each pair of neighbouring edges. Only the first stretch and the last one before each edge are needed."""
    if not stretches:
        return [Totals()] * (len(edges) - 1)
    starts = [stretch.at for stretch in stretches]
    readings: list[tuple[Sequence[int], bool]] = []
    for edge in edges:
        if begun := bisect_left(starts, edge):
            stretch = stretches[begun - 1]
            end = _end(stretch, fresh_until)
            readings.append((_totals_at(stretch, min(edge, end)), stretch.status == DOWN and edge < end))
        else:
            readings.append((stretches[0].before, False))
    periods = []
    for ((earlier, was_down), (later, _)), (start, end) in zip(pairwise(readings), pairwise(edges), strict=True):
        difference = list(map(sub, later, earlier))
        difference[-1] += was_down and start < end
        periods.append(Totals._make(difference))
    return periods


def outages_between(stretches: Iterable[Stretch], start: int, end: int, fresh_until: int, now: int) -> list[Outage]:
    """Clipped to the range, which ends now at the latest."""
    outages = []
    for stretch in stretches:
        over_at = _end(stretch, fresh_until)
        if stretch.status == DOWN and start < end and stretch.at < end and (stretch.at >= start or over_at > start):
            first, last = max(stretch.at, start), min(over_at, end)
            goes_on = stretch.until is None and last == now
            outages.append(Outage(stretch, first, None if goes_on else last, last - first))
    return outages


def _end(stretch: Stretch, fresh_until: int) -> int:
    return max(stretch.at, fresh_until) if stretch.until is None else stretch.until


def _totals_at(stretch: Stretch, moment: int) -> list[int]:
    totals = list(stretch.before)
    if stretch.status != NO_DATA:
        totals[_PLACES[stretch.status]] += moment - stretch.at
        totals[-1] += stretch.status == DOWN
    return totals
