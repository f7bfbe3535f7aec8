"""A run as the API shows it."""

from collections import defaultdict
from collections.abc import Sequence
from enum import StrEnum
from typing import Any, Literal

from pitbird.accounts.scope import Scope
from pitbird.db.database import AnyRow, Tx
from pitbird.db.views import Moment, View
from pitbird.drift.score import Drift
from pitbird.reasons import Reason, Status
from pitbird.runs.tables import run_results

Trigger = Literal["schedule", "manual", "retry", "key"]
SCHEDULED = ("schedule", "retry")
"""The triggers that nobody is waiting for."""


class State(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    FINISHED = "finished"
    CANCELLED = "cancelled"


ACTIVE = (State.QUEUED, State.RUNNING)


class RunView(View):
    id: str
    kind: str
    """Of the resource that it runs: `monitor`, `test` or `job`."""
    resource_id: str
    trigger: Trigger
    state: State
    status: Status | None
    """That of its worst result. Null until it has ended, and `unknown` if it was cancelled."""
    reason: Reason | None
    message: str | None
    queued_at: Moment
    started_at: Moment | None
    finished_at: Moment | None
    checks: list[str] | None
    """The ids of a job's tests, in order. Once the run has ended, each has a result."""
    results: list[dict[str, Any]]
    """In order, each as `pitbird check --json` prints it."""
    drift: Drift | None
    """For the run of one flow. Null if it was not compared."""
    baseline_version: int | None
    """The baseline that it was compared with."""


def views_of(tx: Tx, scope: Scope, rows: Sequence[AnyRow]) -> list[RunView]:
    """At most a page of rows."""
    results = defaultdict(list)
    query = scope.select(run_results, run_results.c.run, run_results.c.result).order_by(run_results.c.position)
    for key, result in tx.all(query.where(run_results.c.run.in_([row.key for row in rows]))):
        results[key].append(result)
    return [view_of(row, results[row.key]) for row in rows]


def view_of(row: AnyRow, results: list[dict[str, Any]]) -> RunView:
    only = results[0] if len(results) == 1 else {}
    return RunView(
        **row._asdict(),
        status=Reason[row.reason.upper()].status if row.reason else None,
        results=results,
        drift=only.get("drift"),
        baseline_version=only.get("baseline_version"),
    )
