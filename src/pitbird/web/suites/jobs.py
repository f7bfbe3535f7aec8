"""Jobs, with their form and their trigger keys."""

import shlex
from datetime import datetime
from typing import Annotated, Any
from urllib.parse import quote
from zoneinfo import ZoneInfo

from fastapi import APIRouter, Query
from fastapi.responses import HTMLResponse

from pitbird.accounts.scope import Scope
from pitbird.checks.served import check_schedule
from pitbird.db.database import Tx
from pitbird.db.paging import PageRequest
from pitbird.fields import Model
from pitbird.installation.settings import Settings
from pitbird.jobs import keys
from pitbird.jobs.kinds import JOB, TEST
from pitbird.projects import resources
from pitbird.projects.kinds import listed
from pitbird.projects.tags import TaggedFilters
from pitbird.runs import service as runs
from pitbird.runs.cron import NEVER, next_cron
from pitbird.runs.service import RunFilters
from pitbird.web.gathering import channel_choices, list_of, one_of, picked, to_edit
from pitbird.web.visits import Viewer

router = APIRouter()

_RUNS_SHOWN, _TIMES_SHOWN = 10, 3


class _Draft(Model):
    """The form asks for itself with these, to show when a schedule that is not saved yet would run."""

    cron: Annotated[str, Query(max_length=200)] | None = None
    timezone: Annotated[str, Query(max_length=100)] = "UTC"


@router.get("/jobs")
async def jobs_page(viewer: Viewer, filters: Annotated[TaggedFilters, Query()]) -> HTMLResponse:
    return await viewer.show("suites/jobs.html", list_of, JOB, filters)


@router.get("/jobs/{id}")
async def job_page(viewer: Viewer, id: str) -> HTMLResponse:
    return await viewer.show("suites/job.html", _job, id)


@router.get("/new/job")
async def new_job_page(viewer: Viewer, draft: Annotated[_Draft, Query()]) -> HTMLResponse:
    return await viewer.show("suites/job_form.html", _form, None, draft)


@router.get("/jobs/{id}/edit")
async def edit_job_page(viewer: Viewer, id: str, draft: Annotated[_Draft, Query()]) -> HTMLResponse:
    return await viewer.show("suites/job_form.html", _form, id, draft)


def _job(tx: Tx, scope: Scope, settings: Settings, job_id: str) -> dict[str, Any]:
    values = one_of(tx, scope, settings, JOB, job_id)
    job = values["one"]
    tests = list(resources.find(tx, scope, TEST.name, set(job.tests)).values())
    its_runs = RunFilters(kind=JOB.name, resource_id=job.id, limit=_RUNS_SHOWN, results=False)
    sees_keys = scope.may("trigger_key:view")
    trigger_url = f"{settings.public_url}/api/jobs/{quote(job.id)}/trigger"
    return values | {
        "tests": {test.id: test for test in resources.views_of(tx, scope, settings, TEST, tests)},
        "channels": picked(tx, scope, "notification", listed(job.definition.get("notify"))),
        "runs": runs.list_page(tx, scope, its_runs).items,
        "keys": keys.list_page(tx, scope, job.id, PageRequest(limit=1000)).items if sees_keys else None,
        "curl_line": f'curl -fsS -X POST -H "Authorization: Bearer $PITBIRD_TRIGGER_KEY" {shlex.quote(trigger_url)}',
        "cli_line": f"PITBIRD_URL={shlex.quote(settings.public_url)} pitbird jobs trigger {shlex.quote(job.id)}",
    }


def _form(tx: Tx, scope: Scope, settings: Settings, job_id: str | None, draft: _Draft) -> dict[str, Any]:
    values = to_edit(tx, scope, settings, JOB, job_id)
    return values | {
        "tests": picked(tx, scope, TEST.name, listed(values["stored"].get("tests"))),
        "channels": channel_choices(tx, scope),
        "next_runs": _next_runs(draft, tx.now),
    }


def _next_runs(draft: _Draft, now: float) -> str:
    if not draft.cron:
        return "It runs only when a person or a trigger key starts it."
    try:
        check_schedule(draft.cron, draft.timezone)
    except ValueError as error:
        return f"That is {error}."
    times: list[str] = []
    while len(times) < _TIMES_SHOWN and (now := next_cron(draft.cron, draft.timezone, now)) < NEVER:
        times.append(f"{datetime.fromtimestamp(now, ZoneInfo(draft.timezone)):%a %-d %b %Y, %H:%M}")
    return f"Next runs, in {draft.timezone}: {' · '.join(times)}" if times else "That time never comes."
