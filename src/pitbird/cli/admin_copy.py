"""`pitbird admin copy`."""

from contextlib import closing
from dataclasses import asdict
from pathlib import Path

import click

from pitbird.cli.exits import Exit
from pitbird.cli.options import json_option
from pitbird.cli.output import notice, print_json, say
from pitbird.cli.storage_options import data_option, database_option, key_file_option
from pitbird.errors import InputError
from pitbird.server.storage import MOVED_FILE, exclusive_use, open_database, require_database, without_keys


@click.command()
@data_option
@database_option
@key_file_option
@json_option
def copy(data: Path, database: str | None, key_file: Path | None, as_json: bool) -> int:
    """Copy the embedded database into the empty PostgreSQL one that --database names. The server must be stopped."""
    if not database:
        raise InputError("Name the PostgreSQL database with --database or PITBIRD_DATABASE.")
    from pitbird.db.postgres.copying import copy_all, require_empty

    require_database(data)
    with exclusive_use(data), closing(without_keys(data, database)) as target:
        require_empty(target)
        with open_database(data, key_file=key_file) as source:
            source.vault.open()
            copied, keys = copy_all(source, target), source.vault.path
        (data / MOVED_FILE).touch()
    if as_json:
        print_json(asdict(copied) | {"key_file": str(keys)})
        return Exit.OK
    say(f"Copied {sum(copied.rows.values())} rows into {target.store.name}, and read them back.")
    if copied.replaced_nuls:
        notice(f"PostgreSQL stores no NUL character, so it became U+FFFD in {copied.replaced_nuls} texts.")
    notice(f"Serve with --database from now on. Every replica needs a copy of {keys} as its --key-file.")
    return Exit.OK
