"""Every change to a deployment goes through `save`, which works out its status, and tells whoever must know."""

from typing import Any

from pitbird.accounts.scope import Scope
from pitbird.db.database import AnyRow, Tx
from pitbird.deployments import pages
from pitbird.deployments.events import DeploymentChanged
from pitbird.deployments.tables import deployments
from pitbird.errors import ConflictError, NotFoundError
from pitbird.guard.record import Acting, Record
from pitbird.guard.remote.protocol import event_of
from pitbird.projects.events import emit

VERSION = 1

_TOLD = ("status", "phase", "outcome", "ordered_by")


def find(tx: Tx, scope: Scope, id: str, *, locked: bool = False) -> AnyRow | None:
    query = scope.select(deployments).where(deployments.c.id == id)
    row = tx.first(query.with_for_update() if locked else query) if id.isascii() and id.isprintable() else None
    return row and readable(row)


def get(tx: Tx, scope: Scope, id: str, *, locked: bool = False) -> AnyRow:
    if row := find(tx, scope, id, locked=locked):
        return row
    raise NotFoundError("deployment", id)


def readable(row: AnyRow) -> AnyRow:
    if row.version > VERSION:
        raise ConflictError(f"A newer pitbird wrote the deployment {row.id}; upgrade the server.", code="newer_format")
    return row


def outline(row: AnyRow) -> Record:
    return Record(tuple(map(event_of, row.outline)))


def alive(tx: Tx, lease_s: float) -> dict[str, Any]:
    """The changes that a sign of life makes."""
    return {"is_running": True, "heard_at": tx.now, "due_at": tx.now + lease_s / 2, "is_overdue": False}


def create(tx: Tx, scope: Scope, **values: Any) -> AnyRow:
    new = scope.insert(deployments).values(version=VERSION, reported_by=scope.actor.name, status="new", **values)
    return save(tx, scope, tx.execute(new.returning(deployments)).one())


def save(tx: Tx, scope: Scope, before: AnyRow, **changes: Any) -> AnyRow:
    changes |= _derived({**before._asdict(), **changes}, tx.now)
    row = _update(tx, scope, before, changes)
    if any(getattr(row, name) != getattr(before, name) for name in _TOLD):
        emit(tx, scope, [DeploymentChanged.model_validate(row)])
    return end_page(tx, scope, row) if row.paged_at is not None and row.status != "lost" else row


def end_page(tx: Tx, scope: Scope, row: AnyRow, news: str | None = None) -> AnyRow:
    pages.resolve(tx, scope, row, news)
    return _update(tx, scope, row, {"paged_at": None, "paged_channels": None})


def _update(tx: Tx, scope: Scope, row: AnyRow, changes: dict[str, Any]) -> AnyRow:
    update = scope.update(deployments).where(deployments.c.key == row.key).values(changes)
    return tx.execute(update.returning(deployments)).one()


def _derived(values: dict[str, Any], now: float) -> dict[str, Any]:
    found: dict[str, Any] = {}
    is_over = values["finished_at"] is not None
    if values["kind"] == "guard":
        record = Record(tuple(map(event_of, values["outline"])))
        outcome, reason = (ending.outcome, ending.reason) if (ending := record.finished) else (None, None)
        if not ending and values["is_superseded"] and not values["is_running"] and not record.first(Acting):
            outcome, reason = "superseded", "a newer guard, or a person, took over"
        is_over = outcome is not None
        found = {"phase": record.phase, "outcome": outcome, "reason": reason and storable(reason)}
        found["finished_at"] = (values["finished_at"] or now) if is_over else None
    return found | {"status": "finished" if is_over else "running" if values["is_running"] else "lost"}


def storable(text: str) -> str:
    return text[:2000].replace("\0", "\ufffd")
