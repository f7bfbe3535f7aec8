"""What guards and canaries report, and the order to roll back."""

from typing import Annotated, Any

from fastapi import APIRouter, Path, Query

from pitbird.api.calls import Caller
from pitbird.db.paging import Page, PageRequest
from pitbird.deployments import orders, service, watches
from pitbird.deployments.views import CanaryReport, DeploymentDetail, DeploymentFilters, DeploymentView
from pitbird.guard.remote.protocol import (
    GUARD_PATTERN,
    ID_PATTERN,
    LONGEST_GUARD,
    Beat,
    Lineage,
    Opening,
    Reply,
    Takeover,
)

router = APIRouter(prefix="/api/deployments", tags=["deployments"])

NewId = Annotated[str, Path(pattern=ID_PATTERN)]


@router.get("")
async def list_deployments(call: Caller, filters: Annotated[DeploymentFilters, Query()]) -> Page[DeploymentView]:
    return await call.read(service.list_page, filters)


@router.get("/lineage")
async def get_guard_lineage(
    call: Caller, guard: Annotated[str, Query(pattern=GUARD_PATTERN, max_length=LONGEST_GUARD)]
) -> Lineage:
    return await call.read(watches.lineage, guard)


@router.get("/{id}")
async def get_deployment(call: Caller, id: str) -> DeploymentDetail:
    return await call.read(service.show, id)


@router.delete("/{id}", status_code=204)
async def delete_deployment(call: Caller, id: str) -> None:
    await call.write(service.remove, id)


@router.get("/{id}/record")
async def get_deployment_record(call: Caller, id: str, wanted: Annotated[PageRequest, Query()]) -> Page[dict[str, Any]]:
    return await call.read(service.record_page, id, wanted)


@router.post("/{id}/rollback", status_code=202)
async def order_rollback(call: Caller, id: str) -> DeploymentView:
    return await orders.order_rollback(call.installation.db, call.scope, id)


@router.put("/{id}/canary")
async def report_canary(call: Caller, id: NewId, report: CanaryReport) -> DeploymentView:
    return await call.write(service.report_canary, id, report)


@router.put("/{id}/watch", status_code=204)
async def open_watch(call: Caller, id: NewId, opening: Opening) -> None:
    await call.write(watches.open_watch, id, opening)


@router.put("/{id}/lease", status_code=204)
async def take_over_watch(call: Caller, id: str, takeover: Takeover) -> None:
    await call.write(watches.take_over, id, takeover)


@router.put("/{id}/heartbeat")
async def send_guard_heartbeat(call: Caller, id: str, beat: Beat) -> Reply:
    return await call.write(watches.beat, id, beat)
