"""Stores results, and ends runs. Each first checks the run's state, so that a run ends once."""

from typing import Any, NamedTuple

from sqlalchemy import Update

from pitbird.accounts.scope import Scope
from pitbird.checks.result import Result
from pitbird.db.database import AnyRow, Tx
from pitbird.drift.trace import Trace
from pitbird.projects.events import emit
from pitbird.reasons import Reason, Status
from pitbird.runs.events import RunFinished, RunResult
from pitbird.runs.pruning import trim
from pitbird.runs.tables import run_results, runs
from pitbird.runs.traces import pack
from pitbird.runs.views import ACTIVE, State

QUEUE = "runs"
"""The topic that is signalled when a dispatcher has something to start or to stop."""

# As for exit codes.
_WORST_FIRST = (Status.DOWN, Status.UNKNOWN, Status.DEGRADED, Status.UP)


class Entry(NamedTuple):
    """One result of a run."""

    check_id: str
    result: Result
    revision: int | None = None
    """Of the resource, as it was run. None if it never was."""
    trace: Trace | None = None


def about(run: AnyRow) -> dict[str, Any]:
    """The fields that all of a run's events have."""
    return {"run": run.id, "kind": run.kind, "resource_id": run.resource_id, "trigger": run.trigger}


def add_result(tx: Tx, scope: Scope, run: AnyRow, entry: Entry) -> list[dict[str, Any]]:
    """All of its results so far, or none if the run has ended meanwhile."""
    # An update, for the sake of the row's lock.
    if not tx.execute(_while_active(scope, run).values(state=runs.c.state)).rowcount:
        return []
    query = scope.select(run_results, run_results.c.result).where(run_results.c.run == run.key)
    earlier = [row.result for row in tx.all(query.order_by(run_results.c.position))]
    result, trace = entry.result.to_json(entry.check_id), entry.trace and pack(entry.trace)
    tx.execute(scope.insert(run_results).values(run=run.key, position=len(earlier), result=result, trace=trace))
    emit(tx, scope, [RunResult(**about(run), position=len(earlier), result=result)])
    return [*earlier, result]


def finish(tx: Tx, scope: Scope, run: AnyRow, last: Entry) -> bool:
    """False if it had ended already."""
    if not (results := add_result(tx, scope, run, last)):
        return False
    worst = min(results, key=lambda result: _WORST_FIRST.index(result["status"]))
    return _end(tx, scope, run, State.FINISHED, worst["reason"], worst["message"])


def withdraw(tx: Tx, scope: Scope, run: AnyRow, why: str) -> bool:
    """False if it had ended already."""
    return _end(tx, scope, run, State.CANCELLED, Reason.INTERRUPTED, why)


def _end(tx: Tx, scope: Scope, run: AnyRow, state: State, reason: str, message: str) -> bool:
    values = {"state": state, "reason": reason, "message": message}
    if not tx.execute(_while_active(scope, run).values(**values, finished_at=tx.now, held_until=None)).rowcount:
        return False
    emit(tx, scope, [RunFinished(**about(run), **values, status=Reason[reason.upper()].status)])
    trim(tx, run.resource)
    tx.signal(QUEUE)
    return True


def _while_active(scope: Scope, run: AnyRow) -> Update:
    return scope.update(runs).where(runs.c.key == run.key, runs.c.state.in_(ACTIVE))
