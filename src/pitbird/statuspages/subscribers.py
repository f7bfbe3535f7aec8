"""Who is told of a page's incidents. Each has a queue of their own in the outbox, so none waits for another."""

import json
import secrets
from base64 import b64encode
from collections.abc import Sequence
from typing import Annotated, Literal, NamedTuple

from pydantic import Field
from sqlalchemy import ColumnElement, func, select

from pitbird.accounts import audit
from pitbird.accounts.credentials import hashed, new_secret
from pitbird.accounts.scope import Scope
from pitbird.alerts import outbox
from pitbird.alerts.pacing import SUBSCRIBER
from pitbird.alerts.tables import deliveries, queues
from pitbird.alerts.views import DeliveryState
from pitbird.db.database import AnyRow, Tx
from pitbird.db.paging import Page, PageRequest, fetch_page
from pitbird.db.tables import new_id
from pitbird.db.views import Moment, View
from pitbird.egress.urls import Url, parse_url
from pitbird.errors import ConflictError, InputError, NotFoundError
from pitbird.fields import Model
from pitbird.notify.message import Notification
from pitbird.projects import resources
from pitbird.projects.kinds import Resource
from pitbird.statuspages.tables import contact_purpose, subscribers

MOST_SUBSCRIBERS = 10_000
CONFIRMATION, UPDATE = "subscription.confirm", "incident.updated"
QUEUE_OF_SUBSCRIBER = f"{SUBSCRIBER}:" + subscribers.c.id

_LONGEST_URL = 2000
_REMOVED_AT_ONCE = 500

Type = Literal["email", "webhook"]


class Contact(NamedTuple):
    """It is stored sealed."""

    address: str
    token: str
    """In the links that confirm and unsubscribe."""
    secret: str
    """Signs what a webhook gets."""


class NewWebhook(Model):
    url: Annotated[str, Field(max_length=_LONGEST_URL)]


class SubscriberView(View):
    id: str
    type: Type
    address: str
    """Of a webhook only the origin, since its path may be a credential."""
    confirmed: bool
    created_at: Moment
    last_error: str | None
    """Why the last attempt failed, if it did."""


class AddedWebhook(SubscriberView):
    secret: str
    """Shown only this once."""


def webhook_url(text: str) -> Url:
    try:
        url = parse_url(text)
    except ValueError as error:
        raise InputError(f"That is not a webhook's address: {error}.", code="invalid") from None
    if url.credentials or "${" in url.text or len(url.text) > _LONGEST_URL:
        raise InputError("A webhook's address takes 2,000 characters, and no password or `${`.", code="invalid")
    return url


def add_webhook(tx: Tx, scope: Scope, page_id: str, new: NewWebhook) -> AddedWebhook:
    """A member's, which is trusted as a channel is: it needs no confirmation, and also hears of a private page."""
    scope.require("subscriber:create")
    page, url = resources.get(tx, scope, "status_page", page_id), webhook_url(new.url)
    if find(tx, scope, page.key, url.text):
        raise ConflictError("That webhook has subscribed already.", code="exists")
    require_room(tx, scope, page.key)
    row = add(tx, scope, page.key, "webhook", url.text, is_visitor=False)
    audit.record(tx, scope, "subscriber.created", row.id, page=page.id, origin=url.origin.text)
    return AddedWebhook(**dict(_view_of(tx, row, None)), secret=contact_of(tx, row).secret)


def list_page(tx: Tx, scope: Scope, page_id: str, wanted: PageRequest) -> Page[SubscriberView]:
    scope.require("subscriber:view")
    its_queue = (queues.c.project_id == subscribers.c.project_id) & (queues.c.channel == QUEUE_OF_SUBSCRIBER)
    query = scope.select(subscribers, subscribers, queues.c.last_error).join(queues, its_queue)
    page = resources.get(tx, scope, "status_page", page_id)
    rows, cursor = fetch_page(tx, query.where(subscribers.c.page == page.key), subscribers.c.key, wanted)
    return Page(items=[_view_of(tx, row, row.last_error) for row in rows], next=cursor)


