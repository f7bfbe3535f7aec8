"""Invitations: links that work once. The inviter sees the link, so holding it proves nothing about the email."""

from typing import Annotated

from pydantic import Field
from sqlalchemy import func, select

from pitbird.accounts import audit, members
from pitbird.accounts.access import signed_in_person
from pitbird.accounts.credentials import LinkSecret, hashed, new_secret
from pitbird.accounts.names import Name, NewEmail
from pitbird.accounts.passwords import NewPassword, hash_password
from pitbird.accounts.people import actor_of, add_person, find_person
from pitbird.accounts.roles import Role
from pitbird.accounts.scope import Actor, Scope
from pitbird.accounts.sessions import SignedIn, Visitor, open_session
from pitbird.accounts.tables import invitations, organisations
from pitbird.db.database import AnyRow, Database, Tx
from pitbird.db.paging import Page, PageRequest, fetch_page
from pitbird.db.tables import new_id
from pitbird.db.views import Moment, View
from pitbird.errors import ConflictError, InputError, NotAllowedError, NotFoundError, NotSignedInError
from pitbird.fields import Model, PositiveDuration

MOST_INVITATIONS = 1000


class InvitationRequest(Model):
    email: NewEmail
    role: Role = Role.VIEWER
    expires_in: Annotated[PositiveDuration, Field(le=30 * 86400)] = 7 * 86400


class InvitationSecret(Model):
    secret: LinkSecret


class Acceptance(InvitationSecret):
    name: Name | None = None
    password: NewPassword | None = None
    """For a new account. Somebody who has one signs in first instead."""


class InvitationView(View):
    id: str
    email: str
    role: Role
    created_at: Moment
    expires_at: Moment


class NewInvitation(InvitationView):
    link: str
    """Shown this once. Pass it on to the person."""


class Offer(InvitationView):
    organisation_name: str
    has_account: bool


def invite(tx: Tx, scope: Scope, public_url: str, wanted: InvitationRequest) -> NewInvitation:
    """It replaces an earlier one for that email. The operator may also invite a member, to raise their role."""
    scope.require("member:invite")
    scope.require_rank(wanted.role)
    person = find_person(tx, wanted.email)
    if scope.person and person and members.role_in(tx, scope.organisation, person.id):
        raise ConflictError(f"{wanted.email} is a member already.", code="exists")
    ours = invitations.c.organisation_id == scope.organisation
    if earlier := tx.first(select(invitations).where(ours).filter_by(email=wanted.email)):
        withdraw(tx, scope, earlier.id)
    if tx.scalar(select(func.count()).where(ours, invitations.c.expires_at > tx.now)) >= MOST_INVITATIONS:
        raise ConflictError(f"An organisation can have {MOST_INVITATIONS} open invitations.", code="too_many")
    secret, detail = new_secret(), wanted.model_dump(include={"email", "role"})
    made = InvitationView(id=new_id("inv"), created_at=tx.now, expires_at=tx.now + wanted.expires_in, **detail)
    hidden = {"organisation_id": scope.organisation, "hash": hashed(secret), "invited_by": scope.person}
    tx.execute(invitations.insert().values(dict(made) | hidden))
    audit.record_for_organisation(tx, scope.organisation, scope.actor, "invitation.created", made.id, **detail)
    return NewInvitation(**dict(made), link=f"{public_url}/invitation#{secret}")


def list_invitations(tx: Tx, scope: Scope, wanted: PageRequest) -> Page[InvitationView]:
    scope.require("member:invite")
    query = select(invitations).filter_by(organisation_id=scope.organisation).where(invitations.c.expires_at > tx.now)
    rows, cursor = fetch_page(tx, query, invitations.c.email, wanted)
    return Page(items=[InvitationView.model_validate(row) for row in rows], next=cursor)


def withdraw(tx: Tx, scope: Scope, invitation: str) -> None:
    scope.require("member:invite")
    row = tx.first(select(invitations).filter_by(organisation_id=scope.organisation, id=invitation))
    if not row:
        raise NotFoundError("invitation", invitation)
    scope.require_rank(Role(row.role))
    tx.execute(invitations.delete().filter_by(id=invitation))
    audit.record_for_organisation(tx, scope.organisation, scope.actor, "invitation.withdrawn", row.id, email=row.email)


def offer(tx: Tx, secret: str) -> Offer:
    """What the link's holder is invited to."""
    row = _by_secret(tx, secret)
    name = tx.scalar(select(organisations.c.name).filter_by(id=row.organisation_id))
    return Offer(**row._asdict(), organisation_name=name, has_account=bool(find_person(tx, row.email)))


async def accept(db: Database, visitor: Visitor, given: Acceptance) -> SignedIn:
    # Only a valid link is worth a hash.
    is_new = not (await db.read(offer, given.secret)).has_account
    password_hash = await hash_password(given.password) if is_new and given.password else None
    return await db.write(_accept, visitor, given, password_hash)


def open_for(tx: Tx, email: str) -> list[AnyRow]:
    return [row for row in tx.all(select(invitations).filter_by(email=email)) if _is_open(tx, row)]


def use_up(tx: Tx, invitation: AnyRow, person: Actor) -> None:
    if not tx.execute(invitations.delete().filter_by(id=invitation.id)).rowcount:
        raise _no_longer_valid()
    members.admit(tx, invitation.organisation_id, person, Role(invitation.role))


def _accept(tx: Tx, visitor: Visitor, given: Acceptance, password_hash: str | None) -> SignedIn:
    row = _by_secret(tx, given.secret)
    if find_person(tx, row.email):
        present = signed_in_person(tx, visitor.session)
        if not present or present.email != row.email:
            raise NotSignedInError(f"{row.email} has an account. Sign in to it, then accept.", code="sign_in_first")
        person = actor_of(present)
    elif password_hash:
        person = add_person(tx, row.email, given.name, password_hash, is_vouched_for=row.invited_by is None)
    else:
        raise InputError("password: a new account needs one.", code="invalid")
    use_up(tx, row, person)
    return open_session(tx, person, visitor, "invitation", row.organisation_id)


def _by_secret(tx: Tx, secret: str) -> AnyRow:
    row = tx.first(select(invitations).filter_by(hash=hashed(secret)))
    if not row or not _is_open(tx, row):
        raise _no_longer_valid()
    return row


def _is_open(tx: Tx, row: AnyRow) -> bool:
    """An inviter's request may have been under way while they were demoted."""
    held = members.role_in(tx, row.organisation_id, row.invited_by) if row.invited_by else Role.OWNER
    return row.expires_at > tx.now and row.role in members.roles_to_invite(held)


def _no_longer_valid() -> NotAllowedError:
    return NotAllowedError("This invitation was used or withdrawn, or has expired.", code="invalid_link")
