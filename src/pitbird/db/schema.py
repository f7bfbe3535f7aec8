"""Brings a database to this release's schema. Alembic is loaded only when there is something to do."""

import sqlite3
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from pitbird.db.database import Database
from pitbird.errors import InputError

if TYPE_CHECKING:
    from alembic.config import Config
    from sqlalchemy import Connection

MIGRATIONS = Path(__file__).parent / "migrations"
REVISIONS = sorted(path.name.partition("_")[0] for path in MIGRATIONS.glob("versions/[0-9]*.py"))


def check_is_ours(path: Path, what: str) -> str | None:
    """The database's revision, or None if it is empty. It only reads."""
    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as connection:
            tables = {name for (name,) in connection.execute("SELECT name FROM sqlite_master")}
            found = (
                connection.execute("SELECT * FROM alembic_version").fetchone() if "alembic_version" in tables else None
            )
    except sqlite3.DatabaseError as error:
        raise InputError(f"{what} cannot be read: {error}.", code="invalid_file") from None
    if tables and not found:
        raise InputError(f"{what} is not pitbird's.", code="invalid_file")
    if found and found[0] not in REVISIONS:
        raise InputError(f"{what} was written by a newer pitbird. Upgrade this one.", code="newer_database")
    return str(found[0]) if found else None


def is_up_to_date(path: Path) -> bool:
    return path.exists() and check_is_ours(path, str(path)) == REVISIONS[-1]


def migrate(database: Database) -> None:
    """All of it or none: SQLite changes a schema inside a transaction."""
    revision = check_is_ours(database.path, str(database.path))
    database.use_write_ahead_log()
    if revision != REVISIONS[-1]:
        from alembic.command import upgrade

        with database.writing() as tx:
            upgrade(alembic_config(tx.connection), "head")


def alembic_config(connection: "Connection") -> "Config":
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    return config
