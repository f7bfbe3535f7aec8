"""`pitbird health`"""

import click

from pitbird.cli.options import json_option
from pitbird.cli.remote.verbs import answer
from pitbird.client.connection import Connection
from pitbird.client.logins import server_url
from pitbird.client.refusals import not_pitbird
from pitbird.client.server import server_at
from pitbird.client.wire import Answer


@click.command()
@click.option("--url", help="The server, if not the usual one.")
@json_option
def command(url: str | None, as_json: bool) -> int:
    """Say whether the server is up and keeps up with its work. It needs no token, and exits 5 if not."""
    server = server_at(server_url() if url is None else url, None)
    with Connection(server, timeout=10, pauses=(0.25,)) as connection:
        health = connection.get("/healthz")
    if not (isinstance(health, dict) and health.get("status") == "ok" and "version" in health):
        raise not_pitbird(Answer(200), server)
    return answer(as_json, {"url": server.url, **health}, f"{server.url} is healthy: pitbird {health['version']}.")
