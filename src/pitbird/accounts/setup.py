"""The link that makes the first owner. Whoever can read the server's output is the operator."""

from sqlalchemy import select

from pitbird.accounts import members
from pitbird.accounts.credentials import LinkSecret, hashed, new_secret
from pitbird.accounts.names import Name, NewEmail
from pitbird.accounts.organisations import ensure_project
from pitbird.accounts.passwords import NewPassword, hash_password
from pitbird.accounts.people import add_person
from pitbird.accounts.roles import Role
from pitbird.accounts.sessions import SignedIn, Visitor, open_session
from pitbird.accounts.tables import setup_links, users
from pitbird.db.database import Database, Tx
from pitbird.errors import NotAllowedError
from pitbird.fields import Model


class Setup(Model):
    secret: LinkSecret
    email: NewEmail
    password: NewPassword
    name: Name | None = None


def is_due(tx: Tx) -> bool:
    return not tx.first(select(users.c.id).limit(1))


def renew_link(tx: Tx, public_url: str) -> str | None:
    """What to tell the operator at a start, while nobody has an account. Any earlier link stops working."""
    tx.execute(setup_links.delete())
    if not is_due(tx):
        return None
    secret = new_secret()
    tx.execute(setup_links.insert().values(hash=hashed(secret)))
    return (
        "Nobody has an account yet. Open this link to make the first. It works once, until the next start:\n"
        f"  {public_url}/setup#{secret}"
    )


async def set_up(db: Database, visitor: Visitor, given: Setup) -> SignedIn:
    # Only a valid link is worth a hash.
    if not await db.read(lambda tx: tx.first(select(setup_links).filter_by(hash=hashed(given.secret)))):
        raise _no_longer_valid()
    return await db.write(_make_first_owner, visitor, given, await hash_password(given.password))


def _make_first_owner(tx: Tx, visitor: Visitor, given: Setup, password_hash: str) -> SignedIn:
    if not tx.execute(setup_links.delete().filter_by(hash=hashed(given.secret))).rowcount or not is_due(tx):
        raise _no_longer_valid()
    person = add_person(tx, given.email, given.name, password_hash, is_vouched_for=True)
    members.admit(tx, ensure_project(tx).organisation, person, Role.OWNER)
    return open_session(tx, person, visitor, "setup")


def _no_longer_valid() -> NotAllowedError:
    return NotAllowedError(
        "This set-up link was used or replaced. Open the one from the server's latest start, or sign in.",
        code="invalid_link",
    )
