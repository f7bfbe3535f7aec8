"""Incidents: alerts that belong together. Those that a status page tells of are in `status_pages`."""

from typing import Annotated, Any

from fastapi import APIRouter, Query
from fastapi.responses import HTMLResponse

from pitbird.accounts.scope import Scope
from pitbird.db.database import Tx
from pitbird.db.paging import Page
from pitbird.incidents import service, services
from pitbird.incidents.service import IncidentFilters
from pitbird.incidents.views import IncidentSummary
from pitbird.installation.settings import Settings
from pitbird.web.gathering import names_of
from pitbird.web.visits import Viewer

router = APIRouter(prefix="/incidents")

_ALERTS_SHOWN, _RESOLVED_SHOWN = 20, 25


@router.get("")
async def incidents_page(viewer: Viewer, filters: Annotated[IncidentFilters, Query()]) -> HTMLResponse:
    return await viewer.show("incidents/list.html", _listed, filters)


@router.get("/{id}")
async def incident_page(viewer: Viewer, id: str) -> HTMLResponse:
    return await viewer.show("incidents/incident.html", _one, id)


def _listed(tx: Tx, scope: Scope, _: Settings, filters: IncidentFilters) -> dict[str, Any]:
    """Without a state, the first of the unresolved and of the resolved. Each leads on to a list of its own."""

    def page_of(**changes: Any) -> Page[IncidentSummary]:
        return service.list_page(tx, scope, filters.model_copy(update=changes))

    if filters.state:
        pages = {"chosen": page_of()}
    else:
        pages = {
            "unresolved": page_of(state=["open", "acknowledged"], after=None),
            "resolved": page_of(state=["resolved"], after=None, limit=_RESOLVED_SHOWN),
        }
    named = (id for page in pages.values() for one in page.items for id in one.services)
    return {"pages": pages, "names": names_of(tx, scope, "service", named)}


def _one(tx: Tx, scope: Scope, _: Settings, incident_id: str) -> dict[str, Any]:
    incident = service.summary(tx, scope, incident_id)
    return {
        "incident": incident,
        "was_merged": incident.id != incident_id,
        "entries": service.timeline(tx, scope, incident.id),
        "alerts": service.first_alerts(tx, scope, incident.id, _ALERTS_SHOWN),
        "survey": services.survey(tx, scope) if incident.services else None,
    }
