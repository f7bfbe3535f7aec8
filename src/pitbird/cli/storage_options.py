"""Where a server keeps its data and keys: the options of `serve` and `admin`."""

import click

from pitbird.cli.options import FILE, FOLDER
from pitbird.db.postgres.urls import take_url
from pitbird.workspace import user_folder

data_option = click.option(
    "--data",
    type=FOLDER,
    envvar="PITBIRD_DATA",
    default=lambda: user_folder("server"),
    show_default="`server` in the user's state folder",
    help="The server's data folder.",
)
key_file_option = click.option(
    "--key-file",
    type=FILE,
    envvar="PITBIRD_KEY_FILE",
    show_default="keys.json in the data folder",
    help="The keys that seal stored secrets.",
)
database_option = click.option(
    "--database",
    metavar="URL",
    envvar="PITBIRD_DATABASE",
    callback=lambda _context, _option, given: take_url(given),
    help="A postgresql:// URL, if the database is not the embedded one.",
)
