"""Queues, reads and cancels runs, of any kind of resource."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import Annotated

from pydantic import Field
from sqlalchemy import func

from pitbird.accounts import audit
from pitbird.accounts.scope import Scope
from pitbird.checks.types import HEAVY_TYPES
from pitbird.db.database import AnyRow, Tx
from pitbird.db.paging import Page, PageRequest, fetch_page
from pitbird.db.tables import new_id
from pitbird.drift.trace import Trace
from pitbird.errors import ConflictError, NotFoundError, TooManyError
from pitbird.fields import Model
from pitbird.installation.settings import Settings
from pitbird.projects import resources as stored_resources
from pitbird.projects.events import emit
from pitbird.projects.kinds import Resource, listed
from pitbird.projects.tables import resources
from pitbird.reasons import Reason, Status
from pitbird.runs.ending import QUEUE, about, withdraw
from pitbird.runs.events import RunQueued
from pitbird.runs.tables import run_results, runs
from pitbird.runs.traces import unpack
from pitbird.runs.views import ACTIVE, SCHEDULED, RunView, State, Trigger, view_of, views_of

RESULTS_IN_A_PAGE = 10_000

_KINDS = ("monitor", "test", "job")
_RETRY_AFTER_S = 10


class RunFilters(PageRequest):
    kind: Annotated[str, Field(max_length=50)] | None = None
    """Such as `monitor`."""
    resource_id: Annotated[str, Field(max_length=200)] | None = None
    state: State | None = None
    status: Status | None = None
    results: bool = True
    """With `false`, each run's `results` is empty and its `drift` null."""


class RunRequest(Model):
    retry_rejected: bool = False
    """First forget the passwords that were rejected in this project's flows, so that they are tried again."""


def enqueue(
    tx: Tx,
    scope: Scope,
    resource: Resource,
    trigger: Trigger,
    *,
    retry_rejected: bool = False,
    location: int | None = None,
) -> RunView:
    """Checks no permission and no cap. For a scheduled run, returns the resource's active one if it has any."""
    if trigger in SCHEDULED:
        active = scope.select(runs).where(runs.c.state.in_(ACTIVE), runs.c.resource == resource.key)
        if found := tx.all(active.limit(1)):
            return views_of(tx, scope, found)[0]
    checks = listed(resource.definition["tests"]) if resource.kind == "job" else None
    executed = stored_resources.find(tx, scope, "test", checks).values() if checks else [resource]
    new = scope.insert(runs).values(
        id=new_id("run"),
        resource=resource.key,
        kind=resource.kind,
        resource_id=resource.id,
        trigger=trigger,
        retry_rejected=retry_rejected,
        needs_browser=any(one.definition.keys() & HEAVY_TYPES for one in executed),
        checks=checks,
        location=location,
        state=State.QUEUED,
        queued_at=tx.now,
    )
    run = tx.execute(new.returning(runs)).one()
    emit(tx, scope, [RunQueued(**about(run))])
    tx.signal(QUEUE)
    return view_of(run, [])


def request(
    tx: Tx,
    scope: Scope,
    settings: Settings,
    resource: Resource,
    trigger: Trigger = "manual",
    *,
    retry_rejected: bool = False,
    location: int | None = None,
) -> RunView:
    """A run that a person or a trigger key asks for. With a `location`, only its agent executes it."""
    scope.require(f"{resource.kind}:run")
    asked_for = (runs.c.state == State.QUEUED, runs.c.trigger.not_in(SCHEDULED))
    if (waiting := tx.scalar(scope.select(runs, func.count()).where(*asked_for))) >= settings.max_queued:
        message = f"This project's queue is full, with {waiting} waiting (--max-queued). Wait, or cancel a run."
        raise TooManyError(message, retry_after=_RETRY_AFTER_S, code="queue_full")
    run = enqueue(tx, scope, resource, trigger, retry_rejected=retry_rejected, location=location)
    audit.record(tx, scope, f"{resource.kind}.triggered", resource.id, run=run.id, retry_rejected=retry_rejected)
    return run


