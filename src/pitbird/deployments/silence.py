"""Ends the leases of guards that have gone silent, and pages.

That takes two steps of half a lease, each a write. So silence counts only while the server could have heard a beat.
"""

import asyncio
from time import monotonic

from sqlalchemy import select

from pitbird.accounts.scope import system_scope
from pitbird.db.database import Tx
from pitbird.deployments import pages, store
from pitbird.deployments.tables import deployments
from pitbird.installation.parts import Installation
from pitbird.installation.settings import Settings

_EVERY_S, _STALL_S = 0.5, 5.0
_MOST_AT_ONCE = 100


async def keep_attending(installation: Installation) -> None:
    db, looked_at = installation.db, None
    while True:
        is_due = await db.read(_any_due)
        if looked_at is None or monotonic() - looked_at > _STALL_S:
            await db.write(forgive)
        elif is_due:
            await db.write(notice_silence, installation.settings)
        looked_at = monotonic()
        installation.vitals.beat("deployments", next_within=60)
        await asyncio.sleep(_EVERY_S)


def forgive(tx: Tx) -> None:
    """The server was away, so each guard gets a whole lease in which to be heard."""
    waiting = deployments.update().where(deployments.c.due_at.is_not(None))
    tx.execute(waiting.values(due_at=tx.now + deployments.c.lease_s / 2, is_overdue=False))


def notice_silence(tx: Tx, settings: Settings) -> None:
    c = deployments.c
    first = deployments.update().where(c.due_at <= tx.now, ~c.is_overdue)
    tx.execute(first.values(due_at=tx.now + c.lease_s / 2, is_overdue=True))
    for row in tx.all(select(deployments).where(c.due_at <= tx.now).limit(_MOST_AT_ONCE).with_for_update()):
        scope = system_scope(tx, row.project_id)
        lost = store.save(tx, scope, row, is_running=False, due_at=None)
        if lost.kind == "guard" and pages.is_worth_a_page(lost, record := store.outline(lost)):
            store.save(tx, scope, lost, paged_at=tx.now, paged_channels=pages.page(tx, scope, settings, lost, record))


def _any_due(tx: Tx) -> bool:
    return tx.first(select(deployments.c.key).where(deployments.c.due_at <= tx.now).limit(1)) is not None
