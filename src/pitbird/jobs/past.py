"""A test's recent results, from its own runs and those of the jobs that name it."""

from collections.abc import Collection
from typing import Any, NamedTuple

from pitbird.accounts.scope import Scope
from pitbird.db.database import Tx
from pitbird.projects.kinds import Resource
from pitbird.runs.tables import run_results, runs
from pitbird.runs.views import RunView, view_of

_LATEST_RUNS = 20


class PastResult(NamedTuple):
    run: RunView
    """Without its results."""
    result: dict[str, Any]


def results_of(tx: Tx, scope: Scope, test: Resource, jobs: Collection[Resource]) -> list[PastResult]:
    """The newest first."""
    scope.require("run:view")
    theirs = scope.select(runs).where(runs.c.resource.in_([test.key, *(job.key for job in jobs)]))
    latest = {row.key: view_of(row, []) for row in tx.all(theirs.order_by(runs.c.key.desc()).limit(_LATEST_RUNS))}
    stored = run_results.c
    query = scope.select(run_results, stored.run, stored.result).order_by(stored.run.desc(), stored.position.desc())
    its_own = query.where(stored.run.in_(latest), stored.result["id"].as_string() == test.id)
    return [PastResult(latest[run], result) for run, result in tx.all(its_own)]
