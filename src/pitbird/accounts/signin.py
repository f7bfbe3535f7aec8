"""Signing in with a password, and changing it. The slow hash is made between transactions, never within one."""

from typing import NamedTuple

from pitbird.accounts import audit, throttle
from pitbird.accounts.names import Email
from pitbird.accounts.passwords import NewPassword, Password, hash_password, is_right
from pitbird.accounts.people import actor_of, find_person
from pitbird.accounts.scope import OPERATOR, STRANGER, Scope
from pitbird.accounts.sessions import SignedIn, Visitor, end_sessions, open_session
from pitbird.accounts.tables import users
from pitbird.db.database import AnyRow, Database, Tx
from pitbird.errors import NotAllowedError, NotFoundError, NotSignedInError, TooManyError
from pitbird.fields import Model


class SignIn(Model):
    email: Email
    password: Password


class PasswordChange(Model):
    current_password: Password
    new_password: NewPassword


class _Attempt(NamedTuple):
    email: str
    password_hash: str | None
    counters: list[str]


async def sign_in(db: Database, visitor: Visitor, given: SignIn) -> SignedIn:
    attempt = await _try_password(db, visitor, given.email, given.password)
    if not attempt:
        raise _wrong()
    return await db.write(lambda tx: open_session(tx, actor_of(_proven(tx, attempt)), visitor, "password"))


async def change_password(db: Database, scope: Scope, visitor: Visitor, change: PasswordChange) -> None:
    """Ends the person's other sessions."""
    scope.require_session()
    attempt = await _try_password(db, visitor, scope.actor.name, change.current_password)
    if not attempt:
        raise NotAllowedError("The current password is wrong.", code="wrong_password")
    await db.write(_change, scope, visitor, attempt, await hash_password(change.new_password))


def reset_password(tx: Tx, email: str, password_hash: str) -> None:
    """For the operator. Ends the person's sessions, and any pause after wrong passwords."""
    person = find_person(tx, email)
    if not person:
        raise NotFoundError("account", email)
    replace_password(tx, person.id, password_hash)
    throttle.lift(tx, email)
    audit.record_for_account(tx, person.id, OPERATOR, "password.reset", email=email)


def replace_password(tx: Tx, user: str, password_hash: str | None) -> None:
    """For an account that is known to be in the right hands from now on. Whoever had it before is a stranger."""
    tx.execute(users.update().filter_by(id=user).values(password_hash=password_hash, is_vouched_for=True))
    throttle.forget(tx, user)
    end_sessions(tx, user)


async def _try_password(db: Database, visitor: Visitor, email: str, password: str) -> _Attempt | None:
    """An unknown email costs the same two writes and one hash as a wrong password."""
    attempt = await db.write(_begin, visitor, email)
    try:
        if await is_right(password, attempt.password_hash):
            return attempt
    except TooManyError:
        await db.write(throttle.give_back, attempt.counters)
        raise
    await db.write(_fail, visitor, attempt)
    return None


def _begin(tx: Tx, visitor: Visitor, email: str) -> _Attempt:
    person = find_person(tx, email)
    counters = throttle.charge(tx, email, visitor.address, visitor.browser)
    return _Attempt(email, person.password_hash if person else None, counters)


def _fail(tx: Tx, visitor: Visitor, attempt: _Attempt) -> None:
    throttle.confirm(tx, attempt.counters)
    person = find_person(tx, attempt.email)
    detail = {"email": attempt.email, "method": "password", "address": visitor.address}
    audit.record_for_account(tx, person.id if person else "", STRANGER, "sign_in.failed", **detail)


def _proven(tx: Tx, attempt: _Attempt) -> AnyRow:
    """The password may have been changed while it was checked."""
    person = find_person(tx, attempt.email)
    if not person or person.password_hash != attempt.password_hash:
        raise _wrong()
    throttle.give_back(tx, attempt.counters)
    return person


def _change(tx: Tx, scope: Scope, visitor: Visitor, attempt: _Attempt, password_hash: str) -> None:
    person = _proven(tx, attempt)
    tx.execute(users.update().filter_by(id=person.id).values(password_hash=password_hash))
    throttle.forget(tx, person.id, but_browser=visitor.browser)
    end_sessions(tx, person.id, but=scope.session)
    audit.record_for_account(tx, person.id, scope.actor, "password.changed")


def _wrong() -> NotSignedInError:
    return NotSignedInError("The email or the password is wrong.", code="wrong_password")
