"""Who belongs to an organisation, and in which role."""

from typing import Any, Literal

from sqlalchemy import Select, and_, select

from pitbird.accounts import audit
from pitbird.accounts.roles import Role, permissions_of
from pitbird.accounts.scope import ACCESS_CHANGED, Actor, Scope
from pitbird.accounts.tables import invitations, members, organisations, project_roles, projects, tokens, users
from pitbird.db.database import Tx
from pitbird.db.paging import Page, PageRequest, fetch_page
from pitbird.db.views import Moment, View
from pitbird.errors import ConflictError, NotFoundError
from pitbird.fields import Model


class RoleChange(Model):
    role: Role


class ProjectRoleChange(Model):
    role: Literal["editor", "admin"] | None
    """Null takes it away."""


class MemberView(View):
    id: str
    email: str
    name: str
    role: Role
    """In the organisation, and so in each of its projects."""
    project_role: Role | None
    """In this project, where the higher of the two counts."""
    joined_at: Moment


def list_members(tx: Tx, scope: Scope, wanted: PageRequest) -> Page[MemberView]:
    scope.require("member:view")
    rows, cursor = fetch_page(tx, _members_of(scope), users.c.email, wanted)
    return Page(items=[MemberView.model_validate(row) for row in rows], next=cursor)


def change_role(tx: Tx, scope: Scope, user: str, change: RoleChange) -> MemberView:
    scope.require("member:update")
    member = _to_change(tx, scope, user)
    scope.require_rank(change.role)
    if change.role is not Role.OWNER:
        _keep_an_owner(tx, scope, member)
    tx.execute(members.update().filter_by(organisation_id=scope.organisation, user_id=user).values(role=change.role))
    _withdraw_invitations(tx, scope, user, change.role)
    detail = {"email": member.email, "before": member.role, "role": change.role}
    audit.record_for_organisation(tx, scope.organisation, scope.actor, "member.role_changed", user, **detail)
    return member.model_copy(update={"role": change.role})


def change_project_role(tx: Tx, scope: Scope, user: str, change: ProjectRoleChange) -> MemberView:
    scope.require("member:update")
    member = _to_change(tx, scope, user)
    tx.execute(scope.delete(project_roles).filter_by(user_id=user))
    if change.role:
        scope.require_rank(Role(change.role))
        tx.execute(scope.insert(project_roles).values(user_id=user, role=change.role))
    audit.record(tx, scope, "member.project_role_changed", user, email=member.email, role=change.role)
    return member.model_copy(update={"project_role": change.role and Role(change.role)})


def remove_member(tx: Tx, scope: Scope, user: str) -> None:
    """Anybody may leave."""
    if not (scope.session and user == scope.person):
        scope.require("member:delete")
    member = _to_change(tx, scope, user)
    _keep_an_owner(tx, scope, member)
    ours = select(projects.c.id).where(projects.c.organisation_id == scope.organisation)
    theirs = tokens.update().where(tokens.c.project_id.in_(ours)).filter_by(user_id=user, revoked_at=None)
    detail = {"email": member.email, "tokens_revoked": tx.execute(theirs.values(revoked_at=tx.now)).rowcount}
    tx.execute(project_roles.delete().where(project_roles.c.project_id.in_(ours)).filter_by(user_id=user))
    tx.execute(members.delete().filter_by(organisation_id=scope.organisation, user_id=user))
    tx.execute(invitations.delete().filter_by(organisation_id=scope.organisation, email=member.email))
    _withdraw_invitations(tx, scope, user, None)
    if not tx.first(select(members).filter_by(user_id=user)):
        tx.execute(users.delete().filter_by(id=user))
    action = "member.left" if user == scope.actor.id else "member.removed"
    audit.record_for_organisation(tx, scope.organisation, scope.actor, action, user, **detail)


def admit(tx: Tx, organisation: str, person: Actor, role: Role) -> None:
    """Somebody who is a member already keeps the higher of the two roles."""
    membership = {"organisation_id": organisation, "user_id": person.id}
    if held := role_in(tx, organisation, person.id):
        role = max(role, held, key=Role.rank)
        tx.execute(members.update().filter_by(**membership).values(role=role))
    else:
        tx.execute(members.insert().values(**membership, role=role, joined_at=tx.now))
    audit.record_for_organisation(tx, organisation, person, "member.joined", person.id, email=person.name, role=role)


def role_in(tx: Tx, organisation: str, user: str) -> Role | None:
    role = tx.scalar(select(members.c.role).filter_by(organisation_id=organisation, user_id=user))
    return Role(role) if role else None


def roles_to_invite(held: Role | None) -> list[Role]:
    if held is None or "member:invite" not in permissions_of(held):
        return []
    return [role for role in Role if role.rank() <= held.rank()]


def _members_of(scope: Scope) -> Select[*tuple[Any, ...]]:
    here = and_(project_roles.c.user_id == users.c.id, project_roles.c.project_id == scope.project)
    shown = users.c.id, users.c.email, users.c.name, members.c.role, members.c.joined_at
    query = select(*shown, project_roles.c.role.label("project_role")).select_from(users.join(members))
    return query.outerjoin(project_roles, here).where(members.c.organisation_id == scope.organisation)


def _to_change(tx: Tx, scope: Scope, user: str) -> MemberView:
    # Two owners who remove each other must take turns, also where the database has several writers.
    tx.execute(select(organisations.c.id).filter_by(id=scope.organisation).with_for_update())
    row = tx.first(_members_of(scope).where(users.c.id == user))
    if not row:
        raise NotFoundError("member", user)
    scope.require_rank(Role(row.role))
    tx.signal(ACCESS_CHANGED)
    return MemberView.model_validate(row)


def _keep_an_owner(tx: Tx, scope: Scope, leaving: MemberView) -> None:
    owners = select(members).filter_by(organisation_id=scope.organisation, role=Role.OWNER)
    if leaving.role is Role.OWNER and not tx.first(owners.where(members.c.user_id != leaving.id)):
        raise ConflictError("The last owner stays. Make somebody else an owner first.", code="last_owner")


def _withdraw_invitations(tx: Tx, scope: Scope, inviter: str, held: Role | None) -> None:
    theirs = invitations.delete().filter_by(organisation_id=scope.organisation, invited_by=inviter)
    tx.execute(theirs.where(invitations.c.role.not_in(roles_to_invite(held))))
