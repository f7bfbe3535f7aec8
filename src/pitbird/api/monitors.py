from typing import Any

from pitbird.api.calls import Caller
from pitbird.api.resources import resource_routes
from pitbird.monitors import bulk, service
from pitbird.monitors.kind import MONITOR
from pitbird.monitors.views import MonitorView

router = resource_routes(MONITOR)


@router.post("/bulk")
async def change_many_monitors(call: Caller, body: bulk.BulkChange) -> bulk.BulkOutcome:
    """Changes all of them, or none."""
    return await call.write(bulk.change_many, body)


@router.post("/{id}/pause", response_model=MonitorView)
async def pause_monitor(call: Caller, id: str) -> Any:
    """Stops its checks, and resolves its alerts."""
    return await call.write(service.set_paused, call.installation.settings, id, True)


@router.post("/{id}/resume", response_model=MonitorView)
async def resume_monitor(call: Caller, id: str) -> Any:
    return await call.write(service.set_paused, call.installation.settings, id, False)


@router.post("/{id}/rotate-ping-url", response_model=MonitorView)
async def rotate_ping_url(call: Caller, id: str) -> Any:
    """The old URL stops working at once."""
    return await call.write(service.rotate_ping_url, call.installation.settings, id)
