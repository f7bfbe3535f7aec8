"""Reports on monitors' history, as JSON or CSV."""

from collections.abc import AsyncIterator, Callable
from typing import Annotated, Any, NamedTuple

from fastapi import APIRouter, Query
from fastapi.responses import Response, StreamingResponse

from pitbird.accounts.scope import Scope
from pitbird.api.calls import Call, Caller
from pitbird.db.database import Tx
from pitbird.db.paging import PageRequest
from pitbird.monitors import reports
from pitbird.monitors.reports import ListQuery, SeriesQuery, UptimeQuery
from pitbird.runs.history import spreadsheet
from pitbird.runs.history.ranges import RangeQuery
from pitbird.runs.history.spreadsheet import Column, columns_of
from pitbird.runs.history.views import (
    DayUptime,
    FailureView,
    MonitorUptime,
    Named,
    OutageView,
    Period,
    Report,
    ResultView,
)

router = APIRouter(prefix="/api", tags=["history"])

_OR_CSV: dict[int | str, dict[str, Any]] = {200: {"content": {"text/csv": {"schema": {"type": "string"}}}}}
_CSV_PAGE = 1000


class _Sheet(NamedTuple):
    name: str
    columns: list[Column]


@router.get("/uptime", response_model=Report[MonitorUptime], responses=_OR_CSV)
async def list_uptime(call: Caller, query: Annotated[UptimeQuery, Query()]) -> Response:
    columns = columns_of(MonitorUptime, ["days"] if query.recent else ["days", "recent"])
    sheet = _Sheet("uptime", columns_of(Named) + columns_of(DayUptime) if query.by else columns)
    return await _answer(call, sheet, query, reports.uptimes)


@router.get("/monitors/{id}/uptime", response_model=MonitorUptime, responses=_OR_CSV)
async def get_uptime(call: Caller, id: str, query: Annotated[RangeQuery, Query()]) -> Response:
    sheet = _Sheet("uptime", columns_of(MonitorUptime, ["days", "recent"]))
    return await _answer(call, sheet, query, reports.uptime, id)


@router.get("/monitors/{id}/outages", response_model=Report[OutageView], responses=_OR_CSV)
async def list_outages(call: Caller, id: str, query: Annotated[ListQuery, Query()]) -> Response:
    return await _answer(call, _Sheet("outages", columns_of(OutageView)), query, reports.outages, id)


@router.get("/monitors/{id}/results", response_model=Report[ResultView], responses=_OR_CSV)
async def list_results(call: Caller, id: str, query: Annotated[ListQuery, Query()]) -> Response:
    return await _answer(call, _Sheet("results", columns_of(ResultView)), query, reports.results, id)


@router.get("/monitors/{id}/failures", response_model=Report[FailureView], responses=_OR_CSV)
async def list_failures(call: Caller, id: str, query: Annotated[ListQuery, Query()]) -> Response:
    return await _answer(call, _Sheet("failures", columns_of(FailureView)), query, reports.failures, id)


@router.get("/monitors/{id}/series", response_model=Report[Period], responses=_OR_CSV)
async def get_series(call: Caller, id: str, query: Annotated[SeriesQuery, Query()]) -> Response:
    return await _answer(call, _Sheet("series", columns_of(Period)), query, reports.series, id)


@router.delete("/monitors/{id}/history", status_code=204)
async def purge_history(call: Caller, id: str) -> None:
    await call.write(reports.purge, id)


async def _answer(call: Call, sheet: _Sheet, query: RangeQuery, report: Callable[..., Any], *about: str) -> Response:
    """Written out on the reading thread, since a page can be large and the event loop times the checks."""

    def as_json(tx: Tx, scope: Scope) -> str:
        return str(report(tx, scope, *about, query).model_dump_json())

    def as_csv(tx: Tx, scope: Scope, page: RangeQuery) -> tuple[str, RangeQuery | None]:
        answer = report(tx, scope, *about, page).model_dump(mode="json")
        rows = [item | day for item in answer.get("items", [answer]) for day in item.get("days") or [{}]]
        # Later pages keep the range of the first, although time goes on.
        following = {"after": answer.get("next"), "start": answer["from"], "to": answer["to"]}
        return spreadsheet.lines(sheet.columns, rows), page.model_copy(update=following) if answer.get("next") else None

    async def pages(text: str, following: RangeQuery | None) -> AsyncIterator[str]:
        yield spreadsheet.header(sheet.columns) + text
        while following:
            text, following = await call.read(as_csv, following)
            yield text

    if query.format == "json":
        return Response(await call.read(as_json), media_type="application/json")
    first = query.model_copy(update={"limit": _CSV_PAGE}) if isinstance(query, PageRequest) else query
    headers = {"Content-Disposition": f'attachment; filename="{sheet.name}.csv"'}
    return StreamingResponse(pages(*await call.read(as_csv, first)), media_type="text/csv", headers=headers)
