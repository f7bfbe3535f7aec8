import pytest

from pitbird.alerts.service import remind_and_escalate
from pitbird.db.views import iso_time
from pitbird.errors import InputError
from pitbird.monitors.maintenance import MAINTENANCE
from pitbird.monitors.recording import record
from pitbird.monitors.windows import opening
from pitbird.schema.maintenance import Maintenance
from tests.monitors.world import at


def plan(world, start, end, **covering):
    now = world.clock.now
    world.save("works", MAINTENANCE, start=iso_time(now + start), end=iso_time(now + end), **covering or {"all": True})


@pytest.mark.parametrize(
    ("start", "end"),
    [
        ("2027-03-28T01:00+01:00", "2027-03-28T04:00+02:00"),
        ("2027-10-31T01:00+02:00", "2027-10-31T04:00+01:00"),
        ("2027-07-01T01:00+02:00", "2027-07-01T04:00+02:00"),
    ],
)
def test_a_window_holds_its_local_hours_across_both_clock_changes(start, end):
    window = Maintenance(cron="0 1 * * *", duration="3h", timezone="Europe/Berlin", all=True)
    assert all(opening(window, now).is_open for now in range(int(at(start)), int(at(end)), 300))
    assert not opening(window, at(start) - 0.5).is_open
    assert not opening(window, at(end)).is_open


def test_a_monitor_that_is_still_down_when_maintenance_ends_alerts_then(world):
    world.save("api", every="1d")
    plan(world, 0, 30)
    world.targets = {"api": "status"}
    world.run(25, step=5)
    assert (world.status("api"), world.view("api").last_result.status, world.alerts()) == ("maintenance", "down", [])
    world.run(5, step=5)
    assert (world.status("api"), world.alerts()) == ("down", ["api down open"])


def test_a_check_that_hung_since_before_maintenance_ended_raises_nothing(world):
    world.save("api")
    plan(world, 0, 30)
    world.see("api", "timeout timeout")
    world.run(5, step=5)
    hanging = world.observation("api", "timeout", duration=10)
    world.run(10, step=5)
    world.do(record, [hanging])
    world.targets = {"api": "ok"}
    world.run(1)
    assert (world.status("api"), world.alerts()) == ("up", [])


def test_a_monitor_with_a_cron_that_was_up_keeps_to_its_own_times_after_maintenance(world):
    world.save("office", cron="0 9 * * MON")
    world.see("office", "ok")
    plan(world, 0, 10)
    world.run(10, step=5)
    assert (world.status("office"), world.state("office").look_at) == ("up", None)


def test_a_heartbeats_failure_from_before_a_pause_does_not_come_back_after_maintenance(world):
    world.save("job", heartbeat={"period": "1d"})
    world.ping("job", "fail")
    for paused in (True, False):
        world.save("job", heartbeat={"period": "1d"}, paused=paused)
    plan(world, 0, 10)
    world.run(15, step=5)
    assert (world.status("job"), world.alerts()) == ("unknown", ["job down resolved"])


def test_a_heartbeat_that_failed_during_maintenance_alerts_when_it_ends(world):
    world.save("job", heartbeat={"period": "1d"})
    plan(world, 0, 10)
    world.ping("job", "fail")
    assert world.alerts() == []
    world.run(15, step=5)
    assert world.alerts() == ["job down open"]


def test_no_reminder_goes_out_during_maintenance(world):
    world.save("api", every="10s", remind_every="20s")
    world.see("api", "status status")
    told_at, world.targets = world.alert_rows()[0].told_at, {"api": "status"}
    plan(world, 0, 60)
    world.run(50, step=10)
    world.do(remind_and_escalate)
    assert world.alert_rows()[0].told_at == told_at
    world.run(10, step=10)
    world.do(remind_and_escalate)
    assert world.alert_rows()[0].told_at > told_at


def test_a_window_covers_listed_and_tagged_monitors_and_those_that_come_later(world):
    world.save("listed")
    world.save("other")
    plan(world, 0, 60, monitors=["listed"], tags=["Shop"])
    world.save("tagged", tags=["shop"])
    assert [world.status(name) for name in ("listed", "tagged", "other")] == ["maintenance", "maintenance", "unknown"]
    world.archive("works", MAINTENANCE)
    assert world.status("tagged") == "unknown"


@pytest.mark.parametrize(
    ("definition", "message"),
    [
        ({"cron": "0 1 * * *", "duration": "1h"}, "needs monitors or tags"),
        ({"cron": "0 1 * * *", "all": True}, "either start and end"),
        ({"start": "2030-01-02", "end": "2030-01-01", "all": True}, "must end after"),
        ({"start": "tonight", "end": "2030-01-01", "all": True}, "expected a time"),
        ({"cron": "${WHEN}", "duration": "1h", "all": True}, "not a cron expression"),
        ({"cron": "0 1 * * *", "duration": "1h", "timezone": "${ZONE}", "all": True}, "not a time zone"),
    ],
)
def test_a_window_must_say_when_and_what(world, definition, message):
    with pytest.raises(InputError, match=message):
        world.save("works", MAINTENANCE, **definition)
