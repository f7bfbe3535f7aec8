import pytest

from pitbird.egress.certificates import Certificate
from pitbird.monitors import reports
from pitbird.monitors.maintenance import MAINTENANCE
from tests.locations.earth import THREE

DOWN = "connect connect"


def start(earth, locations=THREE, **definition):
    earth.save("shop", locations=locations, **definition)
    assert earth.say(**dict.fromkeys(locations, "ok")) == "up"


@pytest.mark.parametrize(
    ("quorum", "statuses"),
    [("any", "down down down"), ("majority", "degraded down down"), ("all", "degraded degraded down")],
)
def test_the_quorum_says_how_many_locations_must_fail(earth, quorum, statuses):
    start(earth, quorum=quorum)
    assert [earth.say(**{location: DOWN}) for location in THREE] == statuses.split()
    assert earth.alerts() == ["shop down open"]


def test_a_tie_is_degraded_and_names_the_location(earth):
    start(earth, ["local", "berlin"])
    assert earth.say(berlin="connect " * 5) == "degraded"
    last = earth.view("shop").last_result
    assert (last.reason, last.message) == ("minority", "fails at berlin (1 of 2 locations): connect")
    assert earth.there() == {"berlin": "down", "local": "up"}


def start_regional(earth, locations=THREE, **definition):
    start(earth, locations, **definition)
    earth.wait(60, **dict.fromkeys(locations, "ok") | {"berlin": "connect"})
    assert earth.alerts() == ["shop degraded open"]


@pytest.mark.parametrize(
    "definition", [{}, {"quorum": "all"}, {"locations": ["local", "berlin"]}, {"fail_after": 1, "recover_after": 2}]
)
def test_a_regional_outage_is_one_warning_until_it_is_over(earth, definition):
    start_regional(earth, **definition)
    (alert,) = earth.alert_rows()
    assert (alert.severity, alert.message.startswith("fails at berlin (1 of ")) == ("warning", True)
    earth.say(berlin="resolver connect")
    assert earth.alerts() == ["shop degraded open"]
    assert (earth.say(berlin="ok ok"), earth.alerts()) == ("up", ["shop degraded resolved"])


def test_neither_an_edit_nor_a_restart_tells_of_a_regional_outage_again(earth):
    start_regional(earth)
    earth.save("shop", locations=THREE, timeout="9s")
    earth.wait(60, lima="ok", oslo="ok", berlin="connect")
    earth.clock.now += 3600
    earth.say(lima="ok", oslo="ok")
    earth.wait(60, lima="ok", oslo="ok", berlin="connect")
    assert earth.alerts() == ["shop degraded open"]


def test_a_general_outage_that_locations_notice_one_by_one_is_not_told_of_as_regional(earth):
    start(earth, every="1h", quorum="all")
    for reasons in ("connect " * 9, "ok " * 9):
        for location in THREE:
            earth.clock.now += 300
            earth.say(**{location: reasons})
    assert earth.alerts() == ["shop down resolved"]


def test_a_rare_monitor_s_other_locations_are_asked_once_when_one_is_down(earth):
    start(earth, every="1d")
    earth.say(berlin=DOWN)
    assert earth.state("shop").look_at == earth.clock.now + 5
    earth.clock.now += 5
    earth.say(berlin="connect", lima="ok", oslo="ok")
    assert (earth.state("shop").look_at, earth.alerts()) == (None, ["shop degraded open"])


def test_two_locations_failing_once_are_not_two_failures_in_a_row(earth):
    start(earth, quorum="any")
    assert earth.say(berlin="connect", lima="connect", oslo="connect") == "up"
    assert earth.say(berlin="ok connect", lima="ok") == "up"


def test_another_location_s_success_does_not_end_a_run_of_failures(earth):
    start(earth, quorum="any")
    earth.say(berlin="connect", lima="ok")
    assert earth.say(berlin="connect") == "down"


def test_each_location_confirms_its_own_recovery(earth):
    start(earth, recover_after=2)
    earth.say(berlin=DOWN, lima=DOWN)
    assert earth.say(berlin="ok", lima="ok", oslo="ok ok") == "down"
    assert (earth.say(berlin="ok"), earth.alerts()) == ("degraded", ["shop down resolved"])


def test_an_alert_names_the_locations_and_their_causes(earth):
    start(earth)
    earth.say(oslo="resolver", berlin=DOWN, lima="timeout timeout")
    message = "fails at berlin and lima (2 of 2 locations; unknown at oslo): at berlin: connect; at lima: timeout"
    assert [row.message for row in earth.alert_rows()] == [message]


def test_history_says_where_each_result_was_and_counts_each_location_s_repeats(earth):
    start(earth)
    for _ in range(3):
        earth.say(berlin="connect", lima="connect")
    earth.say(berlin="connect")
    assert [one.location for one in earth.results()[:3]] == ["berlin", "lima", "berlin"]
    failures = earth.do(reports.failures, earth.scope, "shop", reports.ListQuery()).items
    assert [(one.message, one.count) for one in failures] == [("at berlin: connect", 4), ("at lima: connect", 3)]


def test_an_unknown_location_is_left_out_and_with_none_left_the_monitor_is_unknown(earth):
    start(earth, quorum="all")
    assert earth.say(oslo="resolver") == "up"
    assert earth.say(berlin=DOWN, lima=DOWN) == "down"
    assert earth.say(berlin="resolver", lima="resolver") == "unknown"
    assert earth.alerts() == ["shop down open"]


