"""What a page says of its components, on a clock that stands at 08:00 UTC."""

from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pitbird.monitors import reports
from pitbird.monitors.maintenance import MAINTENANCE
from pitbird.projects import resources
from pitbird.statuspages import snapshots, wording
from pitbird.statuspages.uptime import Tally, worst
from tests.monitors.world import SETTINGS, at
from tests.statuspages.rig import DAY, HOUR

LONG_AGO = (100 * DAY, "up")


def last_days(component, count):
    return [day.status for day in component.days[-count:]]


@pytest.mark.parametrize(
    ("other", "shown"),
    [("up", "up"), ("degraded", "degraded"), ("down", "down"), ("maintenance", "maintenance")]
    + [(status, "unknown") for status in ("paused", "unknown", "no_data")],
)
def test_a_component_is_as_bad_as_its_worst_monitor(shop, other, shown):
    shop.lived("a", LONG_AGO)
    shop.lived("b", LONG_AGO, (1, other))
    shop.page(components={"Web": ["a", "b"], "API": "a"})
    assert (shop.component().status, shop.component("API").status) == (shown, "up")
    assert (shop.snapshot().summary.status, last_days(shop.component(), 2)) == (shown, ["up", shown])


def test_a_component_follows_real_results_and_goes_grey_when_they_stop(shop):
    shop.save("a", every="10s", fail_after=1)
    shop.page(components={"Web": "a"})
    assert (shop.component().status, shop.component().uptime) == ("unknown", None)
    shop.see("a", "ok ok")
    assert shop.component().status == "up"
    shop.see("a", "connect connect ok ok ok")
    assert (shop.component().status, shop.component().days[-1].down_seconds) == ("up", 20)
    shop.clock.now += 2 * DAY
    assert (shop.component().status, last_days(shop.component(), 4)) == (
        "unknown",
        ["unknown", "down", *["unknown"] * 2],
    )


def test_nothing_is_green_without_monitors(shop):
    shop.page()
    assert shop.snapshot().summary.status == "unknown"
    shop.page(components={"Web": []})
    assert {day.status for day in shop.component().days} == {shop.component().status} == {"unknown"}


def test_outages_that_overlap_count_once_and_none_is_averaged_away(shop):
    shop.lived("a", (DAY, "up"), (4 * HOUR, "down"), (2 * HOUR, "up"))
    shop.lived("b", (DAY, "up"), (3 * HOUR, "down"), (1 * HOUR, "up"))
    shop.lived("c", (DAY, "up"))
    shop.page(components={"Web": ["a", "b", "c"]})
    assert (shop.component().days[-1].down_seconds, shop.component().uptime) == (3 * HOUR, 21 / 24)


def test_a_paused_monitor_takes_away_the_green_but_not_the_others_uptime(shop):
    shop.lived("a", (DAY, "up"), (2 * HOUR, "down"), (HOUR, "up"))
    shop.lived("b", (DAY, "paused"))
    shop.page(components={"Web": ["a", "b"]})
    assert (last_days(shop.component(), 2), shop.component().uptime) == (["unknown", "down"], 23 / 24)


def test_a_new_monitor_and_a_short_gap_leave_the_days_green_and_a_long_gap_does_not(shop):
    shop.lived("a", LONG_AGO, (2 * DAY, "no_data"), (2 * DAY - 60, "up"), (DAY, "no_data"), (DAY - 3 * HOUR, "up"))
    shop.lived("b", (HOUR, "up"))
    shop.page(components={"Web": ["a", "b"]})
    assert last_days(shop.component(), 90) == [*["up"] * 88, "unknown", "up"]


def test_days_begin_in_the_pages_zone_also_when_the_clocks_change(shop):
    shop.clock.now = at("2027-03-29T12:00+02:00")
    shop.lived("a", (100 * DAY, "down"))
    shop.page(components={"Web": "a"}, timezone="Europe/Berlin")
    days = {day.date: day.down_seconds / HOUR for day in shop.component().days[-3:]}
    assert days == {"2027-03-27": 24, "2027-03-28": 23, "2027-03-29": 12}


