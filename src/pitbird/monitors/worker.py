"""The loop that runs the checks on the probes' lane, and hands in their results."""

import asyncio
import time
from collections.abc import Hashable
from contextlib import suppress

from pitbird.bus.protocol import Receipt
from pitbird.checks import engine
from pitbird.checks.result import Result
from pitbird.errors import UnavailableError
from pitbird.installation.parts import Installation
from pitbird.monitors import metrics
from pitbird.monitors.admission import BETWEEN_STARTS_S, STARTS_AT_ONCE, Admission
from pitbird.monitors.agenda import PROBES, Probes
from pitbird.monitors.catalogue import Catalogue, Ready
from pitbird.monitors.results import Observation, hand_in, observation_of
from pitbird.projects.changes import CHANGED
from pitbird.reasons import Reason

_HAND_IN_EVERY_S, _LOOK_FOR_CHANGES_EVERY_S, _LAGGING_AFTER_S = 0.2, 5.0, 15
_TOO_LATE = Result(Reason.LATE, "pitbird was too busy to run this check in time")


class Worker:
    def __init__(self, installation: Installation, room: int) -> None:
        self._installation = installation
        self._loop = asyncio.get_running_loop()
        self._catalogue = Catalogue(installation)
        self._admission: Admission[tuple[Ready, float]] = Admission(room)
        self._busy: dict[int, Ready] = {}
        self._successors: dict[int, Ready] = {}
        self._tasks: dict[int, asyncio.Task[None]] = {}
        self._results: list[Observation] = []
        self._more_starts: asyncio.TimerHandle | None = None

    async def run(self) -> None:
        try:
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(self.keep_taking())
                tasks.create_task(self.keep_handing_in())
                tasks.create_task(self.keep_up_to_date())
        finally:
            self._close()

    async def keep_taking(self) -> None:
        await self._installation.bus.consume(PROBES, self.take)

    async def take(self, probes: Probes) -> Receipt | None:
        known, found, unprepared = self._catalogue.ready.get, [], []
        for monitor, revision in probes.orders:
            ready = known(monitor)
            if ready and ready.revision >= revision:
                found.append(ready)
            else:
                unprepared.append(monitor)
        self._begin(found, probes.due_at)
        if unprepared:
            self._begin(await self._catalogue.prepare(unprepared), probes.due_at)
        return None

    async def keep_handing_in(self) -> None:
        while True:
            await asyncio.sleep(_HAND_IN_EVERY_S)
            results, self._results = self._results, []
            await self._hand_in(results)
            self._installation.vitals.beat("checks", next_within=_LAGGING_AFTER_S)

    async def keep_up_to_date(self) -> None:
        with self._installation.bus.listen(CHANGED) as bell:
            while True:
                await bell.wait(_LOOK_FOR_CHANGES_EVERY_S)
                with suppress(UnavailableError):
                    await self._catalogue.forget_what_changed()

    async def _hand_in(self, results: list[Observation]) -> None:
        await hand_in(self._installation.bus, results)

    def _begin(self, checks: list[Ready], due_at: float) -> None:
        for ready in checks:
            self._queue(ready, due_at)
        if not self._more_starts:
            self._start_some()

    def _close(self) -> None:
        if self._more_starts:
            self._more_starts.cancel()
        for task in self._tasks.values():
            task.cancel()

    def _queue(self, ready: Ready, due_at: float) -> None:
        if not (running := self._busy.get(ready.monitor)):
            self._busy[ready.monitor] = ready
            # Targets that hang compete with each other for sockets, and not with their tenant's other checks.
            self._admission.add((ready.organisation, ready.hung), (ready, due_at - time.time() + time.monotonic()))
        elif running.revision != ready.revision:
            self._successors[ready.monitor] = ready
        else:
            metrics.OVERLAPPING.inc()

    def _start_some(self) -> None:
        now, lateness, started = time.monotonic(), 0.0, 0
        for group, (ready, due_at) in self._admission.admit(STARTS_AT_ONCE):
            lateness = max(lateness, now - due_at)
            if now - due_at > ready.patience:
                metrics.TOO_LATE.inc()
                self._finish(group, ready, time.time(), _TOO_LATE)
            else:
                started += 1
                self._tasks[ready.monitor] = self._loop.create_task(self._run(group, ready))
        if lateness:
            metrics.CHECKS.inc(started)
            metrics.LATENESS.observe(lateness)
        self._more_starts = self._loop.call_later(BETWEEN_STARTS_S, self._start_some) if self._admission else None

    async def _run(self, group: Hashable, ready: Ready) -> None:
        at = time.time()
        result = await engine.run(ready.check, ready.context)
        del self._tasks[ready.monitor]
        ready.hung = result.reason is Reason.TIMEOUT
        self._finish(group, ready, at, result)

    def _finish(self, group: Hashable, ready: Ready, at: float, result: Result) -> None:
        self._admission.leave(group)
        del self._busy[ready.monitor]
        self._results.append(observation_of(ready.monitor, ready.revision, at, result))
        if self._successors and (successor := self._successors.pop(ready.monitor, None)):
            self._queue(successor, time.time())
            self._more_starts = self._more_starts or self._loop.call_later(0, self._start_some)
