import pytest

from pitbird.egress.certificates import Certificate
from pitbird.errors import InputError
from pitbird.monitors.recording import record
from pitbird.monitors.service import set_paused
from tests.monitors.world import SETTINGS

DAY = 86400


@pytest.mark.parametrize(
    ("reasons", "alerts"),
    [
        ("ok status ok status ok", []),
        ("ok status status timeout status", ["down open"]),
        ("status status ok", ["down resolved"]),
        ("status status slow", ["down resolved"]),
        ("status status resolver status", ["down open"]),
        ("status status resolver resolver resolver", ["down open", "unknown open"]),
        ("ok slow ok slow", []),
        ("slow slow slow slow", ["degraded open"]),
        ("slow slow status status ok", ["degraded resolved", "down resolved"]),
        ("drift drift drift", []),
        ("invalid invalid ok invalid", []),
        ("invalid invalid invalid ok", ["unknown resolved"]),
        ("credentials account_held account_held account_held credentials", ["credentials open"]),
        ("account_held account_held account_held account_held", ["credentials open"]),
    ],
)
def test_results_open_and_resolve_alerts(world, reasons, alerts):
    world.save("api")
    world.see("api", reasons)
    assert world.alerts() == [f"api {alert}" for alert in alerts]


def test_a_backlog_of_results_is_judged_in_order_and_may_come_twice(world):
    world.save("api")
    backlog = []
    for reason in ["ok", "ok", "status", "status", "ok", "ok"]:
        world.clock.now += 10
        backlog.append(world.observation("api", reason))
    world.do(record, backlog)
    world.do(record, backlog)
    assert (world.status("api"), world.alerts()) == ("up", ["api down resolved"])


def test_a_certificate_warns_once_for_each_threshold_and_a_new_one_resolves_it(world):
    world.save("api", every="1d")
    certificate, told = Certificate("shop.example", 0, world.clock.now + 12 * DAY), set()
    for _ in range(23):
        world.see("api", "cert_expiring", every=DAY / 2, expiring=certificate)
        told.add(world.alert_rows()[0].told_at)
    world.see("api", "ok")
    assert (len(told), world.alerts()) == (4, ["api certificate resolved"])


def test_an_edit_keeps_the_state_and_a_result_of_the_old_definition_is_ignored(world):
    world.save("api", fail_after=1)
    world.see("api", "ok")
    since = world.view("api").since
    world.clock.now += 1
    stale = world.observation("api", "status")
    world.save("api", fail_after=1, http="https://shop.example/new")
    world.do(record, [stale])
    assert (world.status("api"), world.view("api").since, world.alerts()) == ("up", since, [])


def test_pausing_resolves_alerts_and_resuming_starts_from_no_data(world):
    world.save("api")
    world.see("api", "status status")
    world.do(set_paused, world.scope, SETTINGS, "api", True)
    world.see("api", "status status")
    assert (world.status("api"), world.alerts()) == ("paused", ["api down resolved"])
    assert world.alert_rows()[0].status == "paused"
    assert world.do(set_paused, world.scope, SETTINGS, "api", False).status == "unknown"


def test_archiving_resolves_alerts_and_saving_again_brings_the_monitor_back(world):
    world.save("api")
    world.see("api", "status status")
    key = world.state("api").monitor
    world.archive("api")
    world.see("api", "status status")
    assert world.alerts() == ["api down resolved"]
    world.save("api")
    world.see("api", "ok")
    assert (world.status("api"), world.state("api").monitor) == ("up", key)


def test_a_network_outage_gives_one_notice_which_ends_with_its_last_monitor(world):
    for name in "ab":
        world.save(name)
        world.see(name, "ok offline offline offline offline")
    world.see("a", "ok")
    assert (world.status("b"), world.alerts()) == ("unknown", ["network network open"])
    world.see("b", "ok")
    assert world.alerts() == ["network network resolved"]


@pytest.fixture
def shop(world):
    world.save("database", every="1h")
    world.save("api", every="10s", depends_on="database")
    world.targets = {"api": "ok", "database": "ok"}
    world.run(2)
    return world


def test_a_monitor_that_notices_before_its_dependency_and_recovers_after_it_raises_nothing(shop):
    shop.targets["api"] = "status"
    shop.run(15)
    shop.targets["database"] = "connect"
    shop.run(30)
    assert (shop.status("api"), shop.alerts()) == ("down", ["database down open"])
    shop.see("database", "ok", every=1)
    shop.targets["database"] = "ok"
    shop.run(7)
    shop.targets["api"] = "ok"
    shop.run(20)
    assert (shop.status("api"), shop.alerts()) == ("up", ["database down resolved"])


def test_a_monitor_alerts_soon_when_its_dependency_is_fine(shop):
    shop.targets["api"] = "status"
    shop.run(25)
    assert shop.alerts() == ["api down open"]


def test_a_daily_monitor_alerts_if_it_is_still_down_once_its_dependency_is_back(world):
    world.save("database", every="10s")
    world.save("api", every="1d", depends_on="database")
    world.targets = {"api": "status", "database": "connect"}
    world.run(30, step=5)
    world.targets["database"] = "ok"
    world.run(80, step=5)
    assert world.alerts() == ["database down resolved", "api down open"]


def test_a_paused_dependency_silences_nothing(shop):
    shop.see("database", "connect connect", every=1)
    shop.do(set_paused, shop.scope, SETTINGS, "database", True)
    shop.see("api", "status status")
    assert shop.alerts() == ["database down resolved", "api down open"]


def test_dependencies_may_not_go_in_a_circle(shop):
    shop.save("web", depends_on="api")
    with pytest.raises(InputError, match="goes in a circle"):
        shop.save("database", depends_on="web")
