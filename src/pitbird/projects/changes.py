"""Saves and archives resources. The API and a deploy both come through `apply`."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from pydantic import ValidationError

from pitbird.accounts import audit
from pitbird.accounts.scope import Scope
from pitbird.accounts.tables import projects
from pitbird.db.database import Tx
from pitbird.errors import InputError
from pitbird.projects import resources
from pitbird.projects.events import ResourcesChanged, emit
from pitbird.projects.kinds import Kind, Saved
from pitbird.projects.tables import resources as table

CHANGED = "resources"
"""The topic that is signalled when any project's revision has gone up."""


class Change(NamedTuple):
    kind: Kind
    id: str
    definition: Any | None
    """As a user wrote it. None removes the resource."""


def apply(tx: Tx, scope: Scope, changes: Sequence[Change]) -> None:
    counted = projects.update().where(projects.c.id == scope.project).values(revision=projects.c.revision + 1)
    revision = tx.scalar(counted.returning(projects.c.revision))
    for kind, resource_id, definition in changes:
        before = resources.find(tx, scope, kind.name, [resource_id]).get(resource_id)
        this = scope.update(table).where(table.c.kind == kind.name, table.c.id == resource_id)
        action = "delete" if definition is None else "update" if before and not before.archived_at else "create"
        scope.require(f"{kind.name}:{action}")
        if definition is None:
            removed = resources.get(tx, scope, kind.name, resource_id)
            tx.execute(this.values(archived_at=tx.now, revision=revision))
            if kind.archived:
                kind.archived(tx, scope, [removed])
        else:
            try:
                model = kind.model.model_validate(definition)
                if kind.vet:
                    kind.vet(model)
            except (ValidationError, ValueError) as error:
                raise InputError(str(error), code="invalid") from None
            name = getattr(model, "name", None) or resource_id
            values = {"name": name, "definition": definition, "revision": revision, "updated_at": tx.now}
            new = scope.insert(table).values(kind=kind.name, id=resource_id, created_at=tx.now)
            tx.execute((this if before else new).values(archived_at=None, **values))
            if kind.saved:
                kind.saved(tx, scope, [Saved(resources.get(tx, scope, kind.name, resource_id), model, before)])
        audit.record(tx, scope, f"{kind.name}.{action}d", resource_id)
        emit(tx, scope, [ResourcesChanged(kind=kind.name, count=1, ids=[resource_id])])
    tx.signal(CHANGED)
