"""The embedded database."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout
from sqlalchemy import URL, Connection, Engine, Executable, create_engine, event
from sqlalchemy.exc import OperationalError

from pitbird.db.revisions import known_revision
from pitbird.db.stores import Rows, in_batches
from pitbird.errors import InputError, UnavailableError

_LOCKED_FOR_S = 120
"""How long to wait for another pitbird process, whose large deploy or migration is one transaction."""
_LOCKED_BY_OTHERS_FOR_S = 5
_ROWS_AT_ONCE = 500
"""SQLAlchemy makes several copies of all the rows that it is given."""


class Sqlite:
    def __init__(self, path: Path) -> None:
        self._path, self.name = path, str(path)
        if not path.exists():
            path.touch(mode=0o600)
        self._writer = _engine(path, "BEGIN IMMEDIATE", "synchronous = FULL", "foreign_keys = ON")
        self._readers = _engine(path, "BEGIN", "query_only = ON")
        # SQLite up to 3.51.2 can lose a write that another process makes during a checkpoint.
        self._one_writer = FileLock(path.with_suffix(".write-lock"), timeout=_LOCKED_FOR_S)

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        with _reported(), self._one_writer, self._writer.begin() as connection:
            yield connection

    migrating = writing

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        with _reported(), self._readers.begin() as connection:
            yield connection

    def revision(self) -> str | None:
        return check_is_ours(self._path, self.name)

    def execute_many(self, connection: Connection, statement: Executable, rows: Rows) -> None:
        for batch in in_batches(rows, _ROWS_AT_ONCE):
            connection.execute(statement, batch)

    def use_write_ahead_log(self) -> None:
        """Changes the file, so it waits until the schema is known to be ours."""
        with _reported(), self._one_writer, self._writer.connect() as connection:
            connection.connection.cursor().execute("PRAGMA journal_mode = WAL")

    def close(self) -> None:
        self._readers.dispose()
        self._writer.dispose()


def check_is_ours(path: Path, what: str) -> str | None:
    """The database's revision, or None if it is empty. It changes nothing that was committed."""
    # A kill during the change to a write-ahead log leaves a journal, which only a writer can roll back.
    mode = "rw" if path.with_name(f"{path.name}-journal").exists() else "ro"
    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode={mode}", uri=True)) as connection:
            tables = {name for (name,) in connection.execute("SELECT name FROM sqlite_master")}
            found = (
                connection.execute("SELECT * FROM alembic_version").fetchone() if "alembic_version" in tables else None
            )
    except sqlite3.DatabaseError as error:
        raise InputError(f"{what} cannot be read: {error}.", code="invalid_file") from None
    return known_revision(what, tables, str(found[0]) if found else None)


def _engine(path: Path, begin: str, *pragmas: str) -> Engine:
    """Python's driver would begin a transaction only at its first write, so we begin it ourselves."""
    engine = create_engine(
        URL.create("sqlite", database=str(path)),
        # Each length of an `IN (...)` is a statement of its own, and a long one takes hundreds of kilobytes.
        connect_args={"timeout": _LOCKED_BY_OTHERS_FOR_S, "isolation_level": None, "cached_statements": 16},
        hide_parameters=True,
    )
    script = "".join(f"PRAGMA {pragma};" for pragma in pragmas)
    event.listen(engine, "connect", lambda connection, _: connection.executescript(script))
    event.listen(engine, "begin", lambda connection: connection.exec_driver_sql(begin))
    return engine


@contextmanager
def _reported() -> Iterator[None]:
    try:
        yield
    except Timeout:
        raise UnavailableError("The database is not available: another process is writing to it.") from None
    except OperationalError as error:
        raise UnavailableError(f"The database is not available: {error.orig}.") from error
