"""The kind `monitor`."""

from collections.abc import Iterator

from pitbird.alerts.subjects import subject_of
from pitbird.checks.served import check_schedule
from pitbird.monitors import lifecycle
from pitbird.monitors.views import MonitorFilters, MonitorView, describe
from pitbird.projects.kinds import Kind, Link
from pitbird.schema.monitors import Monitor

__all__ = ["MONITOR", "subject_of"]

THIS_SERVER = "local"

_MOST_IN_A_ROW = 1000


def _links(monitor: Monitor) -> Iterator[Link]:
    for channel in monitor.notify + (monitor.escalate.to if monitor.escalate else ()):
        yield Link("notification", channel)
    for needed in monitor.depends_on:
        yield Link("monitor", needed)


def _vet(monitor: Monitor) -> None:
    if monitor.script:
        raise ValueError("this server does not run scripts; use http, steps or flow")
    if elsewhere := [location for location in monitor.locations if location != THIS_SERVER]:
        raise ValueError(f"there is no location {elsewhere[0]!r}: checks run on this server alone, `{THIS_SERVER}`")
    schedule = monitor.heartbeat or monitor
    check_schedule(schedule.cron, schedule.timezone)
    if max(monitor.fail_after, monitor.recover_after) > _MOST_IN_A_ROW:
        raise ValueError(f"fail_after and recover_after can be {_MOST_IN_A_ROW} at most")


MONITOR = Kind(
    "monitor",
    "monitors",
    Monitor,
    links=_links,
    vet=_vet,
    saved=lifecycle.saved,
    archived=lifecycle.archived,
    view=MonitorView,
    describe=describe,
    filters=MonitorFilters,
)
