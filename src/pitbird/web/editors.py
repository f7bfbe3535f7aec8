"""The forms that create and edit monitors and tests."""

import json
from typing import Any

from fastapi import APIRouter
from fastapi.responses import HTMLResponse

from pitbird.accounts.roles import permission_on
from pitbird.accounts.scope import Scope
from pitbird.db.database import Tx
from pitbird.installation.settings import Settings
from pitbird.jobs.kinds import TEST
from pitbird.monitors.kind import MONITOR
from pitbird.projects import resources
from pitbird.projects.kinds import Kind
from pitbird.web import editor_fields as form
from pitbird.web.editor_expectations import MATCHERS
from pitbird.web.editor_flows import FLOW_STEP
from pitbird.web.gathering import channel_choices
from pitbird.web.visits import Viewer

router = APIRouter()


def _add_pages(kind: Kind) -> None:
    @router.get(f"/new/{kind.name}")
    async def new_page(viewer: Viewer, type: str = "http") -> HTMLResponse:
        return await viewer.show("editors/check.html", _editor, kind, None, type)

    @router.get(f"/{kind.section}/{{id}}/edit")
    async def edit_page(viewer: Viewer, id: str) -> HTMLResponse:
        return await viewer.show("editors/check.html", _editor, kind, id, None)


def _editor(
    tx: Tx, scope: Scope, settings: Settings, kind: Kind, resource_id: str | None, wanted_type: str | None
) -> dict[str, Any]:
    scope.require(permission_on(kind.name, "update" if resource_id else "create"))
    stored = resources.get(tx, scope, kind.name, resource_id) if resource_id else None
    types = [one for one in form.CHECK_TYPES if kind is MONITOR or one["key"] != "heartbeat"]
    channels = channel_choices(tx, scope)
    first = next((one for one in types if one["key"] == wanted_type), types[0])
    notify = {"notify": [channel for channel, _ in channels]} if channels and kind is MONITOR else {}
    setup = {
        "kind": kind.name,
        "section": kind.section,
        "id": stored and stored.id,
        "revision": stored and stored.revision,
        "definition": stored.definition if stored else {first["key"]: first["start"]} | notify,
        "channels": channels,
        "types": types,
        "name": form.NAME,
        "sections": form.SECTIONS[kind.name],
        "flowStep": FLOW_STEP,
        "matchers": MATCHERS,
    }
    return {"kind": kind, "stored": stored, "types": types, "setup": json.dumps(setup, separators=(",", ":"))}


_add_pages(MONITOR)
_add_pages(TEST)
