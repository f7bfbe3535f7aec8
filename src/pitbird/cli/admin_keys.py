"""`pitbird admin rotate-key`."""

from pathlib import Path

import click

from pitbird.cli.exits import Exit
from pitbird.cli.options import json_option
from pitbird.cli.output import print_json, say
from pitbird.cli.storage_options import data_option, database_option, key_file_option
from pitbird.errors import InputError


@click.command("rotate-key")
@data_option
@database_option
@key_file_option
@click.option("--finish", is_flag=True, help="With --database, the second step: every replica has the new key file.")
@json_option
def rotate_key(data: Path, database: str | None, key_file: Path | None, finish: bool, as_json: bool) -> int:
    """Seal every stored secret with a new key, and drop the old ones."""
    from pitbird.db.sealing import add_key, rotate
    from pitbird.server.storage import database_for_admin, require_database

    if finish and not database:
        raise InputError("--finish goes with --database. The embedded database's key is rotated in one step.")
    require_database(data, database)
    with database_for_admin(data, database, key_file) as db:
        count, path = 0, db.vault.path
        if database and not finish:
            with db.writing() as tx:
                add_key(tx)
            told = f"{path} has a new key, which is not in use yet. Give every replica this file, then pass --finish."
        else:
            count = rotate(db)
            told = (
                f"Sealed {count} stored values with a new key. Back up {path} now: earlier copies of it no longer fit."
            )
    if as_json:
        print_json({"sealed_again": count, "key_file": str(path)})
    else:
        say(told)
    return Exit.OK
