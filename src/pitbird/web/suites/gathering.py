"""What several of these pages read."""

from collections.abc import Iterable
from typing import Any

from pitbird.accounts.scope import Scope
from pitbird.db.database import Tx
from pitbird.installation.settings import Settings
from pitbird.monitors.overview import tag_colours
from pitbird.projects import resources
from pitbird.projects.kinds import Filters, Kind


def list_of(tx: Tx, scope: Scope, settings: Settings, kind: Kind, filters: Filters) -> dict[str, Any]:
    active = filters.model_copy(update={"archived": False})
    return {"page": resources.list_page(tx, scope, settings, kind, active), "colours": tag_colours(tx, scope)}


def one_of(tx: Tx, scope: Scope, settings: Settings, kind: Kind, resource_id: str) -> dict[str, Any]:
    return {"one": resources.show(tx, scope, settings, kind, resource_id), "colours": tag_colours(tx, scope)}


def names_of(tx: Tx, scope: Scope, kind: str, ids: Iterable[str]) -> dict[str, str]:
    """By id. What has been removed is left out, since it has no page."""
    return {one.id: one.name for one in resources.find(tx, scope, kind, set(ids)).values() if not one.archived_at}


def picked(tx: Tx, scope: Scope, kind: str, ids: list[str]) -> list[tuple[str, str]]:
    """Ids with their names, in the order given."""
    names = names_of(tx, scope, kind, ids)
    return [(one, names.get(one, one)) for one in ids]
