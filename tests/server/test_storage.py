import shutil
import sqlite3
import stat
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from pitbird.accounts.organisations import ensure_project
from pitbird.db.schema import is_up_to_date
from pitbird.db.tables import metadata
from pitbird.server.storage import DATABASE_FILE, open_database
from tests.support.server import eventually
from tests.support.site import free_port


def run_sql(path, script):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)


def test_the_migrations_lead_to_the_tables(db):
    with db.reading() as tx:
        assert compare_metadata(MigrationContext.configure(tx.connection), metadata) == []


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("UPDATE alembic_version SET version_num = '9999'", "newer pitbird"),
        ("DROP TABLE alembic_version", "not pitbird's"),
    ],
)
def test_a_database_that_is_not_this_releases_is_refused_untouched(pitbird, script, cause):
    with open_database(Path("data")):
        path = Path("data", DATABASE_FILE)
    run_sql(path, script)
    before = path.read_bytes()
    for command in (["serve", "--port", free_port()], ["admin", "token"]):
        refused = pitbird(*command, "--data", "data")
        assert (refused.code, cause in refused.err, refused.out) == (2, True, "")
    assert path.read_bytes() == before


@pytest.mark.embedded
def test_a_backup_of_a_running_server_restores_with_its_tokens_and_secrets(pitbird, make_server, site):
    server = make_server()
    api = server.client()
    api.ok("POST", "/api/variables", {"id": "KEY", "value": "opens-the-door", "origins": [site.url]})
    check = {"url": site.serve("/"), "headers": {"X-Key": "${KEY}"}}
    api.ok("POST", "/api/monitors", {"id": "a", "http": check, "every": "1s"})
    assert pitbird("admin", "backup", "all.zip", "--data", server.data, "--json").json["has_key"]
    assert stat.S_IMODE(Path("all.zip").stat().st_mode) == 0o600
    assert "--force" in pitbird("admin", "backup", "all.zip", "--data", server.data).err
    assert "Stop it first" in pitbird("admin", "restore", "all.zip", "--data", server.data, "--force").err
    assert "Stop it first" in pitbird("serve", "--port", free_port(), "--data", server.data).err
    api.ok("POST", "/api/variables", {"id": "LATER", "value": "x"})
    server.kill()

    assert pitbird("admin", "restore", "all.zip", "--data", server.data).code == 2
    aside = pitbird("admin", "restore", "all.zip", "--data", server.data, "--force", "--json").json["moved_to"]
    site.seen.clear()
    server.start()
    assert [variable["id"] for variable in api.items("/api/variables")] == ["KEY"]
    assert eventually(lambda: site.seen)[0].headers["X-Key"] == "opens-the-door"
    with closing(sqlite3.connect(Path(aside, DATABASE_FILE))) as earlier:
        assert earlier.execute("SELECT count(*) FROM resources WHERE id = 'LATER'").fetchone() == (1,)


@pytest.mark.embedded
def test_a_backup_never_overwrites_the_database_that_it_copies(pitbird, db, scope):
    refused = pitbird("admin", "backup", db.path, "--data", db.path.parent, "--force")
    assert (refused.code, "own file" in refused.err) == (2, True)
    assert db.path.read_bytes().startswith(b"SQLite")


def test_another_writer_waits_for_a_long_write(db):
    def write():
        with open_database(db.path.parent) as other, other.writing() as tx:
            return ensure_project(tx).organisation_name

    with ThreadPoolExecutor(1) as pool, db.writing():
        waiting = pool.submit(write)
        time.sleep(6)  # Longer than SQLite itself is given.
        assert not waiting.done()
    assert waiting.result() == "default"


def test_a_token_for_a_folder_without_a_database_says_so(pitbird):
    first, second = (pitbird("admin", "token", "--data", "mistyped") for _ in range(2))
    assert ("new database" in first.err, first.out.split()[1:], second.err) == (True, [], "")


@pytest.mark.embedded
def test_a_damaged_backup_changes_nothing(pitbird, db):
    data = db.path.parent
    pitbird("admin", "backup", "all.zip", "--data", data, "--without-key")
    with zipfile.ZipFile("all.zip") as archive:
        assert archive.namelist() == ["backup.json", DATABASE_FILE]
    whole = Path("all.zip").read_bytes()
    Path("all.zip").write_bytes(whole[:500] + bytes(50) + whole[550:])
    refused = pitbird("admin", "restore", "all.zip", "--data", data, "--force")
    assert (refused.code, "damaged" in refused.err) == (2, True)
    assert db.path.exists()
    assert not list(data.glob("*restore*"))


@pytest.mark.embedded
def test_a_kill_during_the_change_to_a_write_ahead_log_leaves_a_database_that_opens(tmp_path):
    """That change is the one write with a rollback journal. This copies the files in the middle of another."""
    with closing(sqlite3.connect(tmp_path / "pitbird.db", isolation_level=None)) as writer:
        writer.executescript("PRAGMA cache_size = 1; BEGIN; CREATE TABLE half AS SELECT zeroblob(100000)")
        (tmp_path / "data").mkdir()
        for name in ("pitbird.db", "pitbird.db-journal"):
            shutil.copy(tmp_path / name, tmp_path / "data")
    with open_database(tmp_path / "data") as db:
        assert is_up_to_date(db)


@pytest.mark.embedded
def test_a_backup_does_not_pass_a_left_over_key_off_as_the_servers(pitbird, db):
    db.vault.open()
    made = pitbird("admin", "backup", "b.zip", "--json", "--data", db.path.parent, env={"PITBIRD_KEY_FILE": "other"})
    assert made.json["has_key"] is False
