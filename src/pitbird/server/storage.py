"""Where an installation is kept: its data folder, and the database in it or on PostgreSQL."""

import multiprocessing
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock, Timeout

import pitbird
from pitbird.db.database import Database
from pitbird.db.postgres.urls import shown
from pitbird.db.schema import is_up_to_date, migrate
from pitbird.db.sealing import agree_on_keys, check_keys
from pitbird.db.vault import Vault
from pitbird.errors import ConflictError, InputError
from pitbird.installation.settings import Settings
from pitbird.runs.memory import move_files_in
from pitbird.signals import end_with_parent

if TYPE_CHECKING:
    from pitbird.db.postgres.seat import Seat

DATABASE_FILE, KEYS_FILE = "pitbird.db", "keys.json"
MOVED_FILE = "moved-to-postgresql"

_LET_GO_WITHIN_S = 2
_LOOKS_AT_A_STARTING_SERVER = 5


def import_tables() -> None:
    for tables in Path(pitbird.__file__).parent.glob("*/tables.py"):
        import_module(f"pitbird.{tables.parent.name}.tables")


def has_database(data: Path, url: str | None = None) -> bool:
    if not url:
        return (data / DATABASE_FILE).is_file()
    with closing(without_keys(data, url)) as database:
        return database.store.revision() is not None


def require_database(data: Path, url: str | None = None) -> None:
    if url and not has_database(data, url):
        raise InputError(f"{shown(url)} is empty. Name the server's database with --database.", code="no_database")
    if not url and not has_database(data):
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


def _migrate_in_a_child(data: Path, url: str | None) -> None:
    """Alembic's 10 MB would stay in a server for good. Call it before any thread has started."""

    def attempt() -> None:
        parent = multiprocessing.parent_process()
        assert parent
        end_with_parent(parent.sentinel)  # It holds the port and the folder's lock too.
        # Whatever goes wrong here goes wrong again, and is reported, when the server opens the database.
        with suppress(Exception), closing(without_keys(data, url)) as database:
            migrate(database)

    with closing(without_keys(data, url)) as database:
        if is_up_to_date(database):
            return
    child = multiprocessing.get_context("fork").Process(target=attempt)
    child.start()
    child.join()


def without_keys(data: Path, url: str | None) -> Database:
    """As it is, not migrated."""
    data.mkdir(mode=0o700, parents=True, exist_ok=True)
    return Database(data / DATABASE_FILE, Vault(data / KEYS_FILE), url=url)


def _seat(url: str, *, is_shared: bool) -> "Seat":
    from pitbird.db.postgres.seat import Seat

    return Seat(url, is_shared=is_shared)


def _refuse_if_moved(data: Path) -> None:
    """A server on it would check everything twice, and a rotation would drop the key that PostgreSQL needs."""
    if (marker := data / MOVED_FILE).exists():
        message = f"The database in {data} was copied to PostgreSQL. Name that with --database."
        raise InputError(f"{message} To go back to the embedded one, delete {marker}.", code="moved")


@contextmanager
def database_for_serving(
    settings: Settings, signal: Callable[[str], None], clock: Callable[[], float] = time.time
) -> Iterator[Database]:
    data, url = settings.data, settings.database
    with _seat(url, is_shared=bool(settings.nats)) if url else exclusive_use(data) as seat:
        _migrate_in_a_child(data, url)
        with open_database(data, signal, clock, key_file=settings.key_file, url=url) as database:
            if seat:
                seat.keep()
                with database.writing() as tx:
                    agree_on_keys(tx)
            yield database


def database_for_admin(data: Path, url: str | None, key_file: Path | None = None) -> AbstractContextManager[Database]:
    _refuse_under_an_older_server(data, url)
    return open_database(data, key_file=key_file, url=url)


def _refuse_under_an_older_server(data: Path, url: str | None) -> None:
    """Once migrated, it could not start again, and on PostgreSQL not write. A new one is given time to migrate."""
    with closing(without_keys(data, url)) as database:
        for _ in range(_LOOKS_AT_A_STARTING_SERVER):
            if database.store.revision() is None or is_up_to_date(database):
                return
            with suppress(ConflictError), _seat(url, is_shared=False) if url else exclusive_use(data):
                return
    message = "The running server's database is of an older release, and this command would migrate it."
    raise ConflictError(f"{message} Upgrade the server first, or use the pitbird that it runs.", code="in_use")


@contextmanager
def open_database(
    data: Path,
    signal: Callable[[str], None] | None = None,
    clock: Callable[[], float] = time.time,
    key_file: Path | None = None,
    url: str | None = None,
) -> Iterator[Database]:
    if not url:
        _refuse_if_moved(data)
    import_tables()
    data.mkdir(mode=0o700, parents=True, exist_ok=True)
    vault = Vault(key_file or data / KEYS_FILE)
    with closing(Database(data / DATABASE_FILE, vault, signal, clock, url=url)) as database:
        migrate(database)
        check_keys(database)
        move_files_in(database, data)
        yield database
