"""`pitbird login`"""

import click

from pitbird.cli.options import json_option
from pitbird.cli.output import notice
from pitbird.cli.remote import asking
from pitbird.cli.remote.verbs import answer
from pitbird.cli.whoami import described
from pitbird.client import logins
from pitbird.client.connection import Connection, path
from pitbird.client.server import DEFAULT_URL, TOKEN_VARIABLE, URL_VARIABLE, server_at
from pitbird.egress.urls import is_this_machine, parse_url
from pitbird.errors import InputError, NotSignedInError


@click.command()
@click.argument("address", metavar="[URL]", required=False)
@click.option("--url", help=f"The server. [default: {URL_VARIABLE}, that of the last login, or {DEFAULT_URL}]")
@json_option
def command(address: str | None, url: str | None, as_json: bool) -> int:
    """Check a token, and store it for the commands that talk to a server.

    The token comes from PITBIRD_TOKEN, or else from a hidden prompt or standard input. `pitbird admin token` makes one.
    """
    if address is not None and url is not None:
        raise InputError("Give the server once: as URL or as --url.")
    url = url if address is None else address
    url = logins.server_url() if url is None else server_at(url, None).url
    if _is_readable_on_the_way(url):
        notice(f"{url} is plain http to another machine: anybody on the way can read the token.", "yellow")
    if token := logins.setting(TOKEN_VARIABLE):
        notice(f"Using the token in {TOKEN_VARIABLE}, which overrides the stored one while it is set.")
    elif not (token := asking.secret(f"Token for {url}").strip()):
        raise NotSignedInError(f"No token was given. Pipe it to standard input, or set {TOKEN_VARIABLE}.")
    with Connection(server_at(url, token)) as server:
        who = {"url": url, **server.get(path("whoami"))}
    login = logins.store(url, token)
    if logins.server_url() != url:
        notice(f"{URL_VARIABLE} names another server. Unset it to use this login.")
    stored_in = "keyring" if login.slot else "file"
    return answer(as_json, who | {"stored_in": stored_in}, f"{described(who)} The token is in {login.place}.")


def _is_readable_on_the_way(url: str) -> bool:
    origin = parse_url(url).origin
    return origin.scheme == "http" and not is_this_machine(origin.host)
