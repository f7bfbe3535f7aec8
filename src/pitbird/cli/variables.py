"""`pitbird variables`"""

from pathlib import Path

import click

from pitbird.cli.options import FILE
from pitbird.cli.remote import asking
from pitbird.cli.remote.ids import Id, route_to
from pitbird.cli.remote.tables import Column, Item
from pitbird.cli.remote.verbs import ID, Noun, resource_group, saved, verb
from pitbird.client.connection import Connection, connect
from pitbird.errors import ConflictError, InputError, NotFoundError

VARIABLE = Noun(
    "variable",
    "variables",
    columns=(
        ID,
        Column("TYPE", "type"),
        Column("SET", "has_value"),
        Column("VALUE", "definition.value", may_be_cut=True),
        Column("GOES TO", "bound_to", may_be_cut=True),
    ),
)
_HELP = "\n\nWithout a VALUE, or with -, it comes from a hidden prompt or standard input. A new variable is secret."
_CHECK = "`pitbird variables get`"


class _NameOrPair(Id):
    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> str:
        super().convert(value.partition("=")[0], param, ctx)
        return value


def _saving(name: str, help: str) -> click.Command:
    @verb(
        name,
        help + _HELP,
        click.Argument(["id"], type=_NameOrPair("variables")),
        click.Argument(["value"], required=False),
        click.Option(["-f", "--file"], type=FILE, help="Upload this text file as the value."),
        click.Option(["--secret/--plain"], default=None, help="Whether the value is hidden, or can be read back."),
        click.Option(["--origin", "origins"], multiple=True, help="Send the secret only here. Repeat it for more."),
    )
    def command(
        as_json: bool, id: str, value: str | None, file: Path | None, secret: bool | None, origins: tuple[str, ...]
    ) -> int:
        if "=" in id:
            if value is not None:
                raise InputError("Give the value once: as NAME VALUE or NAME=VALUE.")
            id, value = id.split("=", 1)
        if file and (value is not None or secret is False):
            raise InputError("--file goes with neither a VALUE nor --plain.")
        body: Item = {"origins": list(origins)} if origins else {"origins": None} if secret is False else {}
        body |= {} if secret is None else {"secret": secret}
        with connect() as server:
            exists = _exists(server, id, name)
            if file:
                if exists and secret:
                    _save(server, id, {"secret": True}, exists)
                form = {"origins": origins}
                item = server.upload("PUT", VARIABLE.route(id, "file"), {"file": asking.upload_of(file)}, form)
            else:
                keeps_value = name == "update" and value is None and origins
                given = {} if keeps_value else {"value": _value(id, value, secret), "file": None}
                item = _save(server, id, body | given, exists)
        return saved(as_json, "Updated" if exists else "Created", VARIABLE, item)

    return command


def _exists(server: Connection, id: str, verb_name: str) -> bool:
    try:
        exists = not server.get(VARIABLE.route(id))["archived_at"]
    except NotFoundError:
        exists = False
    if exists and verb_name == "create":
        raise ConflictError(f"There is already a variable {id!r}.", code="exists")
    if not exists and verb_name == "update":
        raise NotFoundError("variable", id)
    return exists


def _value(id: str, given: str | None, secret: bool | None) -> str:
    value = asking.secret(f"Value of {id}") if given is None or given == "-" else given
    if not value and secret is not False:
        # As CI gives for a secret that is not set. It must not take the place of the stored one.
        raise InputError(f"The value is empty, so {id} was left alone. Only a --plain variable can be empty.")
    return value


def _save(server: Connection, id: str, body: Item, exists: bool) -> Item:
    method, route = ("PATCH", VARIABLE.route(id)) if exists else ("POST", route_to("variables"))
    item: Item = server.call(method, route, body | {"id": id}, check=_CHECK)
    return item


command = resource_group(
    VARIABLE,
    "Manage variables, secrets and files for ${NAME}.",
    _saving("create", "Create a variable."),
    _saving("update", "Change a variable. With --origin alone, it keeps its value."),
    _saving("set", "Create a variable, or change it."),
)
