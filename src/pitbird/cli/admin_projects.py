"""`pitbird admin delete-project`"""

from dataclasses import replace
from pathlib import Path

import click

from pitbird.accounts.organisations import DEFAULT_NAME, project_named
from pitbird.accounts.scope import OPERATOR
from pitbird.cli.exits import Exit
from pitbird.cli.options import json_option
from pitbird.cli.output import print_json, say
from pitbird.cli.storage_options import data_option, database_option
from pitbird.server.storage import database_for_admin, require_database


@click.command("delete-project")
@click.argument("name")
@data_option
@database_option
@click.option("--org", default=DEFAULT_NAME, show_default=True, help="The project's organisation.")
@click.option("--force", is_flag=True, help="Do not ask first.")
@json_option
def delete_project(name: str, data: Path, database: str | None, org: str, force: bool, as_json: bool) -> int:
    """Delete a project for good: its checks stop, its secrets are erased and its tokens end."""
    from pitbird.cli.remote.asking import confirm
    from pitbird.manifests import closing

    require_database(data, database)
    with database_for_admin(data, database) as db:
        with db.reading() as tx:
            scope = replace(project_named(tx, org, name), actor=OPERATOR)
        confirm(f"Delete the project {name!r} of {org!r}, with all that is in it, for good?", force)
        with db.writing() as tx:
            closing.delete_project(tx, scope, scope.project, name)
    print_json({"id": scope.project, "deleted": True}) if as_json else say(f"Deleted the project {name}.")
    return Exit.OK
