"""The verbs that the groups share. A group's module says only what is particular to it."""

import sys
from collections.abc import Callable, Sequence
from itertools import islice
from typing import Any, NamedTuple

import click

from pitbird.cli.exits import Exit
from pitbird.cli.options import json_option
from pitbird.cli.output import notice, print_json, say
from pitbird.cli.remote.asking import confirm
from pitbird.cli.remote.definitions import Field, definition_from, options_for
from pitbird.cli.remote.ids import Id, route_to
from pitbird.cli.remote.tables import Column, Item, one_line, print_details, print_table, verdict, worst_first
from pitbird.client.connection import connect
from pitbird.errors import InputError

ID = Column("ID", "id")
NAME = Column("NAME", "name", may_be_cut=True)
MESSAGE = Column("DETAIL", "message", may_be_cut=True)
STATUS = Column("STATUS", "status", verdict)

FORCE = click.Option(["--force"], is_flag=True, help="Do not ask first.")
LIMIT = click.Option(["--limit"], type=click.IntRange(1), metavar="N", help="At most this many.")
BY_TAG = click.Option(["--tag"], type=str, multiple=True, help="Only with this tag; repeat it for any of several.")
_OTHER_WORDS = {
    "ls": "list",
    "show": "get",
    "add": "create",
    "edit": "update",
    "rm": "delete",
    "remove": "delete",
    "acknowledge": "ack",
}
_FILTERS = (
    click.Option(["-q", "--search", "q"], help="Only with this in the id or name."),
    click.Option(["--archived"], is_flag=True, help="What was deleted, instead."),
)


class Noun(NamedTuple):
    name: str
    section: str
    """Its group, and its place under /api."""
    columns: Sequence[Column]
    filters: Sequence[click.Parameter] = ()
    """Each is named as its query parameter."""
    fields: Sequence[Field] = ()
    ranked_by: str | None = None
    """The key by which a table puts the worst first."""
    payload_flags: Sequence[str] = ("--payload",)

    @property
    def id(self) -> click.Argument:
        return click.Argument(["id"], type=Id(self.section))

    def route(self, id: str, *rest: str) -> str:
        return route_to("/".join([self.section, "{}", *rest]), id)


def verb(name: str, help: str, *params: click.Parameter) -> Callable[[Callable[..., int]], click.Command]:
    """Makes a command of a function, which also takes `as_json`."""
    return lambda function: json_option(click.Command(name, help=help, params=list(params), callback=function))


def choice(flag: str, words: str, *, many: bool = False) -> click.Option:
    return click.Option([flag], type=click.Choice(words.split()), multiple=many, help="Only these.")


def answer(as_json: bool, document: Any, sentence: str) -> int:
    print_json(document) if as_json else say(one_line(sentence))
    return Exit.OK


def print_items(as_json: bool, columns: Sequence[Column], items: list[Item], ranked_by: str | None = None) -> int:
    if as_json:
        print_json({"items": items})
    elif items:
        print_table(columns, worst_first(items, ranked_by) if ranked_by else items)
    else:
        notice("There are none.")
    return Exit.OK


def fetch(route: str, limit: int | None, query: Item) -> list[Item]:
    most = min(limit or sys.maxsize, sys.maxsize)
    with connect() as server:
        return list(islice(server.items(route, limit=min(most, 1000), **query), most))


def listing(
    name: str, help: str, route: str, columns: Sequence[Column], *params: click.Parameter, ranked_by: str | None = None
) -> click.Command:
    """An `id` among `params` goes into the route, and the others into the query."""

    @verb(name, help, *params, LIMIT)
    def command(as_json: bool, limit: int | None, id: str = "", **query: Any) -> int:
        return print_items(as_json, columns, fetch(route_to(route, id), limit, query), ranked_by)

    return command


def getting(noun: Noun, show: Callable[[Item], None] = print_details) -> click.Command:
    @verb("get", f"Show one {noun.name}.", noun.id)
    def command(as_json: bool, id: str) -> int:
        with connect() as server:
            (print_json if as_json else show)(server.get(noun.route(id)))
        return Exit.OK

    return command


