"""The routes of a kind that has a list, a page for each resource, and one form to make or edit it."""

from collections.abc import Callable, Mapping
from typing import Annotated, Any

from fastapi import APIRouter, Query
from fastapi.responses import HTMLResponse

from pitbird.projects.kinds import Filters, Kind
from pitbird.web.visits import Viewer

Shown = tuple[str, Callable[..., Mapping[str, Any]]]
"""A template, and what gathers its values."""


def resource_pages(kind: Kind, filtered_by: type[Filters], *, listed: Shown, one: Shown, form: Shown) -> APIRouter:
    router = APIRouter()

    @router.get(f"/{kind.section}")
    async def list_page(viewer: Viewer, filters: Annotated[filtered_by, Query()]) -> HTMLResponse:  # type: ignore[valid-type]
        return await viewer.show(*listed, filters)

    @router.get(f"/{kind.section}/{{id}}")
    async def own_page(viewer: Viewer, id: str) -> HTMLResponse:
        return await viewer.show(*one, id)

    @router.get(f"/new/{kind.name}")
    async def new_page(viewer: Viewer) -> HTMLResponse:
        return await viewer.show(*form, None)

    @router.get(f"/{kind.section}/{{id}}/edit")
    async def edit_page(viewer: Viewer, id: str) -> HTMLResponse:
        return await viewer.show(*form, id)

    return router
