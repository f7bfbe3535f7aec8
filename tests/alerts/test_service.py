from dataclasses import replace

import pytest
from sqlalchemy import func, select
from sqlalchemy.exc import IntegrityError

from pitbird.accounts.organisations import ensure_project
from pitbird.accounts.tables import audit_log
from pitbird.alerts import desk, policy, pruning, service, store
from pitbird.alerts.policy import OPENED, REMINDER, RESOLVED
from pitbird.alerts.tables import attempts, notices
from pitbird.alerts.troubles import Cause, Policy
from pitbird.monitors.kind import MONITOR
from pitbird.projects.changes import Change, apply
from pitbird.projects.tables import events
from tests.alerts.rig import SETTINGS, UNUSED_URL, Rig, trouble


def test_an_acknowledged_drift_alert_does_not_hide_an_outage(rig):
    drift = trouble(cause=Cause.DRIFT, severity="warning")
    rig.report(drift)
    rig.do(desk.acknowledge, SETTINGS, rig.alerts()[0].id)
    rig.sent()
    rig.report(drift, trouble(), trouble())
    assert rig.heard() == [("ops", OPENED, ["api"])]
    rig.clear("api", causes=[Cause.DOWN])
    assert [(alert.cause, alert.state) for alert in rig.alerts()] == [("down", "resolved"), ("drift", "acknowledged")]


def test_the_database_refuses_a_second_unresolved_alert(rig):
    rig.report(trouble())
    with pytest.raises(IntegrityError):
        rig.do(store.save, [], [policy.opened("alr_other", trouble(), 0)])


def test_after_a_manual_resolve_only_a_later_run_opens_a_new_alert(rig, clock):
    rig.report(trouble())
    rig.do(desk.resolve, SETTINGS, rig.alerts()[0].id)
    rig.report(trouble(at=clock.now - 1))
    assert rig.alerts(state=["open"]) == []
    rig.report(trouble(at=clock.now + 1))
    assert [event for _, event, _ in rig.heard()] == [OPENED, RESOLVED, OPENED]


def test_an_expiry_warning_comes_once_for_each_certificate_and_threshold(rig):
    def warn(once):
        rig.report(trouble(cause=Cause.CERTIFICATE, severity="warning", once=once))
        return [event for _, event, _ in rig.heard()]

    assert (warn("first/14"), warn("first/14"), warn("first/7"), warn("first/7")) == ([OPENED], [], [OPENED], [])
    rig.do(desk.resolve, SETTINGS, rig.alerts()[0].id)
    assert (warn("first/7"), warn("second/7")) == ([RESOLVED], [OPENED])


@pytest.mark.parametrize("few", [0, 1000])
def test_filters_combine_however_many_monitors_have_a_tag(rig, monkeypatch, few):
    monkeypatch.setattr(desk, "_FEW_SUBJECTS", few)
    tags = {"api": ["web"], "shop": ["web"], "db": []}
    rig.do(apply, [Change(MONITOR, name, {"http": UNUSED_URL, "tags": its}) for name, its in tags.items()])
    rig.report(*map(trouble, tags))
    rig.clear("shop")

    def found(**filters):
        return [alert.monitor for alert in rig.alerts(**filters)]

    assert (found(tag=["Web"]), found(tag=["web"], state=["open"]), found(tag=["x"])) == (["shop", "api"], ["api"], [])
    assert (found(state=["open", "acknowledged"]), found(state=["resolved"])) == (["db", "api"], ["shop"])
    assert (found(monitor="db"), found(monitor="db", tag=["web"]), found(monitor="db", cause=["drift"])) == (
        ["db"],
        [],
        [],
    )


def test_a_monitor_without_channels_still_gets_its_alert(rig):
    rig.report(trouble(policy=Policy(), message="half a pair \ud800 and \0"))
    assert [alert.message for alert in rig.alerts()] == ["half a pair ? and \ufffd"]
    assert rig.sent() == []


def test_reminders_and_escalation_wait_for_a_hush_and_follow_a_revised_policy(rig, clock):
    rig.with_channel("boss").report(trouble(policy=Policy(("ops",), 60, 100, ("boss",))))
    rig.sent()
    rig.do(service.hush, "monitor", ["api"], clock.now + 1000)
    rig.wait(900)
    assert rig.heard() == []
    rig.wait(100)
    assert sorted(rig.heard()) == [("boss", OPENED, ["api"]), ("ops", REMINDER, ["api"])]
    rig.do(service.revise, "monitor", [trouble(policy=Policy()).subject])
    rig.wait(1000)
    rig.clear("api")
    rig.clear("api")
    assert sorted(rig.heard()) == [("boss", RESOLVED, ["api"]), ("ops", RESOLVED, ["api"])]


def test_each_turn_is_one_event_and_each_human_one_is_audited(rig):
    rig.report(trouble(), trouble())
    for action in (desk.acknowledge, desk.acknowledge, desk.resolve, desk.resolve):
        rig.do(action, SETTINGS, rig.alerts()[0].id)

    def named(column):
        return [name for (name,) in rig.globally(lambda tx: tx.all(select(column))) if name.startswith("alert.")]

    assert named(events.c.type) == [OPENED, "alert.acknowledged", RESOLVED]
    assert named(audit_log.c.action) == ["alert.acknowledged", RESOLVED]


def test_tenants_with_the_same_ids_share_nothing(rig, db, clock):
    other = Rig(db, rig.globally(ensure_project, "other"), clock).with_channel("ops")
    rig.report(trouble())
    other.report(trouble())
    other.clear("api")
    assert len(rig.sent()) == 3
    assert ([alert.state for alert in rig.alerts()], len(rig.deliveries())) == (["open"], 1)


def test_pruning_takes_the_log_first_and_never_what_is_unresolved_or_unsent(rig):
    def after(days):
        rig.wait(days * 86400)
        assert not rig.globally(pruning.prune, replace(SETTINGS, retention=100 * 86400))
        return {alert.monitor for alert in rig.alerts()}, len(rig.deliveries())

    rig.report(trouble("over"), trouble("lasting"))
    rig.clear("over")
    rig.sent()
    rig.report(trouble("unsent"))
    rig.clear("unsent")
    assert after(29) == ({"over", "lasting", "unsent"}, 4)
    assert after(2) == ({"over", "lasting", "unsent"}, 2)
    assert after(70) == ({"lasting", "unsent"}, 2)
    rig.attempt()
    assert after(31) == ({"lasting"}, 0)
    for table in (notices, attempts):
        assert rig.globally(lambda tx, table=table: tx.scalar(select(func.count()).select_from(table))) == 0
