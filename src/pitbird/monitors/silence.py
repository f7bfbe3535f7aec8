"""Finds the locations that have fallen silent, and those that are back. Time counts only while agents can be heard."""

from collections.abc import Iterable

from sqlalchemy import ColumnElement, select

from pitbird.accounts.scope import system_scope
from pitbird.alerts import service as alerts
from pitbird.db.database import AnyRow, Tx
from pitbird.installation.parts import Installation
from pitbird.locations import records
from pitbird.locations.service import CHANGED
from pitbird.locations.tables import locations
from pitbird.monitors import placing, recording, store
from pitbird.monitors.placing import IS_WATCHED, WITH_STATES
from pitbird.monitors.silence_alerts import trouble_of
from pitbird.monitors.state import NO_DATA, fresh_until, last_observation
from pitbird.monitors.tables import listening, placements
from pitbird.monitors.tables import monitor_states as states
from pitbird.reasons import Status
from pitbird.runs.reachability import reachability_of

SILENT_AFTER_S = 90.0

_EVERY_S, _WITHOUT_LOCATIONS_S, _A_BREAK_S = 2.0, 30.0, 10.0
_IS_NEEDED = select(1).select_from(WITH_STATES).where(placements.c.location == locations.c.key, IS_WATCHED).exists()


def has_locations(tx: Tx) -> bool:
    return tx.first(select(locations.c.key).limit(1)) is not None


def listen(tx: Tx, *, is_offline: bool = False) -> None:
    """Notes that an agent could have been heard just now. After a break, each has its full time again."""
    last = tx.first(select(listening))
    if not last:
        tx.execute(listening.insert().values(key=1, at=tx.now, since=tx.now))
    elif is_offline or abs(tx.now - last.at) > _A_BREAK_S:
        tx.execute(listening.update().values(at=tx.now, since=tx.now))
        tx.execute(placements.update().where(placements.c.awaited_until > last.at).values(awaited_until=None))
    else:
        tx.execute(listening.update().values(at=tx.now))


def listening_since(tx: Tx) -> float | None:
    """None during a break."""
    last = tx.first(select(listening))
    return last.since if last and abs(tx.now - last.at) <= _A_BREAK_S else None


def findings(tx: Tx) -> list[tuple[AnyRow, str]]:
    """The locations about which something has to be done, each with what it has become."""
    since, found = listening_since(tx), []
    for row in tx.all(select(locations, _IS_NEEDED.label("is_needed"))):
        if row.silent_at and (row.heard_at or 0.0) > row.silent_at:
            found.append((row, "back"))
        elif bool(row.is_needed) != bool(row.needed_since):
            found.append((row, "needed" if row.is_needed else "idle"))
        elif row.is_needed and not row.silent_at and since is not None:
            quiet_for = tx.now - max(row.heard_at or 0.0, row.needed_since, since)
            found += [(row, "silent")] if quiet_for > SILENT_AFTER_S else []
    return found


def look(tx: Tx) -> None:
    for row, finding in findings(tx):
        scope, this_one = system_scope(tx, row.project_id), locations.update().where(locations.c.key == row.key)
        if finding == "needed":
            tx.execute(this_one.values(needed_since=tx.now))
            continue
        if finding == "silent":
            tx.execute(this_one.values(silent_at=tx.now))
            _leave_out(tx, row.key)
            alerts.report(tx, scope, [trouble_of(tx, scope, row)])
        elif finding == "back":
            tx.execute(this_one.values(silent_at=None))
            _take_back(tx, row.key, row.silent_at)
            alerts.clear(tx, scope, "location", [row.id], None, "recovered", status=Status.UP)
        else:
            tx.execute(this_one.values(silent_at=None, needed_since=None))
            alerts.clear(tx, scope, "location", [row.id], None, "no monitor needs it", status=Status.UNKNOWN)
        records.show_change(tx, scope, row.id)


def _leave_out(tx: Tx, location: int) -> None:
    """Its last results stop counting now, though a daily one would hold until tomorrow."""
    alone = states.c.location == location, ~states.c.paused, states.c.fresh_until > tx.now
    tx.execute(states.update().where(*alone).values(fresh_until=tx.now))
    here = placements.c.location == location
    _review(tx, here, (placements.c.fresh_until > tx.now) | (placements.c.awaited_until > tx.now))
    tx.execute(placements.update().where(here, placements.c.fresh_until > tx.now).values(fresh_until=tx.now))
    tx.execute(placements.update().where(here).values(awaited_until=tx.now))


def _take_back(tx: Tx, location: int, silent_at: float) -> None:
    """A result counts again if the next is not yet due."""
    may_hold = states.c.every.is_(None) | (states.c.every > SILENT_AFTER_S)
    alone = select(states.c.monitor).where(states.c.location == location, states.c.fresh_until == silent_at, may_hold)
    held = (state for state in store.load(tx, _keys(tx.all(alone))).values() if state.status != NO_DATA)
    rows = [{"key": one.monitor, "fresh_until": fresh_until(one, last_observation(one))} for one in held]
    tx.execute_many(store.UPDATE_ONE, rows)
    here, was_cut = placements.c.location == location, placements.c.fresh_until == silent_at
    tx.execute(placements.update().where(here, placements.c.awaited_until == silent_at).values(awaited_until=None))
    _review(tx, here, was_cut)
    among_others = select(placements.c.monitor).select_from(WITH_STATES).where(here, was_cut, may_hold)
    shared = store.load(tx, _keys(tx.all(among_others)))
    cut = (one for theirs in placing.load(tx, shared).values() for one in theirs if one.location == location)
    placing.save(tx, [one._replace(fresh_until=fresh_until(shared[one.monitor], last_observation(one))) for one in cut])


def _keys(rows: Iterable[AnyRow]) -> list[int]:
    return [row.monitor for row in rows]


def _review(tx: Tx, *of_placements: ColumnElement[bool]) -> None:
    concerned = states.c.monitor.in_(select(placements.c.monitor).where(*of_placements))
    tx.execute(states.update().where(concerned, states.c.quorum.is_not(None)).values(review_at=tx.now))


async def keep_hearing(installation: Installation) -> None:
    """Where the API is, since agents are heard only while some replica of it reaches the database."""
    with installation.bus.listen(CHANGED) as bell:
        while True:
            if has_any := await installation.db.read(has_locations):
                await installation.db.write(listen)
            await bell.wait(_EVERY_S if has_any else _WITHOUT_LOCATIONS_S)


async def keep_judging(installation: Installation) -> None:
    db, targets = installation.db, installation.settings.reference_targets
    with installation.bus.listen(CHANGED) as bell, reachability_of(targets) as reachability:
        while True:
            has_any, more = await db.read(has_locations), False
            if has_any and (found := await db.read(findings)):
                if targets and any(what == "silent" for _, what in found) and await reachability.is_offline():
                    await db.write(listen, is_offline=True)
                await db.write(look)
            if has_any and await db.read(_may_review):
                more = await db.write(recording.review)
            if not more:
                await bell.wait(_EVERY_S if has_any else _WITHOUT_LOCATIONS_S)


def _may_review(tx: Tx) -> bool:
    return recording.is_any_review_due(tx) and listening_since(tx) is not None
