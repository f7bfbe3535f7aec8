"""`Scope.pick` hides its project from the query planner, and must not hide it from the query."""

import pytest
from sqlalchemy import or_

from pitbird.accounts.organisations import ensure_project
from pitbird.db.tables import metadata
from pitbird.monitors import reports, store
from pitbird.projects.tables import resources
from pitbird.runs.history.uptime import Totals, milliseconds
from tests.history.rig import History


@pytest.fixture(params=[("default", "other"), ("other", None)], ids=["project", "organisation"])
def keys(request, db, scope, clock):
    """Of our monitor, and of another tenant's with the same id. Both have been up."""
    with db.writing() as tx:
        theirs = ensure_project(tx, *request.param)
    tenants = [History(db, one, clock) for one in (scope, theirs)]
    made = [tenant.add() for tenant in tenants]
    for tenant in tenants:
        tenant.check(times=2)
    return made


def test_picking_finds_no_row_of_another_project_however_it_is_named(db, scope, keys):
    key, picked = resources.c.key, scope.pick(resources, resources.c.key)
    queries = (
        picked,
        picked.where(key.in_(keys)),
        picked.where(or_(*(key == one for one in keys))),
        resources.select().with_only_columns(key).where(key.in_(picked.where(key.in_(keys)))),
    )
    with db.reading() as tx:
        assert [tx.execute(query).scalars().all() for query in queries] == [keys[:1]] * 4


def test_what_is_read_by_key_says_nothing_of_another_projects_monitor(db, scope, clock, keys):
    ours, theirs = keys
    with db.reading() as tx:
        assert list(store.resources_of(tx, scope, keys)) == [ours]
        assert reports.recent_statuses(tx, scope, keys, 5) == {ours: ["up", "up"]}
        totals = reports.totals(tx, scope, keys, [0, milliseconds(clock.now)])
    assert (totals[ours][0].up > 0, totals[theirs]) == (True, [Totals()])


def test_every_tables_project_is_picked_as_text_since_sqlite_would_add_it_up_to_zero(db, scope):
    tables = [table for table in metadata.tables.values() if "project_id" in table.c]
    assert len(tables) > 30
    assert [table.name for table in tables if "project_id ||" not in str(scope.pick(table))] == []
