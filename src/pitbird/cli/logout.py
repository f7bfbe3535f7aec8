"""`pitbird logout`"""

import click

from pitbird.cli.options import json_option
from pitbird.cli.output import notice
from pitbird.cli.remote.verbs import answer
from pitbird.client import logins
from pitbird.client.server import TOKEN_VARIABLE


@click.command()
@json_option
def command(as_json: bool) -> int:
    """Forget the stored login. The token itself stays valid until it is revoked."""
    login = logins.forget()
    if logins.setting(TOKEN_VARIABLE):
        notice(f"{TOKEN_VARIABLE} is set, and commands will go on using it.")
    sentence = f"Signed out of {login.url}." if login else "No login is stored."
    return answer(as_json, {"url": login and login.url, "signed_out": bool(login)}, sentence)
