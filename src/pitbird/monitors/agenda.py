"""Which monitors are due. It lives in memory and is given the time, so a tick reads and writes nothing."""

import heapq
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from pitbird.bus.protocol import Lane
from pitbird.monitors.timetable import next_slot
from pitbird.runs.cron import next_cron

_BETWEEN_EXTRA_CHECKS_S = 1 / 500
_ASK_AGAIN_AFTER_S = 30.0
_LEAST_GAP_S = 5.0
# A longer tick costs less for each check, and makes the checks that start together wait longer for each other.
_TICK_S, IDLE_TICK_S = 0.04, 0.25


class Order(NamedTuple):
    monitor: int
    revision: int


class Probes(NamedTuple):
    due_at: float
    """Of the earliest."""
    orders: list[Order]
    token: int = 0
    """In a cluster, that of the scheduler's lease."""


PROBES = Lane("probes", Probes, capacity=10_000, kept_for=300.0)


@dataclass(slots=True)
class Entry:
    order: Order
    project: str
    is_flow: bool
    every: float | None
    cron: str | None
    timezone: str
    phase: float
    due_at: float = math.inf
    is_extra: bool = False
    sent_at: float = -math.inf

    def slot_after(self, at: float) -> float:
        if self.every:
            return next_slot(self.every, self.phase, at)
        return next_cron(self.cron or "", self.timezone, at)

    def slot_well_after(self, at: float) -> float:
        """Two checks in the same moment would confirm nothing."""
        return self.slot_after(at + min((self.every or 0.0) / 2, _LEAST_GAP_S))


class Agenda:
    def __init__(self) -> None:
        self._entries: dict[int, Entry] = {}
        self._heap: list[tuple[float, int]] = []
        self._extra_from: dict[str, float] = {}

    def put(self, entry: Entry, checked_at: float | None, now: float) -> None:
        """A slot that has passed since its last check is made up for, once."""
        known = self._entries.get(entry.order.monitor)
        if known and known.order == entry.order:
            return
        self._entries[entry.order.monitor] = entry
        self._plan(entry, entry.slot_after(now))
        if checked_at and entry.slot_well_after(checked_at) <= now:
            self._bring_forward(entry, now)
        if len(self._heap) > 3 * len(self._entries) + 100:
            self._heap = sorted((one.due_at, key) for key, one in self._entries.items())

    def remove(self, monitor: int) -> None:
        self._entries.pop(monitor, None)

    def keep_only(self, is_kept: Callable[[int], bool]) -> None:
        self._entries = {monitor: entry for monitor, entry in self._entries.items() if is_kept(monitor)}

    def look(self, monitor: int, at: float, now: float) -> None:
        """A check outside the schedule. The wish is stored until a result answers it, so it comes here repeatedly."""
        entry = self._entries.get(monitor)
        if entry and not (at <= entry.sent_at and now < entry.sent_at + _ASK_AGAIN_AFTER_S):
            if at <= now:
                self._bring_forward(entry, now)
            elif at < entry.due_at:
                self._plan(entry, at, is_extra=True)

    @property
    def next_due(self) -> float:
        return self._heap[0][0] if self._heap else math.inf

    def pause_at(self, now: float) -> float:
        """Until the next tick."""
        return min(max(self.next_due - now, _TICK_S), IDLE_TICK_S)

    def take_due(self, now: float) -> list[Entry]:
        heap, entries, due = self._heap, self._entries, []
        while heap and heap[0][0] <= now:
            at, monitor = heapq.heappop(heap)
            entry = entries.get(monitor)
            if entry and entry.due_at == at:
                entry.sent_at = now
                # A millisecond on, so that rounding cannot give the same slot again.
                self._plan(entry, entry.slot_well_after(now) if entry.is_extra else entry.slot_after(now + 0.001))
                due.append(entry)
        return due

    def _bring_forward(self, entry: Entry, now: float) -> None:
        """Thousands at once are spread out, and each project waits only for its own."""
        at = max(now, self._extra_from.get(entry.project, now))
        if at < entry.due_at:
            self._extra_from[entry.project] = at + _BETWEEN_EXTRA_CHECKS_S
            self._plan(entry, at, is_extra=True)

    def _plan(self, entry: Entry, at: float, *, is_extra: bool = False) -> None:
        entry.due_at, entry.is_extra = at, is_extra
        heapq.heappush(self._heap, (at, entry.order.monitor))
