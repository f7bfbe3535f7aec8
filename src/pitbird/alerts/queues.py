"""Takes a channel's next delivery under a lease, and records how the attempt went."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Update, bindparam, exists, func, select

from pitbird.accounts.scope import Scope, system_scope
from pitbird.accounts.tables import projects
from pitbird.alerts import outbox, pacing
from pitbird.alerts.events import ChannelHealth
from pitbird.alerts.pacing import Queue
from pitbird.alerts.tables import attempts, deliveries, queues
from pitbird.alerts.views import DeliveryState
from pitbird.db.database import AnyRow, Tx
from pitbird.db.tables import Time, new_id
from pitbird.notify.attempts import Attempt
from pitbird.notify.channels import SENDERS
from pitbird.projects.events import emit
from pitbird.projects.tables import resources

LEASE_S = 5.0
"""Short, and renewed during an attempt, so that a killed server's work is soon taken up."""

_ATTEMPTS_LOGGED = 20
_SUBSCRIBERS_LOOKED_AT = 16
_OVERTAKE_WITHIN_S = 5
_OVERTAKEN = "the channel kept refusing this, and took a later delivery"

# Whether the channel, or a variable that it may use, was saved since its last attempt.
_WAS_EDITED = exists().where(
    resources.c.project_id == queues.c.project_id,
    resources.c.revision > queues.c.revision,
    (resources.c.kind == "variable") | ((resources.c.kind == "notification") & (resources.c.id == queues.c.channel)),
)
_NOW = bindparam("now", type_=Time)
_IS_FREE, _IS_FAILING = queues.c.leased_until <= _NOW, queues.c.failing_since.is_not(None)
_IS_DUE = (queues.c.due_at.is_not(None), _IS_FREE, (queues.c.due_at <= _NOW) | _WAS_EDITED)
_IS_DUE_SUBSCRIBER = (queues.c.type == pacing.SUBSCRIBER, queues.c.project_id == projects.c.id, queues.c.due_at <= _NOW)
_QUEUES = select(*projects.c["organisation_id", "id"], *queues.c["channel", "type"], _IS_FAILING, queues.c.due_at)
_CHANNELS = _QUEUES.select_from(queues).join(projects).where(queues.c.type.in_(list(SENDERS)), *_IS_DUE)
_WITH_SUBSCRIBERS = select(projects.c.id).where(exists().where(*_IS_DUE_SUBSCRIBER))
_SUBSCRIBERS = (
    _QUEUES.where(*_IS_DUE_SUBSCRIBER, _IS_FREE, projects.c.id == bindparam("project"))
    .order_by(queues.c.due_at)
    .limit(_SUBSCRIBERS_LOOKED_AT)
)


class Claim(NamedTuple):
    scope: Scope
    queue: Queue
    lease: str
    delivery: int
    number: int
    content: dict[str, Any]
    created_at: float


def due(tx: Tx) -> list[Queue]:
    """The longest waiting first. Of a project's subscribers only a few, since thousands become due at once."""
    found = list(tx.execute(_CHANNELS, {"now": tx.now}))
    for project in tx.execute(_WITH_SUBSCRIBERS, {"now": tx.now}).scalars().all():
        wanted = {"now": tx.now, "project": project}
        theirs = list(tx.execute(_SUBSCRIBERS.where(~_IS_FAILING), wanted))
        if room := _SUBSCRIBERS_LOOKED_AT - len(theirs):
            theirs += tx.execute(_SUBSCRIBERS.where(_IS_FAILING).limit(room), wanted)
        found += theirs
    return [Queue._make(row[:5]) for row in sorted(found, key=lambda row: row.due_at)]


def claim(tx: Tx, wanted: Sequence[Queue]) -> list[Claim]:
    return [claimed for queue in wanted if (claimed := _claim(tx, system_scope(tx, queue.project), queue))]


def renew(tx: Tx, leases: Collection[str]) -> None:
    tx.execute(queues.update().where(queues.c.lease.in_(leases)).values(leased_until=tx.now + LEASE_S))


def settle(tx: Tx, claimed: Claim, result: Attempt) -> int:
    """Returns how many deliveries were given up."""
    scope, channel = claimed.scope, claimed.queue.channel
    logged = scope.update(attempts).where(attempts.c.delivery == claimed.delivery, attempts.c.number == claimed.number)
    tx.execute(logged.values(outcome=result.status, error=result.error))
    held = _queue(scope, channel).where(queues.c.lease == claimed.lease)
    if not (queue := tx.first(held.values(lease=None, leased_until=0).returning(queues))):
        return 0
    given_up = (_failed if result.status == "failed" else _passed)(tx, claimed, queue, result)
    if result.status != "skipped":
        record_outcome(tx, scope, channel, result)
    if not _first_waiting(tx, scope, channel):
        tx.execute(_queue(scope, channel).values(due_at=None))
    return given_up


