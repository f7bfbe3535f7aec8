from pitbird.projects.events import Event


class HistoryPurged(Event):
    """A monitor's history was deleted."""

    type = "monitor.purged"
    monitor: str