def count_scheduled(tx: Tx, scope: Scope, kind: str) -> int:
    """Of those that wait."""
    waiting = (runs.c.state == State.QUEUED, runs.c.kind == kind, runs.c.trigger.in_(SCHEDULED))
    return int(tx.scalar(scope.select(runs, func.count()).where(*waiting)))


def get(tx: Tx, scope: Scope, run_id: str) -> RunView:
    return views_of(tx, scope, [_row(tx, scope, run_id)])[0]


def list_page(tx: Tx, scope: Scope, filters: RunFilters) -> Page[RunView]:
    """The newest first."""
    scope.require("run:view")
    query = scope.select(runs)
    if filters.resource_id:
        is_named = (resources.c.kind.in_(_KINDS), resources.c.id == filters.resource_id)
        keys = [key for (key,) in tx.all(scope.select(resources, resources.c.key).where(*is_named))]
        query = scope.pick(runs).where(runs.c.resource.in_(keys))
    if filters.kind:
        query = query.where(runs.c.kind == filters.kind)
    if filters.state:
        query = query.where(runs.c.state == filters.state)
    if filters.status:
        query = query.where(runs.c.reason.in_([reason for reason in Reason if reason.status == filters.status]))
    rows, cursor = fetch_page(tx, query, runs.c.key, filters, newest_first=True)
    fitting = bisect_right(list(accumulate(len(row.checks or ()) for row in rows)), RESULTS_IN_A_PAGE)
    if filters.results and fitting < len(rows):
        rows, cursor = rows[:fitting], str(rows[fitting - 1].key)
    return Page(items=_views(tx, scope, rows, filters.results), next=cursor)


def latest_finished(tx: Tx, scope: Scope, keys: list[int], *, with_results: bool = True) -> dict[int, RunView]:
    """By the resource's key, for at most a page of them."""
    other = runs.alias()
    its_own = (other.c.resource == resources.c.key, other.c.state == State.FINISHED)
    newest = other.select().with_only_columns(other.c.key).where(*its_own).order_by(other.c.key.desc()).limit(1)
    for_each = scope.pick(resources, newest.scalar_subquery()).where(resources.c.key.in_(keys))
    rows = tx.all(scope.pick(runs).where(runs.c.key.in_(for_each)))
    return dict(zip((row.resource for row in rows), _views(tx, scope, rows, with_results), strict=True))


def cancel(tx: Tx, scope: Scope, run_id: str) -> RunView:
    """Its dispatcher learns of it by the signal, and stops it."""
    run = _row(tx, scope, run_id)
    scope.require(f"{run.kind}:run")
    if withdraw(tx, scope, run, "it was cancelled"):
        audit.record(tx, scope, "run.cancelled", run_id)
    elif run.state != State.CANCELLED:
        raise ConflictError("This run has already finished.", code="finished")
    return get(tx, scope, run_id)


def keep(tx: Tx, scope: Scope, run_id: str) -> None:
    """The run is never pruned after this."""
    tx.execute(scope.update(runs).where(runs.c.id == run_id).values(is_kept=True))


def trace_of(tx: Tx, scope: Scope, run_id: str) -> Trace | None:
    """What the run's flow met."""
    key = scope.select(runs, runs.c.key).where(runs.c.id == run_id).scalar_subquery()
    stored = tx.scalar(scope.select(run_results, run_results.c.trace).where(run_results.c.run == key))
    return unpack(stored) if stored else None


def _views(tx: Tx, scope: Scope, rows: Sequence[AnyRow], with_results: bool) -> list[RunView]:
    return views_of(tx, scope, rows) if with_results else [view_of(row, []) for row in rows]


def _row(tx: Tx, scope: Scope, run_id: str) -> AnyRow:
    scope.require("run:view")
    if not (row := tx.first(scope.select(runs).where(runs.c.id == run_id))):
        raise NotFoundError("run", run_id)
    return row