def record_outcome(tx: Tx, scope: Scope, channel: str, result: Attempt) -> None:
    before = tx.first(scope.select(queues).where(queues.c.channel == channel))
    last: dict[str, Any] = {"last_outcome": result.status, "last_error": result.error, "last_at": tx.now}
    if not (is_failing := result.status == "failed"):
        last["failing_since"] = None
    tx.execute(_queue(scope, channel).values(last))
    if before and before.type != pacing.SUBSCRIBER and is_failing != (before.last_outcome == "failed"):
        emit(tx, scope, [ChannelHealth(id=channel, failing=is_failing)])


def _queue(scope: Scope, channel: str) -> Update:
    return scope.update(queues).where(queues.c.channel == channel)


def _first_waiting(tx: Tx, scope: Scope, channel: str, *which: ColumnElement[bool]) -> int | None:
    first = scope.select(deliveries, func.min(deliveries.c.key)).where(outbox.waiting_in(channel), *which)
    key: int | None = tx.scalar(first)
    return key


def _claim(tx: Tx, scope: Scope, queue: Queue) -> Claim | None:
    lease, channel = new_id("lease"), queue.channel
    # An overtaker says something only if it meets the very channel that has just refused.
    is_stale = _WAS_EDITED | (queues.c.last_at < tx.now - _OVERTAKE_WITHIN_S)
    tx.execute(_queue(scope, channel).where(queues.c.overtaker.is_not(None), is_stale).values(overtaker=None))
    revision = select(projects.c.revision).where(projects.c.id == scope.project).scalar_subquery()
    taken = _queue(scope, channel).values(lease=lease, leased_until=tx.now + LEASE_S, revision=revision, due_at=tx.now)
    if not (held := tx.execute(taken.where(*_IS_DUE).returning(queues.c.overtaker), {"now": tx.now}).first()):
        return None
    key = _first_waiting(tx, scope, channel, deliveries.c.key >= (held.overtaker or 0))
    if key is None:
        tx.execute(_queue(scope, channel).values(lease=None, leased_until=0, due_at=None, overtaker=None))
        return None
    counted = scope.update(deliveries).where(deliveries.c.key == key).values(attempts=deliveries.c.attempts + 1)
    delivery = tx.execute(counted.returning(deliveries)).one()
    _log_attempt(tx, scope, key, delivery.attempts)
    return Claim(scope, queue, lease, key, delivery.attempts, delivery.content, delivery.created_at)


def _log_attempt(tx: Tx, scope: Scope, delivery: int, number: int) -> None:
    own = attempts.c.delivery == delivery
    if number > 1:
        tx.execute(scope.update(attempts).where(own, attempts.c.outcome == "sending").values(outcome="interrupted"))
        tx.execute(scope.delete(attempts).where(own, attempts.c.number <= number - _ATTEMPTS_LOGGED))
    tx.execute(scope.insert(attempts).values(delivery=delivery, number=number, at=tx.now, outcome="sending"))


def _passed(tx: Tx, claimed: Claim, queue: AnyRow, result: Attempt) -> int:
    scope, channel, key = claimed.scope, queue.channel, claimed.delivery
    outbox.finish(tx, scope, channel, DeliveryState(result.status), result.error, deliveries.c.key == key)
    tx.execute(_queue(scope, channel).values(due_at=tx.now, overtaker=None))
    if queue.overtaker and result.status == "delivered":
        return outbox.finish(tx, scope, channel, DeliveryState.FAILED, _OVERTAKEN, deliveries.c.key < key)
    return 0


def _failed(tx: Tx, claimed: Claim, queue: AnyRow, result: Attempt) -> int:
    """A refusal is tried again too, since somebody may put the channel right."""
    scope, channel = claimed.scope, queue.channel
    since = func.coalesce(deliveries.c.refused_since, tx.now) if result.retry_after is None else None
    noted = scope.update(deliveries).where(deliveries.c.key == claimed.delivery, outbox.waiting_in(channel))
    refused_since = tx.scalar(
        noted.values(error=result.error, refused_since=since).returning(deliveries.c.refused_since)
    )
    failing_since, overtaker, given_up = queue.failing_since or tx.now, None, 0
    if failing_since <= (long_ago := tx.now - pacing.GIVE_UP_AFTER_S):
        why = f"given up after a day: {result.error}"
        given_up = outbox.finish(tx, scope, channel, DeliveryState.FAILED, why, deliveries.c.created_at <= long_ago)
    if not (given_up or queue.overtaker) and refused_since and refused_since <= tx.now - pacing.OVERTAKE_AFTER_S:
        overtaker = _first_waiting(tx, scope, channel, deliveries.c.refused_since.is_(None))
    due_at = tx.now + (0 if overtaker else pacing.pause_after(result, tx.now - failing_since))
    tx.execute(_queue(scope, channel).values(due_at=due_at, overtaker=overtaker, failing_since=failing_since))
    return given_up
