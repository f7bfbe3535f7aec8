"""Transactions. A service is a plain function of a `Tx`, and runs on a thread so that no check waits for a disk."""

import asyncio
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

from sqlalchemy import ColumnElement, Connection, CursorResult, Executable, Row, Select

from pitbird.db.sqlite import Sqlite
from pitbird.db.stores import Rows, Store, in_batches
from pitbird.db.vault import Vault

__all__ = ["AnyRow", "Database", "Tx", "in_batches"]

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")
AnyRow = Row[*tuple[Any, ...]]

_READERS = 3


@dataclass(slots=True)
class Tx:
    connection: Connection
    now: float
    """One time for the whole transaction, so that tests can pass a clock."""
    vault: Vault
    store: Store
    topics: set[str] = field(default_factory=set)

    def execute(self, statement: Executable, values: Mapping[str, Any] | None = None) -> CursorResult[Any]:
        return self.connection.execute(statement, values)

    def execute_many(self, statement: Executable, rows: Rows) -> None:
        self.store.execute_many(self.connection, statement, rows)

    def all(self, query: Executable) -> Sequence[AnyRow]:
        return self.connection.execute(query).all()

    def among(self, query: Select[*tuple[Any, ...]], column: ColumnElement[Any], values: Iterable[Any]) -> list[AnyRow]:
        """The rows whose column has one of the values, however many those are."""
        return [row for batch in in_batches(list(values)) for row in self.all(query.where(column.in_(batch)))]

    def first(self, query: Executable) -> AnyRow | None:
        return self.connection.execute(query).first()

    def scalar(self, query: Executable) -> Any:
        return self.connection.scalar(query)

    def signal(self, topic: str) -> None:
        """Rung on the bus once this transaction has been committed."""
        self.topics.add(topic)


class Database:
    def __init__(
        self,
        path: Path,
        vault: Vault,
        signal: Callable[[str], None] | None = None,
        clock: Callable[[], float] = time.time,
        *,
        url: str | None = None,
        is_patient: bool = False,
    ) -> None:
        """With a `url` it is on PostgreSQL, and there is no file at `path`."""
        self.path, self.url, self.vault, self._signal, self._clock = path, url, vault, signal, clock
        self.store: Store
        if url:
            from pitbird.db.postgres.store import Postgres

            self.store = Postgres(url, vault, is_patient=is_patient)
        else:
            self.store = Sqlite(path)
        self._write_thread = ThreadPoolExecutor(1, "write")
        self._read_threads = ThreadPoolExecutor(_READERS, "read")

    @contextmanager
    def writing(self) -> Iterator[Tx]:
        with self.store.writing() as connection:
            tx = Tx(connection, self._clock(), self.vault, self.store)
            yield tx
        if self._signal:
            for topic in tx.topics:
                self._signal(topic)

    @contextmanager
    def reading(self) -> Iterator[Tx]:
        with self.store.reading() as connection:
            yield Tx(connection, self._clock(), self.vault, self.store)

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

    def close(self) -> None:
        self._read_threads.shutdown(cancel_futures=True)
        self._write_thread.shutdown()
        self.store.close()
