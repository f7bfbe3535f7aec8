"""How long an action or a delivery may take."""

from dataclasses import dataclass

from pitbird.analysis.description import Action, Description, Feedback
from pitbird.analysis.times import lasting

_DEFAULT_GRACE = {"channel": 60.0, "automated": 60.0, "human": 300.0}


@dataclass(frozen=True, slots=True)
class Allowance:
    interval: float
    grace: float
    is_stated: bool

    @classmethod
    def of_channel(cls, channel: Feedback) -> "Allowance":
        return cls._of(channel.every or 0, channel.grace, "channel")

    @classmethod
    def of_action(cls, action: Action, description: Description) -> "Allowance":
        """One that a page calls for is timed from that page, so no interval is added."""
        channels = description.channels_for(action).values() if action.when else ()
        return cls._of(
            min((channel.every for channel in channels if channel.every), default=0),
            description.grace if action.grace is None else action.grace,
            description.controllers[action.by].kind,
        )

    @classmethod
    def _of(cls, interval: float, grace: float | None, kind: str) -> "Allowance":
        return cls(interval, _DEFAULT_GRACE[kind] if grace is None else grace, grace is not None)

    @property
    def total(self) -> float:
        return self.interval + self.grace

    def __str__(self) -> str:
        grace = f"{'the' if self.is_stated else 'the default'} grace of {lasting(self.grace)}"
        return f"the interval of {lasting(self.interval)} plus {grace}" if self.interval else grace

    def premise_for(self, elapsed: float) -> str:
        """A default is a premise where it decides: with no grace, or twice as much, the class would be another."""
        decides = not self.is_stated and self.interval < elapsed <= self.total + self.grace
        return f"A grace of {lasting(self.grace)} is right; none is stated." if decides else ""
