"""`pitbird monitors`"""

import click

from pitbird.cli.remote.definitions import Field
from pitbird.cli.remote.fields import CHECK, CRON, NOTIFY, TIMEZONE
from pitbird.cli.remote.history import REPORTS
from pitbird.cli.remote.ids import route_to
from pitbird.cli.remote.pausing import pausing
from pitbird.cli.remote.repairs import repairing
from pitbird.cli.remote.tables import Column, moment
from pitbird.cli.remote.verbs import (
    BY_TAG,
    ID,
    NAME,
    STATUS,
    Noun,
    action,
    answer,
    choice,
    listing,
    resource_group,
    verb,
)
from pitbird.cli.remote.waiting import running
from pitbird.client.connection import connect

MONITOR = Noun(
    "monitor",
    "monitors",
    columns=(
        STATUS,
        ID,
        NAME,
        Column("TYPE", "type"),
        Column("SINCE", "since", moment),
        Column("DETAIL", "last_result.message", may_be_cut=True),
    ),
    filters=(
        choice("--status", "up degraded down unknown paused maintenance"),
        choice("--type", "http steps tcp dns tls ping flow script heartbeat"),
        BY_TAG,
    ),
    fields=(
        *CHECK,
        Field("--heartbeat", "heartbeat.period", "DURATION", "Expect a ping this often."),
        Field("--every", "every", "DURATION", "How often to run.", displaces=("cron",), aliases=("--interval",)),
        CRON._replace(displaces=("every",)),
        TIMEZONE,
        NOTIFY,
        Field(
            "--location", "locations", "ID", "Where to run: `local` for the server, or an agent's location.", many=True
        ),
        Field("--quorum", "quorum", "any|majority|all", "How many locations must fail for it to be down."),
    ),
    ranked_by="status",
)
_BASELINES = (
    Column("VERSION", "version"),
    Column("RUN", "run_id"),
    Column("PROMOTED", "promoted_at", moment),
    Column("BY", "promoted_by", may_be_cut=True),
)


@verb(
    "baseline",
    "Promote a flow's run to be its baseline.",
    MONITOR.id,
    click.Option(["--run", "run_id"], metavar="ID", help="If not the last that finished."),
    click.Option(["--others-too"], is_flag=True, help="Accept the same change for flows that take the same steps."),
)
def _baseline(as_json: bool, id: str, run_id: str | None, others_too: bool) -> int:
    body = {"run_id": run_id} | ({"others_too": True} if others_too else {})  # An older server refuses the key.
    with connect() as server:
        route = route_to("canary-plans/{}/baseline", id)
        made = server.post(route, body, check="`pitbird monitors baselines`")
    others = f" Others with a new baseline: {', '.join(made['others']) or 'none'}." if others_too else ""
    return answer(as_json, made, f"{made['run_id']} is now baseline {made['version']} of {id}.{others}")


command = resource_group(
    MONITOR,
    "Manage monitors, and report on their history.",
    running(MONITOR),
    repairing(MONITOR),
    pausing(MONITOR, "pause", "Stop monitors' checks, and resolve their alerts.", "Paused"),
    pausing(MONITOR, "resume", "Start paused monitors again.", "Resumed"),
    *REPORTS,
    _baseline,
    listing("baselines", "List a flow's baselines.", "canary-plans/{}/baselines", _BASELINES, MONITOR.id),
    action(MONITOR, "rotate-ping-url", "Give a heartbeat a new URL; the old one stops.", "Ping {id} at {ping_url}"),
)
