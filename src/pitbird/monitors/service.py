"""What can be asked of monitors, besides what every resource offers."""

from collections.abc import Iterable

from pitbird.accounts import audit
from pitbird.accounts.scope import Scope
from pitbird.db.database import Tx
from pitbird.errors import ConflictError
from pitbird.installation.settings import Settings
from pitbird.monitors import heartbeats, store
from pitbird.monitors.alerting import dependencies_of
from pitbird.monitors.dependencies import is_failing
from pitbird.monitors.kind import MONITOR
from pitbird.projects import resources
from pitbird.projects.changes import Change, apply
from pitbird.projects.kinds import Resource, ResourceView


def statuses(tx: Tx, scope: Scope, keys: Iterable[int]) -> dict[int, str]:
    """up, degraded, down, unknown, paused or maintenance. Never `up` when the last result is too old."""
    states = store.load(tx, keys).items()
    return {key: str(state.shown(tx.now)) for key, state in states if state.project_id == scope.project}


def silenced(tx: Tx, scope: Scope, resource: Resource) -> bool:
    """Whether it may raise no alert: it is paused, in maintenance, or a dependency is down."""
    state = store.load(tx, [resource.key])[resource.key]
    dependencies = dependencies_of(tx, scope, [resource])[resource.key]
    return state.paused or state.in_maintenance or any(is_failing(one, tx.now) for one in dependencies)


def set_paused(tx: Tx, scope: Scope, settings: Settings, monitor_id: str, paused: bool) -> ResourceView:
    """An edit of the definition's `paused`, so that there is one truth."""
    scope.require("monitor:update")
    monitor = resources.get(tx, scope, MONITOR.name, monitor_id)
    if store.load(tx, [monitor.key])[monitor.key].paused != paused:
        definition = {key: value for key, value in monitor.definition.items() if key != "paused"}
        apply(tx, scope, [Change(MONITOR, monitor_id, definition | {"paused": True} if paused else definition)])
    return resources.show(tx, scope, settings, MONITOR, monitor_id)


def rotate_ping_url(tx: Tx, scope: Scope, settings: Settings, monitor_id: str) -> ResourceView:
    scope.require("monitor:update")
    monitor = resources.get(tx, scope, MONITOR.name, monitor_id)
    if not monitor.definition.get("heartbeat"):
        raise ConflictError(f"{monitor_id!r} is not a heartbeat.", code="not_a_heartbeat")
    wait = heartbeats.load(tx, scope, [monitor.key])[monitor.key]
    token_hash, sealed_token = heartbeats.new_token(tx, monitor.key)
    heartbeats.save(tx, [wait._replace(token_hash=token_hash, sealed_token=sealed_token)])
    audit.record(tx, scope, "monitor.ping_url_rotated", monitor_id)
    return resources.show(tx, scope, settings, MONITOR, monitor_id)
