"""`pitbird alerts`"""

import click

from pitbird.cli.remote.ids import Id
from pitbird.cli.remote.tables import Column, moment, verdict
from pitbird.cli.remote.verbs import BY_TAG, ID, MESSAGE, Noun, action, choice, getting, group, listing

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

command = group(
    "alerts",
    "List, acknowledge and resolve alerts.",
    listing("list", "List alerts, the open ones first.", "alerts", ALERT.columns, *ALERT.filters, ranked_by="state"),
    getting(ALERT),
    action(ALERT, "ack", "Stop an alert's reminders and escalation.", "{id} is {state}.", _COMMENT),
    action(ALERT, "resolve", "Close an alert. The next bad run opens a new one.", "{id} is {state}.", _COMMENT),
)
