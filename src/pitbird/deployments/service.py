"""Deployments as people see them, and a canary's report."""

import json
from typing import Any

from sqlalchemy import func, or_, select

from pitbird.accounts import audit
from pitbird.accounts.scope import Scope
from pitbird.db.database import Tx
from pitbird.db.paging import Page, PageRequest, fetch_page
from pitbird.db.pruning import delete_batch
from pitbird.deployments import pages, store
from pitbird.deployments.tables import deployment_events, deployments
from pitbird.deployments.views import CanaryReport, DeploymentDetail, DeploymentFilters, DeploymentView
from pitbird.errors import ConflictError, InputError
from pitbird.guard.lineage import MOST_REMEMBERED
from pitbird.installation.settings import Settings

_LONGEST_TIMELINE = 1000
_CANARY_GRACE_S = 300.0
_UNUSED_GUARD_S = 400 * 86400
_PRUNED_AT_ONCE = 50


def list_page(tx: Tx, scope: Scope, filters: DeploymentFilters) -> Page[DeploymentView]:
    scope.require("deployment:view")
    wanted = filters.model_dump(exclude=set(PageRequest.model_fields), exclude_none=True)
    columns = [deployments.c[name] for name in ("key", *DeploymentView.model_fields)]
    query = scope.select(deployments, *columns).where(*(deployments.c[name] == each for name, each in wanted.items()))
    rows, cursor = fetch_page(tx, query, deployments.c.key, filters, newest_first=True)
    return Page(items=[DeploymentView.model_validate(row) for row in rows], next=cursor)


def started_since(tx: Tx, scope: Scope, since: float, most: int) -> list[DeploymentView]:
    """Newest first."""
    scope.require("deployment:view")
    query = scope.select(deployments, *(deployments.c[name] for name in DeploymentView.model_fields))
    newest = query.where(deployments.c.started_at >= since).order_by(deployments.c.key.desc()).limit(most)
    return [DeploymentView.model_validate(row) for row in tx.all(newest)]


def show(tx: Tx, scope: Scope, id: str) -> DeploymentDetail:
    scope.require("deployment:view")
    row, events = store.get(tx, scope, id), deployment_events.c
    query = scope.select(deployment_events, events.line).where(events.deployment == row.key, events.event != "reading")
    timeline = [json.loads(each.line) for each in tx.all(query.order_by(events.number).limit(_LONGEST_TIMELINE))]
    return DeploymentDetail.model_validate(row._asdict() | {"timeline": timeline})


def record_page(tx: Tx, scope: Scope, id: str, wanted: PageRequest) -> Page[dict[str, Any]]:
    scope.require("deployment:view")
    query = scope.select(deployment_events).where(deployment_events.c.deployment == store.get(tx, scope, id).key)
    rows, cursor = fetch_page(tx, query, deployment_events.c.number, wanted)
    return Page(items=[json.loads(row.line) for row in rows], next=cursor)


def remove(tx: Tx, scope: Scope, id: str) -> None:
    """This is how a release that was rolled back is let through again."""
    scope.require("deployment:delete")
    row = store.get(tx, scope, id, locked=True)
    if row.status == "running":
        raise ConflictError("It is still running. Stop it first.", code="running")
    if row.paged_at is not None:
        pages.resolve(tx, scope, row, "the watch was deleted")
    tx.execute(scope.delete(deployment_events).where(deployment_events.c.deployment == row.key))
    tx.execute(scope.delete(deployments).where(deployments.c.key == row.key))
    audit.record(tx, scope, "deployment.deleted", id, name=row.name, release=row.release, outcome=row.outcome)


def report_canary(tx: Tx, scope: Scope, id: str, report: CanaryReport) -> DeploymentView:
    """The end needs no start before it, and nothing changes it afterwards."""
    scope.require("deployment:report")
    row = store.find(tx, scope, id, locked=True)
    if row and row.kind != "canary":
        raise ConflictError("That id is a guard's.", code="exists")
    if (report.verdict or report.summary) and not report.is_over:
        raise InputError("A verdict and a summary come only with `is_over`.", code="invalid")
    if row is None:
        lease_s = report.duration_s + _CANARY_GRACE_S
        values = {"name": report.url, "release": report.release, "started_at": tx.now - report.age_s}
        row = store.create(tx, scope, id=id, kind="canary", lease_s=lease_s, **values, **store.alive(tx, lease_s))
    if report.is_over and row.finished_at is None:
        reasons = (report.summary or {}).get("reasons")
        reason = store.storable(str(reasons[0])) if reasons and isinstance(reasons, list) else None
        ending = {"outcome": report.verdict, "reason": reason, "summary": report.summary}
        row = store.save(tx, scope, row, is_running=False, due_at=None, heard_at=tx.now, finished_at=tx.now, **ending)
    return DeploymentView.model_validate(row)


def prune(tx: Tx, settings: Settings) -> bool:
    """However short the retention, a guard that is in use keeps the watches that it would remember locally."""
    c, guard = deployments.c, (deployments.c.project_id, deployments.c.guard)
    if not tx.first(select(c.key).where(c.heard_at < tx.now - settings.retention).limit(1)):
        return False
    place = func.row_number().over(partition_by=guard, order_by=c.started_at.desc()).label("place")
    used_at = func.max(c.heard_at).over(partition_by=guard).label("used_at")
    ranked = select(c.key, c.guard, c.heard_at, c.is_running, place, used_at).subquery().c
    is_forgotten = or_(
        ranked.guard.is_(None), ranked.place > MOST_REMEMBERED, ranked.used_at < tx.now - _UNUSED_GUARD_S
    )
    old = select(ranked.key).where(ranked.heard_at < tx.now - settings.retention, ~ranked.is_running, is_forgotten)
    keys = [row.key for row in tx.all(old.order_by(ranked.key).limit(_PRUNED_AT_ONCE))]
    if delete_batch(tx, deployment_events, deployment_events.c.deployment.in_(keys)):
        return True
    tx.execute(deployments.delete().where(c.key.in_(keys)))
    return len(keys) == _PRUNED_AT_ONCE
