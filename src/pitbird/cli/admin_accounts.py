"""The `pitbird admin` commands that let somebody in."""

import asyncio
import sys
from dataclasses import replace
from pathlib import Path

import click

from pitbird.accounts import invitations, passwords, people, signin, tokens
from pitbird.accounts.names import parse_email, parse_name, parse_new_email, parse_organisation_name
from pitbird.accounts.organisations import DEFAULT_NAME, ensure_project
from pitbird.accounts.roles import Role
from pitbird.accounts.scope import OPERATOR
from pitbird.cli.exits import Exit
from pitbird.cli.options import DURATION, Parsed, json_option
from pitbird.cli.output import notice, print_json, say
from pitbird.cli.storage_options import data_option, database_option
from pitbird.client.server import DEFAULT_URL
from pitbird.errors import InputError, NotFoundError
from pitbird.server.storage import database_for_admin, has_database, require_database

_org_option = click.option(
    "--org",
    type=Parsed("name", parse_organisation_name),
    default=DEFAULT_NAME,
    show_default=True,
    help="The organisation; made if it is missing.",
)
_role_option = click.option(
    "--role",
    type=click.Choice([role.value for role in Role]),
    default="owner",
    show_default=True,
    help="What it allows.",
)
_NAME = Parsed("name", parse_name)


@click.command()
@data_option
@database_option
@_org_option
@click.option("--project", type=_NAME, help="The project, if not the organisation's first; made if it is missing.")
@_role_option
@click.option("--name", type=_NAME, default="admin token", show_default=True, help="What the audit log calls it.")
@click.option("--expires-in", type=DURATION, help="Such as 30d. Without it, the token lasts until it is revoked.")
@json_option
def token(
    data: Path,
    database: str | None,
    org: str,
    project: str | None,
    role: str,
    name: str,
    expires_in: float | None,
    as_json: bool,
) -> int:
    """Print a new API token."""
    if expires_in is not None and expires_in < 1:
        raise InputError("--expires-in takes at least 1s. Leave it out for a token that does not expire.")
    wanted = tokens.TokenRequest(name=name, role=Role(role), expires_in=expires_in)
    if not database and not has_database(data):
        notice(f"Making a new database in {data}. If the server has another folder, name it with --data.")
    with database_for_admin(data, database) as db, db.writing() as tx:
        scope = replace(ensure_project(tx, org, project), actor=OPERATOR)
        made = tokens.issue_token(tx, scope, wanted)
    if as_json:
        print_json(made.model_dump(mode="json") | {"organisation_id": scope.organisation, "project_id": scope.project})
    else:
        say(made.token)
    return Exit.OK


@click.command()
@click.argument("email", type=Parsed("email", parse_new_email))
@data_option
@database_option
@_org_option
@_role_option
@click.option(
    "--public-url",
    envvar="PITBIRD_PUBLIC_URL",
    default=DEFAULT_URL,
    show_default=True,
    help="What the link starts with.",
)
@json_option
def invite(email: str, data: Path, database: str | None, org: str, role: str, public_url: str, as_json: bool) -> int:
    """Print a link that makes EMAIL a member, such as a new organisation's first owner."""
    require_database(data, database)
    wanted = invitations.InvitationRequest(email=email, role=Role(role))
    with database_for_admin(data, database) as db, db.writing() as tx:
        scope = replace(ensure_project(tx, org), actor=OPERATOR)
        made = invitations.invite(tx, scope, public_url.rstrip("/"), wanted)
    if as_json:
        print_json(made.model_dump(mode="json"))
    else:
        say(made.link)
        notice(f"Pass this link on to {email}, to open in a browser. It works once, for 7 days.")
    return Exit.OK


@click.command("reset-password")
@click.argument("email", type=Parsed("email", parse_email))
@data_option
@database_option
@json_option
def reset_password(email: str, data: Path, database: str | None, as_json: bool) -> int:
    """Set EMAIL's password, from a prompt or from standard input, and end their sessions."""
    require_database(data, database)
    with database_for_admin(data, database) as db:
        with db.reading() as tx:
            if not people.find_person(tx, email):
                raise NotFoundError("account", email)
        password_hash = asyncio.run(passwords.hash_password(_new_password()))
        with db.writing() as tx:
            signin.reset_password(tx, email, password_hash)
    if as_json:
        print_json({"email": email})
    else:
        say(f"{email} has a new password, and is signed out everywhere.")
    return Exit.OK


def _new_password() -> str:
    if sys.stdin.isatty():
        typed: str = click.prompt("New password", hide_input=True, confirmation_prompt=True, err=True)
    else:
        try:
            typed = sys.stdin.buffer.readline(8 * passwords.LONGEST).decode("utf-8-sig").rstrip("\r\n")
        except UnicodeDecodeError:
            raise InputError("The password on standard input is not UTF-8.") from None
    if not passwords.SHORTEST <= len(typed) <= passwords.LONGEST:
        raise InputError(f"A password has {passwords.SHORTEST} to {passwords.LONGEST} characters. Nothing was changed.")
    return typed
