"""The first screen: every monitor, with what is wrong first."""

from typing import Annotated, Any, NamedTuple

from fastapi import APIRouter, Query, Request
from fastapi.responses import HTMLResponse, RedirectResponse
from pydantic import ConfigDict

from pitbird.accounts.scope import Scope
from pitbird.db.database import Tx
from pitbird.installation.settings import Settings
from pitbird.monitors import overview, reports
from pitbird.monitors.kind import MONITOR
from pitbird.monitors.views import MonitorView
from pitbird.projects import resources
from pitbird.projects.kinds import Resource
from pitbird.runs.history.rollup import DAY
from pitbird.runs.history.uptime import milliseconds
from pitbird.schema.tags import tag_id
from pitbird.web import monitor_words
from pitbird.web.bars import SLOTS, Bars, bars_of
from pitbird.web.gathering import channel_choices
from pitbird.web.visits import Viewer

router = APIRouter()


class _Search(overview.Search):
    # Mail and chat programs add their own parameters to a link.
    model_config = ConfigDict(extra="ignore")


class _Row(NamedTuple):
    monitor: MonitorView
    bars: Bars
    uptime: float | None


@router.get("/")
async def overview_page(viewer: Viewer, search: Annotated[_Search, Query()]) -> HTMLResponse:
    return await viewer.show("monitors/overview.html", _gather, search)


@router.get("/monitors")
async def monitors_page(request: Request, _: Viewer) -> RedirectResponse:
    return RedirectResponse(f"/?{request.url.query}".removesuffix("?"), 303)


def _gather(tx: Tx, scope: Scope, settings: Settings, search: _Search) -> dict[str, Any]:
    census = overview.take_census(tx, scope, search)
    listing = overview.worst_first(tx, scope, search, census.matching)
    return {
        "search": search,
        "is_filtered": bool(search.clauses(scope) or search.status),
        "listing": listing,
        "rows": _rows(tx, scope, settings, listing.monitors),
        "state": monitor_words.state_of_things(census.every) if any(census.every.values()) else None,
        "silent": census.silent,
        "muted": overview.muted_manifests(tx, scope) if census.muted else [],
        "colours": overview.tag_colours(tx, scope),
        "channels": channel_choices(tx, scope),
        "public_url": settings.public_url,
        "tag_id": tag_id,
    }


def _rows(tx: Tx, scope: Scope, settings: Settings, monitors: list[Resource]) -> list[_Row]:
    keys = [monitor.key for monitor in monitors]
    views: list[Any] = resources.views_of(tx, scope, settings, MONITOR, monitors)
    recent = reports.recent_statuses(tx, scope, keys, SLOTS)
    spent = reports.totals(tx, scope, keys, [milliseconds(tx.now - DAY), milliseconds(tx.now)])
    return [_Row(view, bars_of(recent[key]), spent[key][0].uptime) for key, view in zip(keys, views, strict=True)]
