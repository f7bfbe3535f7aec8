"""The loop that sends due monitors to be checked: flows to the queue of runs, and the others to the probes' lane."""

import asyncio
import sys
import time
from collections.abc import Collection, Sequence
from contextlib import suppress

from sqlalchemy import select

from pitbird.accounts.scope import system_scope
from pitbird.accounts.tables import projects
from pitbird.bus.protocol import Bell
from pitbird.db.database import AnyRow, Tx
from pitbird.errors import UnavailableError
from pitbird.installation.parts import Installation
from pitbird.monitors import store
from pitbird.monitors.agenda import PROBES, Agenda, Entry, Order, Probes
from pitbird.monitors.tables import monitor_states as states
from pitbird.monitors.timetable import phase_of
from pitbird.projects.tables import resources
from pitbird.runs.service import enqueue

# A longer tick costs less for each check, and makes the checks that start together wait longer for each other.
_TICK_S, _IDLE_TICK_S = 0.04, 0.25
_REFRESH_EVERY_S, _CLOCK_STEP_S, _LAGGING_AFTER_S = 5.0, 2.0, 15
_PAGE, _LOOKS_A_SECOND = 500, 10_000


class Scheduler:
    def __init__(self, installation: Installation) -> None:
        self._installation = installation
        self._agenda = Agenda()
        self._revisions: dict[str, int] = {}
        self._flows: dict[int, Entry] = {}
        self._flows_are_due = Bell()

    async def tick_until_the_clock_steps(self) -> None:
        agenda, offset = self._agenda, time.time() - time.monotonic()
        while abs((now := time.time()) - time.monotonic() - offset) < _CLOCK_STEP_S:
            due_at, orders = agenda.next_due, []
            for entry in agenda.take_due(now):
                if entry.is_flow:
                    self._flows[entry.order.monitor] = entry
                    self._flows_are_due.ring()
                else:
                    orders.append(entry.order)
            if orders:
                await self._installation.bus.publish(PROBES, Probes(due_at, orders))
            await asyncio.sleep(min(max(agenda.next_due - now, _TICK_S), _IDLE_TICK_S))
            self._installation.vitals.beat("scheduler", next_within=_LAGGING_AFTER_S)

    async def keep_up_to_date(self) -> None:
        with self._installation.bus.listen(store.SCHEDULE) as bell:
            while True:
                looks: Sequence[AnyRow] = ()
                with suppress(UnavailableError):
                    looks = await self._refresh()
                    self._installation.vitals.beat("schedule", next_within=_LAGGING_AFTER_S + len(looks) / 1000)
                await asyncio.sleep(0.1 + len(looks) / _LOOKS_A_SECOND)
                await bell.wait(_REFRESH_EVERY_S)

    async def keep_enqueuing(self) -> None:
        """Apart from the ticks, which must not wait for the database."""
        while True:
            await self._flows_are_due.wait(_REFRESH_EVERY_S)
            if flows := list(self._flows.values())[:_PAGE]:
                with suppress(UnavailableError):
                    await self._installation.db.write(_enqueue, [entry.order for entry in flows])
                    for entry in flows:
                        del self._flows[entry.order.monitor]

    async def _refresh(self) -> Sequence[AnyRow]:
        revisions, looks = await self._installation.db.read(_news)
        for project, revision in revisions:
            if (known := self._revisions.get(project, 0)) != revision:
                await self._load(sys.intern(project), known)
                self._revisions[project] = revision
        for start in range(0, len(looks), _PAGE):
            now = time.time()
            for monitor, at in looks[start : start + _PAGE]:
                self._agenda.look(monitor, at, now)
            await asyncio.sleep(0)
        return looks

    async def _load(self, project: str, since: int) -> None:
        after = 0
        while rows := await self._installation.db.read(_changed, project, since, after):
            now = time.time()
            for after, name, revision, kind, every, cron, timezone, paused, checked_at in rows:
                if paused or kind == "heartbeat":
                    self._agenda.remove(after)
                    continue
                schedule = every, cron, sys.intern(timezone), phase_of(project, name)
                self._agenda.put(Entry(Order(after, revision), project, kind == "flow", *schedule), checked_at, now)


def _news(tx: Tx) -> tuple[Sequence[AnyRow], Sequence[AnyRow]]:
    soon = states.c.look_at <= tx.now + 2 * _REFRESH_EVERY_S
    looks = select(states.c.monitor, states.c.look_at).where(soon, states.c.type != "heartbeat")
    return tx.all(select(projects.c.id, projects.c.revision)), tx.all(looks)


def _changed(tx: Tx, project: str, since: int, after: int) -> Sequence[AnyRow]:
    columns = states.c["revision", "type", "every", "cron", "timezone", "paused", "checked_at"]
    changed = select(states.c.monitor).where(states.c.project_id == project, states.c.revision > since)
    page = changed.where(states.c.monitor > after).order_by(states.c.monitor).limit(_PAGE).correlate(None)
    query = select(states.c.monitor, resources.c.id, *columns).join(resources).where(states.c.monitor.in_(page))
    return tx.all(query.order_by(states.c.monitor))


def _enqueue(tx: Tx, orders: Collection[Order]) -> None:
    found = store.load(tx, (order.monitor for order in orders)).values()
    current = {state.monitor: state for state in found if not state.paused and state.type == "flow"}
    for project in {state.project_id for state in current.values()}:
        scope = system_scope(tx, project)
        for key, resource in store.resources_of(tx, scope, current).items():
            enqueue(tx, scope, resource, "retry" if current[key].bad and current[key].look_at else "schedule")


async def keep_scheduling(installation: Installation) -> None:
    """After a step of the clock it begins anew from the database, as after a restart."""
    while True:
        scheduler = Scheduler(installation)
        async with asyncio.TaskGroup() as tasks:
            helpers = tasks.create_task(scheduler.keep_up_to_date()), tasks.create_task(scheduler.keep_enqueuing())
            await scheduler.tick_until_the_clock_steps()
            for helper in helpers:
                helper.cancel()
