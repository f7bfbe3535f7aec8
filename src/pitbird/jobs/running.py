"""The runs of tests and jobs: asking for one, executing it, and its alerts."""

import asyncio
from typing import NamedTuple

from pitbird.accounts.scope import Scope
from pitbird.alerts import service as alerts
from pitbird.alerts.subjects import subject_of
from pitbird.alerts.troubles import Cause, Trouble
from pitbird.checks.result import Result
from pitbird.checks.types import Check
from pitbird.db.database import Tx
from pitbird.errors import InputError
from pitbird.installation.parts import Installation
from pitbird.installation.settings import Settings
from pitbird.jobs import latest
from pitbird.projects import resources
from pitbird.projects.kinds import Resource, listed
from pitbird.projects.supplies import Supplies
from pitbird.reasons import Reason, Status
from pitbird.runs import checking, ending
from pitbird.runs import service as runs
from pitbird.runs.ending import Entry
from pitbird.runs.handlers import Claim, Handler, NotWantedError, Report
from pitbird.runs.service import RunRequest
from pitbird.runs.views import RunView

_NOT_PASSING = (Status.DOWN, Status.UNKNOWN)


class _Loaded(NamedTuple):
    """As it stood when the run began, so that a deploy never mixes two versions in one run."""

    tests: list[Resource]
    definitions: dict[int, int]
    supplies: Supplies
    stops_on_failure: bool


def run_now(tx: Tx, scope: Scope, settings: Settings, kind: str, resource_id: str, wanted: RunRequest) -> RunView:
    scope.require(f"{kind}:run")
    resource = resources.get(tx, scope, kind, resource_id)
    return runs.request(tx, scope, settings, resource, retry_rejected=wanted.retry_rejected)


async def _execute(installation: Installation, claim: Claim, report: Report) -> Entry:
    loaded = await installation.db.read(_load, claim)
    if claim.run.checks and claim.run.checks != (ids := [test.id for test in loaded.tests]):
        await installation.db.write(ending.replan, claim.scope, claim.run, ids)
    await checking.lift_holds(installation, claim)
    *earlier, last = loaded.tests
    for test in earlier:
        entry = await _tested(installation, claim, loaded, test)
        if loaded.stops_on_failure and entry.result.status in _NOT_PASSING:
            return entry
        await report(entry)
    return await _tested(installation, claim, loaded, last)


def _load(tx: Tx, claim: Claim) -> _Loaded:
    scope, run = claim
    resource = resources.get(tx, scope, run.kind, run.resource_id, archived_too=True)
    if resource.archived_at:
        raise NotWantedError(f"the {run.kind} was removed before its turn came")
    ids = listed(resource.definition["tests"]) if run.kind == "job" else [resource.id]
    found = resources.find(tx, scope, "test", ids)
    definitions = latest.definitions(tx, scope, [test.key for test in found.values()])
    stops = bool(resource.definition.get("stop_on_failure"))
    return _Loaded([found[test_id] for test_id in ids], definitions, Supplies(tx, scope), stops)


async def _tested(installation: Installation, claim: Claim, loaded: _Loaded, test: Resource) -> Entry:
    try:
        ready = await asyncio.to_thread(checking.made_ready, loaded.supplies, test, Check)
        result = await checking.checked(installation, claim.scope, ready, {})
    except InputError as error:
        result = Result(Reason.INVALID, checking.storable(error.message))
    kept = checking.of_a_flow(result) if test.definition.get("flow") else result
    return Entry(test.id, kept, loaded.definitions[test.key])


def _job_finished(tx: Tx, claim: Claim, last: Entry) -> None:
    latest.note(tx, claim, last)
    scope, run = claim.scope, runs.get(tx, claim.scope, claim.run.id)
    job = resources.get(tx, scope, "job", run.resource_id, archived_too=True)
    if job.archived_at:
        return
    subject, at = subject_of(job), run.started_at or tx.now
    if run.status is Status.UNKNOWN:
        message = f"pitbird cannot tell whether this job passes: {run.message} ({run.id})"
        alerts.report(tx, scope, [Trouble(subject, Cause.UNKNOWN, "warning", run.status, message, at, at=at)])
    elif run.status is Status.DOWN:
        alerts.clear(tx, scope, "job", [job.id], [Cause.UNKNOWN], "run again", status=run.status)
        message = f"{run.message} ({run.id})"
        alerts.report(tx, scope, [Trouble(subject, Cause.DOWN, "critical", run.status, message, at, at=at)])
    else:
        alerts.clear(tx, scope, "job", [job.id], None, "passed", status=run.status)


HANDLERS = {"test": Handler(_execute, latest.note), "job": Handler(_execute, _job_finished, latest.note)}
