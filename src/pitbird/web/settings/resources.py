"""Channels, variables and tags."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query
from fastapi.responses import HTMLResponse, RedirectResponse

from pitbird.accounts.scope import Scope
from pitbird.alerts.channels import NOTIFICATION
from pitbird.db.database import Tx
from pitbird.installation.settings import Settings
from pitbird.projects import resources
from pitbird.projects.kinds import Filters, Kind
from pitbird.projects.tags import TAG
from pitbird.projects.variables import VARIABLE
from pitbird.web.gathering import to_edit
from pitbird.web.visits import Viewer

router = APIRouter()

_Filtered = Annotated[Filters, Query()]


@router.get("/settings")
async def settings_page(_: Viewer) -> RedirectResponse:
    return RedirectResponse("/settings/channels", 303)


@router.get("/settings/channels")
async def channels_page(viewer: Viewer, filters: _Filtered) -> HTMLResponse:
    return await viewer.show("settings/channels.html", _listed, NOTIFICATION, filters)


@router.get("/new/channel")
async def new_channel_page(
    viewer: Viewer, type: Literal["slack", "email", "pagerduty", "webhook", "apprise"] = "slack"
) -> HTMLResponse:
    return await viewer.show("settings/channel.html", to_edit, NOTIFICATION, None, type=type)


@router.get("/settings/channels/{id}")
async def channel_page(viewer: Viewer, id: str) -> HTMLResponse:
    return await viewer.show("settings/channel.html", to_edit, NOTIFICATION, id)


@router.get("/settings/variables")
async def variables_page(viewer: Viewer, filters: _Filtered) -> HTMLResponse:
    return await viewer.show("settings/variables.html", _listed, VARIABLE, filters)


@router.get("/new/variable")
async def new_variable_page(viewer: Viewer, type: Literal["secret", "plain", "file"] = "secret") -> HTMLResponse:
    return await viewer.show("settings/variable.html", to_edit, VARIABLE, None, type=type)


@router.get("/settings/variables/{id}")
async def variable_page(viewer: Viewer, id: str) -> HTMLResponse:
    return await viewer.show("settings/variable.html", to_edit, VARIABLE, id)


@router.get("/settings/tags")
async def tags_page(viewer: Viewer, filters: _Filtered) -> HTMLResponse:
    return await viewer.show("settings/tags.html", _listed, TAG, filters)


@router.get("/new/tag")
async def new_tag_page(viewer: Viewer) -> HTMLResponse:
    return await viewer.show("settings/tag.html", to_edit, TAG, None)


@router.get("/settings/tags/{id:path}")
async def tag_page(viewer: Viewer, id: str) -> HTMLResponse:
    return await viewer.show("settings/tag.html", to_edit, TAG, id)


def _listed(tx: Tx, scope: Scope, settings: Settings, kind: Kind, filters: Filters) -> dict[str, Any]:
    return {"page": resources.list_page(tx, scope, settings, kind, filters)}
