"""What a guard calls. One process at a time holds a watch's lease, and the writes of any other are refused."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from sqlalchemy import ColumnElement, select

from pitbird.accounts.scope import Scope
from pitbird.accounts.tables import projects
from pitbird.db.database import AnyRow, Tx
from pitbird.deployments import store
from pitbird.deployments.tables import deployment_events, deployments
from pitbird.errors import ConflictError, InputError
from pitbird.guard.lineage import MOST_REMEMBERED, Ids
from pitbird.guard.record import Acting, Baseline, Event, Reading, Started
from pitbird.guard.record_file import line_of
from pitbird.guard.remote.protocol import (
    Beat,
    KeptWatch,
    Lineage,
    Opening,
    Reply,
    Takeover,
    Written,
    event_of,
    lease_for,
    outline_of,
)

ORDER_WITHIN_S = 8.0

_LARGEST_RECORD, _LARGEST_EVENT, _LARGEST_IDS = 200_000_000, 20_000, 20_000
_LARGEST_WITH_FEEDS = 500_000
"""For the events that name each check. A reading and a baseline take about 1 KB for each."""
_NEWEST_FIRST = (deployments.c.started_at.desc(), deployments.c.key.desc())
_IS_DEPLOYED = deployments.c.phase.is_not(None) & (deployments.c.phase != "baseline")


def lineage(tx: Tx, scope: Scope, guard: str) -> Lineage:
    """It holds releases by their real names, and so is not for viewers."""
    scope.require("deployment:report")
    query = scope.select(deployments).where(deployments.c.guard == guard).order_by(*_NEWEST_FIRST)
    rows = map(store.readable, tx.all(query.limit(MOST_REMEMBERED)))
    return Lineage(watches=[_kept(row, tx.now) for row in rows])


def open_watch(tx: Tx, scope: Scope, id: str, opening: Opening) -> None:
    scope.require("deployment:report")
    [header] = _events([opening.header])
    if not isinstance(header, Started) or header.dry_run:
        raise InputError("`header` is the first line of a record, and not a dry run's.", code="invalid")
    # Two first watches have no row in common that could be locked.
    tx.execute(select(projects.c.id).where(projects.c.id == scope.project).with_for_update())
    if row := store.find(tx, scope, id):
        if row.holder != opening.holder:
            raise ConflictError("Another process has opened this watch.", code="exists")
        return
    siblings = scope.select(deployments, deployments.c.id).where(deployments.c.guard == opening.guard)
    if opening.ended_s is None and tx.scalar(siblings.order_by(*_NEWEST_FIRST).limit(1)) != opening.after:
        raise ConflictError("Another watch of this guard has begun meanwhile.", code="stale")
    started_at, lease_s = tx.now - opening.age_s, lease_for(header)
    is_past = {"is_running": False, "heard_at": tx.now - (opening.ended_s or 0)}
    row = store.create(
        tx,
        scope,
        id=id,
        kind="guard",
        guard=opening.guard,
        name=store.storable(header.guard),
        release=header.release and store.storable(header.release),
        started_at=started_at,
        ids=_stored(opening.ids),
        outline=[json.loads(line_of(header))],
        holder=opening.holder,
        lease_s=lease_s,
        is_superseded=bool(tx.first(siblings.where(deployments.c.started_at > started_at, _IS_DEPLOYED).limit(1))),
        **(store.alive(tx, lease_s) if opening.ended_s is None else is_past),
    )
    store.save(tx, scope, row, **_append(tx, scope, row, [header]) | {"outline": row.outline})


def take_over(tx: Tx, scope: Scope, id: str, takeover: Takeover) -> None:
    scope.require("deployment:report")
    row = _watch(tx, scope, id)
    if row.is_running and row.holder != takeover.holder:
        raise ConflictError("Another guard is running this watch.", code="locked")
    store.save(tx, scope, row, holder=takeover.holder, is_claimed=False, **store.alive(tx, row.lease_s))


def beat(tx: Tx, scope: Scope, id: str, beat: Beat) -> Reply:
    """Events that the server has are skipped. After a gap none is taken, and the reply says where to go on."""
    scope.require("deployment:report")
    row = _watch(tx, scope, id)
    if row.holder != beat.holder:
        raise ConflictError("Another process has taken this watch over.", code="lease_lost")
    events = _events(beat.events[row.events - beat.offset :] if beat.offset <= row.events else [])
    if any(isinstance(event, Started) for event in events):
        raise InputError("A record has one header.", code="invalid")
    changes = _append(tx, scope, row, events) | ({"ids": _stored(beat.ids)} if beat.ids else {})
    if beat.leaves:
        changes |= {"is_running": False}
    else:
        changes |= store.alive(tx, row.lease_s) | _taking_order(row, beat, tx.now)
        changes |= {
            "is_claimed": beat.claims and not row.is_superseded,
            "refuses": beat.refuses and store.storable(beat.refuses),
        }
    row = store.save(tx, scope, row, **changes)
    if beat.supersedes == "earlier" and not row.is_superseded:
        supersede(tx, scope, row, deployments.c.started_at < row.started_at)
    elif beat.supersedes == "undeployed":
        supersede_undeployed(tx, scope, row)
    ordered_by = row.ordered_by if row.order_taken_at is not None else None
    return Reply(events=row.events, is_superseded=row.is_superseded, ordered_by=ordered_by)


def supersede(tx: Tx, scope: Scope, by: AnyRow, which: ColumnElement[bool]) -> None:
    """A guard that has begun a rollback, or is about to, is left to finish it."""
    c = deployments.c
    others = scope.select(deployments).where(
        c.guard == by.guard, c.key != by.key, c.outcome.is_(None), ~c.is_superseded
    )
    for row in tx.all(others.where(which).with_for_update()):
        if not (_is_claimed(row) or store.outline(row).first(Acting)):
            store.save(tx, scope, row, is_superseded=True)
        elif row.paged_at is not None:
            store.end_page(tx, scope, row, "a newer release is being watched")


def supersede_undeployed(tx: Tx, scope: Scope, by: AnyRow) -> None:
    """A person's rollback must not be undone by a deploy that is still measuring its baseline."""
    supersede(tx, scope, by, deployments.c.phase == "baseline")


