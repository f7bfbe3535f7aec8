"""The data folder."""

import multiprocessing
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from importlib import import_module
from pathlib import Path

from filelock import FileLock, Timeout

import pitbird
from pitbird.db.database import Database
from pitbird.db.schema import is_up_to_date, migrate
from pitbird.db.sealing import check_keys
from pitbird.db.vault import Vault
from pitbird.errors import ConflictError, InputError

DATABASE_FILE, KEYS_FILE = "pitbird.db", "keys.json"

_LET_GO_WITHIN_S = 2


def require_database(data: Path) -> None:
    if not (data / DATABASE_FILE).is_file():
        raise InputError(f"There is no database in {data}. Name the server's folder with --data.", code="no_database")


@contextmanager
def exclusive_use(data: Path) -> Iterator[None]:
    """Two servers would check everything twice, and a restore must not pull the database from under one."""
    data.mkdir(mode=0o700, parents=True, exist_ok=True)
    lock = FileLock(data / "serve.lock")
    try:
        lock.acquire(_LET_GO_WITHIN_S)
    except Timeout:
        raise ConflictError(f"A server is running on {data}. Stop it first.", code="in_use") from None
    try:
        yield
    finally:
        lock.release()


def _migrate_in_a_child(data: Path, key_file: Path | None) -> None:
    """Alembic's 10 MB would stay in a server for good. Call it before any thread has started."""

    def attempt() -> None:
        # Whatever goes wrong here goes wrong again, and is reported, when the server opens the database.
        with suppress(Exception), open_database(data, key_file=key_file):
            pass

    if not is_up_to_date(data / DATABASE_FILE):
        child = multiprocessing.get_context("fork").Process(target=attempt)
        child.start()
        child.join()


@contextmanager
def database_for_serving(data: Path, signal: Callable[[str], None], key_file: Path | None) -> Iterator[Database]:
    with exclusive_use(data):
        _migrate_in_a_child(data, key_file)
        with open_database(data, signal, key_file=key_file) as database:
            yield database


@contextmanager
def open_database(
    data: Path,
    signal: Callable[[str], None] | None = None,
    clock: Callable[[], float] = time.time,
    key_file: Path | None = None,
) -> Iterator[Database]:
    for tables in Path(pitbird.__file__).parent.glob("*/tables.py"):
        import_module(f"pitbird.{tables.parent.name}.tables")
    data.mkdir(mode=0o700, parents=True, exist_ok=True)
    with closing(Database(data / DATABASE_FILE, Vault(key_file or data / KEYS_FILE), signal, clock)) as database:
        migrate(database)
        check_keys(database)
        yield database
