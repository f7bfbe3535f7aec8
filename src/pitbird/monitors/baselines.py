"""A canary plan's baselines. Every version is kept, and the highest is the one that runs are compared with."""

from collections.abc import Collection, Mapping, Sequence
from typing import Literal

from sqlalchemy import ColumnElement, func, select

from pitbird.accounts import audit
from pitbird.accounts.scope import Scope
from pitbird.db.database import AnyRow, Tx
from pitbird.db.paging import Page, PageRequest, fetch_page
from pitbird.db.views import Moment, View
from pitbird.drift.baselines import Baseline
from pitbird.errors import InputError, NotFoundError
from pitbird.monitors import plans_drift, store
from pitbird.monitors.plan_tables import baselines
from pitbird.projects import resources
from pitbird.projects.events import Event, emit
from pitbird.projects.kinds import Resource
from pitbird.projects.tables import resources as resource_rows
from pitbird.runs.traces import pack, unpack

_HIGHEST_VERSION = 10**9

Standing = Literal["newer", "same", "superseded"]


class BaselineView(View):
    version: int
    run_id: str | None
    """Null if it came from a file, or was carried over from another plan."""
    promoted_at: Moment
    promoted_by: str


class BaselinePromoted(Event):
    """A canary plan has a new baseline."""

    type = "baseline.promoted"
    monitor: str
    version: int


def is_plan(resource: Resource) -> bool:
    return bool(resource.definition.get("flow"))


def baseline_of(row: AnyRow) -> Baseline:
    return Baseline(version=row.version, trace=unpack(row.trace))


def latest(tx: Tx, scope: Scope, keys: Sequence[int]) -> dict[int, AnyRow]:
    """By the monitor's key."""
    query = scope.select(baselines).where(_is_latest())
    return {row.monitor: row for row in tx.among(query, baselines.c.monitor, keys)}


def of_run(tx: Tx, scope: Scope, plan: Resource, run_id: str) -> AnyRow | None:
    return tx.first(scope.select(baselines).where(baselines.c.monitor == plan.key, baselines.c.run_id == run_id))


def versions(tx: Tx, scope: Scope, plan: Resource, wanted: PageRequest) -> Page[BaselineView]:
    scope.require("baseline:view")
    query = scope.select(baselines).where(baselines.c.monitor == plan.key)
    rows, cursor = fetch_page(tx, query, baselines.c.version, wanted, newest_first=True)
    return Page(items=[BaselineView.model_validate(row) for row in rows], next=cursor)


def before(tx: Tx, scope: Scope, plan: Resource, version: int) -> Baseline | None:
    earlier = scope.select(baselines).where(baselines.c.monitor == plan.key, baselines.c.version < version)
    row = tx.first(earlier.order_by(baselines.c.version.desc()).limit(1))
    return baseline_of(row) if row else None


def add(
    tx: Tx,
    scope: Scope,
    new: Sequence[tuple[Resource, Baseline]],
    run_id: str | None = None,
    still_drifting: Collection[int] = (),
) -> None:
    """Each must have a higher version than its plan has had. It ends the plan's drift, unless its key says not."""
    rows = [{"monitor": plan.key, "version": one.version, "trace": pack(one.trace)} for plan, one in new]
    tx.execute_many(
        scope.insert(baselines).values(run_id=run_id, promoted_at=tx.now, promoted_by=scope.actor.name), rows
    )
    entries = [("baseline.promoted", plan.id, {"version": one.version, "run": run_id}) for plan, one in new]
    audit.record_many(tx, scope, entries)
    emit(tx, scope, [BaselinePromoted(monitor=plan.id, version=one.version) for plan, one in new])
    plans_drift.accept(tx, scope, [plan for plan, _ in new if plan.key not in still_drifting])


def current(tx: Tx, scope: Scope) -> dict[str, Baseline]:
    """Of every plan in the project by its id, as `pitbird.baselines.json` would hold them."""
    scope.require("baseline:view")
    query = scope.select(baselines, baselines, resource_rows.c.id, resource_rows.c.definition).join(resource_rows)
    rows = tx.all(query.where(_is_latest(), resource_rows.c.archived_at.is_(None)))
    return {row.id: baseline_of(row) for row in rows if row.definition.get("flow")}


def standing(offered: Baseline, stored: Baseline | None) -> Standing:
    """A file has no dates, so versions decide. Of two that differ under one number, the server's stays."""
    if not stored or offered.version > stored.version:
        return "newer"
    return "same" if offered == stored else "superseded"


def import_all(tx: Tx, scope: Scope, offered: Mapping[str, Baseline]) -> dict[str, Standing]:
    """By the plan's id. Stores those that are `newer`, under their own version numbers."""
    scope.require("baseline:promote")
    plans = resources.find(tx, scope, "monitor", offered)
    for plan_id, baseline in offered.items():
        if not (plan := plans.get(plan_id)) or plan.archived_at or not is_plan(plan):
            raise NotFoundError("canary plan", plan_id)
        if baseline.version > _HIGHEST_VERSION:
            raise InputError(f"The baseline of {plan_id} has a version above {_HIGHEST_VERSION}.", code="invalid")
    stored = {key: baseline_of(row) for key, row in latest(tx, scope, [plan.key for plan in plans.values()]).items()}
    standings = {plan_id: standing(one, stored.get(plans[plan_id].key)) for plan_id, one in offered.items()}
    new = [(plans[plan_id], one) for plan_id, one in offered.items() if standings[plan_id] == "newer"]
    add(tx, scope, new)
    store.ask_for_looks(tx, {plan.key: tx.now for plan, _ in new})
    return standings


def _is_latest() -> ColumnElement[bool]:
    other = baselines.alias()
    highest = select(func.max(other.c.version)).where(other.c.monitor == baselines.c.monitor)
    return baselines.c.version == highest.scalar_subquery()
