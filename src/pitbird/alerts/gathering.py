"""The loop that keeps alerts' time: reminders, escalations and the end of each gathering window."""

import asyncio
from typing import NamedTuple

from sqlalchemy import bindparam, func, select

from pitbird.accounts.scope import system_scope
from pitbird.alerts import outbox, service
from pitbird.alerts.digests import GATHER_S, Notice, digests_of
from pitbird.alerts.tables import notices, queues
from pitbird.alerts.views import AlertFacts, with_url
from pitbird.db.database import Tx
from pitbird.installation.parts import Installation
from pitbird.installation.settings import Settings

_LOOK_EVERY_S, _LAGGING_AFTER_S = 1.0, 30
_MOST_AT_ONCE = 5000


class Agenda(NamedTuple):
    alerts_are_due: bool
    ripe: list[tuple[str, str]]
    """Projects and channels whose oldest notice has waited long enough."""
    wait: float


def agenda(tx: Tx) -> Agenda:
    which = (notices.c.project_id, notices.c.channel)
    oldest = select(*which, func.min(notices.c.at)).where(notices.c.delivery.is_(None)).group_by(*which)
    waits = {(project, channel): at + GATHER_S - tx.now for project, channel, at in tx.all(oldest)}
    ripe = [channel for channel, wait in waits.items() if wait <= 0]
    return Agenda(service.any_due(tx), ripe, max(min([_LOOK_EVERY_S, *waits.values()]), 0.01))


def gather(tx: Tx, settings: Settings, project: str, channel: str) -> None:
    scope = system_scope(tx, project)
    channel_type = tx.scalar(scope.select(queues, queues.c.type).where(queues.c.channel == channel).with_for_update())
    waiting = scope.select(notices).where(notices.c.delivery.is_(None), notices.c.channel == channel)
    rows = tx.all(waiting.order_by(notices.c.key).limit(_MOST_AT_ONCE))
    # If the clock was put back, a later notice may be the one that is ripe.
    first_at = min((row.at for row in rows), default=0)
    found = [Notice(row.key, row.event, row.at, with_url(AlertFacts(**row.item), settings, project)) for row in rows]
    found[:1] = [notice._replace(at=first_at) for notice in found[:1]]
    if digests := list(digests_of(found, channel_type, tx.now)):
        keys = outbox.enqueue(tx, scope, channel, [digest.notification for digest in digests])
        pairs = zip(keys, digests, strict=True)
        taken = [{"this": notice, "delivery": key} for key, digest in pairs for notice in digest.notices]
        tx.execute_many(scope.update(notices).where(notices.c.key == bindparam("this")), taken)


async def keep_gathering(installation: Installation) -> None:
    db = installation.db
    while True:
        todo = await db.read(agenda)
        if todo.alerts_are_due:
            await db.write(service.remind_and_escalate)
        for project, channel in todo.ripe:
            await db.write(gather, installation.settings, project, channel)
        installation.vitals.beat("alerts", next_within=_LAGGING_AFTER_S)
        await asyncio.sleep(todo.wait)
