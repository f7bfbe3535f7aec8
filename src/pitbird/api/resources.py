"""The routes that every kind of resource has."""

from typing import Annotated, Any

from fastapi import APIRouter, Body, Query

from pitbird.api.calls import Caller
from pitbird.db.paging import Page
from pitbird.projects import editing, resources
from pitbird.projects.kinds import Kind


def resource_routes(kind: Kind) -> APIRouter:
    """A folder's own routes are added to the router that this returns."""
    router = APIRouter(prefix=f"/api/{kind.section.replace('_', '-')}", tags=[kind.section])
    view: Any = kind.view
    filter_model: Any = kind.filters

    @router.get("", name=f"list_{kind.section}", response_model=Page[view])
    async def list_all(call: Caller, filters: Annotated[filter_model, Query()]) -> Any:
        return await call.read(resources.list_page, call.installation.settings, kind, filters)

    @router.post("", name=f"create_{kind.name}", response_model=view, status_code=201)
    async def create(call: Caller, body: Annotated[dict[str, Any], Body()]) -> Any:
        return await call.write(editing.create, call.installation.settings, kind, body)

    @router.get("/{id}", name=f"get_{kind.name}", response_model=view)
    async def get(call: Caller, id: str) -> Any:
        return await call.read(resources.show, call.installation.settings, kind, id)

    @router.put("/{id}", name=f"replace_{kind.name}", response_model=view)
    async def replace(call: Caller, id: str, body: Annotated[dict[str, Any], Body()]) -> Any:
        return await call.write(editing.replace, call.installation.settings, kind, id, body)

    @router.delete("/{id}", name=f"delete_{kind.name}", status_code=204)
    async def delete(call: Caller, id: str) -> None:
        await call.write(editing.remove, kind, id)

    return router
