from pitbird.monitors import overview
from pitbird.monitors.kind import MONITOR
from pitbird.projects.changes import Change, apply
from pitbird.projects.tables import resources


def test_the_census_counts_the_whole_project_beside_the_matches(db, scope):
    check = {"http": "http://127.0.0.1:9/"}
    with db.writing() as tx:
        entries = {"shop": check, "api": check, "old-shop": check | {"paused": True}}
        apply(tx, scope, [Change(MONITOR, *entry) for entry in entries.items()])
        tx.execute(resources.update().filter_by(id="api").values(muted=True))
        every, matching, silent, muted = overview.take_census(tx, scope, overview.Search(q="SHOP"))
    assert {status: count for status, count in every.items() if count} == {"unknown": 2, "paused": 1}
    assert {status: count for status, count in matching.items() if count} == {"unknown": 1, "paused": 1}
    assert (silent, muted) == (2, 1)
