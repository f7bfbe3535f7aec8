"""Whose data a call may touch, and what it may do there. Queries on tenant data start from a Scope."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

from sqlalchemy import Delete, Insert, Select, Table, Update, select

from pitbird.accounts.roles import ORGANISATION_WIDE, Role, least_role_for, permissions_of
from pitbird.accounts.tables import organisations, projects
from pitbird.db.database import Tx
from pitbird.errors import NotAllowedError


class Actor(NamedTuple):
    kind: Literal["token", "key", "user", "system", "operator", "stranger"]
    id: str
    name: str


SYSTEM = Actor("system", "system", "pitbird")
OPERATOR = Actor("operator", "operator", "pitbird admin")
STRANGER = Actor("stranger", "stranger", "not signed in")
ACCESS_CHANGED = "access"
"""Signalled when somebody may have lost access, so that open streams ask again."""


@dataclass(frozen=True, slots=True)
class Scope:
    organisation: str
    organisation_name: str
    project: str
    permissions: frozenset[str]
    actor: Actor
    role: Role = Role.OWNER
    person: str | None = None
    """The id of who is signed in, or of who made the token."""
    session: str | None = field(default=None, repr=False)
    """The hash of the cookie, for a person who is signed in."""

    def may(self, permission: str) -> bool:
        return permission in self.permissions

    def require(self, permission: str) -> None:
        if self.may(permission):
            return
        holder = f"the role {least_role_for(permission)} has"
        if permission in ORGANISATION_WIDE:
            holder = f"an organisation's {least_role_for(permission)} has when signed in. A token is for one project"
        raise NotAllowedError(f"This needs {permission}, which {holder}.")

    def require_rank(self, role: Role) -> None:
        """To grant a role, or to change whoever has it."""
        if role.rank() > self.role.rank():
            raise NotAllowedError(f"This concerns the role {role}, which is above your own, {self.role}.")

    def require_session(self) -> None:
        if not self.session:
            raise NotAllowedError("This is for a person who is signed in, not for a token.")

    def moved_to(self, project: str) -> "Scope":
        """For the audit log of another project of the organisation. It permits nothing there."""
        return replace(self, project=project, permissions=frozenset())

    def select(self, table: Table, *columns: Any) -> Select[*tuple[Any, ...]]:
        return select(*columns or [table]).select_from(table).where(table.c.project_id == self.project)

    def pick(self, table: Table, *columns: Any) -> Select[*tuple[Any, ...]]:
        """`select`, for rows that are then named by a list of keys.

        SQLite takes a project for a few rows, and would walk through all of them. It uses no index for an expression.
        """
        return select(*columns or [table]).select_from(table).where(table.c.project_id + "" == self.project)

    def insert(self, table: Table) -> Insert:
        return table.insert().values(project_id=self.project)

    def update(self, table: Table) -> Update:
        return table.update().where(table.c.project_id == self.project)

    def delete(self, table: Table) -> Delete:
        return table.delete().where(table.c.project_id == self.project)


def system_scope(tx: Tx, project: str) -> Scope:
    """For the server's own work on one project."""
    owner = tx.execute(select(organisations).join(projects).where(projects.c.id == project)).one()
    return Scope(owner.id, owner.name, project, permissions_of(Role.OWNER), SYSTEM)
