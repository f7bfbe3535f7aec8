"""The pages of causes, an investigation and connectors, and the values of the panel on an incident's."""

from typing import Any

from fastapi import APIRouter
from fastapi.responses import HTMLResponse

from pitbird.accounts.scope import Scope
from pitbird.assistance import service as assistance
from pitbird.db.database import Tx
from pitbird.db.paging import PageRequest
from pitbird.incidents import service as incidents
from pitbird.incidents.views import IncidentSummary
from pitbird.installation.settings import Settings
from pitbird.projects import resources
from pitbird.projects.kinds import Filters
from pitbird.triage import service
from pitbird.triage.connectors import CONNECTOR
from pitbird.web.rendering import templates
from pitbird.web.visits import Viewer

router = APIRouter()

_RANKED_AT_ONCE = 50
"""Alerts. An incident's page is read again at every event, which is too often to rank a large outage."""


@router.get("/incidents/{id}/causes")
async def causes_page(viewer: Viewer, id: str) -> HTMLResponse:
    return await viewer.show("triage/causes.html", _causes, id)


@router.get("/investigations/{id}")
async def investigation_page(viewer: Viewer, id: str) -> HTMLResponse:
    return await viewer.show("triage/investigation.html", _one, id)


@router.get("/connectors")
async def connectors_page(viewer: Viewer) -> HTMLResponse:
    return await viewer.show("triage/connectors.html", _connectors)


def _causes(tx: Tx, scope: Scope, _: Settings, id: str) -> dict[str, Any]:
    return {"incident": incidents.find(tx, scope, id), "report": service.triage(tx, scope, id)}


def _connectors(tx: Tx, scope: Scope, settings: Settings) -> dict[str, Any]:
    return {"connectors": resources.list_page(tx, scope, settings, CONNECTOR, Filters()).items}


def _one(tx: Tx, scope: Scope, _: Settings, id: str) -> dict[str, Any]:
    investigation = service.show(tx, scope, id)
    return {"investigation": investigation, "incident": incidents.find(tx, scope, investigation.incident)}


def _panel(tx: Tx, scope: Scope, settings: Settings, incident: IncidentSummary) -> dict[str, Any]:
    return {
        "report": service.triage(tx, scope, incident.id) if incident.alert_count <= _RANKED_AT_ONCE else None,
        "investigations": service.list_page(tx, scope, incident.id, PageRequest(limit=3)).items,
        "may_investigate": service.may_investigate(scope),
        "has_model": assistance.is_on(settings),
    }


templates.globals["triage_panel"] = _panel
