"""Deliveries enter their channel's queue here, with their id and content fixed, and leave it here."""

from collections.abc import Sequence
from dataclasses import fields
from typing import Any

from sqlalchemy import ColumnElement, func

from pitbird.accounts.scope import Scope
from pitbird.alerts.tables import deliveries, queues
from pitbird.alerts.views import DeliveryState
from pitbird.db.database import Tx, in_batches
from pitbird.errors import InputError
from pitbird.notify.message import Notification, shortened

TOPIC = "deliveries"
FORMAT = 1

_LONGEST_TITLE = 300


def announce(tx: Tx, scope: Scope, channel_ids: Sequence[str], notification: Notification) -> None:
    """Durable, and not gathered. It must be masked already. A channel takes each `delivery_id` only once."""
    existing = {row.channel for row in tx.all(scope.select(queues).where(queues.c.channel.in_(channel_ids)))}
    same = scope.select(deliveries, deliveries.c.channel).where(deliveries.c.id == notification.delivery_id)
    had = {row.channel for row in tx.all(same.where(deliveries.c.channel.in_(channel_ids)))}
    for channel in dict.fromkeys(channel for channel in channel_ids if channel not in had):
        [key] = enqueue(tx, scope, channel, [notification])
        if channel not in existing:
            finish(tx, scope, channel, DeliveryState.FAILED, "there is no such channel", deliveries.c.key == key)


def enqueue(tx: Tx, scope: Scope, channel: str, notifications: Sequence[Notification]) -> list[int]:
    """Returns the deliveries' keys. A channel that is being waited for is not tried any sooner."""
    rows = [summary_of(notification) | {"content": _content_of(notification)} for notification in notifications]
    new = scope.insert(deliveries).values(channel=channel, state=DeliveryState.PENDING, created_at=tx.now)
    _wake(tx, scope, [channel])
    return list(tx.connection.scalars(new.returning(deliveries.c.key, sort_by_parameter_order=True), rows))


def broadcast(tx: Tx, scope: Scope, channels: Sequence[str], notification: Notification) -> None:
    """One notification, into each of many queues."""
    new = scope.insert(deliveries).values(**summary_of(notification), content=_content_of(notification))
    tx.execute_many(new.values(state=DeliveryState.PENDING, created_at=tx.now), [{"channel": one} for one in channels])
    _wake(tx, scope, channels)


def _wake(tx: Tx, scope: Scope, channels: Sequence[str]) -> None:
    due_at = func.coalesce(queues.c.due_at, tx.now)
    for batch in in_batches(channels):
        tx.execute(scope.update(queues).where(queues.c.channel.in_(batch)).values(due_at=due_at))
    tx.signal(TOPIC)


def waiting_in(channel: str) -> ColumnElement[bool]:
    return (deliveries.c.channel == channel) & (deliveries.c.state == DeliveryState.PENDING)


def finish(
    tx: Tx, scope: Scope, channel: str, state: DeliveryState, error: str | None, *which: ColumnElement[bool]
) -> int:
    """Returns how many deliveries that ended."""
    ending = scope.update(deliveries).where(waiting_in(channel), *which)
    return tx.execute(ending.values(state=state, error=error, finished_at=tx.now, content=None)).rowcount


def summary_of(notification: Notification) -> dict[str, Any]:
    title = shortened(notification.headline, _LONGEST_TITLE)
    return {"id": notification.delivery_id, "event": notification.event, "title": title}


def notification_of(content: dict[str, Any]) -> Notification:
    if content["version"] > FORMAT:
        raise InputError("a newer pitbird wrote this delivery", code="newer_format")
    return Notification(**content["notification"])


def _content_of(notification: Notification) -> dict[str, Any]:
    values = {field.name: getattr(notification, field.name) for field in fields(notification)}
    return {"version": FORMAT, "notification": values | {"payload": dict(notification.payload)}}
