"""Runs of every kind."""

from typing import Annotated, Any

from fastapi import APIRouter, Query
from fastapi.responses import HTMLResponse

from pitbird.accounts.scope import Scope
from pitbird.db.database import Tx
from pitbird.installation.settings import Settings
from pitbird.projects import resources
from pitbird.projects.kinds import Link
from pitbird.projects.linking import by_kind
from pitbird.runs import service
from pitbird.runs.service import RunFilters
from pitbird.web.gathering import names_of
from pitbird.web.visits import Viewer

router = APIRouter(prefix="/runs")


@router.get("")
async def runs_page(viewer: Viewer, filters: Annotated[RunFilters, Query()]) -> HTMLResponse:
    return await viewer.show("suites/runs.html", _listed, filters)


@router.get("/{id}")
async def run_page(viewer: Viewer, id: str) -> HTMLResponse:
    return await viewer.show("suites/run.html", _run, id)


def _listed(tx: Tx, scope: Scope, settings: Settings, filters: RunFilters) -> dict[str, Any]:
    page = service.list_page(tx, scope, filters.model_copy(update={"results": False}))
    ran = by_kind(Link(run.kind, run.resource_id) for run in page.items)
    return {"page": page, "names": {kind: names_of(tx, scope, kind, ids) for kind, ids in ran.items()}}


def _run(tx: Tx, scope: Scope, settings: Settings, run_id: str) -> dict[str, Any]:
    run = service.get(tx, scope, run_id)
    # A run that has ended shows what it ran, which an edit in the queue may have changed.
    ids = [result["id"] for result in run.results]
    ids += (run.checks or [run.resource_id])[len(ids) :] if not run.finished_at else []
    check_kind = "monitor" if run.kind == "monitor" else "test"
    return {
        "run": run,
        "subject": resources.get(tx, scope, run.kind, run.resource_id, archived_too=True),
        "ids": ids,
        "check_kind": check_kind,
        "names": names_of(tx, scope, check_kind, ids),
    }
