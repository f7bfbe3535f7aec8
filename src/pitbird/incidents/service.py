"""What people do with incidents: look at them, comment on them and resolve them."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import AfterValidator, Field
from sqlalchemy import Select, func

from pitbird.accounts import audit
from pitbird.accounts.scope import Scope
from pitbird.alerts import policy
from pitbird.alerts import store as alert_store
from pitbird.alerts.tables import alerts
from pitbird.db.database import AnyRow, Tx
from pitbird.db.paging import Page, PageRequest, fetch_page
from pitbird.errors import ConflictError, NotFoundError
from pitbird.fields import Model
from pitbird.incidents import store, timelines
from pitbird.incidents.events import IncidentNoted
from pitbird.incidents.tables import incidents, members, notes
from pitbird.incidents.views import MERGED, Entry, IncidentSummary, IncidentView, State
from pitbird.notify.message import Severity, shortened
from pitbird.projects.events import emit
from pitbird.projects.tables import links, resources

LONGEST_COMMENT = 1000
_LONGEST_NOTE, _MOST_COMMENTS = 4000, 500

_Word = Annotated[str, Field(max_length=200)]


def _said(text: str) -> str:
    if not any(letter.isprintable() and not letter.isspace() for letter in text):
        raise ValueError("cannot be empty")
    return text.replace("\r\n", "\n").strip()


class Comment(Model):
    comment: Annotated[str, Field(max_length=LONGEST_COMMENT, pattern=r"^[^\x00]*$"), AfterValidator(_said)]
    """Not empty. It goes into the timeline and the audit log."""


class IncidentFilters(PageRequest):
    state: list[State] = Field([], max_length=10)
    """Any of these."""
    severity: list[Severity] = Field([], max_length=10)
    service: _Word | None = None
    """A service's id."""
    monitor: _Word | None = None
    """A monitor's id."""
    alert: _Word | None = None
    """An alert's id."""


def list_page(tx: Tx, scope: Scope, filters: IncidentFilters) -> Page[IncidentSummary]:
    scope.require("sre_incident:view")
    choices: dict[str, list[Any]] = {"state": filters.state, "severity": filters.severity}
    query = scope.select(incidents).where(incidents.c.state != MERGED)
    query = query.where(*(incidents.c[name].in_(values) for name, values in choices.items() if values))
    having = scope.select(members, members.c.incident)
    of_monitors = having.where(members.c.subject_kind == "monitor")
    if filters.service is not None:
        its_own = _memberships(scope, links.c.id).where(resources.c.id == filters.service)
        query = query.where(incidents.c.id.in_(of_monitors.where(members.c.subject_id.in_(its_own))))
    if filters.monitor is not None:
        query = query.where(incidents.c.id.in_(of_monitors.where(members.c.subject_id == filters.monitor)))
    if filters.alert is not None:
        query = query.where(incidents.c.id.in_(having.where(members.c.alert == filters.alert)))
    rows, cursor = fetch_page(tx, query, incidents.c.key, filters, newest_first=True)
    services = _services_of(tx, scope, [row.id for row in rows])
    return Page(items=[IncidentSummary(**row._asdict(), services=services[row.id]) for row in rows], next=cursor)


def summary(tx: Tx, scope: Scope, incident_id: str) -> IncidentSummary:
    """Without the ids of its alerts and monitors, of which there may be thousands."""
    row = find(tx, scope, incident_id)
    return IncidentSummary(**row._asdict(), services=_services_of(tx, scope, [row.id])[row.id])


def get(tx: Tx, scope: Scope, incident_id: str) -> IncidentView:
    """The id of one that was merged gives the one that it is a part of now."""
    found, member = summary(tx, scope, incident_id), members.c
    query = scope.select(members, member.alert, member.subject_kind, member.subject_id)
    own = tx.all(query.where(member.incident == found.id).order_by(member.started_at, member.alert))
    return IncidentView(
        **dict(found),
        alerts=[alert for alert, _, _ in own],
        monitors=list(dict.fromkeys(id for _, kind, id in own if kind == "monitor")),
    )


