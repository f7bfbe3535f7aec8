"""One attempt to tell one subscriber, for the outbox's courier."""

import logging
from dataclasses import replace
from time import time
from typing import NamedTuple

from pitbird.accounts.scope import Scope
from pitbird.db.database import AnyRow, Tx
from pitbird.errors import InputError, UnavailableError
from pitbird.installation.parts import Installation
from pitbird.installation.settings import Settings
from pitbird.monitors import store
from pitbird.notify.attempts import SKIPPED, Attempt, Route
from pitbird.notify.channels import Channel
from pitbird.notify.delivery import attempt
from pitbird.notify.message import Notification
from pitbird.projects import resources
from pitbird.projects.kinds import Resource
from pitbird.projects.supplies import Supplies
from pitbird.references import References
from pitbird.statuspages import incidents, sites, subscribers, tables
from pitbird.statuspages.subscribers import Contact

_LONGEST_PAUSE_S = 3600

log = logging.getLogger(__name__)


class Letter(NamedTuple):
    channel: Channel
    references: References
    notification: Notification
    is_for_a_visitors_host: bool


async def send(installation: Installation, scope: Scope, queue: str, queued: Notification) -> Attempt:
    """Raises only UnavailableError, and then nothing was sent."""
    try:
        letter = await installation.db.read(_letter, scope, installation.settings, queue, queued)
        result = await _post(installation, scope, letter) if letter else SKIPPED
    except UnavailableError:
        raise
    except InputError as error:
        result = Attempt("failed", error.message)
    except Exception as error:  # The courier carries alerts too. The error's text may repeat an address.
        log.error("A subscriber's message could not be made: %s", type(error).__name__)
        result = Attempt("failed", f"the message could not be made ({type(error).__name__})")
    # A stranger's dead mailbox is not asked every minute, as a project's own channel would be.
    pause = min((time() - queued.payload["at"]) / 2, _LONGEST_PAUSE_S)
    return replace(result, retry_after=max(result.retry_after or 0, pause)) if result.status == "failed" else result


async def _post(installation: Installation, scope: Scope, letter: Letter) -> Attempt:
    outlets = installation.outlets
    outlet = outlets.for_visitors() if letter.is_for_a_visitors_host else outlets.of(scope.organisation_name)
    return await attempt(letter.channel, letter.notification, Route(*outlet, letter.references))


def _letter(tx: Tx, scope: Scope, settings: Settings, queue: str, queued: Notification) -> Letter | None:
    """None if it is no longer to be sent."""
    row = tx.first(scope.select(tables.subscribers).where(tables.subscribers.c.id == queue.partition(":")[2]))
    if not row:
        return None
    page = store.resources_of(tx, scope, [row.page])[row.page]
    site, contact = sites.of_page(tx, page.key), subscribers.contact_of(tx, row)
    is_offered = page.definition.get("subscribe", {}).get("email" if row.type == "email" else "webhooks")
    if page.archived_at or (row.is_visitor and not (site.is_public and is_offered)):
        return None
    url = site.best_url(settings)
    if queued.event == subscribers.CONFIRMATION:
        said = _request_to_confirm(page, url, contact) if (row.confirm_by or 0) > tx.now else None
    else:
        said = _news(tx, scope, page, url, contact, queued.delivery_id)
    if not said:
        return None
    said = replace(said, severity="info", delivery_id=f"{queued.delivery_id}_{row.id}")
    return Letter(*_channel_to(tx, scope, page, row, contact), said, row.is_visitor and row.type == "webhook")


def _channel_to(tx: Tx, scope: Scope, page: Resource, row: AnyRow, contact: Contact) -> tuple[Channel, References]:
    if row.type == "webhook":
        webhook = {"url": contact.address, "secret": contact.secret}
        return Channel.model_validate({"webhook": webhook}), References(folder=None)
    channel_id = page.definition["subscribe"]["email"]
    channel, references = Supplies(tx, scope).channel(resources.get(tx, scope, "notification", channel_id))
    if not channel.email:
        raise InputError(f"{channel_id!r} is no longer an email channel")
    return channel.model_copy(update={"email": channel.email.model_copy(update={"to": (contact.address,)})}), references


def _request_to_confirm(page: Resource, url: str, contact: Contact) -> Notification:
    text = (
        f"Somebody asked for news of incidents on {url} to be sent to this address. "
        f"If that was you, confirm it within 24 hours:\n\n{url}/confirm/{contact.token}\n\n"
        "If not, ignore this mail. You have not been subscribed."
    )
    return Notification(subscribers.CONFIRMATION, f"Confirm your subscription to {page.name}", text)


def _news(tx: Tx, scope: Scope, page: Resource, url: str, contact: Contact, update_id: str) -> Notification | None:
    its_incident = scope.select(tables.incidents).join(tables.updates).where(tables.updates.c.id == update_id)
    if not (rows := tx.all(its_incident)):
        return None
    [incident] = incidents.views_of(tx, scope, rows)
    update = next(update for update in incident.updates if update.id == update_id)
    link, way_out = f"{url}#{incident.id}", f"{url}/unsubscribe/{contact.token}"
    affected = [f"Affected: {', '.join(incident.components)}"] if incident.components else []
    payload = {
        "page": {"name": page.name, "url": url},
        "incident": incident.model_dump(mode="json", include={"id", "title", "impact", "components", "started_at"}),
        "update": update.model_dump(mode="json"),
        "unsubscribe_url": way_out,
    }
    return Notification(
        subscribers.UPDATE,
        f"[{page.name}] {update.status.capitalize()}: {incident.title}",
        "\n\n".join([update.message, *affected, f"Follow it at {link}", f"Unsubscribe: {way_out}"]),
        dedup_key=incident.id,
        resolves=update.status == "resolved",
        payload=payload,
        unsubscribe_url=way_out,
    )
