"""Reads alerts from their rows, and writes a policy's steps with everything that they cause."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from sqlalchemy import bindparam

from pitbird.accounts.scope import Scope
from pitbird.alerts import policy
from pitbird.alerts.events import BY_TURN
from pitbird.alerts.policy import Alert, State, Step
from pitbird.alerts.tables import alerts, notices, queues
from pitbird.alerts.troubles import Cause, Policy, Subject
from pitbird.alerts.views import facts_of
from pitbird.db.database import AnyRow, Tx
from pitbird.projects.events import emit

_PLAIN = [name for name in Alert.__slots__ if name != "subject"]


def alert_of(row: AnyRow) -> Alert:
    values = row._mapping
    rules: dict[str, Any] = {
        name: tuple(value) if isinstance(value, list) else value for name, value in row.policy.items()
    }
    typed: dict[str, Any] = {"cause": Cause(row.cause), "state": State(row.state), "heard": tuple(row.heard)}
    subject = Subject(row.subject_kind, row.subject_id, row.name, Policy(**rules))
    return Alert(subject=subject, **{name: values[name] for name in _PLAIN} | typed)


def unresolved(tx: Tx, scope: Scope, kind: str, ids: Collection[str]) -> list[Alert]:
    query = scope.select(alerts).where(alerts.c.subject_kind == kind, alerts.c.resolved_at.is_(None))
    return [alert_of(row) for row in tx.among(query.with_for_update(), alerts.c.subject_id, ids)]


def save(tx: Tx, scope: Scope, before: Iterable[Alert], steps: Sequence[Step]) -> None:
    """An alert that is not among `before` is new. One that has not changed costs no write."""
    stored, latest = {alert.id: alert for alert in before}, {step.alert.id: step.alert for step in steps}
    new = [_values_of(alert) | {"id": alert.id} for alert in latest.values() if alert.id not in stored]
    changed = [alert for alert in latest.values() if stored.get(alert.id, alert) != alert]
    tx.execute_many(scope.insert(alerts), new)
    this = scope.update(alerts).where(alerts.c.id == bindparam("this"))
    tx.execute_many(this, [_values_of(alert) | {"this": alert.id} for alert in changed])
    turned = {step.alert.id for step in steps if step.turn and step.alert.id in stored}
    tx.execute_many(this.values(is_news=True), [{"this": id} for id in turned])
    _post_notices(tx, scope, [step for step in steps if step.news])
    emit(tx, scope, [BY_TURN[step.turn].model_validate(facts_of(step.alert)) for step in steps if step.turn])


def _values_of(alert: Alert) -> dict[str, Any]:
    kind, subject_id, name, rules = alert.subject
    subject = {"subject_kind": kind, "subject_id": subject_id, "name": name, "policy": rules._asdict()}
    return {name: getattr(alert, name) for name in _PLAIN if name != "id"} | subject | {"due_at": policy.due_at(alert)}


def _post_notices(tx: Tx, scope: Scope, steps: Sequence[Step]) -> None:
    if not steps:
        return
    wanted = queues.c.channel.in_({channel for step in steps for channel, _ in step.news})
    existing = {row.channel for row in tx.all(scope.select(queues, queues.c.channel).where(wanted))}
    rows: list[Mapping[str, Any]] = []
    for alert, _, news in steps:
        about = {"alert": alert.id, "item": facts_of(alert).model_dump()}
        rows += [about | {"channel": channel, "event": event} for channel, event in news if channel in existing]
    tx.execute_many(scope.insert(notices).values(at=tx.now), rows)
