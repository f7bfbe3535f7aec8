"""Maintenance windows: times in which monitors raise no alert, and which count neither as uptime nor as downtime."""

from datetime import datetime
from typing import Annotated, Self
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, model_validator

from pitbird.checks.served import Cron, Timezone, check_schedule
from pitbird.fields import Model, PositiveDuration, Text, Texts


def _check_time(text: str) -> str:
    try:
        is_usable = 1971 <= datetime.fromisoformat(text).year <= 9000
    except ValueError:
        is_usable = False
    if not is_usable:
        raise ValueError("expected a time such as 2030-01-31 22:00 or 2030-01-31T22:00:00Z")
    return text


LocalTime = Annotated[str, AfterValidator(_check_time)]


class Maintenance(Model):
    """A window has `start` and `end`, or `cron` and `duration`. It covers `monitors` and `tags`, or `all`."""

    name: Text | None = None
    """For people."""
    start: LocalTime | None = None
    """When a single window begins, such as `2030-01-31 22:00`."""
    end: LocalTime | None = None
    """When a single window ends."""
    cron: Cron | None = None
    """When a recurring window begins."""
    duration: PositiveDuration | None = None
    """How long a recurring window lasts, by the local clock."""
    timezone: Timezone = "UTC"
    """For `cron`, and for a `start` or `end` without an offset."""
    monitors: Texts = ()
    """Ids of the monitors that it covers."""
    tags: Texts = ()
    """It covers monitors with any of these."""
    all: bool = False
    """It covers every monitor of the project."""

    def moment(self, text: str) -> float:
        """`start` or `end`, in seconds since 1970."""
        written = datetime.fromisoformat(text)
        return written.replace(tzinfo=written.tzinfo or ZoneInfo(self.timezone)).timestamp()

    @model_validator(mode="after")
    def _says_when_and_what(self) -> Self:
        check_schedule(self.cron, self.timezone)
        given = {name for name in ("start", "end", "cron", "duration") if getattr(self, name)}
        if given not in ({"start", "end"}, {"cron", "duration"}):
            raise ValueError("needs either start and end, or cron and duration")
        if self.start and self.end and self.moment(self.end) <= self.moment(self.start):
            raise ValueError("must end after its start")
        if self.all == bool(self.monitors or self.tags):
            raise ValueError("needs monitors or tags, or else `all: true`")
        return self
