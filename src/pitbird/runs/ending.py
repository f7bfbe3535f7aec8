"""Stores results, and ends runs. Each first checks the run's state, so that a run ends once."""

from typing import Any, NamedTuple

from sqlalchemy import Update, func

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


class _Progress(NamedTuple):
    done: int
    left: list[str]
    """Of a job's tests."""


def about(run: AnyRow) -> dict[str, Any]:
    """The fields that all of a run's events have."""
    return {"run": run.id, "kind": run.kind, "resource_id": run.resource_id, "trigger": run.trigger}


def replan(tx: Tx, scope: Scope, run: AnyRow, checks: list[str]) -> None:
    """Its job was edited while it waited."""
    tx.execute(_while_active(scope, run).values(checks=checks))


def add_result(tx: Tx, scope: Scope, run: AnyRow, entry: Entry) -> Entry | None:
    """None if the run has ended meanwhile. In a job, even a crash is the result of the test whose turn it is."""
    if not (progress := _progress(tx, scope, run)):
        return None
    entry = entry._replace(check_id=progress.left[0]) if progress.left else entry
    _store(tx, scope, run, progress.done, [entry])
    return entry


def finish(tx: Tx, scope: Scope, run: AnyRow, last: Entry) -> Entry | None:
    """The last entry as it was stored, or None if the run had ended already."""
    if not (stored := add_result(tx, scope, run, last)):
        return None
    _pass_over_the_rest(tx, scope, run, f"the job ended at {stored.check_id}")
    query = scope.select(run_results, run_results.c.result).where(run_results.c.run == run.key)
    results = [row.result for row in tx.all(query.order_by(run_results.c.position))]
    worst = min(results, key=lambda result: _WORST_FIRST.index(result["status"]))
    _end(tx, scope, run, State.FINISHED, worst["reason"], _summary(worst, results) if run.checks else worst["message"])
    return stored


def withdraw(tx: Tx, scope: Scope, run: AnyRow, why: str) -> bool:
    """False if it had ended already."""
    if run.checks and run.state == State.RUNNING:
        add_result(tx, scope, run, Entry(run.resource_id, Result(Reason.INTERRUPTED, why)))
    _pass_over_the_rest(tx, scope, run, why)
    return _end(tx, scope, run, State.CANCELLED, Reason.INTERRUPTED, why)


def _progress(tx: Tx, scope: Scope, run: AnyRow) -> _Progress | None:
    # An update, for the sake of the row's lock.
    if not (row := tx.first(_while_active(scope, run).values(state=runs.c.state).returning(runs.c.checks))):
        return None
    done = tx.scalar(scope.select(run_results, func.count()).where(run_results.c.run == run.key))
    return _Progress(done, (row.checks or [])[done:])


def _store(tx: Tx, scope: Scope, run: AnyRow, first: int, entries: list[Entry]) -> None:
    rows: list[dict[str, Any]] = [
        {
            "position": position,
            "result": entry.result.to_json(entry.check_id),
            "trace": entry.trace and pack(entry.trace),
        }
        for position, entry in enumerate(entries, first)
    ]
    tx.execute_many(scope.insert(run_results).values(run=run.key), rows)
    emit(tx, scope, [RunResult(**about(run), position=row["position"], result=row["result"]) for row in rows])


def _pass_over_the_rest(tx: Tx, scope: Scope, run: AnyRow, why: str) -> None:
    if run.checks and (progress := _progress(tx, scope, run)) and progress.left:
        not_run = Result(Reason.NOT_RUN, f"not run: {why}")
        _store(tx, scope, run, progress.done, [Entry(check_id, not_run) for check_id in progress.left])


def _summary(worst: dict[str, Any], results: list[dict[str, Any]]) -> str:
    if worst["status"] == Status.UP:
        return f"{len(results)} of {len(results)} passed"
    more = sum(result["status"] == Status.DOWN for result in results) - 1
    return f"{worst['id']}: {worst['message']}" + (f" (and {more} more failed)" if more > 0 else "")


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
