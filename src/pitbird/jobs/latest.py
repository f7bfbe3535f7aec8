"""Each test's own latest result, whether it ran alone or in a job. It is a copy, and its run is pinned besides."""

import json
from collections import defaultdict
from collections.abc import Sequence
from graphlib import TopologicalSorter

from sqlalchemy import ColumnElement, bindparam

from pitbird.accounts.scope import Scope
from pitbird.db.database import AnyRow, Tx, in_batches
from pitbird.db.views import Moment, View
from pitbird.jobs.tables import test_states
from pitbird.projects import resources
from pitbird.projects.kinds import Resource, Saved
from pitbird.projects.shared_steps import SHARED_STEPS
from pitbird.projects.tables import is_linked, links
from pitbird.projects.tables import resources as resource_rows
from pitbird.reasons import Reason, Status
from pitbird.runs import pins
from pitbird.runs.ending import Entry
from pitbird.runs.handlers import Claim

_FOR_PEOPLE = ("name", "tags")
_NEVER_BEGUN = (Reason.NOT_RUN, Reason.LATE)


class LatestResult(View):
    status: Status
    reason: Reason
    message: str
    at: Moment
    duration_ms: float
    run: str
    outdated: bool
    """The test, or shared steps that it uses, have changed since."""


def saved(tx: Tx, scope: Scope, changes: Sequence[Saved]) -> None:
    new = [{"test": one.resource.key, "defined_in": one.resource.revision} for one in changes if not one.before]
    changed = [
        {"which": now.key, "defined_in": now.revision}
        for now, _, before in changes
        if before and (before.archived_at or _what_it_checks(before) != _what_it_checks(now))
    ]
    tx.execute_many(scope.insert(test_states), new)
    tx.execute_many(scope.update(test_states).where(test_states.c.test == bindparam("which")), changed)


def archived(tx: Tx, scope: Scope, removed: Sequence[Resource]) -> None:
    for keys in in_batches([test.key for test in removed]):
        tx.execute(scope.update(test_states).where(test_states.c.test.in_(keys)).values(run=None, ran_as=None))
        pins.release(tx, scope, keys)


def note(tx: Tx, claim: Claim, entry: Entry) -> None:
    """A result of an earlier definition never replaces one of a later."""
    scope, result = claim.scope, entry.result
    test = resources.find(tx, scope, "test", [entry.check_id]).get(entry.check_id)
    if not test or test.archived_at or result.reason in _NEVER_BEGUN:
        return
    ran_as = entry.revision or definitions(tx, scope, [test.key])[test.key]
    is_not_newer = test_states.c.ran_as.is_(None) | (test_states.c.ran_as <= ran_as)
    values = {"reason": result.reason, "message": result.message, "at": tx.now, "duration": result.duration or 0.0}
    its_own = scope.update(test_states).where(test_states.c.test == test.key, is_not_newer)
    if tx.execute(its_own.values(run=claim.run.id, ran_as=ran_as, **values)).rowcount:
        pins.pin(tx, scope, test.key, claim.run.key)


def results(tx: Tx, scope: Scope, keys: Sequence[int]) -> dict[int, LatestResult]:
    """By the test's key, for those that have one."""
    return {row.test: _view(row, defined_in) for row, defined_in in _states(tx, scope, keys) if row.run}


def definitions(tx: Tx, scope: Scope, keys: Sequence[int]) -> dict[int, int]:
    """By the test's key, the revision in which it or its shared steps last changed."""
    return {row.test: defined_in for row, defined_in in _states(tx, scope, keys)}


def is_current(tx: Tx, scope: Scope) -> ColumnElement[bool]:
    """For `test_states`: there is a result, and it is not outdated."""
    state, shared = test_states.c, _changes_of_shared_steps(tx, scope)
    outdated = [row.test for row in _rows(tx, scope, list(shared)) if row.run and row.ran_as < shared[row.test]]
    # They may be more than a statement has room for as parameters.
    inline = bindparam(None, outdated, state.test.type, expanding=True, literal_execute=True)
    return state.run.is_not(None) & (state.ran_as >= state.defined_in) & state.test.not_in(inline)


def _rows(tx: Tx, scope: Scope, keys: Sequence[int]) -> list[AnyRow]:
    query = scope.pick(test_states)
    return tx.among(query, test_states.c.test, keys)


def _states(tx: Tx, scope: Scope, keys: Sequence[int]) -> list[tuple[AnyRow, int]]:
    shared = _changes_of_shared_steps(tx, scope)
    return [(row, max(row.defined_in, shared.get(row.test, 0))) for row in _rows(tx, scope, keys)]


def _changes_of_shared_steps(tx: Tx, scope: Scope) -> dict[int, int]:
    """For each resource that uses any, the latest revision among them and those that they use in turn."""
    used = resource_rows.c
    query = scope.select(links, links.c.source, used.key, used.revision).join(resource_rows, is_linked())
    uses: dict[int, dict[int, int]] = defaultdict(dict)
    for user, key, revision in tx.all(query.where(links.c.kind == SHARED_STEPS.name)):
        uses[user][key] = revision
    changed: dict[int, int] = {}
    for user in TopologicalSorter(uses).static_order():
        changed[user] = max((max(revision, changed[key]) for key, revision in uses[user].items()), default=0)
    return changed


def _what_it_checks(test: Resource) -> str:
    """As text, since Python takes `true` and 1 for equal."""
    checked = {key: value for key, value in test.definition.items() if key not in _FOR_PEOPLE}
    return json.dumps(checked, sort_keys=True)


def _view(row: AnyRow, defined_in: int) -> LatestResult:
    reason = Reason[row.reason.upper()]
    return LatestResult(
        status=reason.status,
        reason=reason,
        message=row.message,
        at=row.at,
        duration_ms=round(row.duration * 1000, 2),
        run=row.run,
        outdated=row.ran_as < defined_in,
    )
