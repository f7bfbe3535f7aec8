"""An incident's life, on a real database."""

from dataclasses import replace

import pytest
from sqlalchemy import func, select

from pitbird.accounts import audit
from pitbird.alerts import desk as alert_desk
from pitbird.alerts.pruning import prune as prune_alerts
from pitbird.deployments import service as deployments
from pitbird.deployments.tables import deployments as deployments_table
from pitbird.deployments.views import CanaryReport
from pitbird.errors import ConflictError, NotAllowedError
from pitbird.incidents import following, pruning, service, services
from pitbird.incidents.service import Comment
from pitbird.incidents.tables import incidents, members, notes
from tests.monitors.world import SETTINGS

FIXED = Comment(comment=" Restarted it ")


def test_a_comment_is_kept_with_plain_line_ends():
    assert Comment(comment="The disk\r\nwas full\r\n").comment == "The disk\nwas full"


def test_an_incident_follows_its_alerts_and_ends_with_the_last(desk):
    desk.service("shop", "a", "b")
    desk.see("a", "connect")
    desk.see("b", "connect")
    one = desk.only()
    assert (one.title, one.state, one.monitors) == ("a is down, and 1 more is affected", "open", ["a", "b"])
    assert [len(desk.incidents(service=name)) for name in (*one.services, "other")] == [1, 0]
    desk.clock.now += 1
    desk.ask(alert_desk.acknowledge, SETTINGS, one.alerts[0], "Mine")
    assert desk.only().state == "open"
    desk.see("b", "ok")
    assert (desk.only().state, desk.only().firing) == ("acknowledged", 1)
    desk.see("a", "ok")
    assert (desk.only().state, desk.only().resolved_at, desk.only().resolved_by) == ("resolved", desk.clock.now, None)
    assert desk.kinds() == "alert alert acknowledged recovered recovered resolved"


def test_a_pause_is_not_called_a_recovery(desk):
    desk.service("shop", "a")
    desk.see("a", "connect")
    desk.clock.now += 1
    desk.save("a", every="10s", fail_after=1, paused=True)
    assert desk.kinds() == "alert ended resolved"


def test_flapping_reopens_one_incident_but_not_for_ever(desk):
    for _ in range(3):
        desk.fail("a", after=600)
        assert desk.only().state == "open"
        desk.recover("a")
    assert desk.only().reopened == 2
    assert desk.kinds() == " reopened ".join(["alert recovered resolved"] * 3)
    desk.fail("a", after=600)
    desk.recover("a", after=8 * 86400)
    desk.follow()
    desk.fail("a")
    assert [one.state for one in desk.incidents()] == ["resolved", "open"]


def test_a_resolve_is_audited_and_ends_the_alerts_but_silences_nothing(desk):
    desk.service("shop", "a")
    desk.see("a", "connect")
    desk.clock.now += 1
    done = desk.ask(service.resolve, desk.only().id, FIXED)
    assert (done.state, done.comment, desk.alerts()) == ("resolved", "Restarted it", ["a down resolved"])
    assert desk.only() == done
    (entry,) = desk.ask(audit.list_entries, audit.AuditFilters(action="sre_incident.resolved")).items
    assert (entry.target, entry.detail["comment"], entry.detail["firing"]) == (done.id, "Restarted it", 1)
    with pytest.raises(ConflictError):
        desk.ask(service.resolve, done.id, FIXED)
    desk.see("a", "connect")
    again = desk.only()
    assert (again.id, again.state, again.resolved_by, again.comment, again.reopened) == (done.id, "open", None, None, 1)


def test_a_late_alert_of_a_dependency_merges_incidents_and_their_ids_still_lead_there(desk):
    desk.service("db", "db")
    desk.service("api", "api", depends_on="db")
    desk.service("mail", "mail", depends_on="db")
    desk.fail("api")
    desk.fail("mail")
    first, second = desk.incidents()
    desk.ask(service.comment, second.id, Comment(comment="Looking"))
    desk.fail("db")
    assert (desk.only().id, desk.only().services) == (first.id, ["api", "db", "mail"])
    assert desk.ask(service.get, second.id) == desk.only()
    assert desk.kinds() == "alert alert comment alert merged"