def test_purged_history_is_gone_from_the_page(shop):
    shop.lived("a", LONG_AGO, (3 * DAY, "down"), (HOUR, "up"))
    shop.page(components={"Web": "a"})
    shop.do(reports.purge, shop.scope, "a")
    shop.clock.now += 10
    assert (last_days(shop.component(), 90), shop.component().uptime) == ([*["unknown"] * 89, "up"], 1)


def test_the_days_before_today_are_read_again_at_midnight_and_after_an_edit(shop):
    shop.clock.now = at("2027-02-01T23:59Z")
    shop.lived("a", LONG_AGO, (HOUR, "down"), fresh_for=DAY)
    shop.lived("b", LONG_AGO, fresh_for=DAY)
    shop.page(components={"Web": "a"})
    key, past = shop.do(resources.get, shop.scope, "status_page", "shop").key, None
    for components in ({"Web": "a"}, {"Web": "a"}, {"Web": "b"}):
        shop.page(components=components)
        snapshot, past = shop.do(snapshots.take, SETTINGS, key, past)
        assert snapshot == shop.snapshot()
        shop.clock.now += 70


def test_an_open_incident_is_never_green_and_stays_in_its_days(shop):
    shop.lived("a", LONG_AGO, fresh_for=9 * DAY)
    shop.page(components={"Web": "a", "API": "a"})
    general = shop.report()
    assert (shop.snapshot().summary.status, shop.component().status) == ("degraded", "up")
    shop.update(general, "resolved")
    incident = shop.report(impact="major", components=["Web"])
    shop.clock.now += DAY
    shop.update(incident, "monitoring")
    assert (shop.component().status, shop.component("API").status) == ("down", "up")
    shop.update(incident, "resolved")
    shop.clock.now += DAY
    assert (shop.snapshot().summary.status, last_days(shop.component(), 4)) == ("up", ["up", "down", "down", "up"])


def test_only_maintenance_that_touches_the_page_and_is_still_to_come_is_shown(shop):
    shop.clock.now = at("2027-03-26T12:00Z")
    shop.save("a", tags=["Shop"])
    shop.save("b")
    shop.save("other")
    shop.page(components={"Web": "a", "API": "b"})
    windows = {
        "over": {"start": "2027-03-25 10:00", "end": "2027-03-25 11:00", "all": True},
        "far": {"start": "2027-09-01 10:00", "end": "2027-09-01 11:00", "all": True},
        "elsewhere": {"cron": "0 1 * * *", "duration": "1h", "monitors": "other"},
        "mondays": {"cron": "0 4 * * 1", "duration": "1h", "timezone": "Europe/Berlin", "tags": "shop"},
        "now": {"start": "2027-03-26 11:00", "end": "2027-03-26 13:00", "monitors": "b"},
    }
    for name, window in windows.items():
        shop.save(name, MAINTENANCE, **window)
    assert [(one.start, one.active, one.components) for one in shop.snapshot().summary.maintenance] == [
        (at("2027-03-26T11:00Z"), True, ["API"]),
        (at("2027-03-29T04:00+02:00"), False, ["Web"]),
    ]
    assert shop.component("API").status == "maintenance"


STATUSES = st.sampled_from(["up", "degraded", "down", "unknown", "paused", "maintenance", "no_data"])


@given(st.lists(st.tuples(st.integers(-5, 35), st.integers(0, 2), STATUSES), max_size=25))
def test_the_tally_agrees_with_looking_at_every_moment(turns):
    edges, turns = [0, 10, 20, 20, 30], sorted(turns, key=lambda turn: turn[0])
    tally = Tally(edges)
    for turn in turns:
        tally.turn(*turn)
    for day, ends in zip(tally.days(), pairwise(edges), strict=True):
        moments = [{monitor: status for when, monitor, status in turns if when <= now} for now in range(*ends)]
        levels = [worst(moment.values()) for moment in moments if moment]
        assert day[:5] == tuple(map(levels.count, day._fields[:5]))


def test_no_outage_is_rounded_away():
    assert list(map(wording.percent, [1, 1 - 1e-12, 0.99999, 0.9957, 0])) == [
        "100%",
        "99.99%",
        "99.99%",
        "99.57%",
        "0.00%",
    ]
