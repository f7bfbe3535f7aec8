"""`pitbird jobs`"""

from typing import Any

import click

from pitbird.cli.exits import Exit
from pitbird.cli.output import notice, print_json, say
from pitbird.cli.remote.definitions import Field
from pitbird.cli.remote.fields import CRON, NAMED, NOTIFY, TAGGED, TIMEZONE
from pitbird.cli.remote.ids import Id
from pitbird.cli.remote.tables import Column, moment
from pitbird.cli.remote.verbs import (
    BY_TAG,
    ID,
    NAME,
    STATUS,
    Noun,
    group,
    listing,
    removal,
    resource_group,
    saved,
    verb,
)
from pitbird.cli.remote.waiting import WHAT_TO_CHECK, conclude, running, started, waiting_from, waiting_options
from pitbird.client import logins
from pitbird.client.connection import Connection, connect
from pitbird.client.server import TOKEN_VARIABLE, Server, server_at
from pitbird.errors import NotAllowedError, NotSignedInError

KEY_VARIABLE, _KEY_PREFIX = "PITBIRD_TRIGGER_KEY", "pit_trigger_"

JOB = Noun(
    "job",
    "jobs",
    columns=(
        STATUS,
        ID,
        NAME,
        Column("TESTS", "tests", may_be_cut=True),
        Column("RAN", "last_run.finished_at", moment),
        Column("NEXT", "next_run_at", moment),
        Column("PAUSED", "paused", lambda paused: "yes" if paused else "-"),
    ),
    ranked_by="status",
    filters=(BY_TAG,),
    fields=(NAMED, Field("--test", "tests", "ID", "A test, in its order.", many=True), CRON, TIMEZONE, NOTIFY, TAGGED),
)
_KEYS = (
    ID,
    NAME,
    Column("STATE", "state"),
    Column("EXPIRES", "expires_at", moment),
    Column("CREATED", "created_at", moment),
    Column("USED", "last_used_at", moment),
)


@verb(
    "trigger",
    f"Start a job with its trigger key.\n\nThe key is in {KEY_VARIABLE}. Waiting needs a CLI token too.",
    JOB.id,
    *waiting_options("no-wait"),
)
def _trigger(as_json: bool, id: str, **given: Any) -> int:
    waiting, url, token = waiting_from(given, by_default=False), logins.server_url(), logins.setting(TOKEN_VARIABLE)
    key, token = (token, "") if token.startswith(_KEY_PREFIX) else ("", token)
    if not (key := logins.setting(KEY_VARIABLE) or key):
        raise NotSignedInError(f"Put the job's trigger key in {KEY_VARIABLE}, or use `pitbird jobs run` with a token.")
    reader = _reader(url, token, id) if waiting else None
    with Connection(server_at(url, key)) as server:
        run = server.post(JOB.route(id, "trigger"), check=WHAT_TO_CHECK)
    return conclude(reader, run, waiting, as_json) if reader and waiting else started(run, as_json)


def _reader(url: str, token: str, id: str) -> Server:
    """Tried before the job starts, so that a pipeline which cannot learn the result starts nothing."""
    needs = "Waiting needs a CLI token too, as a trigger key cannot read results. The job was not started."
    reader = server_at(url, token or logins.stored_token(url))
    if not reader.token:
        raise NotSignedInError(f"{needs} Put the key in {KEY_VARIABLE} and a token in {TOKEN_VARIABLE}.")
    try:
        with Connection(reader) as server:
            server.get(JOB.route(id))
    except NotAllowedError as error:
        raise NotAllowedError(f"{needs} {error.message}", code=error.code) from None
    return reader


def _pausing(name: str, help: str, done: str, paused: bool | None) -> click.Command:
    @verb(name, help, JOB.id)
    def command(as_json: bool, id: str) -> int:
        with connect() as server:
            job = server.call("PATCH", JOB.route(id), {"paused": paused}, check="`pitbird jobs get`")
        return saved(as_json, done, JOB, job)

    return command


@verb(
    "create",
    "Print a new trigger key. It is shown only once.",
    JOB.id,
    click.Option(["--name"], default="trigger key", show_default=True, help="Who uses it."),
    click.Option(
        ["--expires-in"], metavar="DURATION", help="Such as 90d. Without it, the key lasts until it is deleted."
    ),
)
def _create_key(as_json: bool, id: str, **body: str | None) -> int:
    with connect() as server:
        made = server.post(JOB.route(id, "keys"), body, check="`pitbird jobs keys list`")
    if as_json:
        print_json(made)
    else:
        say(made["key"])
        notice(f"This is {made['id']}, and is not shown again. Put it in {KEY_VARIABLE}.")
    return Exit.OK


command = resource_group(
    JOB,
    "Manage, run and trigger jobs: tests in order.",
    running(JOB),
    _trigger,
    _pausing("pause", "Stop running a job on its cron.", "Paused", True),
    _pausing("resume", "Run a job on its cron again.", "Resumed", None),
    group(
        "keys",
        "Manage the keys that start one job and nothing else.",
        listing("list", "List a job's trigger keys.", "jobs/{}/keys", _KEYS, JOB.id),
        _create_key,
        removal(
            "delete", "Revoke a key.", "trigger key", "jobs/{}/keys/{}", JOB.id, click.Argument(["key_id"], type=Id())
        ),
    ),
)
