"""Maintenance windows."""

import re
from typing import Annotated, Any, NamedTuple

from fastapi import APIRouter, Query
from fastapi.responses import HTMLResponse

from pitbird.accounts.scope import Scope
from pitbird.db.database import Tx
from pitbird.installation.settings import Settings
from pitbird.monitors.kind import MONITOR
from pitbird.monitors.maintenance import MAINTENANCE
from pitbird.monitors.windows import next_span, opening
from pitbird.projects import resources
from pitbird.projects.kinds import Filters, Kind, ResourceView
from pitbird.projects.tags import TAG
from pitbird.runs.cron import NEVER
from pitbird.schema.maintenance import Maintenance
from pitbird.web.gathering import to_edit
from pitbird.web.visits import Viewer

router = APIRouter()

_DAYS = {1: "Mon", 2: "Tue", 3: "Wed", 4: "Thu", 5: "Fri", 6: "Sat", 0: "Sun"}
_WEEKLY = re.compile(r"(\d\d?) (\d\d?) \* \* (\*|[0-7](?:,[0-7])*)")
_MOST_OFFERED = 50


class Weekly(NamedTuple):
    time: str
    days: list[str]


class Row(NamedTuple):
    one: ResourceView
    window: Maintenance
    weekly: Weekly | None
    is_open: bool
    until: float
    """When it closes, or else opens. NEVER once it is over."""


@router.get("/settings/maintenance")
async def windows_page(viewer: Viewer) -> HTMLResponse:
    return await viewer.show("settings/windows.html", _listed)


@router.get("/new/maintenance")
async def new_window_page(
    viewer: Viewer, monitor: Annotated[tuple[str, ...], Query(max_length=100)] = ()
) -> HTMLResponse:
    return await viewer.show("settings/window.html", _form, None, monitor)


@router.get("/settings/maintenance/{id}")
async def window_page(viewer: Viewer, id: str) -> HTMLResponse:
    return await viewer.show("settings/window.html", _form, id, ())


def _listed(tx: Tx, scope: Scope, settings: Settings) -> dict[str, Any]:
    found = resources.list_page(tx, scope, settings, MAINTENANCE, Filters(limit=MAINTENANCE.most)).items
    rows = sorted((_row(one, tx.now) for one in found), key=lambda row: (not row.is_open, row.until))
    named = resources.find(tx, scope, MONITOR.name, {id for row in rows for id in row.window.monitors[:3]})
    return {"rows": rows, "never": NEVER, "names": {id: monitor.name for id, monitor in named.items()}}


def _row(one: ResourceView, now: float) -> Row:
    window = Maintenance.model_validate(one.definition)
    is_open, (start, end) = opening(window, now).is_open, next_span(window, now) or (NEVER, NEVER)
    return Row(one, window, _weekly(window), is_open, round(end if is_open else start))


def _weekly(window: Maintenance) -> Weekly | None:
    """None for a schedule that days and a time cannot spell."""
    if not (match := _WEEKLY.fullmatch(window.cron or "")):
        return None
    numbers = _DAYS if match[3] == "*" else {int(day) % 7 for day in match[3].split(",")}
    return Weekly(f"{match[2]:0>2}:{match[1]:0>2}", [name for number, name in _DAYS.items() if number in numbers])


def _form(tx: Tx, scope: Scope, settings: Settings, id: str | None, monitors: tuple[str, ...]) -> dict[str, Any]:
    values = to_edit(tx, scope, settings, MAINTENANCE, id)
    window = Maintenance.model_validate(values["stored"]) if id else None
    return values | {
        "window": window,
        "weekly": window and _weekly(window),
        "days": _DAYS,
        "monitors": _choices(tx, scope, settings, MONITOR, window.monitors if window else monitors),
        "tags": _choices(tx, scope, settings, TAG, window.tags if window else ()),
    }


def _choices(
    tx: Tx, scope: Scope, settings: Settings, kind: Kind, chosen: tuple[str, ...]
) -> list[tuple[str, str, bool]]:
    """Id, name and whether it is chosen: all that are, and the first of the others. The form searches for more."""
    ids = dict.fromkeys(map(kind.spelling_of, chosen))
    known = resources.find(tx, scope, kind.name, ids)
    first = resources.list_page(tx, scope, settings, kind, Filters(limit=_MOST_OFFERED)).items
    ticked = [(id, known[id].name if id in known else id, True) for id in ids]
    return ticked + [(one.id, one.name, False) for one in first if one.id not in ids]
