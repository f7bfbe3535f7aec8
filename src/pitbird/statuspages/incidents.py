"""Incidents: what people tell a page's audience, one update after another."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal
from unicodedata import normalize

from pydantic import AfterValidator, AwareDatetime, Field
from sqlalchemy import func

from pitbird.accounts import audit
from pitbird.accounts.scope import Scope
from pitbird.db.database import AnyRow, Tx
from pitbird.db.paging import Page, PageRequest, fetch_page
from pitbird.db.tables import new_id
from pitbird.db.views import Moment, View
from pitbird.errors import ConflictError, InputError, NotFoundError
from pitbird.fields import Model
from pitbird.notify.message import printable
from pitbird.projects import resources
from pitbird.projects.events import emit
from pitbird.projects.kinds import Resource
from pitbird.schema.status_pages import LONGEST_NAME, MOST_COMPONENTS
from pitbird.statuspages import subscribers
from pitbird.statuspages.events import IncidentChanged, topic_of
from pitbird.statuspages.tables import incidents, updates

MOST_OPEN, MOST_KEPT, MOST_UPDATES = 20, 2000, 50

_LONGEST_MESSAGE = 4000
_DATED_BACK_AT_MOST_S = 90 * 86400


def _tidied(text: str) -> str:
    if not text.strip():
        raise ValueError("must not be empty")
    return printable(text)


Stage = Literal["investigating", "identified", "monitoring", "resolved"]
Impact = Literal["minor", "major", "critical"]
_Title = Annotated[str, Field(max_length=LONGEST_NAME), AfterValidator(lambda text: " ".join(_tidied(text).split()))]
_Message = Annotated[str, Field(max_length=_LONGEST_MESSAGE), AfterValidator(_tidied)]
_Components = Annotated[list[Annotated[str, Field(max_length=LONGEST_NAME)]], Field(max_length=MOST_COMPONENTS)]


class Wording(Model):
    message: _Message
    """Plain text."""


class NewUpdate(Wording):
    status: Stage
    """Anything but `resolved` opens a resolved incident again."""
    notify: bool = True
    """Whether subscribers are told."""


class NewIncident(NewUpdate):
    title: _Title
    status: Stage = "investigating"
    impact: Impact = "minor"
    """While it is open, its components show as degraded (`minor`) or down."""
    components: _Components = Field(default_factory=list)
    """Names of the page's components."""
    started_at: AwareDatetime | None = None
    """If it began before now."""


class IncidentEdit(Model):
    title: _Title | None = None
    impact: Impact | None = None
    components: _Components | None = None


class IncidentFilters(PageRequest):
    open: bool | None = None


class UpdateView(View):
    id: str
    status: Stage
    message: str
    at: Moment


class IncidentView(View):
    """The public sees all of it."""

    id: str
    title: str
    status: Stage
    impact: Impact
    components: list[str]
    started_at: Moment
    resolved_at: Moment | None
    changed_at: Moment
    updates: list[UpdateView]
    """Newest first."""


def create(tx: Tx, scope: Scope, page_id: str, new: NewIncident) -> IncidentView:
    scope.require("status_incident:create")
    page = resources.get(tx, scope, "status_page", page_id)
    started_at = new.started_at.timestamp() if new.started_at else tx.now
    if not tx.now - _DATED_BACK_AT_MOST_S <= started_at <= tx.now + 60:
        raise InputError("started_at: expected a time in the last 90 days", code="invalid")
    if tx.scalar(scope.select(incidents, func.count()).where(incidents.c.page == page.key)) >= MOST_KEPT:
        raise ConflictError(f"A page keeps at most {MOST_KEPT:,} incidents. Remove some.", code="too_many")
    row = {"id": new_id("inc"), "title": new.title, "impact": new.impact, "components": _known(page, new.components)}
    times = {"started_at": min(started_at, tx.now), "changed_at": tx.now}
    incident = tx.execute(scope.insert(incidents).values(page=page.key, **row, **times).returning(incidents)).one()
    _post(tx, scope, page, incident, new)
    return _changed(tx, scope, page, incident, "created")


def add_update(tx: Tx, scope: Scope, page_id: str, incident_id: str, new: NewUpdate) -> IncidentView:
    page, incident = _find(tx, scope, "update", page_id, incident_id)
    posted = tx.scalar(scope.select(updates, func.count()).where(updates.c.incident == incident.key))
    if posted >= MOST_UPDATES and (incident.resolved_at or new.status != "resolved"):
        raise ConflictError(f"An incident takes {MOST_UPDATES} updates, and then only its end.", code="too_many")
    _post(tx, scope, page, incident, new)
    return _changed(tx, scope, page, incident, "resolved" if new.status == "resolved" else "updated")


