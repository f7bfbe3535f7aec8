"""Locations as the API shows them, with their monitors."""

from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import Field
from sqlalchemy import func

from pitbird.accounts.scope import Scope
from pitbird.alerts import service as alerts
from pitbird.db.database import AnyRow, Tx
from pitbird.db.paging import Page, PageRequest, fetch_page
from pitbird.db.views import Moment, View
from pitbird.errors import ConflictError
from pitbird.locations import records
from pitbird.locations.records import LocationChange, LocationRequest
from pitbird.locations.tables import locations
from pitbird.monitors import silence, silence_alerts
from pitbird.monitors.tables import placements
from pitbird.projects.tables import resources
from pitbird.units import counted

_MOST_NAMED = 5


class LocationView(View):
    id: str
    name: str
    status: Literal["connected", "silent", "new"]
    """`new` until an agent has connected."""
    heard_at: Moment | None
    version: str | None
    """Of the agent that was heard last."""
    monitors: int
    """Paused ones too."""
    notify: list[str] | None
    """Null for the channels of its monitors."""
    created_at: Moment


class LocationFilters(PageRequest):
    q: Annotated[str, Field(max_length=200)] | None = None
    """A part of the id."""


def list_locations(tx: Tx, scope: Scope, wanted: LocationFilters) -> Page[LocationView]:
    scope.require("location:view")
    matching = scope.select(locations).where(locations.c.id.icontains(wanted.q or "", autoescape=True))
    rows, cursor = fetch_page(tx, matching, locations.c.id, wanted)
    return Page(items=_views(tx, scope, rows), next=cursor)


def get(tx: Tx, scope: Scope, location_id: str) -> LocationView:
    scope.require("location:view")
    return _views(tx, scope, [records.get(tx, scope, location_id)])[0]


def create(tx: Tx, scope: Scope, wanted: LocationRequest) -> LocationView:
    records.add(tx, scope, wanted)
    return get(tx, scope, wanted.id)


def update(tx: Tx, scope: Scope, location_id: str, wanted: LocationChange) -> LocationView:
    records.change(tx, scope, location_id, wanted)
    silence_alerts.revise(tx, scope)
    return get(tx, scope, location_id)


def delete(tx: Tx, scope: Scope, location_id: str) -> None:
    scope.require("location:delete")
    location = records.get(tx, scope, location_id)
    if count := _views(tx, scope, [location])[0].monitors:
        users = scope.select(placements, resources.c.id).join(resources, resources.c.key == placements.c.monitor)
        users = users.where(placements.c.location == location.key).order_by(resources.c.id).limit(_MOST_NAMED)
        named = ", ".join(row.id for row in tx.all(users)) + (" and more" if count > _MOST_NAMED else "")
        message = f"The location {location_id!r} is in use by {counted(count, 'monitor')}: {named}."
        raise ConflictError(f"{message} Take it out of their `locations` first.", code="in_use")
    alerts.clear(tx, scope, "location", [location_id], None, "deleted")
    records.remove(tx, scope, location)


def is_silent(location: AnyRow, now: float) -> bool:
    return location.heard_at is None or now - location.heard_at > silence.SILENT_AFTER_S


def _views(tx: Tx, scope: Scope, rows: Sequence[AnyRow]) -> list[LocationView]:
    counting = scope.select(placements, placements.c.location, func.count()).group_by(placements.c.location)
    counts = {row[0]: row[1] for row in tx.all(counting.where(placements.c.location.in_([row.key for row in rows])))}
    return [
        LocationView(
            **row._asdict(),
            name=row.id,
            status="new" if row.heard_at is None else "silent" if is_silent(row, tx.now) else "connected",
            monitors=counts.get(row.key, 0),
        )
        for row in rows
    ]
