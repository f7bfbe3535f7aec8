"""Takes a channel's next delivery under a lease, and records how the attempt went."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Update, exists, func, select

from pitbird.accounts.scope import Scope, system_scope
from pitbird.accounts.tables import projects
from pitbird.alerts import outbox, pacing
from pitbird.alerts.events import ChannelHealth
from pitbird.alerts.pacing import Queue
from pitbird.alerts.tables import attempts, deliveries, queues
from pitbird.alerts.views import DeliveryState
from pitbird.db.database import AnyRow, Tx
from pitbird.db.tables import new_id
from pitbird.notify.attempts import Attempt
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


class Claim(NamedTuple):
    scope: Scope
    queue: Queue
    lease: str
    delivery: int
    number: int
    content: dict[str, Any]
    created_at: float


def due(tx: Tx) -> list[Queue]:
    """Of a project's subscribers only the first few, since thousands become due at once."""
    which = (projects.c.organisation_id, projects.c.id, queues.c.channel, queues.c.type)
    is_failing = queues.c.failing_since.is_not(None)
    place = func.row_number().over(partition_by=(projects.c.id, queues.c.type), order_by=(is_failing, queues.c.due_at))
    columns = (*which, is_failing.label("is_failing"), queues.c.due_at, place.label("place"))
    found = select(*columns).select_from(queues).join(projects).where(*_is_due(tx.now)).subquery()
    first = select(found).where((found.c.type != pacing.SUBSCRIBER) | (found.c.place <= _SUBSCRIBERS_LOOKED_AT))
    return [Queue._make(row[:5]) for row in tx.all(first.order_by(found.c.due_at))]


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


def _is_due(now: float) -> list[ColumnElement[bool]]:
    return [queues.c.due_at.is_not(None), queues.c.leased_until <= now, (queues.c.due_at <= now) | _WAS_EDITED]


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
    if not (held := tx.first(taken.where(*_is_due(tx.now)).returning(queues.c.overtaker))):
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
