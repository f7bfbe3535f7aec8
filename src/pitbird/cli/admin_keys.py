"""`pitbird admin rotate-key`."""

from pathlib import Path

import click

from pitbird.cli.exits import Exit
from pitbird.cli.options import FILE, data_option, json_option
from pitbird.cli.output import print_json, say

key_file_option = click.option(
    "--key-file",
    type=FILE,
    envvar="PITBIRD_KEY_FILE",
    show_default="keys.json in the data folder",
    help="The keys that seal stored secrets.",
)


@click.command("rotate-key")
@data_option
@key_file_option
@json_option
def rotate_key(data: Path, key_file: Path | None, as_json: bool) -> int:
    """Seal every stored secret with a new key, and drop the old ones."""
    from pitbird.db.sealing import rotate
    from pitbird.server.storage import open_database, require_database

    require_database(data)
    with open_database(data, key_file=key_file) as database:
        count, path = rotate(database), database.vault.path
    if as_json:
        print_json({"sealed_again": count, "key_file": str(path)})
    else:
        say(f"Sealed {count} stored values with a new key. Back up {path} now: earlier copies of it no longer fit.")
    return Exit.OK
