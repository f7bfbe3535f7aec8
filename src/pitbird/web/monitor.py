"""One monitor: its state, its history and its definition."""

from contextlib import suppress
from typing import Annotated, Any, Literal, TypeVar

from fastapi import APIRouter, Query
from fastapi.responses import HTMLResponse

from pitbird.accounts.scope import Scope
from pitbird.db.database import Tx
from pitbird.db.views import iso_time
from pitbird.deployments.service import started_since
from pitbird.errors import NotFoundError
from pitbird.installation.settings import Settings
from pitbird.monitors import overview, reports
from pitbird.monitors.kind import MONITOR
from pitbird.monitors.reports import ListQuery, SeriesQuery
from pitbird.projects import resources
from pitbird.projects.kinds import Resource, listed
from pitbird.runs import service as runs
from pitbird.runs.history.ranges import RangeQuery
from pitbird.runs.history.rollup import DAY, HOUR
from pitbird.runs.history.uptime import Totals, milliseconds
from pitbird.runs.views import RunView
from pitbird.web.bars import SLOTS, bars_of
from pitbird.web.gathering import unresolved_alerts, yaml_of
from pitbird.web.latency_chart import PHASES, RANGES, Chart, Range
from pitbird.web.visits import Viewer

router = APIRouter(prefix="/monitors")

RangeName = Literal["1h", "24h", "7d", "30d", "90d"]
_Asked = TypeVar("_Asked", bound=RangeQuery)

_UPTIME_DAYS = {"24 hours": 1, "7 days": 7, "30 days": 30, "90 days": 90}
_MOST_SHADES, _MOST_MARKERS, _LISTED_OUTAGES = 200, 30, 8


@router.get("/{id}")
async def monitor_page(
    viewer: Viewer, id: str, range: RangeName | None = None, run: Annotated[str, Query(max_length=200)] = ""
) -> HTMLResponse:
    return await viewer.show("monitors/monitor.html", _gather, id, range, run)


def _gather(
    tx: Tx, scope: Scope, settings: Settings, monitor_id: str, range_name: str | None, run_id: str
) -> dict[str, Any]:
    # Old alerts link to monitors that have been deleted since.
    found = resources.get(tx, scope, MONITOR.name, monitor_id, archived_too=True)
    needs, needed_by = overview.neighbours(tx, scope, found)
    shown = RANGES[range_name or ("1h" if tx.now - found.created_at < 2 * HOUR else "24h")]
    return {
        "monitor": resources.views_of(tx, scope, settings, MONITOR, [found])[0],
        "alerts": unresolved_alerts(tx, scope, settings, found.id),
        "run": _run_of(tx, scope, found, run_id),
        "needs": needs,
        "needed_by": needed_by,
        "channels": listed(found.definition.get("notify")),
        "colours": overview.tag_colours(tx, scope),
        "yaml": yaml_of(MONITOR, found),
        **_history(tx, scope, found),
        **_latency(tx, scope, found.id, shown),
    }


def _run_of(tx: Tx, scope: Scope, monitor: Resource, run_id: str) -> RunView | None:
    with suppress(NotFoundError):
        if run_id and (run := runs.get(tx, scope, run_id)).resource_id == monitor.id:
            return run
    return None


def _history(tx: Tx, scope: Scope, monitor: Resource) -> dict[str, Any]:
    def uptime_of(days: int) -> Totals:
        edges = [milliseconds(tx.now - days * DAY), milliseconds(tx.now)]
        return reports.totals(tx, scope, [monitor.key], edges)[monitor.key][0]

    since, _ = RANGES["90d"].ends(tx.now)
    results = reports.results(tx, scope, monitor.id, ListQuery(limit=SLOTS)).items
    return {
        "results": results,
        "bars": bars_of([result.status for result in reversed(results)]),
        "failure": next(iter(reports.failures(tx, scope, monitor.id, ListQuery(limit=1)).items), None),
        "uptimes": {label: uptime_of(days) for label, days in _UPTIME_DAYS.items()},
        "days": reports.series(tx, scope, monitor.id, _from(SeriesQuery, since, by="day")).items,
        "outages": reports.outages(tx, scope, monitor.id, _from(ListQuery, since, limit=_LISTED_OUTAGES)),
    }


def _latency(tx: Tx, scope: Scope, monitor_id: str, shown: Range) -> dict[str, Any]:
    since, _ = shown.ends(tx.now)
    periods = reports.series(tx, scope, monitor_id, _from(SeriesQuery, since, by=shown.step)).items
    outages = reports.outages(tx, scope, monitor_id, _from(ListQuery, since, limit=_MOST_SHADES))
    if outages.next:  # Too many to tell apart.
        down = [(period.start, period.to - period.start) for period in periods if period.outages]
    else:
        down = [(outage.started_at, outage.duration_s) for outage in outages.items]
    deploys = started_since(tx, scope, since, _MOST_MARKERS + 1)
    return {
        "chart": Chart(shown, tx.now, periods),
        "ranges": RANGES,
        "phases": PHASES,
        "down": down,
        "deploys": deploys[:_MOST_MARKERS],
        "has_more_deploys": len(deploys) > _MOST_MARKERS,
    }


def _from(query: type[_Asked], since: float, **more: object) -> _Asked:
    return query.model_validate({"from": iso_time(since), **more})
