"""Tries a channel at once, past its queue, and says how that went."""

from dataclasses import replace

from sqlalchemy import func

from pitbird.accounts import audit
from pitbird.accounts.scope import Scope
from pitbird.alerts import log, outbox
from pitbird.alerts.queues import record_outcome
from pitbird.alerts.sending import send
from pitbird.alerts.tables import attempts, deliveries, queues
from pitbird.alerts.views import DeliveryView
from pitbird.db.database import Tx
from pitbird.errors import TooManyError
from pitbird.installation.parts import Installation
from pitbird.notify.attempts import Attempt
from pitbird.notify.message import Notification
from pitbird.projects import resources

MOST_A_MINUTE = 10


async def try_channel(installation: Installation, scope: Scope, channel: str) -> DeliveryView:
    pages = await installation.db.write(_admit, scope, channel) == "pagerduty"
    text = f"{scope.actor.name} is testing the channel {channel}. Nothing is wrong."
    # PagerDuty is sent no mere news, so its test is an incident, which is then resolved.
    notification = Notification("notification.test", "A test from pitbird", text, "warning" if pages else "info")
    result = await send(installation, scope, channel, notification)
    if pages and result.status == "delivered":
        await installation.db.write(outbox.announce, scope, [channel], _end_of(notification))
    return await installation.db.write(_record, scope, channel, notification, result)


def _end_of(test: Notification) -> Notification:
    ending = Notification(test.event, f"Resolved: {test.title}")
    return replace(ending, severity=test.severity, dedup_key=test.delivery_id, resolves=True)


def _admit(tx: Tx, scope: Scope, channel: str) -> str:
    """Counts the test against the project's limit, and returns the channel's type."""
    scope.require("notification:test")
    resources.get(tx, scope, "notification", channel)
    recent, this = queues.c.tests_since > tx.now - 60, scope.update(queues).where(queues.c.channel == channel)
    counted = scope.select(
        queues, func.sum(queues.c.tests).label("tests"), func.min(queues.c.tests_since).label("since")
    )
    lately = tx.execute(counted.where(recent)).one()
    if (lately.tests or 0) >= MOST_A_MINUTE:
        message = f"A project may send {MOST_A_MINUTE} tests a minute."
        raise TooManyError(message, retry_after=lately.since + 60 - tx.now)
    tx.execute(this.where(~recent).values(tests=0, tests_since=tx.now))
    audit.record(tx, scope, "notification.tested", channel)
    return str(tx.scalar(this.values(tests=queues.c.tests + 1).returning(queues.c.type)))


def _record(tx: Tx, scope: Scope, channel: str, notification: Notification, result: Attempt) -> DeliveryView:
    outcome = {"state": result.status, "error": result.error, "attempts": 1, "finished_at": tx.now}
    new = scope.insert(deliveries).values(
        channel=channel, created_at=tx.now, **outbox.summary_of(notification) | outcome
    )
    row = tx.execute(new.returning(deliveries)).one()
    tried = {"delivery": row.key, "number": 1, "at": tx.now, "outcome": result.status, "error": result.error}
    tx.execute(scope.insert(attempts).values(tried))
    record_outcome(tx, scope, channel, result)
    if result.status == "delivered":
        waiting = scope.update(queues).where(queues.c.channel == channel, queues.c.due_at > tx.now)
        tx.execute(waiting.values(due_at=tx.now))
        tx.signal(outbox.TOPIC)
    return log.views_of(tx, scope, [row])[0]
