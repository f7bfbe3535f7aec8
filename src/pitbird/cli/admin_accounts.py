"""The `pitbird admin` commands that let somebody in."""

from pathlib import Path

import click

from pitbird.accounts.organisations import DEFAULT_NAME, ensure_project
from pitbird.accounts.roles import Role
from pitbird.accounts.tokens import create_token
from pitbird.cli.exits import Exit
from pitbird.cli.options import data_option
from pitbird.cli.output import say
from pitbird.server.storage import open_database


@click.command()
@data_option
@click.option("--org", default=DEFAULT_NAME, show_default=True, help="The organisation; made if it is missing.")
@click.option("--role", type=click.Choice([role.value for role in Role]), default="owner", show_default=True)
def token(data: Path, org: str, role: str) -> int:
    """Print a new API token."""
    with open_database(data) as database, database.writing() as tx:
        made = create_token(tx, ensure_project(tx, org), "admin token", Role(role))
    say(made)
    return Exit.OK
