"""The loop that sends due monitors to be checked: flows and scripts to the queue of runs, others to a lane."""

import asyncio
import sys
import time
from collections.abc import Collection, Sequence
from contextlib import suppress

from sqlalchemy import ColumnElement, func, select, true

from pitbird.accounts.scope import system_scope
from pitbird.accounts.tables import projects
from pitbird.bus.protocol import Bell
from pitbird.checks.types import HEAVY_TYPES
from pitbird.db.database import AnyRow, Tx, in_batches
from pitbird.errors import UnavailableError
from pitbird.installation.parts import Installation
from pitbird.installation.standing import PARTITIONS
from pitbird.monitors import store
from pitbird.monitors.agenda import IDLE_TICK_S, PROBES, Agenda, Entry, Order, Probes
from pitbird.monitors.placing import CHECKED_AT
from pitbird.monitors.tables import monitor_states as states
from pitbird.monitors.tables import placements
from pitbird.monitors.timetable import phase_of
from pitbird.monitors.votes import THE_SERVER
from pitbird.projects.tables import resources
from pitbird.runs.service import enqueue

_REFRESH_EVERY_S, _CLOCK_STEP_S, _LAGGING_AFTER_S = 5.0, 2.0, 15
_PAGE, _LOOKS_A_SECOND = 500, 10_000
_HELD_UP_S, _SEEK_LOST_EVERY_S = 3.0, 10.0
_ALL = frozenset(range(PARTITIONS))
_OUR_VOTE = (placements.c.monitor == states.c.monitor) & (placements.c.location == THE_SERVER)


class Scheduler:
    def __init__(self, installation: Installation) -> None:
        self._installation, self._standing = installation, installation.standing
        self._now = self._standing.now if self._standing else time.time
        self._agenda = Agenda()
        self._partitions: frozenset[int] = frozenset() if self._standing else _ALL
        self._revisions: dict[str, int] = {}
        self._sought_at = time.monotonic()
        self._flows: dict[int, Entry] = {}
        self._flows_are_due = Bell()

    async def tick_until_out_of_step(self) -> None:
        """Until the clock steps. In a cluster also until its orders could not go out, or nobody would take them."""
        agenda, standing, last = self._agenda, self._standing, self._now()
        offset = last - time.monotonic()
        while abs((now := self._now()) - time.monotonic() - offset) < _CLOCK_STEP_S:
            if standing and (now - last > _HELD_UP_S or not standing.has_workers):
                return
            due_at, orders, last = agenda.next_due, [], now
            for entry in agenda.take_due(now):
                if standing and entry.order.monitor % PARTITIONS not in standing.partitions:
                    continue
                if entry.is_flow:
                    self._flows[entry.order.monitor] = entry
                    self._flows_are_due.ring()
                else:
                    orders.append(entry.order)
            # In parts, so that several workers share a crowd.
            for part in in_batches(orders, _PAGE):
                await self._installation.bus.publish(PROBES, Probes(due_at, [*part], standing.token if standing else 0))
            await asyncio.sleep(agenda.pause_at(now))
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
        if self._standing:
            await self._take_over(self._standing.partitions)
        revisions, looks = await self._installation.db.read(_news, self._partitions, self._now())
        if self._standing and time.monotonic() - self._sought_at > _SEEK_LOST_EVERY_S:
            looks = [*looks, *await self._installation.db.read(_lost, self._partitions, self._now())]
            self._sought_at = time.monotonic()
        for project, revision in revisions:
            if (known := self._revisions.get(project, 0)) != revision:
                await self._load(sys.intern(project), known, self._partitions)
                self._revisions[project] = revision
        for start in range(0, len(looks), _PAGE):
            now = self._now()
            for monitor, at in looks[start : start + _PAGE]:
                self._agenda.look(monitor, at, now)
            await asyncio.sleep(0)
        return looks

    async def _take_over(self, partitions: frozenset[int]) -> None:
        if self._partitions - partitions:
            self._agenda.keep_only(lambda monitor: monitor % PARTITIONS in partitions)
            self._partitions &= partitions
        if gained := partitions - self._partitions:
            for project in self._revisions:
                await self._load(sys.intern(project), 0, gained)
            self._partitions = partitions

    async def _load(self, project: str, since: int, partitions: frozenset[int]) -> None:
        after = 0
        while rows := await self._installation.db.read(_changed, project, since, partitions, after):
            now = self._now()
            for after, name, revision, kind, every, cron, timezone, paused, on_server, checked_at in rows:
                if paused or not on_server or kind == "heartbeat":
                    self._agenda.remove(after)
                    continue
                schedule = every, cron, sys.intern(timezone), phase_of(project, name)
                self._agenda.put(
                    Entry(Order(after, revision), project, kind in HEAVY_TYPES, *schedule), checked_at, now
                )


