"""The reports of `pitbird monitors`, as a table, JSON or CSV."""

from collections.abc import Sequence
from typing import Any

import click

from pitbird.cli.exits import Exit
from pitbird.cli.output import print_json, say
from pitbird.cli.remote.ids import Id, route_to
from pitbird.cli.remote.tables import Column, Item, milliseconds, moment, print_table, share
from pitbird.cli.remote.verbs import BY_TAG, ID, LIMIT, MESSAGE, STATUS, fetch, print_items, verb
from pitbird.client.connection import connect
from pitbird.errors import InputError
from pitbird.units import format_duration

_RANGE = (
    click.Option(["--from", "from"], metavar="WHEN", help="A date or time, such as 2030-01-31 or 2030-01-31T22:00Z."),
    click.Option(["--to"], metavar="WHEN", help="The last date, or the end as a time. [default: now]"),
    click.Option(["--timezone"], metavar="ZONE", help="For dates, and times without an offset. [default: UTC]"),
    click.Option(["--csv", "as_csv"], is_flag=True, help="Print CSV."),
)
_REASON = Column("REASON", "reason")
_UPTIME = (
    ID,
    Column("UPTIME", "uptime", share),
    Column("OUTAGES", "outages"),
    Column("DOWN", "seconds.down", lambda seconds: format_duration(round(seconds))),
    Column("P50", "latency.p50_ms", milliseconds),
    Column("P95", "latency.p95_ms", milliseconds),
    Column("FROM", "from", moment),
)


def print_download(route: str, **query: Any) -> int:
    with connect() as server:
        say(server.download(route, **query).decode(errors="replace").replace("\r\n", "\n").removesuffix("\n"))
    return Exit.OK


def _print_csv(route: str, query: Item, as_json: bool, limit: int | None = None) -> int:
    if as_json or limit:
        raise InputError("--csv goes with neither --json nor --limit.")
    return print_download(route, format="csv", **query)


def _report(name: str, help: str, columns: Sequence[Column]) -> click.Command:
    @verb(name, help, click.Argument(["id"], type=Id("monitors")), *_RANGE, LIMIT)
    def command(as_json: bool, as_csv: bool, id: str, limit: int | None, **query: Any) -> int:
        route = route_to(f"monitors/{{}}/{name}", id)
        if as_csv:
            return _print_csv(route, query, as_json, limit)
        return print_items(as_json, columns, fetch(route, limit, query))

    return command


@verb(
    "uptime",
    "Report the uptime of one monitor, or of all.",
    click.Argument(["id"], type=Id("monitors"), required=False),
    BY_TAG,
    *_RANGE,
)
def _uptime(as_json: bool, as_csv: bool, id: str | None, **query: Any) -> int:
    if id is not None and query["tag"]:
        raise InputError("Give an ID or --tag, not both.")
    route = route_to("uptime") if id is None else route_to("monitors/{}/uptime", id)
    if as_csv:
        return _print_csv(route, query, as_json)
    if id is None:
        items = fetch(route, None, query)
        lowest_first = sorted(items, key=lambda item: (item["uptime"] is None, item["uptime"]))
        return print_items(as_json, _UPTIME, items if as_json else lowest_first)
    with connect() as server:
        item = server.get(route, **query)
    print_json(item) if as_json else print_table(_UPTIME, [item])
    return Exit.OK


REPORTS = (
    _uptime,
    _report(
        "outages",
        "List a monitor's outages.",
        (
            Column("STARTED", "started_at", moment),
            Column("ENDED", "ended_at", moment),
            Column("LASTED", "duration_s", lambda seconds: format_duration(round(seconds))),
            _REASON,
            MESSAGE,
        ),
    ),
    _report(
        "results",
        "List a monitor's recent results.",
        (
            Column("AT", "at", moment),
            STATUS,
            _REASON,
            Column("TIME", "duration_ms", milliseconds),
            Column("LOCATION", "location"),
        ),
    ),
    _report(
        "failures",
        "List what a monitor's bad results said.",
        (Column("LAST", "last_at", moment), Column("TIMES", "count"), STATUS, _REASON, MESSAGE),
    ),
)
