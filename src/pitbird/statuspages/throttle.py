"""Keeps the form from being used to flood anybody. Every attempt counts, so no answer tells who has subscribed."""

from typing import NamedTuple

from pitbird.accounts.credentials import hashed
from pitbird.accounts.throttle import network_of
from pitbird.db.database import Tx
from pitbird.errors import TooManyError
from pitbird.statuspages.tables import subscription_attempts as counts


class Limit(NamedTuple):
    most: int
    within: float


FROM_ONE_VISITOR, ON_ONE_PAGE, TO_ONE_HOST = Limit(10, 3600), Limit(300, 3600), Limit(20, 3600)
TO_ONE_MAILBOX, TO_ONE_MAILBOX_FROM_ALL_PAGES = Limit(3, 86400), Limit(10, 86400)


def charge_visitor(tx: Tx, page: int, visitor: str) -> None:
    _require(tx, f"visitor {network_of(visitor)}", FROM_ONE_VISITOR)
    _require(tx, f"page {page}", ON_ONE_PAGE)


def charge_host(tx: Tx, host: str) -> None:
    _require(tx, f"host {host.rstrip('.')}", TO_ONE_HOST)


def may_write_to(tx: Tx, page: int, address: str) -> bool:
    """Many providers take `a.b+c@` for `ab@`."""
    user, _, domain = address.lower().partition("@")
    mailbox = f"mailbox {user.partition('+')[0].replace('.', '')}@{domain}"
    return not (_wait(tx, f"{mailbox} {page}", TO_ONE_MAILBOX) or _wait(tx, mailbox, TO_ONE_MAILBOX_FROM_ALL_PAGES))


def _require(tx: Tx, name: str, limit: Limit) -> None:
    if wait := _wait(tx, name, limit):
        raise TooManyError("There have been too many attempts to subscribe. Try again in an hour.", retry_after=wait)


def _wait(tx: Tx, name: str, limit: Limit) -> float:
    """Counts an attempt. Beyond the limit, it returns the seconds until the count starts again."""
    its = counts.c.counter == hashed(name)
    tx.execute(counts.delete().where(its, counts.c.expires_at <= tx.now))
    row = tx.first(counts.update().where(its).values(attempts=counts.c.attempts + 1).returning(counts))
    if not row:
        tx.execute(counts.insert().values(counter=hashed(name), attempts=1, expires_at=tx.now + limit.within))
    return row.expires_at - tx.now if row and row.attempts > limit.most else 0
