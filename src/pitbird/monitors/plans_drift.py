"""What drift, and a new baseline, do to a canary plan's alert and status."""

from collections.abc import Sequence

from pitbird.accounts.scope import Scope
from pitbird.alerts import service as alerts
from pitbird.alerts.store import unresolved
from pitbird.alerts.subjects import subject_of
from pitbird.alerts.troubles import Cause, Trouble
from pitbird.db.database import Tx
from pitbird.drift.compare import LAST_PAGE
from pitbird.drift.score import Drift, Level
from pitbird.monitors import store
from pitbird.monitors.service import silenced, statuses
from pitbird.monitors.state import State, Step, Turn
from pitbird.notify.message import Severity
from pitbird.projects import resources
from pitbird.projects.kinds import Resource, listed
from pitbird.reasons import Reason, Status

_SEVERITIES: dict[Level, Severity] = {Level.WARNING: "warning", Level.CRITICAL: "critical"}


def sound(tx: Tx, scope: Scope, plan: Resource, drift: Drift | None, at: float) -> None:
    """For a run that passed. One that failed is an outage, and says nothing of the drift before it."""
    if not drift or drift.level is Level.HEALTHY:
        why = "recovered" if drift else "the flow was edited, and has no baseline"
        alerts.clear(tx, scope, "monitor", [plan.id], [Cause.DRIFT], why, status=Status.UP)
    elif not silenced(tx, scope, plan):
        findings = "; ".join(finding.message for finding in drift.findings)
        message = f"it works, but has drifted (severity {drift.severity}, {drift.level}): {findings}"
        trouble = Trouble(subject_of(plan), Cause.DRIFT, _SEVERITIES[drift.level], Status.DEGRADED, message, at, at=at)
        needed = listed(plan.definition.get("depends_on"))
        alerting = unresolved(tx, scope, "monitor", [plan.id, *needed])
        told = {alert.subject.id: alert.message for alert in alerting if alert.cause == Cause.DRIFT}
        if plan.id not in told and LAST_PAGE not in findings:  # That page is each app's own.
            if message in told.values():
                return
            # If the change is a dependency's, its alert will speak for the other plans that need it.
            untold = resources.find(tx, scope, "monitor", set(needed) - told.keys()).values()
            store.ask_for_looks(tx, {one.key: tx.now for one in untold if one.definition.get("flow")})
        alerts.report(tx, scope, [trouble])


def accept(tx: Tx, scope: Scope, plans: Sequence[Resource]) -> None:
    """A new baseline ends drift, and nothing else: a plan that is down stays down."""
    states = store.load(tx, (plan.key for plan in plans))
    store.save(tx, scope, [_accepted(state, tx.now) for state in states.values() if state.reason == Reason.DRIFT])
    now = statuses(tx, scope, states)
    for status in set(now.values()):
        ids = [plan.id for plan in plans if now[plan.key] == status]
        alerts.clear(tx, scope, "monitor", ids, [Cause.DRIFT], "a new baseline was promoted", status=status)


def _accepted(state: State, now: float) -> Step:
    after = state._replace(reason=Reason.OK.value, message="the steps and outcomes passed, and it has a new baseline")
    if state.verdict == Status.DEGRADED:
        after = after._replace(verdict=Status.UP)
    if state.shown(now) != Status.DEGRADED:
        return after, []
    return after._replace(status=Status.UP, since=now), [Turn(now, Status.UP)]
