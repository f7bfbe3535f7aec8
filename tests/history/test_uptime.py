from itertools import count

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from pitbird.db.views import iso_time
from pitbird.errors import InputError
from pitbird.monitors.service import set_paused
from pitbird.monitors.tables import monitor_states
from pitbird.reasons import Reason
from tests.history.rig import DAY, HOUR, moment

STATUSES = ("up", "degraded", "down", "unknown", "paused", "maintenance", "no_data")
NUMBERS = count()


def spent(report):
    return {status: seconds for status, seconds in report.seconds if seconds}


def test_a_short_outage_that_is_checked_more_often_is_weighted_by_time(history):
    history.check(times=10)
    history.check(Reason.CONNECT, times=20, every=1, message="refused")
    history.check(times=23)
    report, (outage,) = history.report("uptime", start="2027-03-01"), history.report("outages").items
    assert (report.uptime, report.outages, spent(report)) == (0.99, 1, {"up": 1980, "down": 20})
    assert (outage.duration_s, outage.reason, outage.message) == (20, "connect", "refused")
    assert (outage.started_at, outage.ended_at) == (moment("2027-03-01T00:10:00Z"), moment("2027-03-01T00:10:20Z"))


def test_degraded_is_up_and_unknown_and_paused_count_neither_way(history):
    history.check(Reason.SLOW, times=3)
    history.check(Reason.RESOLVER, times=5)
    history.check(Reason.TIMEOUT)
    with history.db.writing() as tx:
        set_paused(tx, history.scope, history.settings, "api", True)
    history.clock.now += DAY
    report = history.report("uptime", start="2027-03-01")
    assert (report.uptime, spent(report)) == (0.75, {"degraded": 180, "unknown": 300, "down": 60, "paused": DAY})


def test_uptime_is_null_without_data(history):
    report = history.report("uptime")
    assert (report.uptime, spent(report), report.latency.p50_ms) == (None, {"no_data": 30 * DAY}, None)
    history.check(Reason.RESOLVER)
    assert history.report("uptime").uptime is None


def test_an_hour_in_which_pitbird_was_off_is_no_data(history):
    history.check(Reason.CONNECT, every=HOUR)
    while_off = history.report("uptime", start="2027-03-01")
    (outage,) = history.report("outages").items
    assert while_off.seconds.no_data > HOUR - 120
    assert outage.ended_at == outage.started_at + while_off.seconds.down
    history.check()
    assert spent(history.report("uptime", start="2027-03-01")) == spent(while_off) | {"up": 60}


def test_an_outage_that_goes_on_has_no_end_unless_the_range_cuts_it(history):
    history.check(Reason.CONNECT, times=10)
    (outage,) = history.report("outages").items
    assert (outage.ended_at, outage.duration_s) == (None, 600)
    (cut,) = history.report("outages", start="2027-03-01T00:02:00Z", to="2027-03-01T00:05:00Z").items
    assert (cut.started_at, cut.ended_at) == (moment("2027-03-01T00:02:00Z"), moment("2027-03-01T00:05:00Z"))


