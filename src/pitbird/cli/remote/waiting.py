"""Starts a run, waits for it, and turns its result into an exit code."""

import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import click

from pitbird.cli import results
from pitbird.cli.exits import Exit
from pitbird.cli.options import DURATION, FILE
from pitbird.cli.output import notice, print_json, say
from pitbird.cli.remote.ids import route_to
from pitbird.cli.remote.tables import Column, Item, milliseconds, one_line, print_table
from pitbird.cli.remote.verbs import ID, MESSAGE, STATUS, Noun, answer, verb
from pitbird.client.connection import Connection, connect
from pitbird.client.server import Server
from pitbird.errors import InputError, PitbirdError, UnavailableError
from pitbird.reasons import Status
from pitbird.units import format_duration

_TIMEOUT_S, _POLL_S, _SILENCE_S, _OUTAGE_S = 1800.0, 1.0, 15.0, 60.0
_RESULTS = (STATUS, ID, Column("TIME", "duration_ms", milliseconds), MESSAGE)
_RETRY_REJECTED = click.Option(["--retry-rejected"], is_flag=True, help="Try passwords that flows had rejected again.")

STRICT = click.Option(["--strict"], is_flag=True, help="Exit 1 for degraded too.")
WHAT_TO_CHECK = "`pitbird runs list`"


class Waiting(NamedTuple):
    timeout: float
    junit: Path | None
    strict: bool


def waiting_options(default: str) -> list[click.Parameter]:
    return [
        click.Option(["--wait/--no-wait"], default=None, help=f"Whether to wait for the result. [default: {default}]"),
        click.Option(["--timeout"], type=DURATION, help="Stop waiting after this, with exit 3. [default: 30m]"),
        click.Option(["--junit"], type=FILE, help="Write the results here as JUnit XML."),
        STRICT,
    ]


def waiting_from(given: Item, *, by_default: bool) -> Waiting | None:
    """Takes the values of `waiting_options` out of `given`. An option that needs the result asks for the wait."""
    wait, timeout, junit, strict = (given.pop(name) for name in ("wait", "timeout", "junit", "strict"))
    needs_result = timeout is not None or junit or strict
    if wait is False and needs_result:
        raise InputError("--timeout, --junit and --strict need the result, so they do not go with --no-wait.")
    if not (wait or needs_result or (wait is None and by_default)):
        return None
    if junit and not os.access(junit.parent, os.W_OK):
        raise InputError(f"Cannot write {junit}: its folder is missing or read-only. Nothing was started.")
    return Waiting(_TIMEOUT_S if timeout is None else timeout, junit, strict)


def running(noun: Noun) -> click.Command:
    help = f"Run a {noun.name} now.\n\nExits 0 if it passes, 1 if it fails, and 3 if it is unknown, cancelled or late."

    @verb("run", help, noun.id, *waiting_options("wait"), _RETRY_REJECTED)
    def command(as_json: bool, id: str, **given: Any) -> int:
        waiting = waiting_from(given, by_default=True)
        with connect() as server:
            run = server.post(noun.route(id, "run"), given, check=WHAT_TO_CHECK)
        return conclude(server.server, run, waiting, as_json) if waiting else started(run, as_json)

    return command


def started(run: Item, as_json: bool) -> int:
    return answer(as_json, run, f"Started {run['id']}. Its result is not known yet: `pitbird runs follow {run['id']}`.")


def conclude(server: Server, run: Item, waiting: Waiting, as_json: bool) -> int:
    goes_on = f"It was not cancelled: see `pitbird runs follow {run['id']}`."
    if waiting.junit and waiting.junit.is_file():
        waiting.junit.write_bytes(b"")  # An earlier run's report must not pass for this one's.
    notice(f"Waiting for {run['id']}.")
    try:
        run = _awaited(server, run["id"], waiting.timeout, lambda result: notice(result_line(result)))
    except KeyboardInterrupt:
        notice(f"\nStopped waiting. {goes_on}")
        raise
    except PitbirdError as error:
        error.message += f" The run was started. {goes_on}"
        raise
    if not run["finished_at"]:
        notice(f"The run is still {run['state']} after {format_duration(waiting.timeout)}. {goes_on}")
    if waiting.junit:
        with Connection(server) as connection:
            waiting.junit.write_bytes(connection.download(route_to("runs/{}/junit", run["id"]), strict=waiting.strict))
    (print_json if as_json else print_run)(run)
    return exit_for(run, waiting.strict)


def exit_for(run: Item, strict: bool) -> Exit:
    if run["state"] != "finished":
        return Exit.UNKNOWN
    return results.exit_for_all([row | {"status": Status(row["status"])} for row in (run, *run["results"])], strict)


def result_line(result: Item) -> str:
    return one_line(f"{result['status']:8}  {result['id']}: {result['message']}")


def summary_of(run: Item) -> str:
    outcome = run["status"] if run["state"] == "finished" else run["state"]
    detail = f": {run['message']}" if run["message"] else ""
    return one_line(f"{run['id']} of the {run['kind']} {run['resource_id']} is {outcome}{detail}")


def print_run(run: Item) -> None:
    if run["results"]:
        print_table(_RESULTS, run["results"])
    for finding in (run["drift"] or {}).get("findings", ()):
        say(one_line(f"{finding['type']} {finding['severity']}: {finding['message']}"))
    say(summary_of(run))


def _awaited(server: Server, id: str, timeout: float, report: Callable[[Item], None]) -> Item:
    """The run when it has ended, or when the time is up. A restart of the server is sat out."""
    heard_at, reported = time.monotonic(), 0
    deadline = heard_at + timeout
    with Connection(server, timeout=_SILENCE_S, pauses=()) as connection:
        while True:
            left = max(deadline - time.monotonic(), 0)
            try:
                run: Item = connection.get(route_to("runs/{}", id), wait=round(min(left, _POLL_S), 3))
            except UnavailableError:
                if time.monotonic() > min(deadline, heard_at + _OUTAGE_S):
                    raise
                time.sleep(_POLL_S)
                continue
            if run["finished_at"]:
                return run
            for result in run["results"][reported:]:
                report(result)
            heard_at, reported = time.monotonic(), len(run["results"])
            if heard_at >= deadline:
                return run
