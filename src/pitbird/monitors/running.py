"""A monitor's runs: asking for one, executing it, and what its result does to the monitor."""

import asyncio
from typing import NamedTuple

from pitbird.accounts.scope import Scope
from pitbird.checks.flow.verdict import FlowResult, comparable
from pitbird.checks.result import Result
from pitbird.db.database import Tx
from pitbird.drift.baselines import Baseline
from pitbird.drift.score import Drift
from pitbird.drift.trace import Trace
from pitbird.errors import ConflictError, InputError
from pitbird.installation.parts import Installation
from pitbird.installation.settings import Settings
from pitbird.locations.tables import locations
from pitbird.monitors import baselines, plans_drift, store
from pitbird.monitors.recording import record
from pitbird.monitors.results import observation_of
from pitbird.monitors.tables import placements
from pitbird.projects import resources
from pitbird.projects.kinds import Resource
from pitbird.projects.supplies import Supplies
from pitbird.reasons import PASSING, Reason, Status
from pitbird.runs import checking
from pitbird.runs import service as runs
from pitbird.runs.ending import Entry
from pitbird.runs.handlers import Claim, Handler, NotWantedError, Report
from pitbird.runs.service import RunRequest
from pitbird.runs.views import SCHEDULED, RunView
from pitbird.schema.monitors import Monitor

_EDITED = "not compared: the flow was edited after its baseline, so promote a passing run"


class _Loaded(NamedTuple):
    monitor: Resource
    supplies: Supplies
    baseline: Baseline | None


def run_now(tx: Tx, scope: Scope, settings: Settings, monitor_id: str, wanted: RunRequest) -> RunView:
    scope.require("monitor:run")
    monitor = resources.get(tx, scope, "monitor", monitor_id)
    if monitor.definition.get("heartbeat"):
        raise ConflictError(f"{monitor_id!r} is a heartbeat: it is pinged, and never run.", code="not_runnable")
    location = None if store.load(tx, [monitor.key])[monitor.key].on_server else _last_heard(tx, scope, monitor)
    return runs.request(tx, scope, settings, monitor, retry_rejected=wanted.retry_rejected, location=location)


def _last_heard(tx: Tx, scope: Scope, monitor: Resource) -> int:
    """Of its locations. One is enough, and several would sign in at once."""
    placed = scope.select(locations, locations.c.key).join(placements, placements.c.location == locations.c.key)
    latest_first = placed.where(placements.c.monitor == monitor.key).order_by(locations.c.heard_at.desc().nulls_last())
    return int(tx.scalar(latest_first.limit(1)))


def reported(
    tx: Tx,
    scope: Scope,
    monitor: Resource,
    result: Result,
    trace: Trace | None,
    drift: Drift | None,
    baseline_version: int | None,
) -> Entry:
    """What is kept of an agent's run."""
    if not baselines.is_plan(monitor):
        return Entry(monitor.id, result)
    row = baselines.latest(tx, scope, [monitor.key]).get(monitor.key)
    if row and trace and result.status in PASSING and baselines.baseline_of(row).trace.definition != trace.definition:
        result.message += f"; {_EDITED}"
    return _kept_of(monitor, result, trace if trace and trace.passed else None, drift, baseline_version)


async def _execute(installation: Installation, claim: Claim, _: Report) -> Entry:
    loaded = await installation.db.read(_load, claim)
    monitor = loaded.monitor
    try:
        result = await _checked(installation, claim, loaded)
    except InputError as error:
        result = Result(Reason.INVALID, checking.storable(error.message))
    if baselines.is_plan(monitor):
        return _of_a_flow(loaded, result)
    return Entry(monitor.id, result, monitor.revision)


def _load(tx: Tx, claim: Claim) -> _Loaded:
    scope, run = claim
    monitor = resources.get(tx, scope, "monitor", run.resource_id, archived_too=True)
    if monitor.archived_at or monitor.definition.get("heartbeat"):
        raise NotWantedError("the monitor was removed before its turn came")
    state = store.load(tx, [monitor.key])[monitor.key]
    if not state.on_server:
        raise NotWantedError("the monitor was moved to an agent before its turn came")
    if run.trigger in SCHEDULED and state.paused:
        raise NotWantedError("the monitor was paused before its turn came")
    row = baselines.latest(tx, scope, [monitor.key]).get(monitor.key)
    return _Loaded(monitor, Supplies(tx, scope), baselines.baseline_of(row) if row else None)


async def _checked(installation: Installation, claim: Claim, loaded: _Loaded) -> Result:
    monitor, supplies, baseline = loaded
    ready = await asyncio.to_thread(checking.made_ready, supplies, monitor, Monitor)
    is_plan = baselines.is_plan(monitor)
    await checking.lift_holds(installation, claim)
    # Given an outdated baseline, the flow would advise a command that does nothing for a server.
    usable = {monitor.id: baseline} if is_plan and baseline and comparable(baseline, ready.prepared.spec) else {}
    result = await checking.checked(installation, claim.scope, ready, usable)
    if is_plan and baseline and not usable and result.status in PASSING:
        result.message += f"; {_EDITED}"
    return result


def _of_a_flow(loaded: _Loaded, result: Result) -> Entry:
    monitor, _, baseline = loaded
    trace = result.trace if isinstance(result, FlowResult) else None
    return _kept_of(monitor, result, trace, _drift_of(result), baseline.version if baseline else None)


def _kept_of(plan: Resource, result: Result, trace: Trace | None, drift: Drift | None, version: int | None) -> Entry:
    drift = drift if result.status is not Status.UNKNOWN else None
    safe = checking.of_a_flow(result, drift, version if drift else None)
    return Entry(plan.id, safe, plan.revision, trace if result.status in PASSING else None)


def _drift_of(result: Result) -> Drift | None:
    drift = (result.details or {}).get("drift")
    return Drift.model_validate(drift) if drift else None


def _finished(tx: Tx, claim: Claim, last: Entry) -> None:
    """Not by the bus, so that whoever sees the run finished sees its status and alerts too, and a kill loses none."""
    (scope, run), result = claim, last.result
    monitor = resources.get(tx, scope, "monitor", run.resource_id, archived_too=True)
    state = store.load(tx, [monitor.key])[monitor.key]
    # A run that its agent never reported is no word from that location.
    if state.paused or (run.location and last.revision is None):
        return
    if last.revision not in (None, monitor.revision):
        # The run that the edit asked for was not added, since this one was under way.
        if baselines.is_plan(monitor) and state.on_server and not run.location:
            runs.enqueue(tx, scope, monitor, "schedule")
        return
    at = run.started_at or tx.now
    is_comparable = last.trace is not None and _has_the_present_baseline(tx, scope, monitor, result)
    if result.reason is not Reason.DRIFT or is_comparable:
        record(tx, [observation_of(monitor.key, monitor.revision, at, result)._replace(location=run.location)])
    if is_comparable:
        plans_drift.sound(tx, scope, monitor, _drift_of(result), at)


def _has_the_present_baseline(tx: Tx, scope: Scope, plan: Resource, result: Result) -> bool:
    version = (result.details or {}).get("baseline_version")
    return version is None or version == baselines.latest(tx, scope, [plan.key])[plan.key].version


HANDLER = Handler(_execute, _finished)
