"""Canary plans. They are edited, paused and removed as the monitors that they are."""

from typing import Annotated, Any

from fastapi import APIRouter, Body, Query

from pitbird.api.calls import Caller
from pitbird.db.paging import Page, PageRequest
from pitbird.monitors import plans
from pitbird.monitors.baselines import BaselineView
from pitbird.monitors.plans import PLAN, PlanFilters, PlanView, Promotion
from pitbird.monitors.plans_others import Promoted, accept
from pitbird.projects import editing, resources
from pitbird.projects.editing import Edit
from pitbird.runs.service import RunRequest
from pitbird.runs.views import RunView

router = APIRouter(prefix="/api/canary-plans", tags=["canary plans"])


@router.get("", response_model=Page[PlanView])
async def list_canary_plans(call: Caller, filters: Annotated[PlanFilters, Query()]) -> Any:
    return await call.read(resources.list_page, call.installation.settings, PLAN, filters)


@router.post("", response_model=PlanView, status_code=201)
async def create_canary_plan(call: Caller, body: Annotated[dict[str, Any], Body()]) -> Any:
    """Takes the body of a monitor that has a `flow`."""
    edit = Edit("create", PLAN, "", body)
    return await call.write(editing.save, call.installation.settings, edit, await call.read(editing.vet, edit))


@router.get("/{id}", response_model=PlanView)
async def get_canary_plan(call: Caller, id: str) -> Any:
    return await call.read(plans.show, call.installation.settings, id)


@router.post("/{id}/trigger", status_code=202)
async def trigger_canary_plan(call: Caller, id: str, body: RunRequest | None = None) -> RunView:
    return await call.write(plans.trigger, call.installation.settings, id, body or RunRequest())


@router.post("/{id}/baseline")
async def promote_baseline(call: Caller, id: str, body: Promotion | None = None) -> Promoted:
    return await call.write(accept, id, body or Promotion())


@router.get("/{id}/baselines")
async def list_baselines(call: Caller, id: str, wanted: Annotated[PageRequest, Query()]) -> Page[BaselineView]:
    """Newest first."""
    return await call.read(plans.list_baselines, id, wanted)


@router.get("/{id}/runs")
async def list_canary_plan_runs(call: Caller, id: str, wanted: Annotated[PageRequest, Query()]) -> Page[RunView]:
    """Newest first."""
    return await call.read(plans.list_runs, id, wanted)
