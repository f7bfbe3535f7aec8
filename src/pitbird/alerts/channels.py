"""The `notification` kind. Each channel has a queue for as long as it exists."""

from collections.abc import Sequence
from typing import Any, Literal

from sqlalchemy import func

from pitbird.accounts.scope import Scope
from pitbird.alerts import outbox
from pitbird.alerts.tables import deliveries, notices, queues
from pitbird.alerts.views import DeliveryState
from pitbird.db.database import Tx, in_batches
from pitbird.db.views import Moment, View
from pitbird.fields import has_reference
from pitbird.installation.settings import Settings
from pitbird.notify.apprise_policy import refusal_under_policy
from pitbird.notify.channels import SENDERS, Channel
from pitbird.projects.kinds import Kind, Resource, ResourceView, Saved


class LastDelivery(View):
    outcome: Literal["delivered", "failed"]
    error: str | None
    at: Moment


class ChannelView(ResourceView):
    type: str
    last_delivery: LastDelivery | None
    """How the last attempt or test went."""
    waiting: int
    """Deliveries in its queue."""


def _vet(channel: Channel) -> None:
    """A URL that is made of references is judged when it is used."""
    url = channel.apprise.url if channel.apprise else None
    if url and not has_reference(url.partition("://")[0]) and (refusal := refusal_under_policy(url)):
        raise ValueError(refusal)


def _saved(tx: Tx, scope: Scope, saved: Sequence[Saved]) -> None:
    types = {resource.id: model.type for resource, model, _ in saved}
    known = {row.channel: row.type for row in tx.all(scope.select(queues).where(queues.c.channel.in_(types)))}
    tx.execute_many(scope.insert(queues), [{"channel": id, "type": types[id]} for id in types.keys() - known.keys()])
    for channel in (id for id in known if types[id] != known[id]):
        tx.execute(scope.update(queues).where(queues.c.channel == channel).values(type=types[channel]))
        _gather_again(tx, scope, channel)
    tx.signal(outbox.TOPIC)


def _gather_again(tx: Tx, scope: Scope, channel: str) -> None:
    """A digest is shaped for its channel's type: Slack's would open a PagerDuty incident that nothing resolves."""
    waiting = notices.c.delivery.in_(scope.select(deliveries, deliveries.c.key).where(outbox.waiting_in(channel)))
    keys = {row.delivery for row in tx.all(scope.select(notices, notices.c.delivery).where(waiting).distinct())}
    tx.execute(scope.update(notices).where(waiting).values(delivery=None))
    why = "the channel's type was changed, so its alerts are sent anew"
    for batch in in_batches(list(keys)):
        outbox.finish(tx, scope, channel, DeliveryState.CANCELLED, why, deliveries.c.key.in_(batch))


def _archived(tx: Tx, scope: Scope, removed: Sequence[Resource]) -> None:
    for channel in removed:
        tx.execute(scope.delete(queues).where(queues.c.channel == channel.id))
        tx.execute(scope.delete(notices).where(notices.c.delivery.is_(None), notices.c.channel == channel.id))
        outbox.finish(tx, scope, channel.id, DeliveryState.CANCELLED, "the channel was removed")


def _describe(tx: Tx, scope: Scope, settings: Settings, found: Sequence[Resource]) -> list[dict[str, Any]]:
    ids = [channel.id for channel in found]
    tried = scope.select(queues).where(queues.c.channel.in_(ids), queues.c.last_at.is_not(None))
    last = {q.channel: LastDelivery(outcome=q.last_outcome, error=q.last_error, at=q.last_at) for q in tx.all(tried)}
    counts = scope.select(deliveries, deliveries.c.channel, func.count().label("waiting")).group_by("channel")
    counts = counts.where(deliveries.c.channel.in_(ids), deliveries.c.state == DeliveryState.PENDING)
    waiting = {row.channel: row.waiting for row in tx.all(counts)}
    return [
        {
            "type": next(name for name in SENDERS if channel.definition.get(name) is not None),
            "last_delivery": last.get(channel.id),
            "waiting": waiting.get(channel.id, 0),
        }
        for channel in found
    ]


NOTIFICATION = Kind(
    "notification",
    "notifications",
    Channel,
    vet=_vet,
    saved=_saved,
    archived=_archived,
    view=ChannelView,
    describe=_describe,
    most=1000,
)
