from collections import Counter
from itertools import pairwise

import pytest

from pitbird.monitors.admission import Admission
from pitbird.monitors.agenda import Agenda, Entry, Order
from pitbird.monitors.timetable import phase_of
from pitbird.runs.cron import NEVER, next_cron
from tests.monitors.world import at

START = 1_800_000_000.0


def entry(key, every=None, cron=None, project="p"):
    return Entry(Order(key, 1), project, False, every, cron, "Europe/Berlin", phase_of(project, f"monitor-{key}"))


def sent(agenda, until, now=START):
    """The time and key of each check, with a tick at most every 40 ms."""
    checks = []
    while (now := max(agenda.next_due, now + 0.04)) < until:
        checks += [(now, one.order.monitor) for one in agenda.take_due(now)]
    return checks


def test_monitors_are_spread_over_their_interval_and_none_is_skipped():
    agenda = Agenda()
    for key in range(2000):
        agenda.put(entry(key, 10), None, START)
    checks = sent(agenda, START + 30.05)
    assert min(Counter(key for _, key in checks).values()) == 3
    assert max(Counter(int(when) for when, _ in checks).values()) < 260
    assert all(abs(b - a - 10) < 0.05 for a, b in pairwise(when for when, key in checks if key == 7))


@pytest.mark.parametrize("schedule", [{"every": 86400}, {"cron": "30 2 * * *"}])
def test_a_restart_makes_up_for_a_missed_check_and_for_no_other(schedule):
    agenda, slot = Agenda(), entry(1, **schedule).slot_after(START)
    agenda.put(entry(1, **schedule), slot - 86400, slot + 600)
    assert len(sent(agenda, slot + 7200, slot + 600)) == 1
    agenda = Agenda()
    agenda.put(entry(1, **schedule), slot + 0.1, slot + 600)
    assert sent(agenda, slot + 7200, slot + 600) == []


def test_thousands_of_first_checks_are_spread_and_hold_up_no_other_project():
    agenda = Agenda()
    for key in range(3001):
        agenda.put(entry(key, 86400, project="p" if key < 3000 else "q"), None, START)
        agenda.look(key, START, START)
    checks = sent(agenda, START + 7)
    assert len({key for _, key in checks}) == 3001
    assert max(Counter(int(when) for when, _ in checks).values()) < 550
    assert next(when for when, key in checks if key == 3000) < START + 0.1


def test_a_look_is_sent_once_and_again_only_if_no_result_answers_it():
    agenda = Agenda()
    agenda.put(entry(1, 86400), None, START)
    for now, expected in [(START, 1), (START + 5, 0), (START + 40, 1)]:
        agenda.look(1, START, now)
        assert len(agenda.take_due(now)) == expected


@pytest.mark.parametrize("day", ["2027-03-28", "2027-10-31"])
def test_a_fixed_time_is_due_once_on_the_day_of_a_clock_change(day):
    midnight = at(f"{day}T00:00+01:00")
    times = {next_cron("30 2 * * *", "Europe/Berlin", midnight + minutes * 60) for minutes in range(0, 300, 5)}
    assert len([when for when in times if when < midnight + 20 * 3600]) == 1
    assert next_cron("30 2 * * *", "Europe/Berlin", midnight + 2 * 3600 + 600) > midnight + 20 * 3600


def test_a_cron_that_never_comes_is_never_due():
    assert next_cron("0 0 */20 2 MON#5", "UTC", START) == NEVER


def test_a_group_that_hangs_leaves_room_for_the_others():
    admission = Admission(room=100)
    for number in range(1000):
        admission.add("greedy", number)
    assert sum(len(admission.admit(32)) for _ in range(10)) == 50
    for number in range(5):
        admission.add("modest", number)
    assert [group for group, _ in admission.admit(32)] == ["modest"] * 5


def test_more_groups_than_starts_take_turns():
    admission = Admission(room=1000)
    for group in list(range(6)) * 10:
        admission.add(group, None)
    assert [group for _ in range(3) for group, _ in admission.admit(2)] == list(range(6))