def test_after_the_clock_steps_back_no_time_counts_twice_and_no_outage_is_lost(history):
    history.check(times=30)
    history.check(Reason.CONNECT, times=10)
    history.check(times=20)
    history.clock.now -= HOUR / 2 + 600
    assert history.report("uptime").uptime == 1
    history.check(Reason.TIMEOUT)
    history.check(times=39)
    report = history.report("uptime", start="2027-03-01")
    assert (spent(report), report.outages) == ({"up": 3000, "down": 600}, 2)
    assert [outage.reason for outage in history.report("outages").items] == ["timeout", "connect"]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    turns=st.lists(st.tuples(st.integers(-15, 25), st.sampled_from((*STATUSES, "down", "up"))), max_size=15),
    ends=st.tuples(st.integers(-20, 120), st.integers(-20, 120)).map(sorted),
    fresh_for=st.integers(-5, 30),
    now=st.integers(0, 120),
)
def test_uptime_agrees_with_the_outages_and_with_a_count_of_every_second(history, turns, ends, fresh_for, now):
    name, zero = f"m{next(NUMBERS)}", moment("2027-03-01T00:00:00Z")
    key, at, seconds, latest = history.add(name), 0, {}, (-999, None)
    for step, status in turns:
        at += step
        history.turns((zero + at, status), name=name)
        if status != latest[1]:
            latest = (max(at, latest[0]), status)
            seconds |= dict.fromkeys(range(latest[0], 400), status)
    seconds |= dict.fromkeys(range(max(at + fresh_for, latest[0]), 400), "no_data")
    with history.db.writing() as tx:
        tx.execute(monitor_states.update().filter_by(monitor=key).values(fresh_until=zero + at + fresh_for))
    history.clock.now = zero + now
    asked = {"name": name, "start": iso_time(zero + ends[0]), "to": iso_time(zero + ends[1])}

    report, outages, after = history.report("uptime", **asked), [], None
    while True:
        page = history.report("outages", limit=1, after=after, **asked)
        outages += page.items
        if not (after := page.next):
            break

    counted = [seconds.get(second, "no_data") for second in range(ends[0], min(ends[1], now))]
    assert spent(report) == {status: counted.count(status) for status in set(counted)}
    assert (report.outages, report.seconds.down) == (len(outages), sum(outage.duration_s for outage in outages))
    assert all(report.start <= one.started_at <= (one.ended_at or zero + now) <= report.to for one in outages)
    assert report.uptime is None or 0 <= report.uptime <= 1


@pytest.mark.parametrize(
    ("start", "to", "timezone", "expected"),
    [
        ("2027-02-01", "2027-02-01", "UTC", ("2027-02-01T00:00:00Z", "2027-02-02T00:00:00Z")),
        ("2027-02-01", "2027-02-02T06:00", "Asia/Kolkata", ("2027-01-31T18:30:00Z", "2027-02-02T00:30:00Z")),
        ("2027-02-01t10:00:00 02:00", "2999-01-01", "UTC", ("2027-02-01T08:00:00Z", "2027-03-01T00:00:00Z")),
        ("0001-01-01", "1999-01-01T00:00:00.5z", "Asia/Tokyo", ("1970-01-01T00:00:00Z", "1999-01-01T00:00:00.5Z")),
        ("2030-01-01", None, "UTC", ("2027-03-01T00:00:00Z", "2027-03-01T00:00:00Z")),
    ],
)
def test_a_range_includes_its_end_date_and_ends_now_at_the_latest(history, start, to, timezone, expected):
    report = history.report("uptime", start=start, to=to, timezone=timezone)
    assert (report.start, report.to) == tuple(map(moment, expected))


@pytest.mark.parametrize("to", ["yesterday", "2027-02-30", "20270201", "9999-12-31", "2027-01-30"])
def test_a_range_that_is_none_is_refused(history, to):
    with pytest.raises(InputError, match="`to`"):
        history.report("uptime", start="2027-02-01", to=to)


def test_days_are_local_across_a_clock_change_and_an_outage_over_midnight_counts_once_in_all(history):
    history.add("other", tags=["shop"])
    turns = {"03-26T00:00": "up", "03-27T22:00": "down", "03-28T01:00": "up", "03-30T00:00": "no_data"}
    history.turns(*((moment(f"2027-{at}:00Z"), status) for at, status in turns.items()), name="other")
    history.clock.now = moment("2027-04-01T00:00:00Z")
    asked = {"start": "2027-03-27", "to": "2027-03-31", "timezone": "Europe/Berlin"}
    (row,) = history.report("uptimes", by="day", tag=["shop"], **asked).items
    assert [(day.date.day, day.uptime, day.outages) for day in row.days] == [
        (27, 23 / 24, 1),
        (28, 21 / 23, 1),
        (29, 1, 0),
        (30, 1, 0),
        (31, None, 0),
    ]
    assert (row.id, row.outages, row.seconds.down) == ("other", 1, 3 * HOUR)
