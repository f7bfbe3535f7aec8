"""Whether a maintenance window is open. A recurring one goes by the local clock alone, and so holds its hours."""

from datetime import datetime, timedelta
from typing import NamedTuple
from zoneinfo import ZoneInfo

from cronsim import CronSim

from pitbird.runs.cron import NEVER
from pitbird.schema.maintenance import Maintenance


class Opening(NamedTuple):
    is_open: bool
    until: float
    """When that may change, unless the clocks change first."""


class Span(NamedTuple):
    start: float
    end: float


def opening(window: Maintenance, now: float) -> Opening:
    if window.start and window.end:
        start, end = window.moment(window.start), window.moment(window.end)
        return Opening(start <= now < end, start if now < start else end if now < end else NEVER)
    local, begins, length = _by_the_local_clock(window, now)
    if begins is None:
        return Opening(False, NEVER)
    is_open = begins <= local
    return Opening(is_open, now + ((begins + length if is_open else begins) - local).total_seconds())


def next_span(window: Maintenance, now: float) -> Span | None:
    """Its present time, or else its next."""
    if window.start and window.end:
        span = Span(window.moment(window.start), window.moment(window.end))
        return span if now < span.end else None
    _, begins, length = _by_the_local_clock(window, now)
    return Span(window.moment(begins.isoformat()), window.moment((begins + length).isoformat())) if begins else None


def _by_the_local_clock(window: Maintenance, now: float) -> tuple[datetime, datetime | None, timedelta]:
    """Now, the start of its present or next time, and its length."""
    local = datetime.fromtimestamp(now, ZoneInfo(window.timezone)).replace(tzinfo=None)
    length = timedelta(seconds=window.duration or 0.0)
    return local, next(CronSim(window.cron or "", local - length), None), length
