"""A project's monitors, as Prometheus reads them."""

from prometheus_client import generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from pitbird.accounts.scope import Scope
from pitbird.db.database import Tx
from pitbird.monitors import store
from pitbird.projects.tables import resources
from pitbird.reasons import Status

_UP = {Status.UP.value: 1, Status.DEGRADED.value: 1, Status.DOWN.value: 0}


class _Gauges(Collector):
    def __init__(self) -> None:
        self.status = GaugeMetricFamily("pitbird_monitor_status", "1, for its status.", labels=["monitor", "status"])
        self.up = GaugeMetricFamily("pitbird_monitor_up", "1 if up or degraded, 0 if down.", labels=["monitor"])
        self.duration = GaugeMetricFamily("pitbird_monitor_duration_seconds", "Of its last check.", labels=["monitor"])

    def collect(self) -> list[GaugeMetricFamily]:
        return [self.status, self.up, self.duration]


def exposition(tx: Tx, scope: Scope) -> bytes:
    """A monitor that is neither up nor down has no `pitbird_monitor_up`, so that no rule takes it for either."""
    scope.require("metrics:view")
    active = (resources.c.kind == "monitor", resources.c.archived_at.is_(None))
    ids = {row.key: row.id for row in tx.all(scope.select(resources, resources.c.key, resources.c.id).where(*active))}
    gauges = _Gauges()
    for key, state in store.load(tx, ids).items():
        status = str(state.shown(tx.now))
        gauges.status.add_metric([ids[key], status], 1)
        if status in _UP:
            gauges.up.add_metric([ids[key]], _UP[status])
            if state.duration is not None:
                gauges.duration.add_metric([ids[key]], state.duration)
    return generate_latest(gauges)
