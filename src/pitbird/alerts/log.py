"""The log of deliveries and their attempts."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import Field

from pitbird.accounts.scope import Scope
from pitbird.alerts.pacing import SUBSCRIBER
from pitbird.alerts.tables import attempts, deliveries, notices, queues
from pitbird.alerts.views import AttemptView, DeliveryState, DeliveryView
from pitbird.db.database import AnyRow, Tx
from pitbird.db.paging import Page, PageRequest, fetch_page

_SHOWN = [column for column in deliveries.c if column.name != "content"]
_MOST_OF_AN_ALERT = 100


class DeliveryFilters(PageRequest):
    channel: Annotated[str, Field(max_length=200)] | None = None
    state: DeliveryState | None = None


def list_page(tx: Tx, scope: Scope, filters: DeliveryFilters) -> Page[DeliveryView]:
    scope.require("notification:view")
    given = filters.model_dump(include={"channel", "state"}, exclude_none=True)
    query = scope.select(deliveries, *_SHOWN).where(*(deliveries.c[name] == value for name, value in given.items()))
    query = query.where(~deliveries.c.channel.startswith(f"{SUBSCRIBER}:"))  # Their errors name them.
    rows, cursor = fetch_page(tx, query, deliveries.c.key, filters, newest_first=True)
    return Page(items=views_of(tx, scope, rows), next=cursor)


def of_alert(tx: Tx, scope: Scope, alert_id: str) -> list[DeliveryView]:
    own = deliveries.c.key.in_(scope.select(notices, notices.c.delivery).where(notices.c.alert == alert_id))
    newest = scope.select(deliveries, *_SHOWN).where(own).order_by(deliveries.c.key.desc()).limit(_MOST_OF_AN_ALERT)
    return views_of(tx, scope, tx.all(newest))


def views_of(tx: Tx, scope: Scope, rows: Sequence[AnyRow]) -> list[DeliveryView]:
    logs: dict[int, list[AttemptView]] = {row.key: [] for row in rows}
    for one in tx.all(scope.select(attempts).where(attempts.c.delivery.in_(logs)).order_by(attempts.c.number)):
        logs[one.delivery].append(AttemptView.model_validate(one))
    theirs = scope.select(queues).where(queues.c.channel.in_({row.channel for row in rows}))
    due = {queue.channel: queue.due_at for queue in tx.all(theirs)}
    return [
        DeliveryView(**row._asdict(), log=logs[row.key], next_attempt_at=None if row.finished_at else due[row.channel])
        for row in rows
    ]
