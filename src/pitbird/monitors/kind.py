"""The kind `monitor`."""

from collections.abc import Iterator

from pitbird.checks.served import check_schedule
from pitbird.monitors import lifecycle, placing
from pitbird.monitors.views import MonitorFilters, MonitorView, describe
from pitbird.projects.kinds import Kind, Link
from pitbird.schema.monitors import SERVER, Monitor, places_of

_MOST_IN_A_ROW, _MOST_LOCATIONS = 1000, 30


def _links(monitor: Monitor) -> Iterator[Link]:
    for channel in monitor.notify + (monitor.escalate.to if monitor.escalate else ()):
        yield Link("notification", channel)
    for needed in monitor.depends_on:
        yield Link("monitor", needed)


def _vet(monitor: Monitor) -> None:
    if monitor.heartbeat and places_of(monitor.locations) != [SERVER]:
        raise ValueError("a heartbeat takes no locations: its job pings the server, and nothing is run")
    if len(monitor.locations) > _MOST_LOCATIONS:
        raise ValueError(f"a monitor can have {_MOST_LOCATIONS} locations at most")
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
    mistakes=placing.unknown_locations,
    saved=lifecycle.saved,
    archived=lifecycle.archived,
    view=MonitorView,
    describe=describe,
    filters=MonitorFilters,
)
