"""Deleting a project."""

import pytest

from pitbird.accounts import audit, organisations, sessions, tokens
from pitbird.accounts.organisations import ProjectName
from pitbird.db.paging import PageRequest
from pitbird.errors import ConflictError, NotAllowedError, NotFoundError, NotSignedInError
from pitbird.manifests import closing
from pitbird.projects import changes, resources
from pitbird.projects.variables import VARIABLE
from tests.accounts.rig import Office
from tests.support.server import Api, eventually


def test_an_owner_deletes_a_project_which_nobody_then_reaches_and_whose_name_is_free(db, monkeypatch):
    office = Office(db)
    boss, admin = office.hire("boss", "owner"), office.hire("admin", "admin")
    first, trial = office.scope(boss).project, office.do(boss, organisations.create_project, ProjectName(name="T")).id
    token = office.do(boss, tokens.issue_token, tokens.TokenRequest(name="ci", role="owner"), project=trial).token
    office.do(boss, changes.apply, [changes.Change(VARIABLE, "KEY", {"value": "made-up"})], project=trial)
    office.do(admin, sessions.choose_project, sessions.ProjectChoice(project=trial))
    inside, stranger = office.scope(admin), office.hire("stranger", "owner", "other")
    for caller, project, error in [
        (admin, trial, NotAllowedError),
        (token, trial, NotAllowedError),
        (stranger, trial, NotFoundError),
        (boss, first, ConflictError),
    ]:
        with pytest.raises(error):
            office.do(caller, closing.delete_project, project)
    with monkeypatch.context() as patch, pytest.raises(ConflictError, match="pitbird destroy"):
        patch.setattr(closing, "MOST_RESOURCES", 0)
        office.do(boss, closing.delete_project, trial)

    office.do(boss, closing.delete_project, trial)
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


def test_the_operator_deletes_a_running_project_and_its_doors_close(pitbird, server, api, site):
    where = ("--data", server.data, "--org", api.org)
    token = pitbird("admin", "token", *where, "--project", "Trial", env=server.env).out.strip()
    monitors = {"home": {"http": site.serve("/"), "every": "1h"}, "job": {"heartbeat": {"period": "1h"}}}
    with Api(server.url, token) as trial:
        trial.ok("POST", "/api/locations", {"id": "berlin"})
        monitors["far"] = {"http": site.url, "locations": ["berlin"]}
        trial.ok("POST", "/api/manifests/deploy", {"name": "trial", "resources": {"monitors": monitors}})
        ping = trial.ok("GET", "/api/monitors/job")["ping_url"]
        eventually(lambda: site.seen)
        assert pitbird("admin", "delete-project", "trial", *where, env=server.env).code == 2
        assert api.get(ping).status_code == 200
        assert pitbird("admin", "delete-project", "trial", *where, "--force", env=server.env).code == 0
        assert (trial.get("/api/monitors").status_code, api.get(ping).status_code) == (401, 404)
