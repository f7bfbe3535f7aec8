"""The range of a report: as a person asks for it, and as moments."""

import re
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from typing import Annotated, Literal
from zoneinfo import ZoneInfo

from pydantic import Field

from pitbird.checks.served import Timezone
from pitbird.errors import InputError
from pitbird.fields import Model
from pitbird.runs.history.uptime import milliseconds

Step = Literal["minute", "hour", "day"]
MOST_BUCKETS = 1500

_STEP_MS = {"minute": 60_000, "hour": 3_600_000, "day": 86_400_000}
_ONE_DAY = timedelta(days=1)
# A plus that was not escaped arrives as a space.
_MOMENT = re.compile(r"(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?)(Z|[-+ ]\d\d:\d\d)?)?", re.ASCII)

_Text = Annotated[str, Field(max_length=50, examples=["2026-03-01", "2026-03-01T12:00:00Z"])]


class RangeQuery(Model):
    start: Annotated[_Text | None, Field(alias="from")] = None
    """A date, or a time as RFC 3339 has it."""
    to: _Text | None = None
    """A date, which is included, or a time, which is not. Now if absent, and at the latest."""
    timezone: Annotated[Timezone, Field(max_length=100)] = "UTC"
    """For dates, for times without an offset, and for where days begin."""
    format: Literal["json", "csv"] = "json"
    """A CSV holds every page."""

    def moments(self, now: float, default_days: int | None, *, whole_days: bool = False) -> tuple[int, int]:
        """In milliseconds. Without `from` it is `default_days` long, or reaches back as far as can be."""
        zone, latest = ZoneInfo(self.timezone), milliseconds(now)
        end = _parse("to", self.to, zone) if self.to else None
        start = _parse("from", self.start, zone) if self.start else None
        if start is not None and end is not None and start > end:
            raise InputError("`from` is after `to`.", code="invalid")
        end = latest if end is None else min(max(end, 0), latest)
        if start is None and default_days and whole_days:
            start = _midnight(date_of(end - 1, zone) - (default_days - 1) * _ONE_DAY, zone)
        elif start is None:
            start = end - default_days * _STEP_MS["day"] if default_days else 0
        return min(max(start, 0), end), end


def edges_of(start: int, end: int, step: Step, timezone: str) -> list[int]:
    """The range, cut wherever a local minute, hour or day begins."""
    length, zone = _STEP_MS[step], ZoneInfo(timezone)
    if end - start > MOST_BUCKETS * length:
        raise InputError(f"That is more than {MOST_BUCKETS} {step}s. Ask for a shorter range.", code="invalid")
    if step == "day":
        first, last = date_of(start, zone), date_of(end, zone)
        cuts = {_midnight(first + days * _ONE_DAY, zone) for days in range(1, (last - first).days + 1)}
    else:
        cuts = set(range(start + (_midnight(date_of(start, zone), zone) - start) % length, end, length))
    return [start, *sorted(cut for cut in cuts if start < cut < end), end]


def step_for(start: int, end: int) -> Step:
    hours = (end - start) / _STEP_MS["hour"]
    return "minute" if hours <= 3 else "hour" if hours <= 7 * 24 else "day"


def date_of(moment: int, zone: ZoneInfo) -> date:
    return datetime.fromtimestamp(moment / 1000, zone).date()


def _midnight(day: date, zone: ZoneInfo) -> int:
    return milliseconds(datetime.combine(day, time(), zone).timestamp())


def _parse(name: str, text: str, zone: ZoneInfo) -> int:
    if found := _MOMENT.fullmatch(text.strip().upper()):
        day, clock, offset = found.groups()
        with suppress(ValueError, OverflowError):
            if not clock:
                return _midnight(date.fromisoformat(day) + (name == "to") * _ONE_DAY, zone)
            moment = datetime.fromisoformat(f"{day}T{clock}{(offset or '').replace(' ', '+')}")
            return milliseconds(moment.replace(tzinfo=moment.tzinfo or zone).timestamp())
    raise InputError(
        f"`{name}` takes a date such as 2026-03-01, or a time such as 2026-03-01T12:00:00Z.", code="invalid"
    )
