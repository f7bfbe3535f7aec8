import pytest

from pitbird.errors import NotFoundError, TooManyError
from pitbird.jobs.kinds import TEST
from pitbird.projects import resources
from pitbird.projects.changes import Change, apply
from pitbird.repair import queue, service
from pitbird.repair.views import Findings, RepairFilters, RepairRequest
from pitbird.runs import service as runs
from pitbird.runs.leases import Leases

FLOW = {"flow": {"url": "https://shop.example/", "outcomes": {"text": "Shop"}}}


@pytest.fixture(autouse=True)
def flows(db, scope):
    with db.writing() as tx:
        apply(tx, scope, [Change(TEST, f"t{number}", FLOW) for number in range(11)])


def ask(db, scope, id="t0"):
    with db.writing() as tx:
        return service.request(tx, scope, "test", id, RepairRequest()).id


def write(db, function, *arguments):
    with db.writing() as tx:
        return function(tx, *arguments)


def test_a_project_has_one_repair_running_and_one_whose_worker_is_lost_is_never_started_again(db, scope, clock):
    first, second = ask(db, scope), ask(db, scope, "t1")
    _, held = write(db, queue.claim, 1)
    assert (held.id, write(db, queue.claim, 1), ask(db, scope)) == (first, None, first)

    clock.now += queue.LEASE_S + 1

    assert write(db, queue.claim, 1)[1].id == second
    assert not write(db, queue.renew, held)
    assert not write(db, service.finish, scope, held, Findings(outcome="fix", explanation=""))
    assert write(db, service.show, scope, first).outcome == "cannot_tell"


def test_a_repair_and_a_manual_run_take_from_the_same_places(db, scope):
    leases = Leases("one", {}, 1, queue.projects_repairing)

    def enqueue(tx, id):
        return runs.enqueue(tx, scope, resources.get(tx, scope, "test", id), "manual")

    first, _ = write(db, enqueue, "t1"), write(db, leases.claim, {True: 2})
    repair = ask(db, scope)
    assert write(db, queue.claim, 1) is None
    write(db, runs.cancel, scope, first.id)
    assert write(db, queue.claim, 1)
    write(db, enqueue, "t2")
    assert write(db, leases.claim, {True: 2}) == []
    write(db, service.cancel, scope, repair)
    assert write(db, leases.claim, {True: 2})


def test_a_projects_queue_is_bounded(db, scope):
    for number in range(service.MOST_WAITING):
        ask(db, scope, f"t{number}")

    with pytest.raises(TooManyError):
        ask(db, scope, "t10")


def test_only_a_checks_latest_repairs_are_kept_and_those_for_a_week(db, scope, clock):
    ids = [write(db, service.cancel, scope, ask(db, scope)).id for _ in range(12)]
    write(db, service.prune, None)
    assert [one.id for one in write(db, service.list_page, scope, RepairFilters()).items] == ids[:1:-1]

    clock.now += service.KEPT_FOR_S + 1
    write(db, service.prune, None)

    with pytest.raises(NotFoundError):
        write(db, service.show, scope, ids[-1])
