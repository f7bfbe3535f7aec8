"""A backup as each schema wrote it. None is ever edited: every later release must open them."""

from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

from sqlalchemy import select

from pitbird.accounts.organisations import ensure_project
from pitbird.accounts.tables import projects
from pitbird.alerts import desk
from pitbird.db.schema import upgrade
from pitbird.db.sqlite import Sqlite
from pitbird.installation.settings import Settings
from pitbird.jobs.kinds import JOB
from pitbird.manifests.kinds import KINDS
from pitbird.monitors import baselines, reports
from pitbird.projects import resources
from pitbird.projects.secrets import holding_of
from pitbird.runs import service as runs
from pitbird.server.storage import open_database
from tests.support.server import Server

BACKUP = Path(__file__).parent / "v1" / "backup.zip"
NEXT_DAY = datetime(2027, 1, 3, tzinfo=UTC).timestamp()


def test_the_first_schemas_backup_restores_with_its_resources_secrets_and_history(pitbird):
    assert pitbird("admin", "restore", BACKUP, "--data", "data").code == 0
    settings = Settings(Path("data"), "http://127.0.0.1")
    with open_database(settings.data, clock=lambda: NEXT_DAY) as database, database.writing() as tx:
        scope = ensure_project(tx, "demo")
        shown = {kind: resources.list_page(tx, scope, settings, kind, kind.filters()).items for kind in KINDS}
        valid = [kind.model.model_validate(view.definition) for kind, views in shown.items() for view in views]
        assert len(valid) == 19

        key = resources.get(tx, scope, "variable", "KEY")
        assert holding_of(tx.vault, key).secrets["KEY"].value == "opens-the-door"
        assert baselines.current(tx, scope)["login"].version == 1
        assert [run.status for run in runs.list_page(tx, scope, runs.RunFilters(resource_id="smoke")).items] == ["up"]

        (outage,) = reports.outages(tx, scope, "flaky", reports.ListQuery()).items
        assert (round(outage.duration_s), outage.message) == (8, "status: expected 2xx, got 500")
        assert reports.uptime(tx, scope, "home", reports.RangeQuery()).latency.count == 17

        (alert,) = desk.list_page(tx, scope, settings, desk.AlertFilters()).items
        assert [one.state for one in desk.show(tx, scope, settings, alert.id).deliveries] == ["delivered"] * 2


def test_the_second_schemas_backup_restores_with_its_incident_locations_scripts_and_push_tokens(pitbird, tmp_path):
    assert pitbird("admin", "restore", BACKUP.parents[1] / "v2" / "backup.zip", "--data", "data").code == 0
    server = Server(tmp_path, ("--retention", "3650d")).start()
    try:
        api = server.client()
        (incident,) = api.items("/api/sre/incidents")
        (investigation,) = api.items(f"/api/sre/incidents/{incident['id']}/investigations")
        report = api.ok("GET", f"/api/sre/investigations/{investigation['id']}")["report"]
        assert report["causes"][0]["subject"]["id"] == "api"
        assert api.ok("GET", "/api/monitors/far")["definition"]["locations"] == ["office", "local"]
        assert api.items("/api/runs", kind="test")[0]["results"][0]["script"]["tests"][0]["line"] == 2
        assert api.get("/api/push/a-token-of-kumas").json() == {"ok": True}
    finally:
        server.close()


def test_the_third_schemas_backup_restores_with_its_paused_job_its_results_and_its_deleted_project(pitbird):
    assert pitbird("admin", "restore", BACKUP.parents[1] / "v3" / "backup.zip", "--data", "data").code == 0
    with open_database(Path("data"), clock=lambda: NEXT_DAY) as database, database.writing() as tx:
        scope, settings = ensure_project(tx), Settings(Path("data"), "http://127.0.0.1")
        assert dict(tx.all(select(projects.c.name, projects.c.deleted_at.is_(None)))) == {"default": 1, "trial": 0}
        (job,) = resources.list_page(tx, scope, settings, JOB, JOB.filters()).items
        assert job.paused
        assert reports.uptime(tx, scope, "self", reports.RangeQuery()).latency.count == 8


def test_no_migration_makes_a_table_anew_which_would_delete_the_rows_that_cascade_from_it(tmp_path):
    statements = []
    with closing(Sqlite(tmp_path / "new.db")) as store, store.migrating() as connection:
        connection.connection.driver_connection.set_trace_callback(statements.append)
        upgrade(connection)
    assert any("ADD COLUMN" in statement for statement in statements)
    assert [statement for statement in statements if "DROP TABLE" in statement] == []
