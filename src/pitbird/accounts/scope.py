"""Whose data a call may touch, and what it may do there. Queries on tenant data start from a Scope."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from sqlalchemy import Delete, Insert, Select, Table, Update, select

from pitbird.accounts.roles import Role, least_role_for, permissions_of
from pitbird.accounts.tables import organisations, projects
from pitbird.db.database import Tx
from pitbird.errors import NotAllowedError


class Actor(NamedTuple):
    kind: Literal["token", "user", "system"]
    id: str
    name: str


SYSTEM = Actor("system", "system", "pitbird")
ACCESS_CHANGED = "access"
"""Signalled when somebody may have lost access, so that open streams ask again."""


@dataclass(frozen=True, slots=True)
class Scope:
    organisation: str
    organisation_name: str
    project: str
    permissions: frozenset[str]
    actor: Actor

    def may(self, permission: str) -> bool:
        return permission in self.permissions

    def require(self, permission: str) -> None:
        if not self.may(permission):
            raise NotAllowedError(f"This needs {permission}, which the role {least_role_for(permission)} has.")

    def select(self, table: Table, *columns: Any) -> Select[*tuple[Any, ...]]:
        return select(*columns or [table]).select_from(table).where(table.c.project_id == self.project)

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
