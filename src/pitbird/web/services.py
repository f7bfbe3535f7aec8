"""Services, each with the reason for its health."""

from collections import Counter
from typing import Any

from pitbird.accounts.scope import Scope
from pitbird.db.database import Tx
from pitbird.incidents import service as incidents
from pitbird.incidents import services
from pitbird.incidents.health import WORST_FIRST, Level
from pitbird.incidents.kind import SERVICE
from pitbird.incidents.service import IncidentFilters
from pitbird.installation.settings import Settings
from pitbird.monitors.overview import tag_colours
from pitbird.projects import resources
from pitbird.projects.kinds import listed
from pitbird.projects.tables import resources as resources_table
from pitbird.projects.tags import TaggedFilters
from pitbird.web.gathering import picked, to_edit
from pitbird.web.resource_pages import resource_pages

_INCIDENTS_SHOWN = 5


class _Filters(TaggedFilters):
    health: Level | None = None


def _listed(tx: Tx, scope: Scope, _: Settings, filters: _Filters) -> dict[str, Any]:
    """All on one page, since a project has few, so that the worst come first."""
    survey, one = services.survey(tx, scope), resources_table.c
    query = scope.select(resources_table, one.id).where(one.kind == SERVICE.name, *filters.clauses(tx, scope))
    levels = {id: survey.healths[id].level for (id,) in tx.all(query) if id in survey.healths}
    shown = (id for id, level in levels.items() if filters.health in (None, level))
    ids = sorted(shown, key=lambda id: (WORST_FIRST.index(levels[id]), survey.services[id].name.casefold()))
    return {"survey": survey, "ids": ids, "counts": Counter(levels.values()), "levels": WORST_FIRST}


def _one(tx: Tx, scope: Scope, _: Settings, service_id: str) -> dict[str, Any]:
    one, survey = resources.get(tx, scope, SERVICE.name, service_id), services.survey(tx, scope)
    return {
        "one": one,
        "owners": survey.services[one.id].owners,
        "tags": listed(one.definition.get("tags")),
        "colours": tag_colours(tx, scope),
        "health": survey.health(tx, scope, one.id),
        "around": survey.dependencies(one.id),
        "incidents": incidents.list_page(tx, scope, IncidentFilters(service=one.id, limit=_INCIDENTS_SHOWN)),
    }


def _form(tx: Tx, scope: Scope, settings: Settings, service_id: str | None) -> dict[str, Any]:
    values = to_edit(tx, scope, settings, SERVICE, service_id)
    return values | {
        name: picked(tx, scope, kind, listed(values["stored"].get(name)))
        for name, kind in (("monitors", "monitor"), ("depends_on", "service"))
    }


router = resource_pages(
    SERVICE,
    _Filters,
    listed=("services/list.html", _listed),
    one=("services/service.html", _one),
    form=("services/form.html", _form),
)
