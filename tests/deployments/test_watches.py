from dataclasses import replace
from pathlib import Path

import pytest

from pitbird.accounts.organisations import ensure_project
from pitbird.accounts.roles import Role, permissions_of
from pitbird.accounts.tables import audit_log
from pitbird.alerts.tables import alerts, deliveries, queues
from pitbird.deployments import orders, service, silence, watches
from pitbird.deployments.views import CanaryReport, DeploymentFilters
from pitbird.errors import ConflictError, InputError, NotAllowedError, NotFoundError
from pitbird.guard.remote.protocol import Beat, Opening, Takeover
from pitbird.installation.settings import Settings

HEADER = {
    "event": "started", "at": 1, "format": "pitbird.guard", "version": 1, "guard": "shop", "release": "***",
    "policy": {}, "page_above": 0.05, "step_s": 5, "deadline_s": 30, "baseline_s": 30, "duration_s": 600,
    "verify_s": 180, "feeds": [], "channels": [], "rollback": "command", "deploys": True, "watchdog": True,
    "dry_run": False,
}  # fmt: skip
BASELINE, WATCH = ({"event": "phase", "at": 2, "phase": name} for name in ("baseline", "watch"))
FINISHED = {"event": "finished", "at": 3, "outcome": "promoted", "reason": "fine", "decided_after_s": 1}
FIRST, SECOND, HOLDER = "watch-one", "watch-two", "holder-one"


class World:
    def __init__(self, db, scope, clock):
        self.db, self.scope, self.clock = db, scope, clock

    def __call__(self, function, *arguments, scope=None):
        with self.db.writing() as tx:
            return function(tx, scope or self.scope, *arguments)

    def open(self, id=FIRST, *events, after=None, ended_s=None, **header):
        self.clock.now += 0.001
        fields = {"guard": "shop-1", "holder": HOLDER, "header": HEADER | header, "ids": {"name": "v2"}}
        self(watches.open_watch, id, Opening(**fields, after=after, ended_s=ended_s))
        return self.beat(id, offset=1, events=events, leaves=ended_s is not None)

    def beat(self, id=FIRST, holder=HOLDER, **fields):
        return self(watches.beat, id, Beat(holder=holder, **fields))

    def wait(self, seconds):
        for _ in range(seconds):
            self.clock.now += 1
            with self.db.writing() as tx:
                silence.notice_silence(tx, Settings(Path(), "https://bird.shop.example"))

    def rows(self, table):
        return self(lambda tx, scope: tx.all(scope.select(table)))

    def channels(self, *names):
        self(
            lambda tx, scope: tx.execute_many(
                scope.insert(queues), [{"channel": name, "type": "webhook"} for name in names]
            )
        )

    @property
    def sent(self):
        return [(row.event, row.channel) for row in self.rows(deliveries)]


@pytest.fixture
def world(db, scope, clock):
    return World(db, scope, clock)


def test_events_that_come_twice_or_after_a_gap_are_stored_once_and_in_order(world):
    world.open(FIRST, BASELINE)
    assert world.beat(offset=1, events=[BASELINE, WATCH]).events == 3
    assert world.beat(offset=9, events=[FINISHED]).events == 3
    assert [each.get("phase") for each in world(service.show, FIRST).timeline] == [None, "baseline", "watch"]


@pytest.mark.parametrize(
    "event",
    [
        {"event": "run"},
        HEADER,
        WATCH | {"at": 1e300},
        WATCH | {"at": "0001-01-01T00:00+10:00"},
        FINISHED | {"reason": "x" * 30_000},
    ],
)
def test_an_event_that_a_later_guard_could_not_read_is_refused(world, event):
    world.open()
    with pytest.raises(InputError):
        world.beat(offset=1, events=[event])


def test_of_two_watches_that_open_at_once_one_must_look_again(world):
    world.open()
    with pytest.raises(ConflictError, match="meanwhile"):
        world.open(SECOND)


def test_a_lease_passes_on_only_after_its_end_and_then_fences_the_old_holder(world):
    world.open(FIRST, WATCH)
    world.wait(28)
    with pytest.raises(ConflictError):
        world(watches.take_over, FIRST, Takeover(holder="holder-two"))
    world.wait(4)
    world(watches.take_over, FIRST, Takeover(holder="holder-two"))
    with pytest.raises(ConflictError, match="taken this watch over"):
        world.beat(claims=True)


@pytest.mark.parametrize("claims_first", [True, False])
def test_a_claim_to_roll_back_and_a_newer_guard_never_both_win(world, claims_first):
    world.open(FIRST, WATCH)
    world.open(SECOND, BASELINE, after=FIRST)
    world.beat(claims=claims_first)
    world.beat(SECOND, supersedes="earlier")
    assert world.beat(claims=True).is_superseded is not claims_first
    assert world(watches.lineage, "shop-1").watches[1].is_claimed is claims_first


@pytest.mark.parametrize(("notify", "paged"), [(["b", "gone"], ["b"]), (["gone"], ["a", "b"])])
def test_silence_pages_once_and_the_guards_return_resolves_it(world, notify, paged):
    world.channels("a", "b")
    world.open(FIRST, WATCH, channels=notify)
    world.wait(100)
    assert world.sent == [("guard.page", name) for name in paged]
    world.beat()
    assert world.sent[len(paged) :] == [("guard.resumed", name) for name in paged]
    assert [row.resolved_at is not None for row in world.rows(alerts)] == [True]