def first_alerts(tx: Tx, scope: Scope, incident_id: str, most: int) -> Sequence[AnyRow]:
    """Those that still fire come first."""
    own = scope.select(members).where(members.c.incident == find(tx, scope, incident_id).id)
    return tx.all(own.order_by(members.c.resolved_at.is_not(None), members.c.started_at, members.c.alert).limit(most))


def timeline(tx: Tx, scope: Scope, incident_id: str) -> list[Entry]:
    """Oldest first."""
    return timelines.read(tx, scope, find(tx, scope, incident_id))


def note(tx: Tx, scope: Scope, incident_id: str, kind: str, text: str) -> None:
    """For a service that has checked its caller's right to act. `kind` is a word such as `triage`."""
    id = find(tx, scope, incident_id).id
    values = {"incident": id, "at": tx.now, "kind": kind, "text": shortened(text, _LONGEST_NOTE)}
    tx.execute(scope.insert(notes).values(**values, author=scope.actor.name))
    emit(tx, scope, [IncidentNoted(id=id, kind=kind)])


def comment(tx: Tx, scope: Scope, incident_id: str, said: Comment) -> Entry:
    scope.require("sre_incident:update")
    id = find(tx, scope, incident_id).id
    comments = scope.select(notes, func.count()).where(notes.c.incident == id, notes.c.kind == "comment")
    if tx.scalar(comments) >= _MOST_COMMENTS:
        raise ConflictError(f"An incident takes at most {_MOST_COMMENTS} comments.", code="too_many")
    note(tx, scope, id, "comment", said.comment)
    audit.record(tx, scope, "sre_incident.commented", id, comment=said.comment)
    return Entry(at=tx.now, kind="comment", text=said.comment, by=scope.actor.name)


def resolve(tx: Tx, scope: Scope, incident_id: str, said: Comment) -> IncidentView:
    """Resolves the alerts that still fire too. It silences nothing: the next bad run alerts, and reopens it."""
    scope.require("sre_incident:update")
    row = find(tx, scope, incident_id)
    if row.state == "resolved":
        raise ConflictError("This incident is resolved already. You can still comment on it.", code="resolved")
    own = scope.select(members, members.c.alert).where(members.c.incident == row.id, members.c.resolved_at.is_(None))
    before = [alert_store.alert_of(one) for one in tx.all(scope.select(alerts).where(alerts.c.id.in_(own)))]
    steps = [policy.resolved(alert, tx.now, said.comment, by=scope.actor.name) for alert in before]
    alert_store.save(tx, scope, before, steps)
    store.refresh(tx, scope, tx.all(scope.select(alerts, *store.OF_AN_ALERT).where(alerts.c.id.in_(own))))
    store.settle(tx, scope, [row.id], store.Resolution(scope.actor.name, said.comment))
    firing = sum(bool(step.turn) for step in steps)
    audit.record(tx, scope, "sre_incident.resolved", row.id, title=row.title, comment=said.comment, firing=firing)
    return get(tx, scope, row.id)


def find(tx: Tx, scope: Scope, incident_id: str) -> AnyRow:
    """Only its own row, which is quick however many alerts it has. It follows a merge, as `get` does."""
    scope.require("sre_incident:view")
    if not (row := tx.first(scope.select(incidents).where(incidents.c.id == incident_id))):
        raise NotFoundError("incident", incident_id)
    return find(tx, scope, row.merged_into) if row.merged_into else row


def _memberships(scope: Scope, *columns: Any) -> Select[*tuple[Any, ...]]:
    """Services, as `resources`, with their monitors, as `links`."""
    services = scope.select(resources, *columns).where(resources.c.kind == "service")
    return services.join(links, links.c.source == resources.c.key).where(links.c.kind == "monitor")


def _services_of(tx: Tx, scope: Scope, ids: Sequence[str]) -> dict[str, list[str]]:
    services_of, found = defaultdict(list), {id: set[str]() for id in ids}
    for service, monitor in tx.all(_memberships(scope, resources.c.id, links.c.id)):
        services_of[monitor].append(service)
    query = scope.select(members, members.c.incident, members.c.subject_id).where(members.c.subject_kind == "monitor")
    for incident, monitor in tx.all(query.where(members.c.incident.in_(ids)).distinct()) if services_of else ():
        found[incident].update(services_of[monitor])
    return {id: sorted(services) for id, services in found.items()}
