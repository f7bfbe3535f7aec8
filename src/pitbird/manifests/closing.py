"""Deletes a project: all that it has is archived, and nobody can reach it again. Retention removes its history."""

from dataclasses import replace

from sqlalchemy import func

from pitbird.accounts import organisations
from pitbird.accounts.scope import Scope, system_scope
from pitbird.db.database import Tx
from pitbird.errors import ConflictError
from pitbird.locations import records
from pitbird.manifests.kinds import KINDS
from pitbird.monitors import locating
from pitbird.projects import changes, resources
from pitbird.projects.tables import resources as table

MOST_RESOURCES = 20_000
"""They are archived in one transaction, in the server's own process."""


def delete_project(tx: Tx, scope: Scope, project: str) -> None:
    organisations.mark_deleted(tx, scope, project)
    inside = replace(system_scope(tx, project), actor=scope.actor)
    if tx.scalar(inside.select(table, func.count()).where(table.c.archived_at.is_(None))) > MOST_RESOURCES:
        message = f"This project has over {MOST_RESOURCES:,} resources. Run `pitbird destroy` for its manifests first."
        raise ConflictError(message, code="too_many")
    found = ((kind, one) for kind in KINDS for one in resources.active(tx, inside, kind.name))
    changes.apply(tx, inside, [changes.Change(kind, one.id, None) for kind, one in found])
    for location in records.keys_by_name(tx, inside):
        locating.delete(tx, inside, location)
