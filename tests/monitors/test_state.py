import pytest
from hypothesis import given
from hypothesis import strategies as st

from pitbird.monitors.results import Observation
from pitbird.monitors.state import State, accepts, advance, fresh_until, is_routine, with_maintenance, with_pause
from pitbird.reasons import Reason


def new(every=60, fail_after=2, recover_after=1):
    return State(1, "p", 1, "http", every, None, "UTC", 10, fail_after, recover_after)


def seen(at, reason, revision=1):
    return Observation(1, revision, at, Reason(reason), reason)


def play(reasons, state=None, start=10):
    """A result every 10 s."""
    state, statuses, history = state or new(), [], []
    for number, reason in enumerate(reasons.split()):
        state, turns = advance(state, seen(start + 10 * number, reason))
        statuses.append(state.status)
        history += turns
    return state, " ".join(statuses), history


@pytest.mark.parametrize(
    ("rules", "reasons", "statuses"),
    [
        ({}, "ok status ok status ok", "up up up up up"),
        ({}, "ok status timeout ok", "up up down up"),
        ({}, "status status", "no_data down"),
        ({"fail_after": 1}, "ok status", "up down"),
        ({"fail_after": 3}, "ok status status status", "up up up down"),
        ({"recover_after": 2}, "status status ok status ok ok", "no_data down down down down up"),
        ({}, "status status slow", "no_data down degraded"),
        ({}, "ok status resolver status", "up up unknown down"),
        ({}, "ok resolver status resolver ok", "up unknown unknown unknown up"),
        ({}, "status status resolver status", "no_data down unknown down"),
        ({"recover_after": 2}, "status status ok resolver ok", "no_data down down unknown up"),
        ({"fail_after": 5}, "ok credentials", "up down"),
    ],
)
def test_results_are_confirmed_before_they_change_the_status(rules, reasons, statuses):
    assert play(reasons, new(**rules))[1] == statuses


def test_an_outage_runs_from_its_first_bad_result_to_its_first_good_one():
    history = play("ok status status status ok ok", new(fail_after=3, recover_after=2))[2]
    assert history == [(10, "up"), (20, "down"), (50, "up")]


def test_unknown_time_is_not_dated_into_an_outage():
    assert play("ok status resolver status")[2] == [(10, "up"), (30, "unknown"), (40, "down")]


def test_a_bad_result_is_retried_in_five_seconds_until_it_is_confirmed():
    assert play("ok status")[0].look_at == 25
    assert play("ok status status")[0].look_at is None
    assert play("ok status", new(every=2))[0].look_at is None


def test_an_hour_without_results_is_no_data_and_never_green():
    state = play("ok")[0]
    assert (state.shown(80), state.shown(3600)) == ("up", "unknown")
    assert play("ok", state, start=3600)[2] == [(90, "no_data"), (3600, "up")]
    assert play("status", state, start=3600)[0].shown(3600) == "unknown"


def test_results_that_are_old_repeated_or_of_another_definition_are_refused():
    state = play("ok ok")[0]
    assert accepts(state, seen(30, "ok"), now=30)
    assert not accepts(state, seen(20, "ok"), now=30)
    assert not accepts(state, seen(15, "ok"), now=30)
    assert not accepts(state, seen(30, "ok", revision=0), now=30)
    assert not accepts(with_pause(state, True, 25)[0], seen(30, "ok"), now=30)


def test_results_count_after_the_clock_steps_back():
    state = play("ok", start=5000)[0]
    assert accepts(state, seen(1000, "status"), now=1000)
    assert play("status status", state, start=1000)[1] == "up down"


def test_a_failure_during_maintenance_is_not_counted_after_it():
    state = play("status status", with_maintenance(new(), True, 5)[0])[0]
    state, turns = with_maintenance(state, False, 25)
    assert (turns, state.look_at) == ([(25, "no_data")], 25)


@given(st.lists(st.tuples(st.sampled_from(["ok", "ok", "slow", "status", "resolver"]), st.integers(1, 120))))
def test_the_short_cut_for_routine_results_agrees_with_the_rule_and_history_runs_forward(results):
    state, now, times = new(recover_after=2), 0, []
    for reason, wait in results:
        result = seen(now := now + wait, reason)
        after, turns = advance(state, result)
        if is_routine(state, result):
            last = {"checked_at": now, "duration": 0.0, "fresh_until": fresh_until(state, result)}
            assert (after, turns) == (state._replace(**last), [])
        state, times = after, times + [turn.at for turn in turns]
    assert times == sorted(times)
