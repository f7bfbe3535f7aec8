"""Canary plans: the monitors that are flows, seen with their baselines and drift."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Any

from pydantic import Field
from sqlalchemy import ColumnElement

from pitbird.accounts.scope import Scope
from pitbird.checks.flow import Flow
from pitbird.checks.flow.plan import definition_of
from pitbird.db.database import AnyRow, Tx
from pitbird.db.paging import Page, PageRequest
from pitbird.drift.baselines import Baseline
from pitbird.drift.score import Drift, score
from pitbird.drift.trace import Trace
from pitbird.errors import ConflictError, InputError, NotFoundError
from pitbird.fields import Model
from pitbird.installation.settings import Settings
from pitbird.monitors import baselines, running, store
from pitbird.monitors.baselines import BaselineView
from pitbird.monitors.kind import MONITOR
from pitbird.monitors.views import MonitorFilters, MonitorStatus, MonitorView, describe
from pitbird.projects import resources
from pitbird.projects.kinds import Resource, ResourceView
from pitbird.projects.supplies import Supplies
from pitbird.projects.tags import TaggedFilters
from pitbird.reasons import PASSING
from pitbird.runs import checking
from pitbird.runs import service as runs
from pitbird.runs.service import RunFilters, RunRequest
from pitbird.runs.views import RunView, State
from pitbird.schema.monitors import Monitor


class PresentBaseline(BaselineView):
    outdated: bool
    """The flow was edited since, so runs are not compared with it."""


class PlanView(MonitorView):
    baseline: PresentBaseline | None
    drift: Drift | None
    """Of the last run against the present baseline. Null if they were not compared."""
    last_run: RunView | None
    """The last that finished."""


class PlanFilters(TaggedFilters):
    status: MonitorStatus | None = None

    def clauses(self, tx: Tx, scope: Scope) -> list[ColumnElement[bool]]:
        return MonitorFilters.model_construct(**dict(self), type="flow").clauses(tx, scope)


class Promotion(Model):
    run_id: Annotated[str, Field(min_length=1, max_length=100)] | None = None
    """Without it, the last run that finished."""
    others_too: bool = False
    """Accept the same change for every plan that takes the same steps on the same pages."""


def get(tx: Tx, scope: Scope, plan_id: str, *, archived_too: bool = False) -> Resource:
    scope.require("monitor:view")
    plan = resources.find(tx, scope, MONITOR.name, [plan_id]).get(plan_id)
    if not plan or not baselines.is_plan(plan) or (plan.archived_at and not archived_too):
        raise NotFoundError("canary plan", plan_id)
    return plan


def show(tx: Tx, scope: Scope, settings: Settings, plan_id: str) -> ResourceView:
    return resources.views_of(tx, scope, settings, PLAN, [get(tx, scope, plan_id)])[0]


def trigger(tx: Tx, scope: Scope, settings: Settings, plan_id: str, wanted: RunRequest) -> RunView:
    scope.require("monitor:run")
    return running.run_now(tx, scope, settings, get(tx, scope, plan_id).id, wanted)


def list_runs(tx: Tx, scope: Scope, plan_id: str, wanted: PageRequest) -> Page[RunView]:
    plan = get(tx, scope, plan_id, archived_too=True)
    return runs.list_page(tx, scope, RunFilters(**dict(wanted), kind=plan.kind, resource_id=plan.id))


def list_baselines(tx: Tx, scope: Scope, plan_id: str, wanted: PageRequest) -> Page[BaselineView]:
    return baselines.versions(tx, scope, get(tx, scope, plan_id, archived_too=True), wanted)


def promote(tx: Tx, scope: Scope, plan_id: str, run_id: str | None) -> BaselineView:
    scope.require("baseline:promote")
    plan = get(tx, scope, plan_id)
    last = runs.latest_finished(tx, scope, [plan.key]).get(plan.key)
    run = _passing(plan, runs.get(tx, scope, run_id) if run_id else last)
    runs.keep(tx, scope, run.id)
    trace = _trace_to_promote(tx, scope, plan, run)
    present = baselines.latest(tx, scope, [plan.key]).get(plan.key)
    if earlier := baselines.of_run(tx, scope, plan, run.id):
        if present and present.version != earlier.version:
            message = f"This run was version {earlier.version}, which has been replaced. Promote a newer run."
            raise ConflictError(message, code="superseded")
        return BaselineView.model_validate(earlier)
    baselines.add(tx, scope, [(plan, Baseline(version=present.version + 1 if present else 1, trace=trace))], run.id)
    if last and last.id != run.id:  # The app may have changed since.
        store.ask_for_looks(tx, {plan.key: tx.now})
    return BaselineView.model_validate(baselines.of_run(tx, scope, plan, run.id))


def can_promote(tx: Tx, scope: Scope, plan: Resource, run: RunView) -> bool:
    """Whether `promote` would make a new version of it."""
    try:
        _trace_to_promote(tx, scope, plan, _passing(plan, run))
    except (ConflictError, InputError):
        return False
    return not (plan.archived_at or baselines.of_run(tx, scope, plan, run.id))


def _trace_to_promote(tx: Tx, scope: Scope, plan: Resource, run: RunView) -> Trace:
    trace = runs.trace_of(tx, scope, run.id)
    if not trace or trace.definition != _definition(Supplies(tx, scope), plan):
        raise ConflictError("The flow was edited after this run. Trigger it, and promote that run.", code="outdated")
    return trace


def _passing(plan: Resource, run: RunView | None) -> RunView:
    if not run:
        raise ConflictError("This plan has no finished run yet. Trigger one first.", code="no_run")
    if (run.kind, run.resource_id) != (plan.kind, plan.id):
        raise ConflictError(f"The run {run.id} is not one of this plan.", code="other_plan")
    if run.status not in PASSING:
        outcome = run.status if run.state is State.FINISHED else run.state
        raise ConflictError(f"Only a passing run can be promoted, and {run.id} is {outcome}.", code="not_passing")
    return run


def _definition(supplies: Supplies, plan: Resource) -> str:
    """The digest that a trace has, which covers the shared steps too, and no value. Raises InputError."""
    return definition_of(flow_of(supplies, plan))


def flow_of(supplies: Supplies, plan: Resource) -> Flow:
    """With its shared steps in place. Raises InputError."""
    flow = supplies.unfilled(plan, checking.model_of(plan, Monitor))[0].flow
    assert flow
    return flow


def _describe(tx: Tx, scope: Scope, settings: Settings, found: Sequence[Resource]) -> list[dict[str, Any]]:
    keys = [plan.key for plan in found]
    present, last_runs = baselines.latest(tx, scope, keys), runs.latest_finished(tx, scope, keys)
    supplies = Supplies(tx, scope)
    described = describe(tx, scope, settings, found)
    for plan, fields in zip(found, described, strict=True):
        row, last = present.get(plan.key), last_runs.get(plan.key)
        baseline = PresentBaseline(**row._asdict(), outdated=_is_outdated(supplies, plan, row)) if row else None
        fields.update(baseline=baseline, last_run=last, drift=_drift(baseline, last))
    return described


def _is_outdated(supplies: Supplies, plan: Resource, row: AnyRow) -> bool:
    try:
        return baselines.baseline_of(row).trace.definition != _definition(supplies, plan)
    except InputError:  # Its runs say what is wrong.
        return False


def _drift(baseline: PresentBaseline | None, last: RunView | None) -> Drift | None:
    if not baseline or baseline.outdated or not last:
        return None
    if last.id == baseline.run_id:
        return score((), is_login=False)
    return last.drift if last.baseline_version == baseline.version else None


def _vet(monitor: Monitor) -> None:
    if not monitor.flow:
        raise ValueError("a canary plan needs a `flow`; other monitors are made at /api/monitors")
    if MONITOR.vet:
        MONITOR.vet(monitor)


PLAN = replace(MONITOR, vet=_vet, view=PlanView, describe=_describe, filters=PlanFilters)