def action(noun: Noun, name: str, help: str, done: str, *options: click.Option) -> click.Command:
    """A POST to the route of that name, with `options` as its body. `done` is formatted with the answer."""

    @verb(name, help, noun.id, *options)
    def command(as_json: bool, id: str, **body: Any) -> int:
        with connect() as server:
            item = server.post(noun.route(id, name), body or None, check=f"`pitbird {noun.section} get`")
        return answer(as_json, item, done.format_map(item))

    return command


def removal(name: str, help: str, what: str, route: str, *ids: click.Argument) -> click.Command:
    """The last of `ids` is what goes."""

    @verb(name, help, *ids, FORCE)
    def command(as_json: bool, force: bool, **given: str) -> int:
        values = [given[str(argument.name)] for argument in ids]
        with connect() as server:
            confirm(f"Delete the {what} {values[-1]!r} at {server.server.url}?", force)
            server.delete(route_to(route, *values))
        return answer(as_json, {"id": values[-1], "deleted": True}, f"Deleted the {what} {values[-1]}.")

    return command


def warn_of_manifests(items: Sequence[Item], what: str) -> None:
    for name in sorted({item["manifest"] for item in items if item["manifest"]}):
        notice(f"The manifest {name!r} manages {what}, and its next deploy may undo the change.")


def saved(as_json: bool, word: str, noun: Noun, item: Item) -> int:
    warn_of_manifests([item], f"this {noun.name}")
    ping = f" Ping it at {item['ping_url']}" if item.get("ping_url") else ""
    return answer(as_json, item, f"{word} the {noun.name} {item['id']}.{ping}")


def _creating(noun: Noun) -> click.Command:
    help = f"Create a {noun.name}.\n\nIts definition is an entry of a manifest. Without an ID, one is made up."

    @verb("create", help, click.Argument(["id"], required=False), *options_for(noun.fields, noun.payload_flags))
    def command(as_json: bool, id: str | None, **given: Any) -> int:
        is_only_a_name = noun.section == "tags" and id is not None
        body = definition_from(given, noun.fields, noun.payload_flags, is_patch=False, may_be_empty=is_only_a_name)
        if id is not None and body.setdefault("id", id) != id:
            raise InputError(f"The definition has another id than {id!r}.")
        with connect() as server:
            item = server.post(route_to(noun.section), body, check=f"`pitbird {noun.section} list`")
        return saved(as_json, "Created", noun, item)

    return command


def _updating(noun: Noun) -> click.Command:
    help = f"Change a {noun.name}.\n\nWhat is not named stays, a list is replaced whole, and null takes a key out."

    @verb("update", help, noun.id, *options_for(noun.fields, noun.payload_flags))
    def command(as_json: bool, id: str, **given: Any) -> int:
        body = definition_from(given, noun.fields, noun.payload_flags, is_patch=True)
        with connect() as server:
            item = server.call("PATCH", noun.route(id), body, check=f"`pitbird {noun.section} get`")
        return saved(as_json, "Updated", noun, item)

    return command


def group(name: str, help: str, *commands: click.Command) -> click.Group:
    return _InOrder(name, commands=list(commands), help=help)


def resource_group(noun: Noun, help: str, *more: click.Command) -> click.Group:
    """One of `more` may take the place of a generic verb."""
    filters, section = (*noun.filters, *_FILTERS), noun.section
    return group(
        section,
        help,
        listing("list", f"List the {noun.name}s.", section, noun.columns, *filters, ranked_by=noun.ranked_by),
        getting(noun),
        _creating(noun),
        _updating(noun),
        removal("delete", f"Delete a {noun.name}.", noun.name, f"{section}/{{}}", noun.id),
        *more,
    )


class _InOrder(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name = _OTHER_WORDS.get(args[0], args[0])
        if name not in self.commands and not ctx.resilient_parsing:
            ctx.fail(f"No such command {args[0]!r}. There are: {', '.join(self.commands)}.")
        return super().resolve_command(ctx, [name, *args[1:]])
