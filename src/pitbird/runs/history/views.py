"""The shapes of reports."""

from collections.abc import Mapping
from datetime import date
from typing import Annotated, Any, Generic

from pydantic import ConfigDict, Field

from pitbird.db.paging import Item, Page
from pitbird.db.views import Moment, View
from pitbird.reasons import Reason, Status
from pitbird.runs.history.blocks import NO_PHASE, REASONS
from pitbird.runs.history.evidence import Entry
from pitbird.runs.history.rollup import Rollup
from pitbird.runs.history.uptime import Outage, Totals

_PERCENTS = (50, 90, 95, 99)
_STATUSES = {reason.value: reason.status for reason in Reason}


class Ranged(View):
    model_config = ConfigDict(serialize_by_alias=True)

    start: Annotated[Moment, Field(serialization_alias="from")]
    to: Moment
    """Not included."""


class Report(Page[Item], Ranged, Generic[Item]):
    """A list, and the range that it is about."""


class Seconds(View):
    up: float
    degraded: float
    down: float
    unknown: float
    paused: float
    maintenance: float
    no_data: float


class Phases(View):
    dns_ms: float
    connect_ms: float
    tls_ms: float
    first_byte_ms: float


class Latency(Ranged):
    """Its range is what the roll-ups cover, which can differ from the one asked for. Percentiles are within 2%."""

    results: int
    count: int
    """The results that have a latency: those with a whole answer."""
    p50_ms: float | None = None
    p90_ms: float | None = None
    p95_ms: float | None = None
    p99_ms: float | None = None
    mean_ms: float | None = None
    min_ms: float | None = None
    max_ms: float | None = None
    phases: Phases | None = None
    """Means."""


class Period(Ranged):
    uptime: float | None
    """From 0 to 1: the time up or degraded, over that and the time down. Null if there was neither."""
    outages: int
    seconds: Seconds
    latency: Latency | None


class DayUptime(View):
    date: date
    uptime: float | None
    outages: int
    down_s: float
    degraded_s: float


class Named(View):
    id: str
    name: str


class MonitorUptime(Period, Named):
    days: list[DayUptime] | None = None
    recent: list[Status] | None = None
    """The statuses of the last results, oldest first, whatever the range."""


class OutageView(View):
    started_at: Moment
    ended_at: Moment | None
    """Null while it goes on."""
    duration_s: float
    reason: str | None
    message: str


class ResultView(View):
    at: Moment
    status: Status
    reason: Reason
    duration_ms: float
    timings: Phases | None
    location: str | None
    """Null for a monitor on the server alone, and once the location is deleted."""


class FailureView(View):
    first_at: Moment
    last_at: Moment
    count: int
    """How many results in a row, of those at its location that were not up, said just this."""
    status: Status
    reason: Reason
    message: str


def period_fields(start: int, end: int, totals: Totals) -> dict[str, Any]:
    """All of a Period but its latency."""
    spent = (*totals[:-1], end - start - sum(totals[:-1]))
    seconds = Seconds(**{status: length / 1000 for status, length in zip(Seconds.model_fields, spent, strict=True)})
    ends = {"start": start / 1000, "to": end / 1000}
    return ends | {"uptime": totals.uptime, "outages": totals.outages, "seconds": seconds}


def day_of(day: date, totals: Totals) -> DayUptime:
    down, degraded = totals.down / 1000, totals.degraded / 1000
    return DayUptime(date=day, uptime=totals.uptime, outages=totals.outages, down_s=down, degraded_s=degraded)


def latency_of(rollup: Rollup, start: float, end: float) -> Latency:
    figures: dict[str, Any] = {}
    if rollup.count:
        seconds = dict(zip((f"p{percent}" for percent in _PERCENTS), rollup.percentiles(*_PERCENTS), strict=True))
        seconds |= {"mean": rollup.total / rollup.count, "min": rollup.least, "max": rollup.greatest}
        figures = {f"{name}_ms": _ms(value) for name, value in seconds.items()}
    if rollup.with_phases:
        figures["phases"] = _phases([total / rollup.with_phases for total in rollup.phases])
    return Latency(start=start, to=end, results=rollup.results, count=rollup.count, **figures)


def outage_of(outage: Outage) -> OutageView:
    return OutageView(
        started_at=outage.start / 1000,
        ended_at=None if outage.end is None else outage.end / 1000,
        duration_s=outage.duration / 1000,
        reason=outage.stretch.reason,
        message=outage.stretch.message,
    )


def result_of(locations: Mapping[int, str], reading: tuple[Any, ...]) -> ResultView:
    at, code, duration, *phases, location = reading
    reason, timings = REASONS[code], None if phases[0] == NO_PHASE else _phases(phases)
    return ResultView(
        at=at,
        status=reason.status,
        reason=reason,
        duration_ms=_ms(duration),
        timings=timings,
        location=locations.get(location),
    )


def failure_of(entry: Entry) -> FailureView:
    return FailureView(**entry._asdict(), count=entry.times, status=_STATUSES[entry.reason])


def _phases(seconds: list[float]) -> Phases:
    return Phases(**dict(zip(Phases.model_fields, map(_ms, seconds), strict=True)))


def _ms(seconds: float) -> float:
    return round(seconds * 1000, 3)
