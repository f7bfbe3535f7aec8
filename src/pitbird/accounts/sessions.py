"""A signed-in browser. The database holds only a hash of its cookie."""

from typing import Annotated, NamedTuple

from pydantic import Field
from sqlalchemy import select

from pitbird.accounts import audit, throttle
from pitbird.accounts.access import Credentials, Whoami, scope_of, whoami
from pitbird.accounts.credentials import hashed, new_secret
from pitbird.accounts.organisations import IS_NOT_DELETED
from pitbird.accounts.scope import ACCESS_CHANGED, Actor, Scope
from pitbird.accounts.tables import members, projects, sessions
from pitbird.db.database import Tx
from pitbird.errors import NotFoundError
from pitbird.fields import Model

LASTS_S = 14 * 86400
MOST_SESSIONS = 50
"""For each person. One more ends the oldest."""


class Visitor(NamedTuple):
    """Somebody at the door, and the cookies that they have brought."""

    address: str
    session: str | None = None
    browser: str | None = None


class SignedIn(NamedTuple):
    session: str
    browser: str
    """Outlasts the session, and tells the throttle that this browser is no stranger's."""
    whoami: Whoami


class ProjectChoice(Model):
    project: Annotated[str, Field(max_length=100)]
    """Its id."""


def open_session(tx: Tx, person: Actor, visitor: Visitor, method: str, organisation: str | None = None) -> SignedIn:
    """Always with a new cookie, so that one which was planted beforehand is worth nothing."""
    newest = select(sessions.c.hash).filter_by(user_id=person.id).order_by(sessions.c.expires_at.desc())
    is_surplus = (sessions.c.user_id == person.id) & sessions.c.hash.not_in(newest.limit(MOST_SESSIONS - 1))
    if tx.execute(sessions.delete().where(is_surplus | (sessions.c.hash == hashed(visitor.session or "")))).rowcount:
        tx.signal(ACCESS_CHANGED)
    cookie = new_secret()
    project = tx.scalar(select(projects.c.id).filter_by(organisation_id=organisation, is_first=True))
    values = {"hash": hashed(cookie), "user_id": person.id, "chosen_project": project, "expires_at": tx.now + LASTS_S}
    tx.execute(sessions.insert().values(values))
    audit.record_for_account(tx, person.id, person, "sign_in.succeeded", method=method, address=visitor.address)
    browser = throttle.remember(tx, person.id, visitor.address, visitor.browser)
    return SignedIn(cookie, browser, whoami(tx, scope_of(tx, Credentials(session=cookie))))


def choose_project(tx: Tx, scope: Scope, choice: ProjectChoice) -> None:
    """For this session's requests that name none."""
    scope.require_session()
    theirs = select(projects.c.id).join(members, members.c.organisation_id == projects.c.organisation_id)
    if not tx.first(theirs.where(members.c.user_id == scope.person, projects.c.id == choice.project, IS_NOT_DELETED)):
        raise NotFoundError("project", choice.project)
    tx.execute(sessions.update().filter_by(hash=scope.session).values(chosen_project=choice.project))


def sign_out(tx: Tx, scope: Scope) -> None:
    scope.require_session()
    tx.execute(sessions.delete().filter_by(hash=scope.session))
    audit.record_for_account(tx, scope.actor.id, scope.actor, "sign_in.ended")
    tx.signal(ACCESS_CHANGED)


def end_sessions(tx: Tx, user: str, *, but: str | None = None) -> None:
    tx.execute(sessions.delete().filter_by(user_id=user).where(sessions.c.hash != (but or "")))
    tx.signal(ACCESS_CHANGED)