def remove(tx: Tx, scope: Scope, page_id: str, subscriber_id: str) -> None:
    scope.require("subscriber:delete")
    page = resources.get(tx, scope, "status_page", page_id)
    if not forget(tx, subscribers.c.page == page.key, subscribers.c.id == subscriber_id):
        raise NotFoundError("subscriber", subscriber_id)
    audit.record(tx, scope, "subscriber.deleted", subscriber_id, page=page.id)


def tell_all(tx: Tx, scope: Scope, page: Resource, update_id: str) -> None:
    query = scope.select(subscribers, subscribers.c.id).where(subscribers.c.page == page.key)
    if not page.definition.get("public"):
        query = query.where(~subscribers.c.is_visitor)
    tell(tx, scope, [row.id for row in tx.all(query.where(subscribers.c.confirm_by.is_(None)))], UPDATE, update_id)


def tell(tx: Tx, scope: Scope, subscriber_ids: Sequence[str], event: str, about: str) -> None:
    """The words are made when they are sent, so that the outbox holds no address, token or withdrawn text."""
    notification = Notification(event, event, payload={"at": tx.now}, delivery_id=about)
    outbox.broadcast(tx, scope, [f"{SUBSCRIBER}:{one}" for one in subscriber_ids], notification)


def find(tx: Tx, scope: Scope, page: int, address: str) -> AnyRow | None:
    same = (subscribers.c.page == page, subscribers.c.address_hash == hashed(address))
    return tx.first(scope.select(subscribers).where(*same))


def require_room(tx: Tx, scope: Scope, page: int) -> None:
    """Those who have not confirmed take none, or a stranger could fill the page."""
    confirmed = scope.select(subscribers, func.count()).where(subscribers.c.confirm_by.is_(None))
    if tx.scalar(confirmed.where(subscribers.c.page == page)) >= MOST_SUBSCRIBERS:
        raise ConflictError("This page takes no more subscribers. Its feed is open to all.", code="too_many")


def add(
    tx: Tx, scope: Scope, page: int, type: Type, address: str, *, is_visitor: bool, confirm_by: float | None = None
) -> AnyRow:
    contact = Contact(address, new_secret(), f"whsec_{b64encode(secrets.token_bytes(24)).decode()}")
    subscriber = new_id("sub")
    tx.execute(scope.insert(queues).values(channel=f"{SUBSCRIBER}:{subscriber}", type=SUBSCRIBER))
    new = scope.insert(subscribers).values(
        id=subscriber,
        page=page,
        type=type,
        is_visitor=is_visitor,
        address_hash=hashed(address),
        token_hash=hashed(contact.token),
        contact=tx.vault.seal(json.dumps(contact._asdict()).encode(), contact_purpose(subscriber)),
        created_at=tx.now,
        confirm_by=confirm_by,
    )
    return tx.execute(new.returning(subscribers)).one()


def forget(tx: Tx, *which: ColumnElement[bool]) -> int:
    """One batch, with all that they were still to be sent. Returns how many."""
    query = select(subscribers.c.key, subscribers.c.project_id, QUEUE_OF_SUBSCRIBER.label("queue"))
    rows = tx.all(query.where(*which).limit(_REMOVED_AT_ONCE))
    projects, names = {row.project_id for row in rows}, [row.queue for row in rows]
    waiting = deliveries.update().where(deliveries.c.project_id.in_(projects), deliveries.c.channel.in_(names))
    cancelled = {"state": DeliveryState.CANCELLED, "finished_at": tx.now, "content": None}
    tx.execute(waiting.where(deliveries.c.state == DeliveryState.PENDING).values(cancelled))
    tx.execute(queues.delete().where(queues.c.project_id.in_(projects), queues.c.channel.in_(names)))
    tx.execute(subscribers.delete().where(subscribers.c.key.in_([row.key for row in rows])))
    return len(rows)


def contact_of(tx: Tx, subscriber: AnyRow) -> Contact:
    return Contact(**json.loads(tx.vault.unseal(subscriber.contact, contact_purpose(subscriber.id))))


def _view_of(tx: Tx, row: AnyRow, last_error: str | None) -> SubscriberView:
    address = contact_of(tx, row).address
    return SubscriberView(
        id=row.id,
        type=row.type,
        address=address if row.type == "email" else parse_url(address).origin.text,
        confirmed=row.confirm_by is None,
        created_at=row.created_at,
        last_error=last_error,
    )
