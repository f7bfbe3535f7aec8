"""The alert of a silent location: what it says, and who is told."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

from sqlalchemy import select

from pitbird.accounts.scope import Scope
from pitbird.alerts import service as alerts
from pitbird.alerts.subjects import POLICY_KEYS
from pitbird.alerts.troubles import Cause, Policy, Subject, Trouble
from pitbird.db.database import AnyRow, Tx
from pitbird.db.views import iso_time
from pitbird.locations import records
from pitbird.locations.tables import locations
from pitbird.monitors.placing import IS_WATCHED, WITH_STATES
from pitbird.monitors.tables import monitor_states as states
from pitbird.monitors.tables import placements
from pitbird.projects.tables import resources
from pitbird.reasons import Status
from pitbird.schema.monitors import Watch
from pitbird.units import counted


def trouble_of(tx: Tx, scope: Scope, location: AnyRow) -> Trouble:
    rows = _monitors_at(tx, location)
    alone, last = sum(not row.quorum for row in rows), location.heard_at
    effects = [f"{counted(alone, 'monitor')} that no other location checks"] if alone else []
    effects += [f"{counted(len(rows) - alone, 'monitor')} that other locations check too"] if len(rows) > alone else []
    silence = f"has not been heard since {iso_time(last)}" if last else "has never connected"
    message = f"The agent at {location.id} {silence}. Nothing is known from there of {' and '.join(effects)}."
    subject = _subject(tx, scope, location, rows)
    return Trouble(subject, Cause.SILENT, "error", Status.UNKNOWN, message, last or location.needed_since)


def revise(tx: Tx, scope: Scope) -> None:
    """Call it when the channels that a location would tell may have changed, so that its open alert follows."""
    silent = tx.all(scope.select(locations).where(locations.c.silent_at.is_not(None)))
    needed = ((location, rows) for location in silent if (rows := _monitors_at(tx, location)))
    alerts.revise(tx, scope, "location", [_subject(tx, scope, *one) for one in needed])


def _monitors_at(tx: Tx, location: AnyRow) -> Sequence[AnyRow]:
    columns = (states.c.quorum, resources.c.muted, *(resources.c.definition[key] for key in POLICY_KEYS))
    theirs = select(*columns).select_from(WITH_STATES.join(resources, resources.c.key == states.c.monitor))
    return tx.all(theirs.where(placements.c.location == location.key, IS_WATCHED))


def _subject(tx: Tx, scope: Scope, location: AnyRow, monitors: Iterable[AnyRow]) -> Subject:
    """If all its monitors are muted, even its own channels are not told."""
    written = {json.dumps(list(row[2:])) for row in monitors if not row.muted}
    chosen = records.existing_channels(tx, scope, location.notify or ()) if written else []
    policy = Policy(tuple(chosen)) if chosen else _joined(written)
    return Subject("location", location.id, f"Location {location.id}", policy)


def _joined(written: Iterable[str]) -> Policy:
    """Whoever would have been told of an outage there is told that none can be seen, and as insistently."""
    given: Iterable[dict[str, Any]] = (dict(zip(POLICY_KEYS, json.loads(one), strict=True)) for one in written)
    watches = [Watch.model_validate({key: value for key, value in one.items() if value}) for one in given]
    escalations = [watch.escalate for watch in watches if watch.escalate]
    return Policy(
        tuple(sorted({channel for watch in watches for channel in watch.notify})),
        min((watch.remind_every for watch in watches if watch.remind_every), default=None),
        min((one.after for one in escalations), default=None),
        tuple(sorted({channel for one in escalations for channel in one.to})),
    )
