"""A monitor's history as reports. They cover archived monitors too."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from typing import Annotated, Any, Literal, TypeVar
from zoneinfo import ZoneInfo

from pydantic import Field

from pitbird.accounts import audit
from pitbird.accounts.scope import Scope
from pitbird.db.database import Tx
from pitbird.db.paging import PageRequest, fetch_page
from pitbird.errors import InputError
from pitbird.monitors import placing
from pitbird.monitors.state import MAINTENANCE, PAUSED
from pitbird.monitors.tables import monitor_states
from pitbird.projects import resources
from pitbird.projects.events import emit
from pitbird.projects.tables import resources as resource_table
from pitbird.projects.tags import TaggedFilters
from pitbird.runs.history import reading, retention, stretches, views
from pitbird.runs.history.compaction import LEAST_IN_WINDOW
from pitbird.runs.history.events import HistoryPurged
from pitbird.runs.history.ranges import RangeQuery, Step, date_of, edges_of, step_for
from pitbird.runs.history.uptime import Totals, milliseconds, outages_between, totals_between
from pitbird.runs.history.views import FailureView, Latency, MonitorUptime, OutageView, Period, Report, ResultView
from pitbird.runs.pruning import trim

Found = TypeVar("Found")
_Listed = list[tuple[str, Found]]
"""Each item with its cursor."""

_DEFAULT_DAYS = 30
_MOST_DAYS_IN_A_PAGE = 10_000
_MOST_MONITORS_IN_A_PAGE = 250


class ListQuery(RangeQuery, PageRequest):
    pass


class SeriesQuery(RangeQuery):
    by: Step | None = None
    """If absent, minutes for up to 3 hours, hours for up to 7 days, and else days."""


class UptimeQuery(RangeQuery, TaggedFilters):
    by: Literal["day"] | None = None
    """Gives each monitor's `days` instead of its latency."""
    recent: Annotated[int, Field(ge=0, le=LEAST_IN_WINDOW)] = 0
    """Adds the statuses of this many of each monitor's last results."""


def totals(tx: Tx, scope: Scope, keys: Sequence[int], edges: Sequence[int]) -> dict[int, list[Totals]]:
    """For each monitor, between each pair of edges: milliseconds in rising order, none after now."""
    scope.require("monitor:view")
    fresh_until = _fresh_until(tx, scope, keys)
    found = stretches.at_edges(tx, list(fresh_until), edges)
    return {key: totals_between(found.get(key, ()), edges, milliseconds(fresh_until.get(key, 0))) for key in keys}


def recent_statuses(tx: Tx, scope: Scope, keys: Sequence[int], count: int) -> dict[int, list[str]]:
    """For each monitor, those of its last `count` results, oldest first."""
    scope.require("monitor:view")
    own = scope.pick(resource_table, resource_table.c.key).where(resource_table.c.key.in_(keys))
    return reading.recent_statuses(tx, tx.execute(own).scalars().all(), count)


def uptime(tx: Tx, scope: Scope, monitor_id: str, query: RangeQuery) -> MonitorUptime:
    monitor = resources.get(tx, scope, "monitor", monitor_id, archived_too=True)
    return _uptimes(tx, scope, [monitor], *query.moments(tx.now, _DEFAULT_DAYS))[0]


