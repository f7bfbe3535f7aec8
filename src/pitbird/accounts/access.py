"""From a token or a session's cookie to a Scope. Roles are looked up at each request, so a loss is felt at once."""

from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, and_, bindparam, select

from pitbird.accounts.credentials import hashed
from pitbird.accounts.organisations import IS_NOT_DELETED, project_view
from pitbird.accounts.roles import Role, permissions_in_project
from pitbird.accounts.scope import Actor, Scope
from pitbird.accounts.tables import members, organisations, project_roles, projects, sessions, tokens, users
from pitbird.db.database import AnyRow, Tx
from pitbird.db.views import View
from pitbird.errors import NotFoundError, NotSignedInError

_FOR_OTHER_DOORS = {
    "pit_trigger_": "A pit_trigger_ key only starts its job. Waiting or reading needs a CLI token (pit_live_) too.",
    "pit_agent_": "A pit_agent_ token only connects an agent. The API takes a pit_live_ token.",
}

_STANDING = (
    projects.c.organisation_id,
    organisations.c.name.label("organisation_name"),
    members.c.role.label("organisation_role"),
    project_roles.c.role.label("project_role"),
)


def _role_in_project_of(user: ColumnElement[Any]) -> ColumnElement[bool]:
    return and_(project_roles.c.project_id == projects.c.id, project_roles.c.user_id == user)


TOKENS = select(tokens, *_STANDING).select_from(
    tokens.join(projects)
    .join(organisations)
    .outerjoin(members, and_(members.c.organisation_id == organisations.c.id, members.c.user_id == tokens.c.user_id))
    .outerjoin(project_roles, _role_in_project_of(tokens.c.user_id))
)
"""Each with the present roles of the person who made it."""

_TOKEN = TOKENS.where(tokens.c.hash == bindparam("hash"), IS_NOT_DELETED)
_PROJECTS_OF_MEMBERS = (
    select(projects.c.id.label("project_id"), members.c.user_id, *_STANDING)
    .select_from(projects.join(organisations).join(members))
    .outerjoin(project_roles, _role_in_project_of(members.c.user_id))
    .where(IS_NOT_DELETED)
)


class Credentials(NamedTuple):
    token: str | None = None
    session: str | None = None
    """Counts only without a token."""
    project: str | None = None
    """The id of the project that the request asks for."""


class Named(View):
    id: str
    name: str


class ActorView(Named):
    kind: str


class Whoami(View):
    actor: ActorView
    organisation: Named
    project: Named
    role: Role
    permissions: list[str]


def scope_of(tx: Tx, given: Credentials) -> Scope:
    if given.token:
        scope = _of_token(tx, given.token)
    elif given.session:
        scope = _of_session(tx, given.session, given.project)
    else:
        raise NotSignedInError("Sign in, or send a token as `Authorization: Bearer`.")
    if given.project and given.project != scope.project:
        raise NotFoundError("project", given.project)
    return scope


def whoami(tx: Tx, scope: Scope) -> Whoami:
    return Whoami(
        actor=ActorView.model_validate(scope.actor),
        organisation=Named(id=scope.organisation, name=scope.organisation_name),
        project=Named.model_validate(project_view(tx, scope.project)),
        role=scope.role,
        permissions=sorted(scope.permissions),
    )


def signed_in_person(tx: Tx, cookie: str | None) -> AnyRow | None:
    query = select(users.c.id, users.c.email, sessions.c.chosen_project).join(sessions)
    return tx.first(query.where(sessions.c.hash == hashed(cookie), sessions.c.expires_at > tx.now)) if cookie else None


def role_of_token(token: AnyRow) -> Role:
    """For a row of TOKENS: never more than its maker has today."""
    given = Role(token.role)
    return min(given, _role_of_person(token), key=Role.rank) if token.organisation_role else given


def _role_of_person(standing: AnyRow) -> Role:
    return max(Role(standing.organisation_role), Role(standing.project_role or Role.VIEWER), key=Role.rank)


def _of_token(tx: Tx, secret: str) -> Scope:
    for prefix, refusal in _FOR_OTHER_DOORS.items():
        if secret.startswith(prefix):
            raise NotSignedInError(refusal)
    row = tx.execute(_TOKEN, {"hash": hashed(secret)}).first()
    if not row or row.revoked_at or (row.user_id and not row.organisation_role):
        raise NotSignedInError("This token is not known, or no longer valid.")
    if row.expires_at and row.expires_at <= tx.now:
        raise NotSignedInError("This token has expired.")
    return _scope(row, Actor("token", row.id, row.name), role_of_token(row))


def _of_session(tx: Tx, cookie: str, project: str | None) -> Scope:
    if person := signed_in_person(tx, cookie):
        is_wanted = projects.c.id == (project or person.chosen_project or "")
        in_order = (is_wanted.desc(), members.c.joined_at, projects.c.is_first.desc(), projects.c.id)
        if row := tx.first(_PROJECTS_OF_MEMBERS.where(members.c.user_id == person.id).order_by(*in_order).limit(1)):
            return _scope(row, Actor("user", person.id, person.email), _role_of_person(row), hashed(cookie))
    raise NotSignedInError("This session has ended. Sign in again.")


def _scope(row: AnyRow, actor: Actor, role: Role, session: str | None = None) -> Scope:
    permissions = permissions_in_project(role, Role(row.organisation_role) if session else None)
    return Scope(
        row.organisation_id, row.organisation_name, row.project_id, permissions, actor, role, row.user_id, session
    )
