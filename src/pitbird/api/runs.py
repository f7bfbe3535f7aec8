"""Runs of every kind, and "run now" of a monitor."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from pitbird.api.attachments import attachment, described_as
from pitbird.api.calls import Caller
from pitbird.db.paging import Page
from pitbird.monitors import running
from pitbird.runs import service, waiting
from pitbird.runs.junit import junit_of
from pitbird.runs.service import RunFilters, RunRequest
from pitbird.runs.views import RunView

router = APIRouter(prefix="/api", tags=["runs"])

_LONGEST_WAIT_S = 60
_XML = "application/xml"


@router.get("/runs")
async def list_runs(call: Caller, filters: Annotated[RunFilters, Query()]) -> Page[RunView]:
    return await call.read(service.list_page, filters)


@router.get("/runs/{id}")
async def get_run(
    request: Request,
    call: Caller,
    id: str,
    wait: Annotated[float, Query(ge=0, le=_LONGEST_WAIT_S, description="Seconds to wait for it to end.")] = 0,
) -> RunView:
    if not wait:
        return await call.read(service.get, id)
    return await waiting.ended(call.installation.db, request.app.state.streams, call.scope, id, wait)


@router.get("/runs/{id}/junit", **described_as(_XML))
async def get_run_as_junit(
    call: Caller, id: str, strict: Annotated[bool, Query(description="Count `degraded` as a failure.")] = False
) -> Response:
    run = await call.read(service.get, id)
    return attachment(f"{run.id}.xml", await asyncio.to_thread(junit_of, run, strict), _XML)


@router.post("/runs/{id}/cancel")
async def cancel_run(call: Caller, id: str) -> RunView:
    return await call.write(service.cancel, id)


@router.post("/monitors/{id}/run", status_code=202)
async def run_monitor(call: Caller, id: str, body: RunRequest | None = None) -> RunView:
    return await call.write(running.run_now, call.installation.settings, id, body or RunRequest())