def uptimes(tx: Tx, scope: Scope, query: UptimeQuery) -> Report[MonitorUptime]:
    scope.require("monitor:view")
    start, end = query.moments(tx.now, _DEFAULT_DAYS, whole_days=bool(query.by))
    edges = edges_of(start, end, "day", query.timezone) if query.by else [start, end]
    limit = min(query.limit, _MOST_MONITORS_IN_A_PAGE, _MOST_DAYS_IN_A_PAGE // len(edges))
    columns = resource_table.c
    wanted = scope.select(resource_table, columns.key, columns.id, columns.name).where(columns.kind == "monitor")
    page = PageRequest(limit=limit, after=query.after)
    monitors, cursor = fetch_page(tx, wanted.where(*query.clauses(tx, scope)), columns.id, page)
    if query.by:
        items = _daily_uptimes(tx, scope, monitors, edges, ZoneInfo(query.timezone))
    else:
        items = _uptimes(tx, scope, monitors, start, end)
    if query.recent:
        statuses: dict[int, Any] = recent_statuses(tx, scope, [monitor.key for monitor in monitors], query.recent)
        for monitor, item in zip(monitors, items, strict=True):
            item.recent = statuses[monitor.key]
    return Report(items=items, next=cursor, start=start / 1000, to=end / 1000)


def outages(tx: Tx, scope: Scope, monitor_id: str, query: ListQuery) -> Report[OutageView]:
    key = _key_of(tx, scope, monitor_id)
    start, end = query.moments(tx.now, _DEFAULT_DAYS)
    at, number = _cursor(query, 2) or (0, 0)
    # One for the next page, and one that may turn out to have ended before the range.
    down = stretches.down_between(tx, key, start, end, (at, number) if query.after else None, query.limit + 2)
    fresh_until = milliseconds(_fresh_until(tx, scope, [key]).get(key, 0))
    found = outages_between(down, start, end, fresh_until, milliseconds(tx.now))
    listed = [(f"{outage.stretch.at}.{outage.stretch.number}", outage) for outage in found]
    return _page(listed, views.outage_of, query, start, end)


def results(tx: Tx, scope: Scope, monitor_id: str, query: ListQuery) -> Report[ResultView]:
    window = reading.numbered_readings(tx, _key_of(tx, scope, monitor_id))
    start, end = query.moments(tx.now, None)
    within = [(number, sample) for number, sample in window if _overlaps(sample[0], sample[0], query, start, end)]
    locations = {key: name for name, key in placing.keys_by_name(tx, scope).items()}
    return _page(_newest_first(within, query), partial(views.result_of, locations), query, start, end)


def failures(tx: Tx, scope: Scope, monitor_id: str, query: ListQuery) -> Report[FailureView]:
    entries = reading.failures_of(tx, _key_of(tx, scope, monitor_id))
    start, end = query.moments(tx.now, None)
    within = [(one.number, one) for one in entries if _overlaps(one.first_at, one.last_at, query, start, end)]
    return _page(_newest_first(within, query), views.failure_of, query, start, end)


def series(tx: Tx, scope: Scope, monitor_id: str, query: SeriesQuery) -> Report[Period]:
    key = _key_of(tx, scope, monitor_id)
    start, end = query.moments(tx.now, _DEFAULT_DAYS if query.by == "day" else 1, whole_days=query.by == "day")
    step = query.by or step_for(start, end)
    edges = edges_of(start, end, step, query.timezone)
    buckets = zip(pairwise(edges), totals(tx, scope, [key], edges)[key], _latencies(tx, key, edges, step), strict=True)
    items = [Period(**views.period_fields(*ends, spent), latency=latency) for ends, spent, latency in buckets]
    return Report(items=items, start=start / 1000, to=end / 1000)


def purge(tx: Tx, scope: Scope, monitor_id: str) -> None:
    scope.require("monitor:purge")
    key = _key_of(tx, scope, monitor_id)
    retention.purge(tx, key, _fresh_until(tx, scope, [key]).get(key, 0))
    trim(tx, key, 1)  # The last run is a plan's present drift.
    audit.record(tx, scope, "monitor.purged", monitor_id)
    emit(tx, scope, [HistoryPurged(monitor=monitor_id)])


def _key_of(tx: Tx, scope: Scope, monitor_id: str) -> int:
    return resources.get(tx, scope, "monitor", monitor_id, archived_too=True).key


def _fresh_until(tx: Tx, scope: Scope, keys: Sequence[int]) -> dict[int, float]:
    """Until when each monitor's last transition holds. A pause or maintenance needs no results to last."""
    states = monitor_states.c
    query = scope.pick(monitor_states, states.monitor, states.status, states.fresh_until)
    rows = tx.among(query, states.monitor, keys)
    return {key: tx.now if status in (PAUSED, MAINTENANCE) else until for key, status, until in rows}


def _uptimes(tx: Tx, scope: Scope, monitors: Sequence[Any], start: int, end: int) -> list[MonitorUptime]:
    keys = [monitor.key for monitor in monitors]
    spent = totals(tx, scope, keys, [start, end])
    covered, rollups = reading.summaries(tx, keys, [start / 1000, end / 1000])
    return [
        MonitorUptime(
            id=monitor.id,
            name=monitor.name,
            latency=views.latency_of(rollups[monitor.key][0], *covered),
            **views.period_fields(start, end, spent[monitor.key][0]),
        )
        for monitor in monitors
    ]


def _daily_uptimes(
    tx: Tx, scope: Scope, monitors: Sequence[Any], edges: list[int], zone: ZoneInfo
) -> list[MonitorUptime]:
    keys, ends = [monitor.key for monitor in monitors], [edges[0], edges[-1]]
    # An outage across midnight counts in both days, and once in the whole.
    daily, whole = totals(tx, scope, keys, edges), totals(tx, scope, keys, ends)
    dates = [date_of(edge, zone) for edge in edges[:-1]]
    return [
        MonitorUptime(
            id=monitor.id,
            name=monitor.name,
            latency=None,
            days=list(map(views.day_of, dates, daily[monitor.key])),
            **views.period_fields(edges[0], edges[-1], whole[monitor.key][0]),
        )
        for monitor in monitors
    ]


def _latencies(tx: Tx, key: int, edges: list[int], step: Step) -> list[Latency | None]:
    """None where only coarser summaries are left."""
    asked = [edge / 1000 for edge in edges]
    if step == "minute":
        covered, rollups = asked, reading.summaries_of_samples(tx, key, asked)
    else:
        covered, by_monitor = reading.summaries(tx, [key], asked)
        rollups = by_monitor[key]
    finest_from = retention.kept_from(tx.now, retention.HOURS_KEPT_FOR_S) if step == "hour" else 0
    return [
        views.latency_of(rollup, start, end) if rollup.results and start >= finest_from else None
        for rollup, (start, end) in zip(rollups, pairwise(covered), strict=True)
    ]


def _overlaps(first: float, last: float, query: RangeQuery, start: int, end: int) -> bool:
    """Without `to` the newest results are listed, even after the clock has stepped back."""
    return milliseconds(last) >= start and (not query.to or milliseconds(first) < end)


def _cursor(query: ListQuery, parts: int) -> list[int]:
    numbers = query.after.split(".") if query.after else []
    if numbers and not (len(numbers) == parts and all(n.isascii() and n.isdigit() and len(n) < 19 for n in numbers)):
        raise InputError("`after` takes the `next` of the page before.", code="invalid")
    return list(map(int, numbers))


def _newest_first(numbered: list[tuple[int, Found]], query: ListQuery) -> _Listed[Found]:
    below = _cursor(query, 1)
    return [(str(number), item) for number, item in reversed(numbered) if not below or number < below[0]]


def _page(found: _Listed[Found], view: Callable[[Found], Any], query: ListQuery, start: int, end: int) -> Report[Any]:
    cursor = found[query.limit - 1][0] if len(found) > query.limit else None
    items = [view(item) for _, item in found[: query.limit]]
    return Report(items=items, next=cursor, start=start / 1000, to=end / 1000)
