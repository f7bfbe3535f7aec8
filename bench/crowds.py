"""Fills a database in bulk: the real services write one of a kind, and SQL copies it."""

from typing import Any

from sqlalchemy import CTE, ColumnElement, Table, Text, cast, func, literal, select, true

from pitbird.accounts.scope import Scope
from pitbird.alerts import gathering, outbox
from pitbird.alerts import service as alerting
from pitbird.alerts.channels import NOTIFICATION
from pitbird.alerts.tables import alerts, attempts, deliveries, notices, queues
from pitbird.alerts.troubles import Cause, Policy, Subject, Trouble
from pitbird.alerts.views import DeliveryState
from pitbird.db.database import Tx
from pitbird.installation.settings import Settings
from pitbird.locations import records
from pitbird.monitors.kind import MONITOR
from pitbird.monitors.maintenance import MAINTENANCE
from pitbird.monitors.tables import monitor_states, placements
from pitbird.projects.changes import Change, apply
from pitbird.projects.tables import links, resources
from pitbird.runs.history.tables import transitions

_NOWHERE = "http://127.0.0.1:9/"


def add_surroundings(tx: Tx, scope: Scope) -> None:
    """The channels `ops` and `spare`, 20 locations, and 100 maintenance windows that are far off."""
    for number in range(20):
        records.add(tx, scope, records.LocationRequest(id=f"site-{number}"))
    window = {"cron": "0 1 29 2 *", "duration": "1s", "tags": ["rare"]}
    channels = [Change(NOTIFICATION, name, {"webhook": _NOWHERE}) for name in ("ops", "spare")]
    apply(tx, scope, channels + [Change(MAINTENANCE, f"w{number}", window) for number in range(100)])


def add_monitors(tx: Tx, scope: Scope, prefix: str, count: int, **more: Any) -> None:
    """From `{prefix}0` on. They are up, and none is due for weeks."""
    definition = {"http": _NOWHERE, "every": "30d", "fail_after": 1, "tags": [prefix], "notify": ["ops"]} | more
    apply(tx, scope, [Change(MONITOR, f"{prefix}0", definition)])
    key = tx.scalar(select(resources.c.key).filter_by(id=f"{prefix}0"))
    is_up = {"reason": "ok", "message": "", "verdict": "up", "checked_at": tx.now, "fresh_until": tx.now + 86400}
    tx.execute(monitor_states.update().filter_by(monitor=key).values(status="up", look_at=None, **is_up))
    last, n = tx.scalar(select(func.max(resources.c.key))), _numbers(count).c.n
    name = prefix + cast(n, Text)
    _copy(tx, resources, resources.c.key == key, n, key=last + n, id=name, name="Shop " + name)
    for column in (links.c.source, monitor_states.c.monitor, placements.c.monitor, transitions.c.monitor):
        _copy(tx, column.table, column == key, n, **{column.name: last + n})


def add_alerts(tx: Tx, scope: Scope, settings: Settings, count: int, subject_of: Any) -> None:
    """Resolved ones, each with a delivery to `ops`. `subject_of` gives a monitor's id for an alert's number, in SQL."""
    first = Subject("monitor", tx.scalar(select(subject_of(literal(0)))), "Shop", Policy(("ops",)))
    alerting.report(tx, scope, [Trouble(first, Cause.DOWN, "critical", "down", "status: got 503", tx.now)])
    tx.execute(notices.update().values(at=0))
    gathering.gather(tx, settings, scope.project, "ops")
    alerting.clear(tx, scope, "monitor", [first.id], None, "recovered")
    tx.execute(notices.delete().filter_by(delivery=None))
    outbox.finish(tx, scope, "ops", DeliveryState.DELIVERED, None)
    tx.execute(queues.update().values(due_at=None))
    tx.execute(alerts.update().values(is_news=False))
    tx.execute(scope.insert(attempts).values(delivery=1, number=1, at=tx.now, outcome="delivered"))
    n = _numbers(count).c.n
    alert = "alr_" + cast(n, Text)
    _copy(tx, alerts, true(), n, key=n + 1, id=alert, subject_id=subject_of(n))
    _copy(tx, deliveries, true(), n, key=n + 1, id="msg_" + cast(n, Text))
    _copy(tx, attempts, true(), n, delivery=n + 1)
    _copy(tx, notices, true(), n, key=n + 1, alert=alert, delivery=n + 1)


def _numbers(end: int) -> CTE:
    """From 1, and without `end`."""
    numbers = select(literal(1).label("n")).cte(recursive=True)
    return numbers.union_all(select(numbers.c.n + 1).where(numbers.c.n < end - 1))


def _copy(tx: Tx, table: Table, which: ColumnElement[bool], n: Any, **changed: Any) -> None:
    columns = dict(table.c.items()) | changed
    copies = select(*columns.values()).select_from(table.join(n.table, true())).where(which)
    tx.execute(table.insert().from_select(list(columns), copies))
