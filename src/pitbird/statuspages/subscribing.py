"""What a visitor can do: subscribe, confirm and unsubscribe. Nothing but a request to confirm goes out unconfirmed."""

import re
from contextlib import suppress

from sqlalchemy import select

from pitbird.accounts.credentials import hashed, new_secret
from pitbird.accounts.scope import Scope, system_scope
from pitbird.db.database import Tx
from pitbird.db.tables import new_id
from pitbird.egress.messages import Request
from pitbird.egress.urls import Url, parse_url
from pitbird.errors import InputError, NotFoundError
from pitbird.installation.parts import Installation
from pitbird.monitors import store
from pitbird.reasons import Failure
from pitbird.schema.status_pages import domain_of
from pitbird.statuspages import sites, subscribers, throttle
from pitbird.statuspages.kind import can_send_mail
from pitbird.statuspages.sites import Site
from pitbird.statuspages.subscribers import Contact, Type
from pitbird.statuspages.tables import subscribers as table

CONFIRM_WITHIN_S = 86400
CHALLENGE = "pitbird_challenge"

_ECHO_WITHIN_S, _LONGEST_ECHO = 5.0, 1000
# Narrower than mail allows: `%` and `!` can route a mail elsewhere, and `${` would be read as a reference.
_USER = re.compile(r"(?=.{1,64}$)[a-z0-9_][a-z0-9_+'=-]*(\.[a-z0-9_+'=-]+)*")
_NOT_CONFIRMED = (
    f"The webhook was not added. It must be new to this page, have a public address, and answer a GET request "
    f"with nothing but the value of its {CHALLENGE} parameter."
)


def by_email(tx: Tx, address: str, visitor: str, email: str) -> None:
    """It ends the same way for a new, a waiting and a confirmed address."""
    site, scope = _taking(tx, address, "email")
    email = _mailbox(email)
    throttle.charge_visitor(tx, site.page, visitor)
    if not throttle.may_write_to(tx, site.page, email):
        return
    subscribers.forget(
        tx, table.c.page == site.page, table.c.address_hash == hashed(email), table.c.confirm_by <= tx.now
    )
    confirm_by = tx.now + CONFIRM_WITHIN_S
    found = subscribers.find(tx, scope, site.page, email)
    found = found or subscribers.add(tx, scope, site.page, "email", email, is_visitor=True, confirm_by=confirm_by)
    if found.confirm_by:
        tx.execute(scope.update(table).where(table.c.key == found.key).values(confirm_by=confirm_by))
        subscribers.tell(tx, scope, [found.id], subscribers.CONFIRMATION, new_id("msg"))


def confirm(tx: Tx, address: str, token: str) -> None:
    site, scope = _taking(tx, address, "email")
    in_time = table.c.confirm_by.is_(None) | (table.c.confirm_by > tx.now)
    one = scope.update(table).where(table.c.page == site.page, table.c.token_hash == hashed(token), in_time)
    if not tx.execute(one.values(confirm_by=None)).rowcount:
        raise InputError("This link has expired. Subscribe again to get a new one.", code="expired")


def is_subscribed(tx: Tx, token: str) -> bool:
    return bool(tx.first(select(table.c.key).where(table.c.token_hash == hashed(token))))


def unsubscribe(tx: Tx, token: str) -> None:
    """It works whatever has become of the page, and says nothing of it."""
    subscribers.forget(tx, table.c.token_hash == hashed(token))


async def by_webhook(installation: Installation, address: str, visitor: str, text: str) -> Contact:
    url = await installation.db.write(_admit_webhook, address, visitor, text)
    if not await _echoes(installation, url):
        raise InputError(_NOT_CONFIRMED, code="not_confirmed")
    return await installation.db.write(_add_webhook, address, url)


def _taking(tx: Tx, address: str, type: Type) -> tuple[Site, Scope]:
    site = sites.at_address(tx, address)
    if not site or not site.is_public:
        raise NotFoundError("status page", address)
    scope = system_scope(tx, site.project)
    ways = store.resources_of(tx, scope, [site.page])[site.page].definition.get("subscribe", {})
    if not (can_send_mail(tx, scope, ways.get("email")) if type == "email" else ways.get("webhooks")):
        raise InputError(f"This page takes no subscriptions by {type}.", code="not_offered")
    subscribers.require_room(tx, scope, site.page)
    return site, scope


def _mailbox(text: str) -> str:
    user, _, domain = text.strip().lower().partition("@")
    with suppress(ValueError):
        if _USER.fullmatch(user):
            return f"{user}@{domain_of(domain)}"
    raise InputError("That is not an email address. One looks like name@example.com.", code="invalid")


def _admit_webhook(tx: Tx, address: str, visitor: str, text: str) -> Url:
    site, _ = _taking(tx, address, "webhook")
    url = subscribers.webhook_url(text)
    throttle.charge_visitor(tx, site.page, visitor)
    throttle.charge_host(tx, url.origin.host)
    return url


async def _echoes(installation: Installation, url: Url) -> bool:
    """One GET, which is never repeated. Why it failed is not told, so the form is no way to explore a network."""
    challenge = new_secret()
    asked = parse_url(f"{url.text}{'&' if '?' in url.text else '?'}{CHALLENGE}={challenge}")
    request = Request(follow_redirects=False, max_body=_LONGEST_ECHO)
    try:
        response = await installation.outlets.for_visitors().http.fetch(asked, request, _ECHO_WITHIN_S)
    except Failure:
        return False
    return response.status == 200 and response.body.strip() == challenge.encode()


def _add_webhook(tx: Tx, address: str, url: Url) -> Contact:
    site, scope = _taking(tx, address, "webhook")
    if subscribers.find(tx, scope, site.page, url.text):
        raise InputError(_NOT_CONFIRMED, code="not_confirmed")
    return subscribers.contact_of(tx, subscribers.add(tx, scope, site.page, "webhook", url.text, is_visitor=True))