def test_the_first_location_to_report_does_not_decide_alone(earth):
    earth.save("shop", locations=THREE)
    assert earth.say(berlin=DOWN) == "unknown"
    assert (earth.say(lima="ok", oslo="ok"), earth.alerts()) == ("degraded", [])


def test_nor_does_it_after_an_edit(earth):
    start(earth)
    earth.save("shop", locations=THREE, http="https://other.example/")
    assert earth.say(berlin="connect") == "up"
    assert earth.say(berlin="connect") == "unknown"
    assert (earth.say(lima="ok", oslo="ok"), earth.alerts()) == ("degraded", [])


def test_nor_does_it_after_the_server_was_away(earth):
    start(earth)
    earth.clock.now += 3600
    assert earth.say(berlin=DOWN) == "unknown"
    earth.clock.now += 3600  # Away again, for longer than the others were waited for.
    earth.wait(5)
    assert earth.say(berlin=DOWN) == "unknown"
    assert (earth.say(lima="ok", oslo="ok"), earth.alerts()) == ("degraded", [])


def test_the_wait_for_the_others_ends_without_a_further_result(earth):
    earth.save("shop", locations=THREE, every="1d")
    earth.say(berlin=DOWN)
    earth.wait(80)
    assert earth.status("shop") == "unknown"
    earth.wait(20)
    assert (earth.status("shop"), earth.alerts()) == ("down", ["shop down open"])


def test_a_stale_location_stops_outvoting_the_others(earth):
    start(earth, ["berlin", "lima"])
    earth.wait(150, berlin="connect")
    assert earth.status("shop") != "down"
    earth.wait(60, berlin="connect")
    assert (earth.status("shop"), earth.there()) == ("down", {"berlin": "down", "lima": "unknown"})


def test_an_outage_is_dated_from_when_a_quorum_failed_until_it_no_longer_did(earth):
    start(earth)
    for location, reason in (
        [("berlin", "connect")] * 2 + [("lima", "connect")] * 2 + [("lima", "ok"), ("berlin", "ok")]
    ):
        earth.clock.now += 9
        earth.say(**{location: reason})
    assert earth.history() == [(2, "up"), (13, "degraded"), (33, "down"), (53, "degraded"), (63, "up")]
    spent = earth.spent()
    assert (spent.down, spent.outages, len(earth.results())) == (20_000, 1, 9)


def test_being_slow_alerts_by_the_same_quorum(earth):
    start(earth)
    assert (earth.say(berlin="slow slow slow"), earth.alerts()) == ("degraded", [])
    earth.say(lima="slow slow")
    assert [row.message for row in earth.alert_rows()] == ["degraded at berlin and lima (2 of 3 locations): slow"]


def test_a_password_rejected_at_one_location_is_told_of_until_it_works_there(earth):
    start(earth)
    assert earth.say(berlin="credentials account_held", lima="ok") == "up"
    assert [(row.message, row.state) for row in earth.alert_rows()] == [("at berlin: credentials", "open")]
    earth.say(berlin="ok")
    assert earth.alerts() == ["shop credentials resolved"]


def test_a_certificate_that_one_location_sees_is_not_cleared_by_another(earth):
    start(earth)
    earth.clock.now += 1
    ending = Certificate("shop.example", earth.clock.now - 86400 * 85, earth.clock.now + 86400 * 5)
    earth.hand_in(earth.result("berlin", "cert_expiring", expiring=ending))
    earth.say(lima="ok")
    assert earth.alerts() == ["shop certificate open"]
    earth.say(berlin="ok")
    assert earth.alerts() == ["shop certificate resolved"]


def test_what_failed_during_maintenance_has_no_vote_after_it(earth):
    start(earth)
    earth.save("work", MAINTENANCE, cron="* * * * *", duration="1h", all=True)
    assert earth.say(berlin=DOWN, lima=DOWN, oslo=DOWN) == "maintenance"
    earth.archive("work", MAINTENANCE)
    assert (earth.say(berlin="ok", lima="ok"), earth.alerts()) == ("up", [])


def test_only_the_server_s_own_failure_asks_the_server_to_try_again(earth):
    start(earth, ["local", "berlin"])
    earth.say(berlin="connect")
    assert earth.state("shop").look_at is None
    earth.say(local="connect", berlin="ok")
    assert earth.state("shop").look_at == earth.clock.now + 4


def test_a_look_is_wanted_until_each_location_has_looked(earth):
    start(earth, every="1d")
    earth.save("work", MAINTENANCE, cron="* * * * *", duration="1h", all=True)
    earth.say(oslo=DOWN)
    earth.clock.now += 1
    earth.archive("work", MAINTENANCE)
    earth.say(berlin="ok", lima="ok")
    assert earth.state("shop").look_at
    earth.say(oslo="ok")
    assert earth.state("shop").look_at is None


@pytest.mark.parametrize("locations", [[], ["berlin"], ["berlin", "lima"]])
def test_a_result_from_where_the_monitor_does_not_run_is_dropped(earth, locations):
    earth.save("shop", locations=locations, quorum="any")
    assert (earth.say(oslo=DOWN), earth.results()) == ("unknown", [])