def test_the_timeline_has_the_deploys_and_rollbacks_of_the_time_and_notes(desk):
    report = CanaryReport(url="https://shop.example", release="v2", is_over=True, verdict="HEALTHY")
    desk.service("one", "a", deploys=report.url)
    desk.service("two", "b", deploys=report.url)
    desk.ask(deployments.report_canary, "long-ago", report)
    desk.clock.now += 3600
    desk.ask(deployments.report_canary, "just-now", report)
    desk.fail("a", "b", after=60)
    ending = {"ordered_at": desk.clock.now + 1, "ordered_by": "Ada", "finished_at": desk.clock.now + 2}
    rolled_back = deployments_table.update().where(deployments_table.c.id == "just-now")
    desk.do(lambda tx: tx.execute(rolled_back.values(**ending, outcome="rolled_back")))
    desk.clock.now += 5
    desk.ask(service.note, desk.only().id, "triage", "It is the deploy")
    assert desk.kinds() == "deploy alert alert rollback rollback triage"
    assert desk.timeline()[4].text == "The deploy of https://shop.example (v2) was rolled back"


def test_a_transaction_that_is_lost_files_nothing_and_the_next_files_all(desk):
    desk.fail("a", "b")
    desk.recover("a")
    with pytest.raises(KeyboardInterrupt), desk.db.writing() as tx:
        following.follow(tx)
        raise KeyboardInterrupt
    assert sorted((one.monitors, one.state) for one in desk.incidents()) == [(["a"], "resolved"), (["b"], "open")]


def test_thousands_of_failures_at_once_are_one_incident_with_a_short_timeline(desk):
    names = [f"m{number}" for number in range(2100)]
    desk.fail(*names[:10])
    assert len(desk.incidents()) == 10
    desk.fail(*names[10:])
    desk.recover(*names)
    assert (desk.only().alert_count, desk.only().state, desk.only().reopened) == (2100, "resolved", 0)
    assert sum(entry.count for entry in desk.timeline() if entry.kind == "alert") == 2100
    assert len(desk.timeline()) < 10


def test_a_long_timeline_loses_only_entries_about_alerts(desk):
    for number in range(170):
        desk.fail("a", after=100)
        if number == 60:
            desk.ask(service.comment, desk.only().id, FIXED)
        desk.recover("a")
    kinds = desk.kinds().split()
    assert (len(kinds), kinds[100:102], kinds[-1]) == (302, ["gap", "comment"], "resolved")


def test_old_incidents_are_pruned_whole_and_one_whose_alert_was_pruned_first_ends(desk):
    desk.fail("old", "orphan", "lasting")
    desk.recover("old")
    desk.follow()
    desk.recover("orphan")
    desk.clock.now += SETTINGS.retention + 10
    desk.do(prune_alerts, SETTINGS)
    assert not desk.do(pruning.prune, SETTINGS)
    assert {one.monitors[0]: one.state for one in desk.incidents()} == {"orphan": "resolved", "lasting": "open"}
    counts = [
        desk.do(lambda tx, of=of: tx.scalar(select(func.count()).select_from(of))) for of in (incidents, members, notes)
    ]
    assert counts == [2, 2, 0]


def test_each_deed_takes_exactly_its_right(desk):
    desk.service("shop", "a")
    desk.fail("a")
    id = desk.only().id
    deeds = [
        ({"sre_incident:view"}, service.timeline, id),
        ({"sre_incident:view"}, service.list_page, service.IncidentFilters()),
        ({"sre_service:view"}, services.health, "shop"),
        ({"sre_service:view"}, services.dependencies, "shop"),
        ({"sre_incident:view", "sre_incident:update"}, service.resolve, id, FIXED),
    ]
    for rights, deed, *arguments in deeds:
        for right in rights:
            with pytest.raises(NotAllowedError, match=right):
                desk.do(deed, replace(desk.scope, permissions=desk.scope.permissions - {right}), *arguments)
        assert desk.do(deed, replace(desk.scope, permissions=rights), *arguments)
