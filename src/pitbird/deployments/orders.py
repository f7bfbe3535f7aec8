"""A person's order to a running guard. It says only "roll back": the guard runs its own command, where it runs."""

import asyncio
from time import monotonic

from pitbird.accounts import audit
from pitbird.accounts.scope import Scope
from pitbird.db.database import AnyRow, Database, Tx
from pitbird.deployments import store
from pitbird.deployments.views import DeploymentView
from pitbird.deployments.watches import ORDER_WITHIN_S, supersede_undeployed
from pitbird.errors import ConflictError
from pitbird.guard.record import Acting

_GLANCE_S = 0.2
_BY_HAND = "Run `pitbird guard rollback` where the rollback command works."


async def order_rollback(db: Database, scope: Scope, id: str) -> DeploymentView:
    """Succeeds only once the guard has the order, so that nobody relies on one that a dead guard never saw."""
    await db.write(place, scope, id)
    until = monotonic() + ORDER_WITHIN_S
    while monotonic() < until and await db.read(_is_waiting, scope, id):
        await asyncio.sleep(_GLANCE_S)
    settled = await db.write(settle, scope, id)
    if isinstance(settled, ConflictError):
        raise settled
    return settled


def place(tx: Tx, scope: Scope, id: str) -> None:
    """The first order stands, so a second one changes nothing."""
    scope.require("deployment:rollback")
    row = store.get(tx, scope, id, locked=True)
    if row.status == "running" and row.order_taken_at is not None:
        return
    if refusal := _refusal(row):
        raise refusal
    store.save(tx, scope, row, ordered_by=scope.actor.name, ordered_at=tx.now)
    audit.record(tx, scope, "deployment.rollback_ordered", id, name=row.name, release=row.release)


def settle(tx: Tx, scope: Scope, id: str) -> DeploymentView | ConflictError:
    """Withdraws an order that was not taken. The error is returned, as raising it would undo that."""
    row = store.get(tx, scope, id, locked=True)
    if row.order_taken_at is not None:
        supersede_undeployed(tx, scope, row)
        return DeploymentView.model_validate(row)
    store.save(tx, scope, row, ordered_by=None, ordered_at=None)
    audit.record(tx, scope, "deployment.rollback_withdrawn", id)
    return _refusal(row) or _gone("The guard did not pick the order up, so it is withdrawn.")


def _is_waiting(tx: Tx, scope: Scope, id: str) -> bool:
    row = store.get(tx, scope, id)
    return row.order_taken_at is None and not _refusal(row)


def _refusal(row: AnyRow) -> ConflictError | None:
    if row.kind != "guard":
        return ConflictError(f"A canary rolls nothing back. {_BY_HAND}", code="not_a_guard")
    if row.status == "finished":
        return _gone(f"The guard has finished, as {row.outcome}.")
    if row.status == "lost":
        return _gone("The guard is gone.")
    if row.is_superseded:
        return _gone("The watch is superseded.")
    if row.is_claimed or store.outline(row).first(Acting):
        return ConflictError("The guard is rolling back already.", code="rolling_back")
    if row.phase in (None, "baseline") and store.outline(row).header.deploys:
        return _gone("The guard has deployed nothing yet.")
    if row.refuses:
        return ConflictError(
            f"The guard takes no order, as {row.refuses}. Once it has ended: {_BY_HAND}", code="guard_refuses"
        )
    return None


def _gone(why: str) -> ConflictError:
    return ConflictError(f"{why} {_BY_HAND}", code="guard_gone")
