"""What the server's own loops call, and so without a permission. Each is idempotent, and takes a batch."""

from collections.abc import Collection, Sequence
from itertools import groupby

from sqlalchemy import func, select

from pitbird.accounts.scope import Scope, system_scope
from pitbird.alerts import policy, store
from pitbird.alerts.policy import Step
from pitbird.alerts.tables import alerted_once, alerts
from pitbird.alerts.troubles import Cause, Subject, SubjectKind, Trouble
from pitbird.db.database import Tx
from pitbird.db.tables import new_id
from pitbird.notify.message import shortened

_LONGEST_MESSAGE = 1000
_MOST_AT_ONCE = 1000


def report(tx: Tx, scope: Scope, troubles: Sequence[Trouble]) -> None:
    """Call it for every bad run while a subject is in trouble, with the run's time as `Trouble.at`."""
    for kind in {trouble.subject.kind for trouble in troubles}:
        _report(tx, scope, kind, [_storable(trouble) for trouble in troubles if trouble.subject.kind == kind])


def clear(
    tx: Tx,
    scope: Scope,
    kind: SubjectKind,
    ids: Sequence[str],
    causes: Collection[Cause] | None,
    why: str,
    *,
    status: str | None = None,
) -> None:
    """Resolves alerts; None is every cause. `status` is the subject's now, such as `up`, for `alert.resolved`."""
    found = [alert for alert in store.unresolved(tx, scope, kind, ids) if causes is None or alert.cause in causes]
    store.save(tx, scope, found, [policy.resolved(alert, tx.now, why, status=status) for alert in found])


def hush(tx: Tx, scope: Scope, kind: SubjectKind, ids: Sequence[str], until: float | None) -> None:
    """Holds the reminders and escalations of these subjects' present alerts. Their end is still told.

    Call it when a monitor goes into maintenance or its dependency goes down. The hush lasts until `until`, the alert's
    next `report`, or a call with None, whichever is first.
    """
    found = store.unresolved(tx, scope, kind, ids)
    store.save(tx, scope, found, [policy.hushed(alert, until) for alert in found])


def revise(tx: Tx, scope: Scope, kind: SubjectKind, subjects: Sequence[Subject]) -> None:
    """Call it when subjects are saved, so that their alerts follow a new name or policy without waiting for a run."""
    by_id = {subject.id: subject for subject in subjects}
    found = store.unresolved(tx, scope, kind, by_id)
    store.save(tx, scope, found, [policy.revised(alert, by_id[alert.subject.id]) for alert in found])


def any_due(tx: Tx) -> bool:
    return tx.first(select(alerts.c.key).where(alerts.c.due_at <= tx.now).limit(1)) is not None


def remind_and_escalate(tx: Tx) -> None:
    """One batch, across projects."""
    due = select(alerts).where(alerts.c.due_at <= tx.now).order_by(alerts.c.due_at).limit(_MOST_AT_ONCE)
    rows = sorted(tx.all(due.with_for_update()), key=lambda row: row.project_id)
    for project, own in groupby(rows, lambda row: row.project_id):
        found = [store.alert_of(row) for row in own]
        store.save(tx, system_scope(tx, project), found, [policy.waited(alert, tx.now) for alert in found])


def _storable(trouble: Trouble) -> Trouble:
    """A target's words may hold what no database takes."""
    message = trouble.message.encode(errors="replace").decode().replace("\0", "\ufffd")
    return trouble._replace(message=shortened(message, _LONGEST_MESSAGE))


def _report(tx: Tx, scope: Scope, kind: SubjectKind, troubles: Sequence[Trouble]) -> None:
    before = store.unresolved(tx, scope, kind, {trouble.subject.id for trouble in troubles})
    present = {(alert.subject.id, alert.cause): alert for alert in before}
    dismissals = _dismissals(tx, scope, kind, [one for one in troubles if (one.subject.id, one.cause) not in present])
    spent_before = _spent(tx, scope, kind, {trouble.subject.id for trouble in troubles if trouble.once})
    spent = set(spent_before)
    steps: list[Step] = []
    for trouble in troubles:
        which = (trouble.subject.id, trouble.cause)
        once = (*which, trouble.once) if trouble.once else None
        if alert := present.get(which):
            steps.append(policy.observed(alert, trouble, tx.now, once_is_new=once is not None and once not in spent))
        elif policy.may_open(trouble, dismissed_at=dismissals.get(which), once_is_spent=once in spent):
            steps.append(policy.opened(new_id("alr"), trouble, tx.now))
        else:
            continue
        present[which] = steps[-1].alert
        if once:
            spent.add(once)
    store.save(tx, scope, before, steps)
    rows = [{"subject_id": subject, "cause": cause, "once": once} for subject, cause, once in spent - spent_before]
    tx.execute_many(scope.insert(alerted_once).values(subject_kind=kind, at=tx.now), rows)


def _dismissals(tx: Tx, scope: Scope, kind: str, troubles: Sequence[Trouble]) -> dict[tuple[str, str], float]:
    """Only those that can be later than one of the troubles: a flapping subject has thousands of alerts."""
    ids = {trouble.subject.id for trouble in troubles}
    earliest = min((trouble.at for trouble in troubles if trouble.at is not None), default=tx.now)
    which = (alerts.c.subject_id, alerts.c.cause)
    query = scope.select(alerts, *which, func.max(alerts.c.resolved_at)).group_by(*which)
    query = query.where(
        alerts.c.subject_kind == kind, alerts.c.resolved_at > earliest, alerts.c.resolved_by.is_not(None)
    )
    return {(subject, cause): at for subject, cause, at in tx.among(query, alerts.c.subject_id, ids)}


def _spent(tx: Tx, scope: Scope, kind: str, ids: Collection[str]) -> set[tuple[str, str, str]]:
    query = scope.select(alerted_once).where(alerted_once.c.subject_kind == kind)
    return {(row.subject_id, row.cause, row.once) for row in tx.among(query, alerted_once.c.subject_id, ids)}
