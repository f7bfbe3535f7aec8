"""What monitors add to a project's stream."""

from pitbird.projects.events import Event


class MonitorChanged(Event):
    """A monitor has another status."""

    type = "monitor.changed"
    monitor: str
    status: str
    reason: str | None
