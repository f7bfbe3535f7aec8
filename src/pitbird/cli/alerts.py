"""`pitbird alerts`"""

import sys
from typing import Any

import click

from pitbird.cli.output import notice
from pitbird.cli.remote.ids import Id, route_to
from pitbird.cli.remote.tables import Column, moment, verdict
from pitbird.cli.remote.verbs import (
    BY_TAG,
    ID,
    LIMIT,
    MESSAGE,
    Noun,
    action,
    choice,
    fetch,
    getting,
    group,
    print_items,
    verb,
)

ALERT = Noun(
    "alert",
    "alerts",
    columns=(
        Column("STATE", "state", verdict),
        ID,
        Column("SEVERITY", "severity", verdict),
        Column("ABOUT", "name", may_be_cut=True),
        Column("STARTED", "started_at", moment),
        MESSAGE,
    ),
    filters=(
        choice("--state", "open acknowledged resolved", many=True),
        choice("--severity", "critical error warning info", many=True),
        click.Option(["--cause"], multiple=True, help="Only with this cause, such as down or drift."),
        click.Option(["--monitor"], type=Id("monitors"), help="Only this monitor's."),
        BY_TAG,
    ),
)
_COMMENT = click.Option(["-m", "--comment"], help="What to note with it.")
_RESOLVED_ON_A_TERMINAL = 50


@verb("list", "List alerts, the open ones first.", *ALERT.filters, LIMIT)
def _list(as_json: bool, limit: int | None, **query: Any) -> int:
    route = route_to(ALERT.section)
    if as_json or limit or query["state"] or not sys.stdout.isatty():
        return print_items(as_json, ALERT.columns, fetch(route, limit, query), "state")
    unresolved = fetch(route, None, query | {"state": ("open", "acknowledged")})
    resolved = fetch(route, _RESOLVED_ON_A_TERMINAL + 1, query | {"state": "resolved"})
    latest = {alert["id"]: alert for alert in unresolved + resolved[:_RESOLVED_ON_A_TERMINAL]}
    code = print_items(as_json, ALERT.columns, list(latest.values()), "state")
    if len(resolved) > _RESOLVED_ON_A_TERMINAL:
        notice(f"Of the resolved, these are the latest {_RESOLVED_ON_A_TERMINAL}. `--state resolved` lists all.")
    return code


command = group(
    "alerts",
    "List, acknowledge and resolve alerts.",
    _list,
    getting(ALERT),
    action(ALERT, "ack", "Stop an alert's reminders and escalation.", "{id} is {state}.", _COMMENT),
    action(ALERT, "resolve", "Close an alert. The next bad run opens a new one.", "{id} is {state}.", _COMMENT),
)
