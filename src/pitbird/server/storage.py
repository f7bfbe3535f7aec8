"""The data folder."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from importlib import import_module
from pathlib import Path

import pitbird
from pitbird.db.database import Database
from pitbird.db.schema import migrate
from pitbird.db.vault import Vault

DATABASE_FILE, KEYS_FILE = "pitbird.db", "keys.json"


@contextmanager
def open_database(
    data: Path, signal: Callable[[str], None] | None = None, clock: Callable[[], float] = time.time
) -> Iterator[Database]:
    for tables in Path(pitbird.__file__).parent.glob("*/tables.py"):
        import_module(f"pitbird.{tables.parent.name}.tables")
    data.mkdir(mode=0o700, parents=True, exist_ok=True)
    with closing(Database(data / DATABASE_FILE, Vault(data / KEYS_FILE), signal, clock)) as database:
        migrate(database)
        yield database
