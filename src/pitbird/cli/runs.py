"""`pitbird runs`"""

from pathlib import Path

import click

from pitbird.cli.exits import Exit
from pitbird.cli.options import FILE
from pitbird.cli.output import print_json, say
from pitbird.cli.remote.history import print_download
from pitbird.cli.remote.ids import route_to
from pitbird.cli.remote.tables import Column, moment, verdict
from pitbird.cli.remote.verbs import (
    ID,
    LIMIT,
    MESSAGE,
    STATUS,
    Noun,
    action,
    answer,
    choice,
    fetch,
    getting,
    group,
    print_items,
    verb,
)
from pitbird.cli.remote.waiting import STRICT, exit_for, print_run, result_line, summary_of
from pitbird.client.connection import connect

RUN = Noun(
    "run",
    "runs",
    columns=(
        ID,
        Column("OF", "resource_id"),
        Column("STATE", "state", verdict),
        STATUS,
        Column("QUEUED", "queued_at", moment),
        MESSAGE,
    ),
    filters=(
        choice("--kind", "monitor test job"),
        click.Option(["--of", "resource_id"], metavar="ID", help="Only of this monitor, test or job."),
        choice("--state", "queued running finished cancelled"),
        choice("--status", "up degraded down unknown"),
    ),
)


@verb("list", "List runs, the newest first.", *RUN.filters, LIMIT)
def _list(as_json: bool, limit: int | None, **query: str | None) -> int:
    wanted = query if as_json else query | {"results": False}
    return print_items(as_json, RUN.columns, fetch(route_to("runs"), limit, wanted))


@verb("follow", "Follow a run from its start, and exit by its result.", RUN.id, STRICT)
def _follow(as_json: bool, id: str, strict: bool) -> int:
    with connect() as server:
        for event in server.events(route_to("events"), run=id):
            if event.type == "run.finished":
                break
            if as_json:
                print_json({"event": event.type, **event.data})
            elif event.type == "run.result":
                say(result_line(event.data["result"]))
            elif event.type in ("run.queued", "run.started"):
                say(f"{id} {event.type.removeprefix('run.')}")
        # The last line is the stored run, which is there even when its events are no longer kept.
        run = server.get(RUN.route(id))
    answer(as_json, {"event": "run.finished", "run": id, **run}, summary_of(run))
    return exit_for(run, strict)


@verb(
    "junit",
    "Export a run's results as JUnit XML.",
    RUN.id,
    click.Option(["-o", "--output"], type=FILE, help="Write it here, instead of printing it."),
    click.Option(["--strict"], is_flag=True, help="A degraded result is a failure."),
)
def _junit(as_json: bool, id: str, output: Path | None, strict: bool) -> int:
    if not (output or as_json):
        return print_download(RUN.route(id, "junit"), strict=strict)
    with connect() as server:
        content = server.download(RUN.route(id, "junit"), strict=strict)
    if output:
        output.write_bytes(content)
        return answer(as_json, {"id": id, "file": str(output)}, f"Wrote {output}.")
    print_json({"id": id, "junit": content.decode(errors="replace")})
    return Exit.OK


command = group(
    "runs",
    "List, follow, cancel and export runs.",
    _list,
    getting(RUN, print_run),
    _follow,
    action(RUN, "cancel", "Stop a run that is queued or running.", "{id} is {state}."),
    _junit,
)
