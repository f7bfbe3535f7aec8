"""Slows down the guessing of passwords, without giving a stranger the means to keep somebody out.

An attempt is counted before its password is checked, so that guesses made at once count too. A right one is given back.
"""

from ipaddress import IPv6Address, ip_address, ip_network
from typing import NamedTuple

from sqlalchemy import select

from pitbird.accounts.credentials import hashed, new_secret
from pitbird.accounts.tables import familiar_places, sign_in_attempts, users
from pitbird.db.database import Tx
from pitbird.errors import TooManyError

PAUSE_S = 300
FROM_ONE_PLACE, FOR_ONE_ACCOUNT, FROM_ONE_ADDRESS = 5, 15, 30
FAMILIAR_FOR_S = 180 * 86400

_MOST_PLACES = 40
_attempt = sign_in_attempts.c


class Counter(NamedTuple):
    name: str
    limit: int
    account: str | None = None


def charge(tx: Tx, email: str, address: str, browser: str | None) -> list[str]:
    """The names of the counters that it went to. Raises TooManyError, which itself prolongs nothing."""
    counters = _counters_for(tx, email, network_of(address), browser)
    names = [counter.name for counter in counters]
    tx.execute(sign_in_attempts.delete().where(_attempt.counter.in_(names), _attempt.expires_at <= tx.now))
    running = sign_in_attempts.update().where(_attempt.counter.in_(names)).values(attempts=_attempt.attempts + 1)
    found = {row.counter: row for row in tx.all(running.returning(sign_in_attempts))}
    ends = [row.expires_at for name, limit, _ in counters if (row := found.get(name)) and row.attempts > limit]
    if ends:
        wait = max(ends) - tx.now
        raise TooManyError(f"Too many wrong passwords. Try again in {wait:.0f} s.", retry_after=wait, code="throttled")
    new = [{"counter": name, "account": account} for name, _, account in counters if name not in found]
    tx.execute_many(sign_in_attempts.insert().values(attempts=1, expires_at=tx.now + PAUSE_S), new)
    return names


def confirm(tx: Tx, counters: list[str]) -> None:
    """The password was wrong."""
    tx.execute(sign_in_attempts.update().where(_attempt.counter.in_(counters)).values(expires_at=tx.now + PAUSE_S))


def give_back(tx: Tx, counters: list[str]) -> None:
    charged = sign_in_attempts.update().where(_attempt.counter.in_(counters), _attempt.attempts > 0)
    tx.execute(charged.values(attempts=_attempt.attempts - 1))


def lift(tx: Tx, email: str) -> None:
    tx.execute(sign_in_attempts.delete().filter_by(account=hashed(email)))


def remember(tx: Tx, user: str, address: str, browser: str | None) -> str:
    """Where the person has signed in. Returns the browser's new cookie."""
    cookie, place = new_secret(), familiar_places.c
    marks = [_address_mark(network_of(address)), _browser_mark(cookie)]
    latest = select(place.hash).filter_by(user_id=user).order_by(place.expires_at.desc()).limit(_MOST_PLACES)
    outdated = place.hash.in_([*marks, _browser_mark(browser)]) | place.hash.not_in(latest)
    tx.execute(familiar_places.delete().filter_by(user_id=user).where(outdated))
    added = familiar_places.insert().values(user_id=user, expires_at=tx.now + FAMILIAR_FOR_S)
    tx.execute_many(added, [{"hash": mark} for mark in marks])
    return cookie


def forget(tx: Tx, user: str, *, but_browser: str | None = None) -> None:
    """With a new password, since whoever knew the old one may have signed in."""
    others = familiar_places.c.hash != _browser_mark(but_browser)
    tx.execute(familiar_places.delete().filter_by(user_id=user).where(others))


def _counters_for(tx: Tx, email: str, network: str, browser: str | None) -> list[Counter]:
    """By a hash of the email, since people type their password there by mistake."""
    account, of_address, of_browser = hashed(email), _address_mark(network), _browser_mark(browser)
    places = select(familiar_places.c.hash).join(users).where(users.c.email == email)
    familiar = {row.hash for row in tx.all(places.where(familiar_places.c.expires_at > tx.now))}
    if of_browser in familiar:
        return [Counter(f"{account} {of_browser}", FROM_ONE_PLACE, account)]
    counters = [Counter(f"{account} {of_address}", FROM_ONE_PLACE, account), Counter(of_address, FROM_ONE_ADDRESS)]
    return counters if of_address in familiar else [*counters, Counter(account, FOR_ONE_ACCOUNT, account)]


def _address_mark(network: str) -> str:
    return hashed(f"address {network}")


def _browser_mark(cookie: str | None) -> str:
    return hashed(f"browser {cookie or ''}")


def network_of(address: str) -> str:
    """One IPv6 customer has a whole /64."""
    try:
        parsed = ip_address(address)
    except ValueError:
        return address
    if isinstance(parsed, IPv6Address):
        return str(parsed.ipv4_mapped or ip_network((int(parsed), 64), strict=False))
    return address
