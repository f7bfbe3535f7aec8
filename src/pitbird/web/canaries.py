"""Canary plans: their baselines, runs and drift."""

from typing import Annotated, Any

from fastapi import APIRouter, Query
from fastapi.responses import HTMLResponse
from pydantic import Field

from pitbird.accounts.scope import Scope
from pitbird.db.database import Tx
from pitbird.db.paging import PageRequest
from pitbird.drift import score
from pitbird.errors import NotFoundError
from pitbird.installation.settings import Settings
from pitbird.monitors import plans
from pitbird.monitors.plans import PLAN, PlanFilters, PlanView
from pitbird.projects import resources
from pitbird.runs import service as runs
from pitbird.runs.service import RunFilters
from pitbird.runs.views import ACTIVE
from pitbird.web.gathering import unresolved_alerts
from pitbird.web.visits import Viewer

router = APIRouter(prefix="/canaries")

_LISTED_RUNS, _LISTED_BASELINES = 15, 20


class _Wanted(PageRequest):
    run: Annotated[str, Field(max_length=200)] | None = None
    """The run whose findings are shown, if not the last."""


@router.get("")
async def canaries_page(viewer: Viewer, filters: Annotated[PlanFilters, Query()]) -> HTMLResponse:
    return await viewer.show("canaries/list.html", _listed, filters)


@router.get("/{id}")
async def canary_page(viewer: Viewer, id: str, wanted: Annotated[_Wanted, Query()]) -> HTMLResponse:
    return await viewer.show("canaries/plan.html", _one, id, wanted)


def _listed(tx: Tx, scope: Scope, settings: Settings, filters: PlanFilters) -> dict[str, Any]:
    return {"plans": resources.list_page(tx, scope, settings, PLAN, filters)}


def _one(tx: Tx, scope: Scope, settings: Settings, plan_id: str, wanted: _Wanted) -> dict[str, Any]:
    # Old alerts link to plans that have been deleted since.
    found = plans.get(tx, scope, plan_id, archived_too=True)
    [plan] = resources.views_of(tx, scope, settings, PLAN, [found])
    assert isinstance(plan, PlanView)
    run = runs.get(tx, scope, wanted.run) if wanted.run else plan.last_run
    if run and (run.kind, run.resource_id) != (found.kind, found.id):
        raise NotFoundError("run of this plan", run.id)
    active = (RunFilters(kind=found.kind, resource_id=found.id, state=state, limit=1) for state in reversed(ACTIVE))
    return {
        "plan": plan,
        "run": run,
        "is_promotable": run and scope.may("baseline:promote") and plans.can_promote(tx, scope, found, run),
        "under_way": next((one for filters in active for one in runs.list_page(tx, scope, filters).items), None),
        "runs": plans.list_runs(tx, scope, plan.id, PageRequest(limit=_LISTED_RUNS, after=wanted.after)),
        "baselines": plans.list_baselines(tx, scope, plan.id, PageRequest(limit=_LISTED_BASELINES)),
        "alerts": unresolved_alerts(tx, scope, settings, plan.id),
        "score": score,
    }
