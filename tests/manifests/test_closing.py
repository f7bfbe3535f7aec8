"""Deleting a project."""

from pathlib import Path

import pytest

from pitbird.accounts import audit, organisations, sessions, tokens
from pitbird.accounts.organisations import ProjectName
from pitbird.alerts.tables import alerts
from pitbird.db.paging import PageRequest
from pitbird.deployments import watches
from pitbird.errors import ConflictError, NotAllowedError, NotFoundError, NotSignedInError
from pitbird.guard.remote.protocol import Opening
from pitbird.installation.settings import Settings
from pitbird.manifests import closing
from pitbird.monitors.kind import MONITOR
from pitbird.projects import changes, resources
from pitbird.projects.changes import Change
from pitbird.projects.variables import VARIABLE
from pitbird.runs import service as run_service
from pitbird.runs.tables import runs
from pitbird.statuspages import subscribers as subscribing
from pitbird.statuspages.kind import STATUS_PAGE
from pitbird.statuspages.tables import subscribers
from tests.accounts.rig import Office
from tests.deployments.test_watches import FIRST, HEADER, HOLDER, SECOND, WATCH, World
from tests.support.server import Api, eventually


def test_an_owner_deletes_a_project_which_nobody_then_reaches_and_whose_name_is_free(db, monkeypatch):
    office = Office(db)
    boss, admin = office.hire("boss", "owner"), office.hire("admin", "admin")
    first, trial = office.scope(boss).project, office.do(boss, organisations.create_project, ProjectName(name="T")).id
    token = office.do(boss, tokens.issue_token, tokens.TokenRequest(name="ci", role="owner"), project=trial).token
    office.do(boss, changes.apply, [Change(VARIABLE, "KEY", {"value": "made-up"})], project=trial)
    office.do(admin, sessions.choose_project, sessions.ProjectChoice(project=trial))
    inside, stranger = office.scope(admin), office.hire("stranger", "owner", "other")
    for caller, project, error in [
        (admin, trial, NotAllowedError),
        (token, trial, NotAllowedError),
        (stranger, trial, NotFoundError),
        (boss, first, ConflictError),
    ]:
        with pytest.raises(error):
            office.do(caller, closing.delete_project, project, "T")
    with pytest.raises(ConflictError, match="give its name"):
        office.do(boss, closing.delete_project, trial, "default")
    with monkeypatch.context() as patch, pytest.raises(ConflictError, match="pitbird destroy"):
        patch.setattr(closing, "MOST_RESOURCES", 0)
        office.do(boss, closing.delete_project, trial, "t")

    office.do(boss, closing.delete_project, trial, "t")
    assert office.scope(admin).project == first
    assert [one.id for one in office.do(boss, organisations.list_projects, PageRequest()).items] == [first]
    assert office.do(boss, audit.list_entries, audit.AuditFilters()).items[0].action == "project.deleted"
    with pytest.raises(NotSignedInError):
        office.scope(token)
    with pytest.raises(NotFoundError):
        office.scope(boss, trial)
    with pytest.raises(NotFoundError):
        office.do(boss, sessions.choose_project, sessions.ProjectChoice(project=trial))
    with db.reading() as tx:
        assert resources.find(tx, inside, "variable", ["KEY"])["KEY"].sealed is None
    assert office.do(boss, organisations.create_project, ProjectName(name="T")).id != trial


def test_a_request_that_was_let_in_before_the_deletion_leaves_nothing_running(db):
    office = Office(db)
    boss = office.hire("boss", "owner")
    trial = office.do(boss, organisations.create_project, ProjectName(name="T")).id
    inside = office.scope(boss, trial)
    office.do(boss, closing.delete_project, trial, "T")
    with pytest.raises(NotFoundError), db.writing() as tx:
        changes.apply(tx, inside, [Change(MONITOR, "late", {"heartbeat": {"period": "1h"}})])
    with db.writing() as tx:
        late = tokens.issue_token(tx, inside, tokens.TokenRequest(name="late", role="viewer")).token
    with pytest.raises(NotSignedInError):
        office.scope(late)


def test_guards_runs_and_subscribers_end_with_their_project(db, clock):
    with db.writing() as tx:
        organisations.ensure_project(tx)
        world = World(db, organisations.ensure_project(tx, project="Trial"), clock)
    page = Change(STATUS_PAGE, "shop", {"components": {"Home": ["home"]}})
    world(changes.apply, [Change(MONITOR, "home", {"http": "https://a.example"}), page])
    home = world(resources.get, "monitor", "home")
    settings = Settings(Path(), "https://bird.shop.example")
    world(run_service.keep, world(run_service.request, settings, home, "manual").id)
    world(subscribing.add_webhook, "shop", subscribing.NewWebhook(url="https://a.example/hook"))
    world.open(FIRST, WATCH)
    world.wait(40)
    world(watches.open_watch, SECOND, Opening(guard="other", holder=HOLDER, header=HEADER, ids={}))
    world.beat(SECOND, offset=1, events=[WATCH])
    assert len(world.rows(subscribers)) == len(world.rows(alerts)) == 1

    world(closing.delete_project, world.scope.project, "Trial")
    world.wait(40)
    assert [bool(alert.resolved_at) for alert in world.rows(alerts)] == [True]
    assert [(run.state, run.is_kept) for run in world.rows(runs)] == [("cancelled", False)]
    assert world.rows(subscribers) == []


def test_the_operator_deletes_a_running_project_and_its_doors_close(pitbird, server, api, site):
    where = ("--data", server.data, "--org", api.org)
    token = pitbird("admin", "token", *where, "--project", "Trial", env=server.env).out.strip()
    monitors = {"home": {"http": site.serve("/"), "every": "1h"}, "job": {"heartbeat": {"period": "1h"}}}
    with Api(server.url, token) as trial:
        trial.ok("POST", "/api/locations", {"id": "berlin"})
        monitors["far"] = {"http": site.url, "locations": ["berlin"]}
        pages = {"shop": {"public": True, "components": {"Home": ["home"]}}}
        wanted = {"monitors": monitors, "status_pages": pages}
        trial.ok("POST", "/api/manifests/deploy", {"name": "trial", "resources": wanted})
        page = trial.ok("GET", "/api/status-pages/shop")["url"]
        ping = trial.ok("GET", "/api/monitors/job")["ping_url"]
        eventually(lambda: site.seen)
        assert pitbird("admin", "delete-project", "trial", *where, env=server.env).code == 2
        assert api.get(ping).status_code == api.get(page).status_code == 200
        assert pitbird("admin", "delete-project", "trial", *where, "--force", env=server.env).code == 0
        assert (trial.get("/api/monitors").status_code, api.get(ping).status_code) == (401, 404)
        eventually(lambda: api.get(page).status_code == 404)
