"""Which account an identity at the OIDC provider opens. There is no open sign-up."""

from collections.abc import Callable

from sqlalchemy import select

from pitbird.accounts import audit, invitations
from pitbird.accounts.access import signed_in_person
from pitbird.accounts.names import parse_email, parse_name
from pitbird.accounts.oidc import Identity, refusal
from pitbird.accounts.people import actor_of, add_person, find_person
from pitbird.accounts.scope import STRANGER, Actor
from pitbird.accounts.sessions import SignedIn, Visitor, open_session
from pitbird.accounts.signin import replace_password
from pitbird.accounts.tables import identities, users
from pitbird.db.database import AnyRow, Database, Tx


async def sign_in_as(db: Database, visitor: Visitor, identity: Identity) -> SignedIn:
    if signed_in := await db.write(_sign_in, visitor, identity):
        return signed_in
    raise refusal("the account with this email belongs to another identity there")


def _sign_in(tx: Tx, visitor: Visitor, identity: Identity) -> SignedIn | None:
    """None for the refusal that is audited, since an error would take the entry back."""
    linked = select(users).join(identities).where(identities.c.issuer == identity.issuer)
    if known := tx.first(linked.where(identities.c.subject == identity.subject)):
        return open_session(tx, actor_of(known), visitor, "oidc")
    email = _usable(parse_email, identity.email)
    # A few signs, such as Kelvin's, turn into plain letters, and so into somebody else's address.
    if not email or email.isascii() != str(identity.email).isascii():
        raise refusal("it names no verified email")
    if taken := tx.first(linked.where(users.c.email == email)):
        detail = {"email": email, "method": "oidc", "address": visitor.address}
        audit.record_for_account(tx, taken.id, STRANGER, "sign_in.failed", **detail)
        return None
    existing = find_person(tx, email)
    person = _claim(tx, visitor, existing) if existing else _join(tx, email, _usable(parse_name, identity.name))
    tx.execute(identities.insert().values(issuer=identity.issuer, subject=identity.subject, user_id=person.id))
    audit.record_for_account(tx, person.id, person, "identity.linked", issuer=identity.issuer)
    return open_session(tx, person, visitor, "oidc")


def _claim(tx: Tx, visitor: Visitor, account: AnyRow) -> Actor:
    """An inviter can make an account in any email's name, and wait with its password for the real person to come."""
    present = signed_in_person(tx, visitor.session)
    if not account.is_vouched_for and not (present and present.id == account.id):
        replace_password(tx, account.id, None)
        audit.record_for_account(tx, account.id, actor_of(account), "password.removed")
    return actor_of(account)


def _join(tx: Tx, email: str, name: str | None) -> Actor:
    invited = invitations.open_for(tx, email)
    if not invited:
        raise refusal(f"{email} is not a member here, and has no invitation")
    person = add_person(tx, email, name, None, is_vouched_for=True)
    for invitation in invited:
        invitations.use_up(tx, invitation, person)
    return person


def _usable(parse: Callable[[str], str], claim: str | None) -> str | None:
    try:
        return parse(claim or "")
    except ValueError:
        return None