def test_nobody_is_paged_for_a_baseline_a_finished_watch_or_one_from_the_past(world):
    world.open(FIRST, BASELINE)
    world.open(SECOND, WATCH, FINISHED, after=FIRST)
    world.open("watch-past", WATCH, ended_s=900)
    world.wait(40)
    statuses = [each.status for each in world(service.list_page, DeploymentFilters()).items]
    assert (statuses, world.rows(alerts)) == (["lost", "finished", "lost"], [])


def test_the_time_in_which_the_server_was_down_is_not_held_against_a_guard(world, db, clock):
    world.open(FIRST, WATCH)
    world.wait(20)
    clock.now += 3600
    with db.writing() as tx:
        silence.forgive(tx)
    world.wait(28)
    assert world.rows(alerts) == []
    world.wait(4)
    assert len(world.rows(alerts)) == 1


def test_a_newer_guard_ends_a_lost_watch_and_its_page(world):
    world.channels("a")
    world.open(FIRST, WATCH)
    world.wait(40)
    world.open(SECOND, after=FIRST)
    world.beat(SECOND, supersedes="earlier")
    assert (world(service.show, FIRST).outcome, world.sent[-1]) == ("superseded", ("guard.finished", "a"))


def test_a_newer_guard_ends_the_page_of_one_that_died_while_rolling_back(world):
    world.channels("a")
    world.open(FIRST, WATCH, {"event": "acting", "at": 3, "to": "v1"})
    world.wait(40)
    world.open(SECOND, after=FIRST)
    for _ in range(4):
        world.beat(SECOND, supersedes="earlier")
        world.wait(10)
    assert (world(service.show, FIRST).status, world.sent) == ("lost", [("guard.page", "a"), ("guard.finished", "a")])
    assert [row.resolved_at is not None for row in world.rows(alerts)] == [True]


def test_an_order_is_audited_and_one_that_was_withdrawn_never_arrives(world):
    world.open(FIRST, WATCH)
    world(orders.place, FIRST)
    assert world(orders.settle, FIRST).code == "guard_gone"
    assert world.beat().ordered_by is None
    world(orders.place, FIRST)
    assert world.beat().ordered_by == world(orders.settle, FIRST).ordered_by == world.scope.actor.name
    actions = [row.action.removeprefix("deployment.rollback_") for row in world.rows(audit_log) if row.target == FIRST]
    assert actions == ["ordered", "withdrawn", "ordered"]


@pytest.mark.parametrize(("events", "refuses"), [([BASELINE], None), ([WATCH, FINISHED], None), ([WATCH], "it is so")])
def test_an_order_that_cannot_be_carried_out_says_what_to_run(world, events, refuses):
    world.open(FIRST, *events)
    world.beat(refuses=refuses)
    with pytest.raises(ConflictError, match="pitbird guard rollback"):
        world(orders.place, FIRST)


def test_a_viewer_sees_no_real_id_and_another_tenant_nothing(world, scope):
    world.open(FIRST, WATCH)
    viewer = replace(scope, permissions=permissions_of(Role.VIEWER))
    assert '"v2"' not in world(service.show, FIRST, scope=viewer).model_dump_json()
    for function, argument in [(watches.lineage, "shop-1"), (orders.place, FIRST), (service.remove, FIRST)]:
        with pytest.raises(NotAllowedError):
            world(function, argument, scope=viewer)
    other = world(lambda tx, _: ensure_project(tx, "other"))
    assert world(watches.lineage, "shop-1", scope=other).watches == []
    with pytest.raises(NotFoundError):
        world(orders.place, FIRST, scope=other)


def test_a_deleted_watch_leaves_the_lineage(world):
    world.open(FIRST, WATCH, FINISHED)
    world(service.remove, FIRST)
    assert world(watches.lineage, "shop-1").watches == []


def test_pruning_keeps_what_a_guard_remembers_until_it_has_long_been_unused(world, db, clock, monkeypatch):
    def left_after(days):
        clock.now += days * 86400
        with db.writing() as tx:
            service.prune(tx, Settings(Path(), "", retention=86400))
        return [each.id for each in world(service.list_page, DeploymentFilters()).items]

    monkeypatch.setattr(service, "MOST_REMEMBERED", 1)
    world.open(FIRST, WATCH, FINISHED, ended_s=0)
    world.open(SECOND, WATCH, FINISHED, ended_s=0)
    world(service.report_canary, "canary-one", CanaryReport(url="https://shop.example", is_over=True))
    assert [left_after(0.5), left_after(1), left_after(400)] == [["canary-one", SECOND, FIRST], [SECOND], []]


def test_a_canarys_start_that_comes_after_its_end_changes_nothing(world):
    world(service.report_canary, "canary-one", CanaryReport(url="u", is_over=True, verdict="BROKEN"))
    late = world(service.report_canary, "canary-one", CanaryReport(url="u"))
    assert (late.status, late.outcome) == ("finished", "BROKEN")
