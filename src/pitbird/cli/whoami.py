"""`pitbird whoami`"""

import click

from pitbird.cli.options import json_option
from pitbird.cli.remote.tables import Item
from pitbird.cli.remote.verbs import answer
from pitbird.client.connection import connect, path


@click.command()
@json_option
def command(as_json: bool) -> int:
    """Say which server, project and role the token is for."""
    with connect() as server:
        who = {"url": server.server.url, **server.get(path("whoami"))}
    return answer(as_json, who, described(who))


def described(who: Item) -> str:
    actor, organisation, project = (who[key]["name"] for key in ("actor", "organisation", "project"))
    return f"Signed in to {who['url']} as {actor!r}, {who['role']} in {organisation}/{project}."