def _is_claimed(row: AnyRow) -> bool:
    return bool(row.is_running and (row.is_claimed or row.order_taken_at is not None))


def _taking_order(row: AnyRow, beat: Beat, now: float) -> dict[str, Any]:
    is_waiting = row.ordered_at is not None and row.order_taken_at is None and now - row.ordered_at < ORDER_WITHIN_S
    return {"order_taken_at": now} if is_waiting and not (row.is_superseded or beat.refuses) else {}


def _kept(row: AnyRow, now: float) -> KeptWatch:
    state = {"is_running": row.is_running, "is_claimed": _is_claimed(row), "silent_s": now - row.heard_at}
    return KeptWatch(id=row.id, ids=row.ids, outline=row.outline, **state)


def _watch(tx: Tx, scope: Scope, id: str) -> AnyRow:
    row = store.get(tx, scope, id, locked=True)
    if row.kind != "guard":
        raise ConflictError("That id is a canary's.", code="not_a_guard")
    return row


def _stored(ids: Ids) -> dict[str, Any]:
    if len(json.dumps(stored := asdict(ids))) > _LARGEST_IDS:
        raise InputError("`ids` is larger than 20 KB.", code="too_large")
    return stored


def _events(written: Sequence[Written]) -> list[Event]:
    """Only what can be written and read again, as every later guard depends on that."""
    try:
        return [event_of(json.loads(line_of(event_of(each)))) for each in written]
    except (ValueError, TypeError, OverflowError, OSError):
        raise InputError("This server does not know such an event of a guard's record.", code="invalid") from None


def _append(tx: Tx, scope: Scope, row: AnyRow, events: list[Event]) -> dict[str, Any]:
    """Returns the changes to the deployment."""
    lines = [line_of(event).decode() for event in events]
    size = row.size + sum(map(len, lines))
    limits = (
        _LARGEST_WITH_FEEDS if isinstance(event, Started | Reading | Baseline) else _LARGEST_EVENT for event in events
    )
    if size > _LARGEST_RECORD or any(len(line) > limit for line, limit in zip(lines, limits, strict=True)):
        raise InputError("The record, or an event of it, is too large for the server.", code="too_large")
    numbered = enumerate(zip(events, lines, strict=True), row.events)
    rows = [{"number": number, "event": event.event, "line": line} for number, (event, line) in numbered]
    tx.execute_many(scope.insert(deployment_events).values(deployment=row.key), rows)
    outline = [json.loads(line_of(event)) for event in outline_of([*store.outline(row).events, *events])]
    return {"events": row.events + len(events), "size": size, "outline": outline}
