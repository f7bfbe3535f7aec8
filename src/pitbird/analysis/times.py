"""Times as an incident's notes have them: times of day, or full timestamps."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
from itertools import pairwise
from typing import Literal

from pitbird.units import format_duration

Style = Literal["a time of day", "a timestamp with a zone", "a timestamp with no zone"]

_DAY = 86400
_LONGEST_UNORDERED = 6 * 3600
_TIME_OF_DAY = re.compile(r"([01]?[0-9]|2[0-3]):([0-5][0-9])(?::([0-5][0-9](?:\.[0-9]{1,9})?))?")
_TIMESTAMP = re.compile(r"(?:19|[2-8][0-9])[0-9]{2}-[0-9]{2}-[0-9]{2}[Tt ][0-9]{2}:.*")


@dataclass(frozen=True, slots=True)
class Moment:
    seconds: float
    """Since midnight, or since 1970."""
    style: Style
    zone: tzinfo | None = None


def parse_moment(given: object) -> Moment:
    text = given.strip() if isinstance(given, str) else ""
    if parts := _TIME_OF_DAY.fullmatch(text):
        return Moment(int(parts[1]) * 3600 + int(parts[2]) * 60 + float(parts[3] or 0), "a time of day")
    try:
        stamp = datetime.fromisoformat(text.upper().replace(" UTC", "Z") if _TIMESTAMP.fullmatch(text) else "")
    except ValueError:
        got = f", got {text!r:.60}" if text else ""
        raise ValueError(f"expected a time such as 14:42, 14:42:30 or 2026-03-01T14:42:00Z{got}") from None
    if stamp.tzinfo is None:
        return Moment(stamp.replace(tzinfo=UTC).timestamp(), "a timestamp with no zone")
    return Moment(stamp.timestamp(), "a timestamp with a zone", stamp.tzinfo)


def on_one_line(moments: Sequence[Moment]) -> list[float]:
    """Seconds that can be compared, with a day added to times after midnight. Raises ValueError if that is unclear."""
    seconds = [moment.seconds for moment in moments]
    if not moments or moments[0].style != "a time of day":
        return seconds
    ordered = sorted(seconds)
    pause, first = max((later - earlier, later % _DAY) for earlier, later in pairwise([*ordered, ordered[0] + _DAY]))
    if _DAY - pause <= _LONGEST_UNORDERED:
        return [second + _DAY * (second < first) for second in seconds]
    as_listed = [second + _DAY * (second < seconds[0]) for second in seconds]
    if as_listed != sorted(as_listed):
        raise ValueError(
            f"times of day that span more than {format_duration(_LONGEST_UNORDERED)} must be in order and within "
            "one day, or it is unclear where midnight falls; full timestamps may come in any order"
        )
    return as_listed


@dataclass(frozen=True, slots=True)
class Clock:
    """Spells times in the way that the description does."""

    like: Moment
    span: float

    def full(self, seconds: float) -> str:
        """Enough to look it up in a log."""
        if self.like.style == "a time of day":
            return self.short(seconds)
        stamp = self._local(seconds).replace(tzinfo=self.like.zone)
        return stamp.isoformat(timespec="seconds").replace("+00:00", "Z")

    def short(self, seconds: float) -> str:
        of_day = self._local(seconds).time()
        if self.like.style == "a time of day":
            return of_day.isoformat("seconds" if of_day.second else "minutes")
        return self.full(seconds) if self.span >= _DAY else of_day.isoformat("seconds")

    def _local(self, seconds: float) -> datetime:
        return datetime.fromtimestamp(seconds, self.like.zone or UTC)


def lasting(seconds: float) -> str:
    return format_duration(round(seconds, 1 if seconds < 60 else None))