def edit(tx: Tx, scope: Scope, page_id: str, incident_id: str, changes: IncidentEdit) -> IncidentView:
    """Nobody is told of an edit."""
    page, incident = _find(tx, scope, "update", page_id, incident_id)
    values = changes.model_dump(exclude_none=True)
    if changes.components is not None:
        values["components"] = _known(page, changes.components)
    return _changed(tx, scope, page, incident, "edited", **values)


def reword(tx: Tx, scope: Scope, page_id: str, incident_id: str, update_id: str, wording: Wording) -> IncidentView:
    page, incident = _find(tx, scope, "update", page_id, incident_id)
    one = scope.update(updates).where(updates.c.incident == incident.key, updates.c.id == update_id)
    if not tx.execute(one.values(message=wording.message)).rowcount:
        raise NotFoundError("update", update_id)
    return _changed(tx, scope, page, incident, "edited")


def remove(tx: Tx, scope: Scope, page_id: str, incident_id: str) -> None:
    page, incident = _find(tx, scope, "delete", page_id, incident_id)
    _changed(tx, scope, page, incident, "deleted")
    tx.execute(scope.delete(incidents).where(incidents.c.key == incident.key))


def show(tx: Tx, scope: Scope, page_id: str, incident_id: str) -> IncidentView:
    return views_of(tx, scope, [_find(tx, scope, "view", page_id, incident_id)[1]])[0]


def list_page(tx: Tx, scope: Scope, page_id: str, filters: IncidentFilters) -> Page[IncidentView]:
    scope.require("status_incident:view")
    query = scope.select(incidents).where(incidents.c.page == resources.get(tx, scope, "status_page", page_id).key)
    if filters.open is not None:
        query = query.where(incidents.c.resolved_at.is_(None) == filters.open)
    rows, cursor = fetch_page(tx, query, incidents.c.key, filters, newest_first=True)
    return Page(items=views_of(tx, scope, rows), next=cursor)


def views_of(tx: Tx, scope: Scope, rows: Sequence[AnyRow]) -> list[IncidentView]:
    posted: dict[int, list[UpdateView]] = {row.key: [] for row in rows}
    for one in tx.all(scope.select(updates).where(updates.c.incident.in_(posted)).order_by(updates.c.key.desc())):
        posted[one.incident].append(UpdateView.model_validate(one))
    return [IncidentView(**row._asdict(), status=posted[row.key][0].status, updates=posted[row.key]) for row in rows]


def _find(tx: Tx, scope: Scope, action: str, page_id: str, incident_id: str) -> tuple[Resource, AnyRow]:
    scope.require(f"status_incident:{action}")
    page = resources.get(tx, scope, "status_page", page_id)
    incident = tx.first(scope.select(incidents).where(incidents.c.page == page.key, incidents.c.id == incident_id))
    if not incident:
        raise NotFoundError("incident", incident_id)
    return page, incident


def _known(page: Resource, names: list[str]) -> list[str]:
    """In the page's spelling and order. Case and spaces count only where nothing else tells two components apart."""
    components, meant = page.definition.get("components", {}), set[str]()
    for name in names:
        alike = [name] if name in components else [one for one in components if _folded(one) == _folded(name)]
        if len(alike) != 1:
            raise InputError(f"components: the page has no component {name!r}", code="invalid")
        meant.update(alike)
    return [name for name in components if name in meant]


def _folded(name: str) -> str:
    return normalize("NFC", name.strip().casefold())


def _post(tx: Tx, scope: Scope, page: Resource, incident: AnyRow, new: NewUpdate) -> None:
    resolved_at = (incident.resolved_at or tx.now) if new.status == "resolved" else None
    tx.execute(scope.update(incidents).where(incidents.c.key == incident.key).values(resolved_at=resolved_at))
    still_open = scope.select(incidents, func.count()).where(incidents.c.resolved_at.is_(None))
    if tx.scalar(still_open.where(incidents.c.page == page.key)) > MOST_OPEN:
        raise ConflictError(f"A page takes {MOST_OPEN} open incidents. Resolve one.", code="too_many")
    update = {"id": new_id("upd"), "incident": incident.key, "status": new.status, "message": new.message}
    tx.execute(scope.insert(updates).values(**update, at=tx.now))
    if new.notify:
        subscribers.tell_all(tx, scope, page, update["id"])


def _changed(tx: Tx, scope: Scope, page: Resource, incident: AnyRow, action: str, **values: Any) -> IncidentView:
    one = scope.update(incidents).where(incidents.c.key == incident.key)
    rows = tx.all(one.values(**values, changed_at=tx.now).returning(incidents))
    audit.record(tx, scope, f"status_incident.{action}", incident.id, page=page.id, title=rows[0].title)
    emit(tx, scope, [IncidentChanged(page=page.id, id=incident.id)])
    tx.signal(topic_of(page.key))
    return views_of(tx, scope, rows)[0]
