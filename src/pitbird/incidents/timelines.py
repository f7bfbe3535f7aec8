"""Reads an incident's timeline from its alerts, its notes, the audit log and the deployments of the time."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from pitbird.accounts.scope import Scope
from pitbird.accounts.tables import audit_log
from pitbird.db.database import AnyRow, Tx
from pitbird.deployments.tables import deployments
from pitbird.incidents.standing import ENDED_BY_ITSELF, trouble_in_words
from pitbird.incidents.tables import members, notes
from pitbird.incidents.views import Entry
from pitbird.notify.message import shortened
from pitbird.units import short_release

_BEFORE_S = 1800
_MOST_DEPLOYS = 100
_FIRST_KEPT, _LAST_KEPT = 100, 200
_FOLDED_OVER, _FOLDED_WITHIN_S = 5, 60
_FOLDED = {"alert": "opened", "recovered": "recovered", "ended": "ended", "acknowledged": "were acknowledged"}
_AT_ONE_TIME = {"reopened": -1, "resolved": 1}
_ROLLBACKS = {
    "rolled_back": "was rolled back",
    "rollback_failed": "could not be rolled back",
    "frozen": "was frozen, and not rolled back",
}


class _Line(NamedTuple):
    """An `Entry` that is cheap enough to make for each of thousands of alerts."""

    at: float
    kind: str
    text: str
    by: str | None = None
    alert: str | None = None
    deployment: str | None = None
    many: int = 1


def read(tx: Tx, scope: Scope, incident: AnyRow) -> list[Entry]:
    start, end = incident.started_at, incident.resolved_at or tx.now
    noted = tx.all(scope.select(notes).where(notes.c.incident == incident.id).order_by(notes.c.key))
    lines = [
        *_of_deploys(tx, scope, start - _BEFORE_S, end),
        *_of_alerts(tx, scope, incident.id),
        *_of_acknowledgements(tx, scope, incident.id, start, end),
        *(_Line(row.at, row.kind, row.text, row.author) for row in noted),
    ]
    if incident.resolved_at and not incident.resolved_by:  # It becomes a note only if the incident is reopened.
        lines.append(_Line(end, "resolved", ENDED_BY_ITSELF))
    lines.sort(key=lambda line: (line.at, _AT_ONE_TIME.get(line.kind, 0)))
    return [Entry(**line._asdict(), count=line.many) for line in _bounded(list(_folded(lines)))]


def _of_alerts(tx: Tx, scope: Scope, incident: str) -> Iterator[_Line]:
    names = "alert subject_kind name cause message started_at resolved_at resolved_by comment"
    query = scope.select(members, *(members.c[name] for name in names.split())).where(members.c.incident == incident)
    for alert, kind, name, cause, message, started_at, resolved_at, by, comment in tx.all(query):
        yield _Line(started_at, "alert", f"{trouble_in_words(kind, name, cause)}: {message}", None, alert)
        if resolved_at is None:
            continue
        if comment == "recovered" and not by:
            yield _Line(resolved_at, "recovered", f"{name} recovered", None, alert)
        else:  # Such as by a pause, which says nothing of the target.
            text = f"The alert of {name} {'was resolved' if by else 'ended'}{_said(comment)}"
            yield _Line(resolved_at, "ended", text, by, alert)


def _of_acknowledgements(tx: Tx, scope: Scope, incident: str, start: float, end: float) -> Iterator[_Line]:
    """An alert forgets who acknowledged it once it gets worse."""
    entry = audit_log.c
    query = scope.select(audit_log, entry.at, entry.actor_name, entry.detail, members.c.alert, members.c.name)
    query = query.join(members, members.c.alert == entry.target).where(members.c.incident == incident)
    query = query.where(entry.action == "alert.acknowledged", entry.at.between(start, end))
    for at, by, detail, alert, name in tx.all(query):
        yield _Line(at, "acknowledged", f"The alert of {name} was acknowledged{_said(detail['comment'])}", by, alert)


def _of_deploys(tx: Tx, scope: Scope, start: float, end: float) -> Iterator[_Line]:
    one = deployments.c
    names = "id name release reported_by outcome reason started_at finished_at ordered_by ordered_at"
    query = scope.select(deployments, *(one[name] for name in names.split()))
    query = query.where(one.heard_at >= start, one.started_at <= end).order_by(one.key).limit(_MOST_DEPLOYS)
    for row in tx.all(query):
        what = f"deploy of {row.name}" + (f" ({shortened(short_release(row.release), 60)})" if row.release else "")
        yield _Line(row.started_at, "deploy", f"A {what} began", row.reported_by, None, row.id)
        if row.ordered_at:
            yield _Line(
                row.ordered_at, "rollback", f"A rollback of the {what} was ordered", row.ordered_by, None, row.id
            )
        if row.finished_at and row.outcome in _ROLLBACKS:
            text = f"The {what} {_ROLLBACKS[row.outcome]}{_said(row.reason)}"
            yield _Line(row.finished_at, "rollback", text, deployment=row.id)
        elif row.finished_at:
            text = f"The {what} ended{_said(row.outcome and row.outcome.lower())}"
            yield _Line(row.finished_at, "deployed", text, deployment=row.id)


def _said(words: str | None) -> str:
    return f": {words}" if words else ""


def _folded(lines: Sequence[_Line]) -> Iterable[_Line]:
    """Many alerts that did the same in one minute are one line."""
    for (kind, _, _), same in groupby(lines, lambda line: (line.kind, line.by, line.at // _FOLDED_WITHIN_S)):
        run = list(same)
        if kind in _FOLDED and len(run) > _FOLDED_OVER:
            yield run[0]._replace(text=f"{len(run):,} alerts {_FOLDED[kind]}. The first: {run[0].text}", many=len(run))
        else:
            yield from run


def _bounded(lines: list[_Line]) -> list[_Line]:
    """What people wrote and what was deployed is never left out."""
    middle = lines[_FIRST_KEPT:-_LAST_KEPT]
    kept = [line for line in middle if line.deployment or (line.by and not line.alert)]
    if len(kept) == len(middle):
        return lines
    gap = _Line(middle[0].at, "gap", f"{len(middle) - len(kept):,} entries about alerts are left out from here on")
    return [*lines[:_FIRST_KEPT], gap, *kept, *lines[-_LAST_KEPT:]]
