"""Transactions. A service is a plain function of a `Tx`, and runs on a thread so that no check waits for a disk."""

import asyncio
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

from filelock import FileLock, Timeout
from sqlalchemy import URL, Connection, CursorResult, Engine, Executable, Row, create_engine, event
from sqlalchemy.exc import OperationalError

from pitbird.db.vault import Vault
from pitbird.errors import UnavailableError

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")
Item = TypeVar("Item")
AnyRow = Row[*tuple[Any, ...]]

_LOCKED_FOR_S = 120
"""How long to wait for another pitbird process, whose large deploy or migration is one transaction."""
_LOCKED_BY_OTHERS_FOR_S = 5
_READERS = 3
_MOST_PARAMETERS = 5000
_ROWS_AT_ONCE = 500
"""SQLAlchemy makes several copies of all the rows that it is given."""


@dataclass(slots=True)
class Tx:
    connection: Connection
    now: float
    """One time for the whole transaction, so that tests can pass a clock."""
    vault: Vault
    topics: set[str] = field(default_factory=set)

    def execute(self, statement: Executable, values: Mapping[str, Any] | None = None) -> CursorResult[Any]:
        return self.connection.execute(statement, values)

    def execute_many(self, statement: Executable, rows: Sequence[Mapping[str, Any]]) -> None:
        for batch in in_batches(rows, _ROWS_AT_ONCE):
            self.connection.execute(statement, batch)

    def all(self, query: Executable) -> Sequence[AnyRow]:
        return self.connection.execute(query).all()

    def first(self, query: Executable) -> AnyRow | None:
        return self.connection.execute(query).first()

    def scalar(self, query: Executable) -> Any:
        return self.connection.scalar(query)

    def signal(self, topic: str) -> None:
        """Rung on the bus once this transaction has been committed."""
        self.topics.add(topic)


def in_batches(items: Sequence[Item], size: int = _MOST_PARAMETERS) -> Iterator[Sequence[Item]]:
    """For `IN (...)`, which takes a limited number of values."""
    return (items[start : start + size] for start in range(0, len(items), size))


class Database:
    def __init__(
        self,
        path: Path,
        vault: Vault,
        signal: Callable[[str], None] | None = None,
        clock: Callable[[], float] = time.time,
    ) -> None:
        self.path, self.vault, self._signal, self._clock = path, vault, signal, clock
        if not path.exists():
            path.touch(mode=0o600)
        self._writer = _engine(path, "BEGIN IMMEDIATE", "synchronous = FULL", "foreign_keys = ON")
        self._readers = _engine(path, "BEGIN", "query_only = ON")
        self._write_thread = ThreadPoolExecutor(1, "write")
        self._read_threads = ThreadPoolExecutor(_READERS, "read")
        # SQLite up to 3.51.2 can lose a write that another process makes during a checkpoint.
        self._one_writer = FileLock(path.with_suffix(".write-lock"), timeout=_LOCKED_FOR_S)

    @contextmanager
    def writing(self) -> Iterator[Tx]:
        with _reported(), self._one_writer, self._writer.begin() as connection:
            tx = Tx(connection, self._clock(), self.vault)
            yield tx
        if self._signal:
            for topic in tx.topics:
                self._signal(topic)

    @contextmanager
    def reading(self) -> Iterator[Tx]:
        with _reported(), self._readers.begin() as connection:
            yield Tx(connection, self._clock(), self.vault)

    async def write(
        self, service: Callable[Concatenate[Tx, Arguments], Returned], *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Returned:
        """Raises UnavailableError, with nothing written, if the database is locked or the disk is full."""

        def work() -> Returned:
            with self.writing() as tx:
                return service(tx, *args, **kwargs)

        return await asyncio.get_running_loop().run_in_executor(self._write_thread, work)

    async def read(
        self, service: Callable[Concatenate[Tx, Arguments], Returned], *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Returned:
        def work() -> Returned:
            with self.reading() as tx:
                return service(tx, *args, **kwargs)

        return await asyncio.get_running_loop().run_in_executor(self._read_threads, work)

    def use_write_ahead_log(self) -> None:
        """Changes the file, so it waits until the schema is known to be ours."""
        with _reported(), self._one_writer, self._writer.connect() as connection:
            connection.connection.cursor().execute("PRAGMA journal_mode = WAL")

    def close(self) -> None:
        self._read_threads.shutdown(cancel_futures=True)
        self._write_thread.shutdown()
        self._readers.dispose()
        self._writer.dispose()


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
