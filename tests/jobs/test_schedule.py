"""Cron, caps and alerts, on a clock that the tests set."""

from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from pitbird.checks.result import Result
from pitbird.errors import TooManyError
from pitbird.jobs import schedule
from pitbird.jobs.kinds import JOB, TEST
from pitbird.reasons import Reason
from pitbird.runs import service
from pitbird.runs.ending import Entry
from pitbird.runs.leases import LATE_AFTER_S

BERLIN, HOURLY = ZoneInfo("Europe/Berlin"), "0 * * * *"


def tick(office):
    office.do(schedule.queue_due, office.settings)


def pass_all(office):
    while claims := office.claim():
        for claim in claims:
            office.do(office.leases.finish, claim, Entry("a", Result(Reason.OK, "fine")))


@pytest.mark.parametrize(
    ("month", "day", "expected"),
    [(3, 27, ["27 02:30", "28 03:00", "29 02:30"]), (10, 30, ["30 02:30", "31 02:30", "01 02:30"])],
)
def test_a_fixed_time_is_due_once_a_day_across_a_clock_change(office, clock, month, day, expected):
    clock.now = datetime(2027, month, day, tzinfo=BERLIN).timestamp()
    office.add_job("nightly", cron="30 2 * * *", timezone="Europe/Berlin")
    for _ in range(55 * 2):
        clock.now += 1800
        tick(office)
        pass_all(office)
    assert [f"{datetime.fromtimestamp(run.queued_at, BERLIN):%d %H:%M}" for run in office.runs()[::-1]] == expected


def test_a_week_of_missed_times_is_one_run_and_a_clock_put_back_repeats_none(office, clock):
    office.add_job("hourly", cron=HOURLY)
    for step in (7 * 86400 + 60, 1, -120, 120):
        clock.now += step
        tick(office)
        pass_all(office)
    assert [run.trigger for run in office.runs()] == ["schedule"]
    assert 0 < office.show(JOB, "hourly").next_run_at - clock.now < 3600


def test_a_time_is_skipped_while_the_job_is_under_way_and_a_manual_run_waits(office, clock):
    office.add_job("hourly", cron=HOURLY)
    finish = office.begin(JOB, "hourly")
    clock.now += 3600
    tick(office)
    office.ask(JOB, "hourly")
    assert office.claim() == []
    finish("ok")
    tick(office)
    assert [(run.trigger, run.state) for run in office.runs()] == [("manual", "queued"), ("manual", "finished")]


def test_an_edit_keeps_a_due_time_unless_it_changes_the_schedule(office, clock):
    for id in ("renamed", "moved", "unscheduled", "removed"):
        office.add_job(id, cron=HOURLY)
    clock.now += 3601
    office.patch(JOB, "renamed", name="Renamed")
    office.patch(JOB, "moved", cron="30 * * * *")
    office.patch(JOB, "unscheduled", cron=None)
    office.remove(JOB, "removed")
    tick(office)
    assert [run.resource_id for run in office.runs()] == ["renamed"]


def test_jobs_that_are_due_together_keep_to_the_caps_and_none_is_lost(office, clock):
    ids = [f"job-{number}" for number in range(7)]
    for id in ids:
        office.add_job(id, cron=HOURLY)
    clock.now += 3600
    tick(office)
    tick(office)
    assert len(office.runs(state="queued")) == 3
    claims = office.claim()
    assert (len(claims), office.claim()) == (2, [])
    for claim in claims:
        office.do(office.leases.finish, claim, Entry("a", Result(Reason.OK, "fine")))
    for _ in ids:
        tick(office)
        pass_all(office)
    assert sorted(run.resource_id for run in office.runs(state="finished")) == ids


def test_tests_and_jobs_share_the_cap_on_what_is_asked_for(office):
    office.add_job("smoke")
    for kind, id in ((JOB, "smoke"), (TEST, "a"), (JOB, "smoke")):
        office.ask(kind, id)
    with pytest.raises(TooManyError, match="queue is full"):
        office.ask(TEST, "b")


def test_a_failing_job_has_one_alert_which_only_a_pass_resolves(office):
    office.add_job("smoke", ["a", "b"])
    office.run(JOB, "smoke", "status", "ok")
    office.run(JOB, "smoke", "ok", "timeout")
    office.run(TEST, "b", "ok")
    assert office.alerts() == [("down", "open")]
    office.run(JOB, "smoke", "ok", "no_browser")
    assert office.alerts() == [("down", "open"), ("unknown", "open")]
    office.run(JOB, "smoke", "ok", "slow")
    assert office.alerts() == [("down", "resolved"), ("unknown", "resolved")]


def test_a_job_that_never_got_its_turn_alerts_and_leaves_its_tests_alone(office, clock):
    office.add_job("hourly", ["a", "b"], cron=HOURLY)
    office.run(TEST, "a", "ok")
    clock.now += 3600
    tick(office)
    clock.now += LATE_AFTER_S + 1
    office.do(office.leases.end_overdue)
    assert [(one["id"], one["reason"]) for one in office.runs()[0].results] == [("a", "late"), ("b", "not_run")]
    assert (office.alerts(), office.show(TEST, "a").status) == ([("unknown", "open")], "up")
    office.remove(JOB, "hourly")
    assert office.alerts() == [("unknown", "resolved")]


def test_a_result_that_comes_after_a_cancel_counts_for_nothing(office):
    office.add_job("smoke", ["a", "b"])
    finish = office.begin(JOB, "smoke")
    office.call(service.cancel, office.runs()[0].id)
    finish("status", "status")
    assert (office.alerts(), office.show(TEST, "a").last_result, office.show(JOB, "smoke").last_run) == ([], None, None)


def test_a_paused_job_runs_only_by_hand_and_makes_up_for_nothing(office, clock):
    office.add_job("hourly", cron=HOURLY)
    assert office.patch(JOB, "hourly", paused=True).next_run_at is None
    clock.now += 7200
    tick(office)
    office.run(JOB, "hourly", "ok")
    resumed = office.patch(JOB, "hourly", paused=None)
    tick(office)
    assert [run.trigger for run in office.runs()] == ["manual"]
    assert (resumed.paused, resumed.next_run_at) == (False, clock.now + 3600)


def test_a_page_of_runs_ends_early_when_it_holds_many_results(office, monkeypatch):
    monkeypatch.setattr(service, "RESULTS_IN_A_PAGE", 5)
    office.add_job("twice", ["a", "a"])
    ids = [office.run(JOB, "twice", "ok", "ok") for _ in range(3)]
    first = office.call(service.list_page, service.RunFilters())
    assert [run.id for run in first.items] == [ids[2], ids[1]]
    assert [run.id for run in office.runs(after=first.next)] == [ids[0]]
    bare = office.call(service.list_page, service.RunFilters(results=False))
    assert ([run.results for run in bare.items], bare.next) == ([[], [], []], None)
