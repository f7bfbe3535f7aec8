"""`pitbird admin backup` and `restore`."""

from pathlib import Path

import click

from pitbird.cli.exits import Exit
from pitbird.cli.options import FILE, json_option
from pitbird.cli.output import notice, print_json, say
from pitbird.cli.storage_options import data_option, database_option, key_file_option
from pitbird.errors import InputError
from pitbird.server import backups
from pitbird.server.storage import KEYS_FILE


@click.command()
@click.argument("archive", type=FILE)
@data_option
@database_option
@key_file_option
@click.option("--without-key", is_flag=True, help="Leave out the key that opens the stored secrets.")
@click.option("--force", is_flag=True, help="Overwrite ARCHIVE.")
@json_option
def backup(
    archive: Path,
    data: Path,
    database: str | None,
    key_file: Path | None,
    without_key: bool,
    force: bool,
    as_json: bool,
) -> int:
    """Write the database and its key to ARCHIVE, a zip file. The server may be running."""
    if database:
        raise InputError(
            "This is for the embedded database. Back up PostgreSQL with pg_dump, and keep the key file too."
        )
    if archive.exists() and not force:
        raise InputError(f"{archive} exists. Pass --force to overwrite it.", code="exists")
    if not archive.absolute().parent.is_dir():
        raise InputError(f"There is no folder {archive.parent}.")
    # Then one that was left in the data folder may no longer fit.
    is_kept_elsewhere = key_file and key_file.resolve() != (data / KEYS_FILE).resolve()
    has_key = backups.back_up(data, archive, with_key=not (without_key or is_kept_elsewhere))
    if as_json:
        print_json({"backup": str(archive), "has_key": has_key})
    else:
        say(f"Wrote {archive}.")
        notice(
            "It holds the key to the stored secrets: keep it as you would keep them."
            if has_key
            else "It holds no key. Restoring its secrets takes the key file as it is today."
        )
    return Exit.OK


@click.command()
@click.argument("archive", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@data_option
@database_option
@click.option("--force", is_flag=True, help="Move the folder's present database and key aside.")
@json_option
def restore(archive: Path, data: Path, database: str | None, force: bool, as_json: bool) -> int:
    """Put a backup into the data folder. The server must be stopped."""
    if database:
        raise InputError(
            "This is for the embedded database. Restore a pg_dump with pg_restore. To use this archive, "
            "restore it without --database, then run `pitbird admin copy`."
        )
    aside = backups.restore(archive, data, replace=force)
    if as_json:
        print_json({"data": str(data), "moved_to": str(aside) if aside else None})
    else:
        say(f"Restored {archive} into {data}." + (f" What was there is in {aside}." if aside else ""))
    return Exit.OK