def _within(partitions: frozenset[int]) -> ColumnElement[bool]:
    return true() if partitions == _ALL else (states.c.monitor % PARTITIONS).in_(partitions)


def _news(tx: Tx, partitions: frozenset[int], now: float) -> tuple[Sequence[AnyRow], Sequence[AnyRow]]:
    soon = states.c.look_at <= now + 2 * _REFRESH_EVERY_S
    ours = states.c.type != "heartbeat", states.c.on_server, _within(partitions)
    looks = select(states.c.monitor, states.c.look_at).where(soon, *ours)
    return tx.all(select(projects.c.id, projects.c.revision)), tx.all(looks)


def _lost(tx: Tx, partitions: frozenset[int], now: float) -> Sequence[AnyRow]:
    """Those whose order or result never arrived, and whose next turn is not near. A flow's order is a row."""
    fresh_until = func.coalesce(placements.c.fresh_until, states.c.fresh_until)
    is_rare = states.c.every.is_(None) | (states.c.every > 2 * _SEEK_LOST_EVERY_S)
    ours = states.c.type.not_in(("heartbeat", *HEAVY_TYPES)), states.c.on_server, ~states.c.paused, _within(partitions)
    query = select(states.c.monitor, fresh_until).outerjoin(placements, _OUR_VOTE)
    return tx.all(query.where(fresh_until < now, is_rare, *ours))


def _changed(tx: Tx, project: str, since: int, partitions: frozenset[int], after: int) -> Sequence[AnyRow]:
    columns = states.c["revision", "type", "every", "cron", "timezone", "paused", "on_server"]
    ours = states.c.project_id == project, _within(partitions)
    changed = select(states.c.monitor).where(*ours, states.c.revision > since)
    page = changed.where(states.c.monitor > after).order_by(states.c.monitor).limit(_PAGE).correlate(None)
    query = select(states.c.monitor, resources.c.id, *columns, CHECKED_AT).select_from(states.join(resources))
    return tx.all(query.outerjoin(placements, _OUR_VOTE).where(states.c.monitor.in_(page)).order_by(states.c.monitor))


def _enqueue(tx: Tx, orders: Collection[Order]) -> None:
    found = store.load(tx, (order.monitor for order in orders)).values()
    current = {state.monitor: state for state in found if not state.paused and state.type in HEAVY_TYPES}
    for project in {state.project_id for state in current.values()}:
        scope = system_scope(tx, project)
        for key, resource in store.resources_of(tx, scope, current).items():
            enqueue(tx, scope, resource, "retry" if current[key].bad and current[key].look_at else "schedule")


async def keep_scheduling(installation: Installation) -> None:
    """When it is out of step it begins anew from the database, as after a restart, and so makes up what was missed."""
    installation.vitals.beat("scheduler", next_within=_LAGGING_AFTER_S)
    while True:
        while installation.standing and not installation.standing.has_workers:
            await asyncio.sleep(IDLE_TICK_S)
        scheduler = Scheduler(installation)
        async with asyncio.TaskGroup() as tasks:
            helpers = tasks.create_task(scheduler.keep_up_to_date()), tasks.create_task(scheduler.keep_enqueuing())
            await scheduler.tick_until_out_of_step()
            for helper in helpers:
                helper.cancel()
