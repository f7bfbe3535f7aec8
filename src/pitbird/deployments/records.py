"""Reads back what a runner reported, in bounded time. A runner is a tenant's, so it may have sent anything."""

from typing import Any, NamedTuple

from pydantic_core import from_json
from sqlalchemy import func

from pitbird.accounts.scope import Scope
from pitbird.db.database import AnyRow, Tx
from pitbird.deployments import store
from pitbird.deployments.tables import deployment_events
from pitbird.deployments.views import DeploymentView
from pitbird.guard.record import Record
from pitbird.guard.remote.protocol import Written, event_of

_LARGEST, _MOST_SAMPLES, _MOST_HAPPENINGS = 6_000_000, 5000, 500


class Reported(NamedTuple):
    deployment: DeploymentView
    summary: dict[str, Any] | None = None
    """A canary's, once it has ended."""
    record: Record | None = None
    """A guard's, without its histograms."""
    is_outline: bool = False
    """The record is too large, so this is only its main events."""


def reported(tx: Tx, scope: Scope, id: str) -> Reported:
    scope.require("deployment:view")
    row = store.get(tx, scope, id)
    deployment = DeploymentView.model_validate(row)
    if row.kind == "canary":
        return Reported(deployment, summary=row.summary)
    outline = store.outline(row)
    if _is_too_large(tx, scope, row, outline):
        return Reported(deployment, record=outline, is_outline=True)
    events = deployment_events.c
    lines = scope.select(deployment_events, events.line).where(events.deployment == row.key).order_by(events.number)
    written = (_without_histograms(from_json(each.line)) for each in tx.all(lines))
    return Reported(deployment, record=Record(tuple(map(event_of, written))))


def _is_too_large(tx: Tx, scope: Scope, row: AnyRow, outline: Record) -> bool:
    if row.size > _LARGEST or row.events * max(len(outline.header.feeds), 1) > _MOST_SAMPLES:
        return True
    events = deployment_events.c
    others = scope.select(deployment_events, func.count()).where(
        events.deployment == row.key, events.event != "reading"
    )
    return bool(tx.scalar(others) > _MOST_HAPPENINGS)


def _without_histograms(event: Written) -> Written:
    """Histograms are most of a record, and slow to read. A mean needs only their total."""
    for sample in event.get("samples", {}).values():
        for counts in filter(None, (sample.get("canary"), sample.get("control"))):
            if buckets := counts.get("latency_buckets"):
                counts["latency_buckets"] = dict([buckets.popitem()])
    return event
