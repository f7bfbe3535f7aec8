import pytest

from pitbird.alerts import outbox, queues
from pitbird.alerts.channels import NOTIFICATION
from pitbird.alerts.pacing import Queue, next_to_serve
from pitbird.notify.attempts import DELIVERED, Attempt
from pitbird.notify.message import Notification
from pitbird.projects import editing
from pitbird.projects.changes import Change, apply
from pitbird.projects.variables import VARIABLE
from tests.alerts.rig import UNUSED_URL, trouble

UNREACHABLE, REFUSED = Attempt("failed", "no connection", 0), Attempt("failed", "answered 400")


def announce(rig, *titles):
    for title in titles:
        rig.do(outbox.announce, ["ops"], Notification("guard.page", title))


def tried(rig, answer):
    return [said.title for _, said in rig.attempt(answer if callable(answer) else lambda _: answer)]


def states(rig):
    return [delivery.state for delivery in rig.deliveries()]


def test_nothing_is_sent_of_a_transaction_that_failed(rig):
    def fails(tx, scope):
        outbox.announce(tx, scope, ["ops"], Notification("guard.page", "never"))
        raise KeyError

    with pytest.raises(KeyError):
        rig.do(fails)
    assert rig.sent() == []


def test_an_announcement_is_taken_once_and_a_missing_channel_shows(rig):
    page = Notification("guard.page", "once", payload={"guard": {"id": "shop"}})
    for _ in range(2):
        rig.do(outbox.announce, ["ops", "ops", "gone"], page)
    assert rig.attempt() == [("ops", page)]
    assert [(one.channel, one.error) for one in rig.deliveries(state="failed")] == [
        ("gone", "there is no such channel")
    ]


def test_pauses_grow_to_a_minute_and_later_deliveries_wait_their_turn(rig, clock):
    announce(rig, "first", "second")
    pauses = []
    for _ in range(25):
        assert tried(rig, UNREACHABLE) == ["first"]
        pauses.append(rig.deliveries()[0].next_attempt_at - clock.now)
        clock.now += pauses[-1]
    assert (pauses[0], pauses[-1], sorted(pauses)) == (1, 60, pauses)
    assert tried(rig, DELIVERED) == ["first", "second"]
    assert [one.number for one in rig.deliveries()[0].log] == list(range(7, 27))


def test_retry_after_is_kept_whatever_is_queued_meanwhile(rig):
    announce(rig, "first")
    tried(rig, Attempt("failed", "answered 429", 600))
    rig.wait(599)
    announce(rig, "second")
    assert tried(rig, DELIVERED) == []
    rig.wait(1)
    assert tried(rig, DELIVERED) == ["first", "second"]


@pytest.mark.parametrize("failure", [UNREACHABLE, REFUSED])
def test_a_delivery_is_given_up_after_a_day_and_the_queue_moves_on(rig, failure):
    announce(rig, "old")
    tried(rig, failure)
    rig.wait(86000)
    announce(rig, "new")
    tried(rig, failure)
    assert states(rig) == ["pending", "pending"]
    rig.wait(400)
    tried(rig, failure)
    rig.wait(60)
    assert (tried(rig, DELIVERED), states(rig)) == (["new"], ["failed", "delivered"])
    assert rig.deliveries()[0].error == f"given up after a day: {failure.error}"


def test_days_in_which_the_server_was_off_do_not_count_as_retries(rig):
    announce(rig, "first")
    rig.wait(3 * 86400)
    tried(rig, UNREACHABLE)
    assert states(rig) == ["pending"]


def test_a_delivery_that_alone_is_refused_does_not_hold_up_pages_for_a_day(rig):
    def answer(said):
        return REFUSED if said.title == "bad" else DELIVERED

    announce(rig, "bad", "bad", "page")
    for _ in range(8):
        tried(rig, answer)
        rig.wait(60)
    assert states(rig) == ["failed", "failed", "delivered"]


def test_a_channel_that_refuses_everything_loses_nothing_and_keeps_the_order(rig):
    announce(rig, "first", "second", "third")
    for _ in range(12):
        tried(rig, REFUSED)
        rig.wait(60)
    assert tried(rig, DELIVERED) == ["first", "second", "third"]


@pytest.mark.parametrize(
    "change", [Change(NOTIFICATION, "ops", {"webhook": UNUSED_URL + "/2"}), Change(VARIABLE, "KEY", {"value": "new"})]
)
def test_an_edit_brings_the_next_attempt_forward_even_during_an_attempt(rig, change):
    announce(rig, "first")
    [claim] = rig.claim()
    rig.do(apply, [change])
    rig.globally(queues.settle, claim, Attempt("failed", "answered 429", 3600))
    assert tried(rig, UNREACHABLE) == ["first"]


def test_a_lease_is_taken_over_only_when_it_has_run_out_and_its_old_holder_changes_nothing(rig):
    announce(rig, "first")
    [old] = rig.claim()
    rig.wait(4)
    rig.globally(queues.renew, [old.lease])
    rig.wait(4)
    assert rig.claim() == []
    rig.wait(1)
    [new] = rig.claim()
    rig.globally(queues.settle, old, UNREACHABLE)
    assert (new.content, states(rig), rig.claim()) == (old.content, ["pending"], [])
    rig.globally(queues.settle, new, DELIVERED)
    assert states(rig) == ["delivered"]


def test_removing_a_channel_cancels_what_waits_for_it(rig):
    announce(rig, "first")
    rig.report(trouble())
    rig.do(editing.remove, NOTIFICATION, "ops")
    rig.clear("api")
    assert (rig.sent(), states(rig)) == ([], ["cancelled"])


def queues_of(organisation, count, type="webhook", is_failing=False):
    return [Queue(organisation, organisation, f"{type}{is_failing}{n}", type, is_failing) for n in range(count)]


def test_a_tenant_with_many_channels_leaves_room_for_another():
    many = [queue for n in range(10) for queue in queues_of(f"big{n}", 100)]
    chosen = next_to_serve(many + queues_of("small", 1), [])
    assert (len(chosen), queues_of("small", 1)[0] in chosen) == (256, True)
    assert len(next_to_serve(queues_of("big", 100), [])) == 32


def test_failing_channels_leave_room_for_those_that_work():
    failing, working = queues_of("shop", 100, is_failing=True), queues_of("shop", 1)
    assert next_to_serve(failing + working, next_to_serve(failing, [])) == working


def test_few_apprise_processes_run_at_once():
    assert len(next_to_serve(queues_of("shop", 9, "apprise") + queues_of("shop", 1), [])) == 5
