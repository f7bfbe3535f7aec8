from typing import Annotated

from fastapi import APIRouter, Query

from pitbird.alerts import desk, log
from pitbird.alerts.views import AlertDetail, AlertView, DeliveryView
from pitbird.api.calls import Caller
from pitbird.db.paging import Page

router = APIRouter(prefix="/api", tags=["alerts"])


@router.get("/alerts")
async def list_alerts(call: Caller, filters: Annotated[desk.AlertFilters, Query()]) -> Page[AlertView]:
    """Newest first."""
    return await call.read(desk.list_page, call.installation.settings, filters)


@router.get("/alerts/{id}")
async def get_alert(call: Caller, id: str) -> AlertDetail:
    return await call.read(desk.show, call.installation.settings, id)


@router.post("/alerts/{id}/ack")
async def acknowledge_alert(call: Caller, id: str, body: desk.Remark | None = None) -> AlertView:
    """Stops reminders and escalation, until the alert gets worse."""
    return await call.write(desk.acknowledge, call.installation.settings, id, body.comment if body else None)


@router.post("/alerts/{id}/resolve")
async def resolve_alert(call: Caller, id: str, body: desk.Remark | None = None) -> AlertView:
    """The next bad run opens a new alert."""
    return await call.write(desk.resolve, call.installation.settings, id, body.comment if body else None)


@router.get("/deliveries")
async def list_deliveries(call: Caller, filters: Annotated[log.DeliveryFilters, Query()]) -> Page[DeliveryView]:
    """Newest first."""
    return await call.read(log.list_page, filters)
