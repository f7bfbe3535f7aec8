"""Creates, replaces and removes one resource."""

from typing import Any

from pitbird.accounts.scope import Scope
from pitbird.db.database import Tx
from pitbird.db.tables import new_id
from pitbird.errors import ConflictError
from pitbird.installation.settings import Settings
from pitbird.projects import resources
from pitbird.projects.changes import Change, apply
from pitbird.projects.kinds import Kind, ResourceView


def create(tx: Tx, scope: Scope, settings: Settings, kind: Kind, body: dict[str, Any]) -> ResourceView:
    scope.require(f"{kind.name}:create")
    definition = dict(body)
    resource_id = definition.pop("id", None) or new_id(kind.name)
    taken = resources.find(tx, scope, kind.name, [resource_id]).get(resource_id)
    if taken and not taken.archived_at:
        raise ConflictError(f"There is already a {kind.name} {resource_id!r}.", code="exists")
    apply(tx, scope, [Change(kind, resource_id, definition)])
    return resources.show(tx, scope, settings, kind, resource_id)


def replace(
    tx: Tx, scope: Scope, settings: Settings, kind: Kind, resource_id: str, definition: dict[str, Any]
) -> ResourceView:
    scope.require(f"{kind.name}:update")
    resources.get(tx, scope, kind.name, resource_id)
    apply(tx, scope, [Change(kind, resource_id, definition)])
    return resources.show(tx, scope, settings, kind, resource_id)


def remove(tx: Tx, scope: Scope, kind: Kind, resource_id: str) -> None:
    apply(tx, scope, [Change(kind, resource_id, None)])
