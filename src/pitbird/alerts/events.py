from pitbird.projects.events import Event


class _AlertEvent(Event):
    id: str
    monitor: str | None
    name: str
    cause: str
    severity: str
    state: str


class AlertOpened(_AlertEvent):
    """An alert opened, or got worse."""

    type = "alert.opened"


class AlertEscalated(_AlertEvent):
    """Nobody acknowledged an alert in time."""

    type = "alert.escalated"


class AlertAcknowledged(_AlertEvent):
    """Somebody is looking into an alert."""

    type = "alert.acknowledged"


class AlertResolved(_AlertEvent):
    """An alert is over."""

    type = "alert.resolved"


class ChannelHealth(Event):
    """A channel began to fail, or works again."""

    type = "notification.health"
    id: str
    failing: bool


BY_TURN: dict[str, type[_AlertEvent]] = {
    "opened": AlertOpened,
    "escalated": AlertEscalated,
    "acknowledged": AlertAcknowledged,
    "resolved": AlertResolved,
}
