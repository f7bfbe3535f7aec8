"""Alerts, and their deliveries."""

from typing import Annotated, Any

from fastapi import APIRouter, Query
from fastapi.responses import HTMLResponse

from pitbird.accounts.scope import Scope
from pitbird.alerts import desk
from pitbird.alerts.desk import AlertFilters
from pitbird.db.database import Tx
from pitbird.installation.settings import Settings
from pitbird.web.visits import Viewer

router = APIRouter(prefix="/alerts")


@router.get("")
async def alerts_page(viewer: Viewer, filters: Annotated[AlertFilters, Query()]) -> HTMLResponse:
    return await viewer.show("alerts/list.html", _listed, filters)


def _listed(tx: Tx, scope: Scope, settings: Settings, filters: AlertFilters) -> dict[str, Any]:
    return {"alerts": desk.list_page(tx, scope, settings, filters)}
