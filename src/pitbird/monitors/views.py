"""Monitors as the API shows and filters them."""

from collections.abc import Sequence
from typing import Any, Literal

from sqlalchemy import ColumnElement, case

from pitbird.accounts.scope import Scope
from pitbird.db.database import Tx
from pitbird.db.views import Moment, View
from pitbird.installation.settings import Settings
from pitbird.monitors import heartbeats, store
from pitbird.monitors.deadlines import Wait
from pitbird.monitors.state import MAINTENANCE, NO_DATA, PAUSED, State
from pitbird.monitors.tables import monitor_states
from pitbird.projects.kinds import Resource, ResourceView, listed
from pitbird.projects.tables import resources
from pitbird.projects.tags import TaggedFilters
from pitbird.reasons import Reason, Status

MonitorStatus = Literal["up", "degraded", "down", "unknown", "paused", "maintenance"]
MonitorType = Literal["http", "steps", "tcp", "dns", "tls", "ping", "flow", "heartbeat"]


class LastResult(View):
    status: Status
    reason: Reason
    message: str
    at: Moment
    duration_ms: float


class MonitorView(ResourceView):
    type: MonitorType
    tags: list[str]
    status: MonitorStatus
    """`unknown` also before the first result, and once the last is too old."""
    since: Moment
    last_result: LastResult | None
    ping_url: str | None = None
    """Of a heartbeat, for those who may change monitors."""
    late_at: Moment | None = None
    """When a heartbeat goes down unless it is pinged."""


class MonitorFilters(TaggedFilters):
    type: MonitorType | None = None
    status: MonitorStatus | None = None

    def clauses(self, tx: Tx, scope: Scope) -> list[ColumnElement[bool]]:
        wanted = [monitor_states.c.type == self.type] if self.type else []
        if self.status:
            wanted.append(shown_status(tx.now) == self.status)
        matching = scope.select(monitor_states, monitor_states.c.monitor).where(*wanted)
        return super().clauses(tx, scope) + ([resources.c.key.in_(matching)] if wanted else [])


def shown_status(now: float) -> ColumnElement[str]:
    """`State.shown`, in SQL."""
    status = monitor_states.c.status
    is_stale = (monitor_states.c.fresh_until < now) & status.not_in([PAUSED, MAINTENANCE])
    return case((is_stale | (status == NO_DATA), Status.UNKNOWN.value), else_=status)


def describe(tx: Tx, scope: Scope, settings: Settings, found: Sequence[Resource]) -> list[dict[str, Any]]:
    states = store.load(tx, (one.key for one in found))
    waits = heartbeats.load(tx, scope, (key for key, state in states.items() if state.type == "heartbeat"))
    return [
        {"tags": listed(one.definition.get("tags"))}
        | _of_state(states[one.key], tx.now)
        | (_of_wait(tx, scope, settings, states[one.key], wait) if (wait := waits.get(one.key)) else {})
        for one in found
    ]


def _of_state(state: State, now: float) -> dict[str, Any]:
    last, status = None, state.shown(now)
    if reason := state.last_reason:
        last = {"status": reason.status, "reason": reason, "message": state.message, "at": state.checked_at}
        last["duration_ms"] = round((state.duration or 0.0) * 1000, 2)
    since = state.since if state.status in (status, NO_DATA) else state.fresh_until
    return {"type": state.type, "status": str(status), "since": since, "last_result": last}


def _of_wait(tx: Tx, scope: Scope, settings: Settings, state: State, wait: Wait) -> dict[str, Any]:
    token = heartbeats.token_of(tx, wait) if scope.may("monitor:update") else None
    return {
        "ping_url": token and f"{settings.public_url}/api/ping/{token}",
        "late_at": None if state.paused else wait.deadline,
    }
