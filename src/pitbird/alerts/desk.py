"""What people do with alerts: look at them, acknowledge them and resolve them."""

from typing import Annotated, Any, NamedTuple

from pydantic import Field
from sqlalchemy import ColumnElement, func

from pitbird.accounts import audit
from pitbird.accounts.scope import Scope
from pitbird.accounts.tables import audit_log
from pitbird.alerts import log, policy, store
from pitbird.alerts.policy import Alert, State, Step
from pitbird.alerts.tables import alerts
from pitbird.alerts.troubles import Cause
from pitbird.alerts.views import AlertDetail, AlertView, facts_of, with_url
from pitbird.db.database import Tx
from pitbird.db.paging import Page, PageRequest, fetch_page
from pitbird.errors import ConflictError, NotFoundError
from pitbird.fields import Model
from pitbird.installation.settings import Settings
from pitbird.notify.message import Severity
from pitbird.projects.tables import resources
from pitbird.projects.tags import tagged

_SEARCHED_FOR_MONITORS, _FEW_SUBJECTS = 1000, 1000

_Word = Annotated[str, Field(max_length=200)]


class AlertFilters(PageRequest):
    state: list[State] = Field([], max_length=10)
    """Any of these."""
    monitor: _Word | None = None
    """A monitor's id."""
    tag: list[_Word] = Field([], max_length=100)
    """Only of what has any of these tags."""
    severity: list[Severity] = Field([], max_length=10)
    cause: list[Cause] = Field([], max_length=20)


class Remark(Model):
    comment: Annotated[str, Field(max_length=1000, pattern=r"^[^\x00]*$")] | None = None


class Acknowledgement(NamedTuple):
    at: float
    by: str
    comment: str | None


def list_page(tx: Tx, scope: Scope, settings: Settings, filters: AlertFilters) -> Page[AlertView]:
    scope.require("alert:view")
    choices: dict[str, list[Any]] = {"state": filters.state, "severity": filters.severity, "cause": filters.cause}
    query = scope.select(alerts)
    if few := _narrowest(tx, scope, filters):
        query = scope.pick(alerts).where(
            alerts.c.key.in_(scope.select(alerts, alerts.c.key).where(*few).correlate(None))
        )
    query = query.where(*(alerts.c[name].in_(values) for name, values in choices.items() if values))
    if filters.tag:
        subject = scope.select(resources).where(
            resources.c.kind == alerts.c.subject_kind, resources.c.id == alerts.c.subject_id
        )
        query = query.where(subject.where(resources.c.key.in_(tagged(scope, filters.tag))).exists())
    rows, cursor = fetch_page(tx, query, alerts.c.key, filters, newest_first=True)
    return Page(items=[with_url(facts_of(store.alert_of(row)), settings, scope.project) for row in rows], next=cursor)


def _narrowest(tx: Tx, scope: Scope, filters: AlertFilters) -> list[ColumnElement[bool]]:
    """What an index finds, though not in order. Left to itself, SQLite would read all alerts from the newest on."""
    is_unresolved = bool(filters.state) and State.RESOLVED not in filters.state
    kinds, ids = {"monitor"}, None if filters.monitor is None else {filters.monitor}
    if filters.tag and ids is None:
        subjects = scope.pick(resources, resources.c.kind, resources.c.id)
        found = tx.all(subjects.where(resources.c.key.in_(tagged(scope, filters.tag))).limit(_FEW_SUBJECTS + 1))
        if len(found) <= _FEW_SUBJECTS:
            kinds, ids = {row.kind for row in found}, {row.id for row in found}
    if ids is None:
        return [alerts.c.state.in_(filters.state)] if is_unresolved else []
    theirs: list[ColumnElement[bool]] = [alerts.c.subject_kind.in_(kinds), alerts.c.subject_id.in_(ids)]
    return [*theirs, alerts.c.resolved_at.is_(None)] if is_unresolved else theirs


def count_open(tx: Tx, scope: Scope) -> int:
    scope.require("alert:view")
    return int(tx.scalar(scope.select(alerts, func.count()).where(alerts.c.state == State.OPEN)))


def alerted_monitors(tx: Tx, scope: Scope) -> list[tuple[str, str]]:
    """The ids and names of the monitors that the latest alerts are about, by name."""
    scope.require("alert:view")
    query = scope.select(alerts, alerts.c.subject_id, alerts.c.name).where(alerts.c.subject_kind == "monitor")
    latest = tx.all(query.order_by(alerts.c.key.desc()).limit(_SEARCHED_FOR_MONITORS))
    return sorted({row.subject_id: row.name for row in reversed(latest)}.items(), key=lambda pair: pair[1].casefold())


def show(tx: Tx, scope: Scope, settings: Settings, alert_id: str) -> AlertDetail:
    scope.require("alert:view")
    view = with_url(facts_of(_get(tx, scope, alert_id)), settings, scope.project)
    return AlertDetail(**dict(view), deliveries=log.of_alert(tx, scope, alert_id))


def acknowledgements(tx: Tx, scope: Scope, alert: AlertView) -> list[Acknowledgement]:
    """Oldest first. An alert holds only the last comment, and forgets who acknowledged it once it gets worse."""
    scope.require("alert:view")
    entry = audit_log.c
    its_own = scope.select(audit_log).where(entry.target == alert.id, entry.action == "alert.acknowledged")
    in_its_life = its_own.where(entry.at.between(alert.started_at, alert.resolved_at or tx.now))
    return [
        Acknowledgement(row.at, row.actor_name, row.detail["comment"]) for row in tx.all(in_its_life.order_by(entry.at))
    ]


def acknowledge(tx: Tx, scope: Scope, settings: Settings, alert_id: str, comment: str | None = None) -> AlertView:
    alert = _get_to_change(tx, scope, alert_id)
    if alert.state is State.RESOLVED:
        raise ConflictError("This alert is resolved already.", code="resolved")
    return _take(tx, scope, settings, alert, policy.acknowledged(alert, tx.now, scope.actor.name, comment))


def resolve(tx: Tx, scope: Scope, settings: Settings, alert_id: str, comment: str | None = None) -> AlertView:
    alert = _get_to_change(tx, scope, alert_id)
    return _take(tx, scope, settings, alert, policy.resolved(alert, tx.now, comment, by=scope.actor.name))


def _get(tx: Tx, scope: Scope, alert_id: str, *, locked: bool = False) -> Alert:
    query = scope.select(alerts).where(alerts.c.id == alert_id)
    if not (row := tx.first(query.with_for_update() if locked else query)):
        raise NotFoundError("alert", alert_id)
    return store.alert_of(row)


def _get_to_change(tx: Tx, scope: Scope, alert_id: str) -> Alert:
    scope.require("alert:update")
    return _get(tx, scope, alert_id, locked=True)


def _take(tx: Tx, scope: Scope, settings: Settings, before: Alert, step: Step) -> AlertView:
    if step.turn:
        store.save(tx, scope, [before], [step])
        audit.record(tx, scope, f"alert.{step.turn}", before.id, subject=before.subject.id, comment=step.alert.comment)
    return with_url(facts_of(step.alert), settings, scope.project)
