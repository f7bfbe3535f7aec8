"""Organisations, which only the operator makes, and their projects."""

from sqlalchemy import select

from pitbird.accounts.scope import Scope, system_scope
from pitbird.accounts.tables import organisations, projects
from pitbird.db.database import Tx
from pitbird.db.tables import new_id

DEFAULT_NAME = "default"


def ensure_project(tx: Tx, organisation: str = DEFAULT_NAME, project: str = DEFAULT_NAME) -> Scope:
    """By their names. Makes what is missing."""
    owner = tx.scalar(select(organisations.c.id).where(organisations.c.name == organisation))
    if not owner:
        owner = new_id("org")
        tx.execute(organisations.insert().values(id=owner, name=organisation, created_at=tx.now))
    found = tx.scalar(select(projects.c.id).where(projects.c.organisation_id == owner, projects.c.name == project))
    if not found:
        found = new_id("prj")
        tx.execute(projects.insert().values(id=found, organisation_id=owner, name=project, created_at=tx.now))
    return system_scope(tx, found)
