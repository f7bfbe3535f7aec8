"""Runs the location's monitors when they are due, by the server's own timetable and admission."""

import asyncio
import math
import time
from collections.abc import Coroutine, Hashable, Iterable
from contextlib import nullcontext
from dataclasses import dataclass

from pitbird.agent.checker import Checker
from pitbird.agent.clock import ServerClock
from pitbird.agent.outbox import Outbox, offline
from pitbird.agent.reports import run_of, seen_of
from pitbird.checks.flow.codes import CLOCK_BEHIND_BY
from pitbird.checks.result import Result
from pitbird.fleet.protocol import Asked, Assignment
from pitbird.monitors.admission import BETWEEN_STARTS_S, STARTS_AT_ONCE, Admission, patience_for
from pitbird.monitors.agenda import IDLE_TICK_S, Agenda, Entry, Order
from pitbird.monitors.state import RETRY_AFTER_S
from pitbird.reasons import Reason, Status
from pitbird.runs.reachability import BY_THE_NETWORK, Reachability


@dataclass(slots=True)
class _Slot:
    assignment: Assignment
    checked_at: float | None
    is_busy: bool = False
    hung: bool = False
    bad: int = 0


class Rota:
    def __init__(
        self, checker: Checker, outbox: Outbox, clock: ServerClock, reachability: Reachability, room: int, browsers: int
    ) -> None:
        self.asked: dict[str, asyncio.Task[None]] = {}
        """Those that are under way, by the run's id."""
        self.signs_in_until = math.inf
        """By the monotonic clock. After it, another agent may have taken over."""
        self._checker, self._outbox, self._clock, self._reachability = checker, outbox, clock, reachability
        self._agenda, self._slots = Agenda(), dict[int, _Slot]()
        self._admission: Admission[tuple[_Slot, float]] = Admission(room)
        self._heavy = asyncio.Semaphore(browsers)
        self._tasks: set[asyncio.Task[None]] = set()
        self._asking: asyncio.Task[bool] | None = None

    def __len__(self) -> int:
        return len(self._slots)

    def put(self, assignment: Assignment) -> None:
        """A monitor that is new or edited is checked at once."""
        monitor, now = assignment.monitor, self._clock()
        slot = self._slots.setdefault(monitor, _Slot(assignment, assignment.checked_at))
        is_edited, slot.assignment = slot.assignment.revision != assignment.revision, assignment
        if is_edited:
            self._checker.forget(monitor)
        if self._plan(slot, now) and (is_edited or not slot.checked_at):
            self._agenda.look(monitor, now, now)

    def remove(self, monitors: Iterable[int]) -> None:
        for monitor in monitors:
            self._slots.pop(monitor, None)
            self._agenda.remove(monitor)
            self._checker.forget(monitor)

    def keep_only(self, monitors: set[int]) -> None:
        self.remove(self._slots.keys() - monitors)

    def look(self, monitor: int, at: float) -> None:
        self._agenda.look(monitor, at, self._clock())

    def plan_anew(self) -> None:
        """After a step of the server's clock."""
        self._agenda, now = Agenda(), self._clock()
        for slot in self._slots.values():
            self._plan(slot, now)

    def start_asked(self, asked: Asked) -> None:
        if slot := self._slots.get(asked.monitor):
            self.asked[asked.run] = self._start(self._execute(slot, asked))
            self.asked[asked.run].add_done_callback(lambda _: self.asked.pop(asked.run, None))

    def drop_asked(self, runs: Iterable[str]) -> None:
        for run in runs:
            if task := self.asked.pop(run, None):
                task.cancel()

    async def stop(self) -> None:
        self.keep_only(set())
        self.asked.clear()
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    async def keep_ticking(self) -> None:
        while True:
            now = self._clock()
            due_at = self._agenda.next_due
            for entry in self._agenda.take_due(now):
                self._queue(self._slots[entry.order.monitor], time.monotonic() - (now - due_at))
            for group, (slot, queued_at) in self._admission.admit(STARTS_AT_ONCE):
                self._start_probe(group, slot, queued_at)
            await asyncio.sleep(BETWEEN_STARTS_S if self._admission else self._agenda.pause_at(now))

    def _plan(self, slot: _Slot, now: float) -> bool:
        if (one := slot.assignment).paused:
            self._agenda.remove(one.monitor)
            return False
        entry = Entry(Order(one.monitor, one.revision), "", one.is_run, one.every, one.cron, one.timezone, one.phase)
        try:
            self._agenda.put(entry, slot.checked_at, now)
        except Exception:  # A time zone that this machine lacks, or a newer way to write a cron.
            self._agenda.remove(one.monitor)
            self._report(slot, one, now, Result(Reason.UNSUPPORTED, "the agent cannot read this schedule"), None)
            return False
        return True

    def _queue(self, slot: _Slot, due_at: float) -> None:
        if slot.is_busy:
            return
        slot.is_busy = True
        if slot.assignment.is_run:
            self._start(self._execute(slot, None)).add_done_callback(lambda _: setattr(slot, "is_busy", False))
        else:
            # Targets that hang compete with each other for sockets, and not with the others.
            self._admission.add(slot.hung, (slot, due_at))

    def _start_probe(self, group: Hashable, slot: _Slot, due_at: float) -> None:
        def leave(_: object) -> None:
            self._admission.leave(group)
            slot.is_busy = False

        if time.monotonic() - due_at > patience_for(slot.assignment.every):
            late = Result(Reason.LATE, "the agent was too busy to run this check in time")
            self._report(slot, slot.assignment, self._clock(), late, None)
            leave(None)
        else:
            self._start(self._check(slot, None)).add_done_callback(leave)

    def _start(self, work: Coroutine[None, None, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    async def _execute(self, slot: _Slot, asked: Asked | None) -> None:
        async with self._heavy if slot.assignment.is_run else nullcontext():
            CLOCK_BEHIND_BY.set(self._clock() - time.time())
            await self._check(slot, asked)

    async def _check(self, slot: _Slot, asked: Asked | None) -> None:
        assignment, at = slot.assignment, self._clock()
        may_sign_in = assignment.is_run or "steps" in assignment.check
        is_wanted = self._slots.get(assignment.monitor) is slot and (asked or not assignment.paused)
        if not is_wanted or (may_sign_in and time.monotonic() > self.signs_in_until):
            return
        try:
            result = await self._checker.run(assignment, retry_rejected=bool(asked and asked.retry_rejected))
        except Exception as error:  # Its own text may hold a secret.
            result = Result(Reason.INTERNAL, f"the agent failed with {type(error).__name__}. This is a bug.")
        slot.hung = result.reason is Reason.TIMEOUT
        is_offline = result.reason in BY_THE_NETWORK and await self._is_offline()
        self._report(slot, assignment, at, result, asked, is_offline=is_offline)
        if slot.assignment.revision != assignment.revision:
            self.look(assignment.monitor, self._clock() + IDLE_TICK_S)

    async def _is_offline(self) -> bool:
        """Failures that come together share one question to the reference targets."""
        if not self._asking or self._asking.done():
            self._asking = asyncio.create_task(self._reachability.is_offline())
        return await asyncio.shield(self._asking)

    def _report(
        self, slot: _Slot, one: Assignment, at: float, result: Result, asked: Asked | None, *, is_offline: bool = False
    ) -> None:
        seen, is_retry = seen_of(one, at, result), 0 < slot.bad < one.fail_after
        seen = offline(seen) if is_offline else seen
        slot.checked_at = at
        if asked or one.is_run:
            self._outbox.add_run(run_of(self._outbox.instance, one, seen, result, asked, is_retry))
        else:
            self._outbox.add(seen)
        if is_offline or result.status is Status.UNKNOWN:
            return
        slot.bad = slot.bad + 1 if result.status is Status.DOWN else 0
        is_unconfirmed = 0 < slot.bad < one.fail_after and result.reason is not Reason.CREDENTIALS
        if is_unconfirmed and not (one.every and one.every <= RETRY_AFTER_S):
            self.look(one.monitor, at + seen.duration + RETRY_AFTER_S)
