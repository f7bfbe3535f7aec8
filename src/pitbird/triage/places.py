"""From which locations each failing monitor fails, and from which it is known to work."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from pitbird.accounts.scope import Scope
from pitbird.db.database import Tx
from pitbird.monitors.quorum_words import at_location
from pitbird.monitors.tables import placements
from pitbird.monitors.votes import Placement
from pitbird.projects.kinds import Resource
from pitbird.reasons import PASSING, Reason, Status
from pitbird.runs.history.evidence import Entry
from pitbird.schema.monitors import SERVER
from pitbird.triage.facts import Failure, Watched


def located(
    tx: Tx,
    scope: Scope,
    monitors: Mapping[str, Watched],
    stored: Mapping[str, Resource],
    said: Mapping[str, Sequence[Entry]],
) -> dict[str, Watched]:
    by_key: dict[int, list[Placement]] = defaultdict(list)
    for row in tx.all(scope.select(placements).order_by(placements.c.name)):
        by_key[row.monitor].append(Placement(**row._asdict()))
    if not by_key:
        return {}

    def names_of(id: str) -> list[str]:
        return [one.name for one in by_key[stored[id].key]] or [SERVER]

    # One target may also have a monitor for each location.
    working: dict[object, list[Watched]] = defaultdict(list)
    for one in (one for one in monitors.values() if one.address and not one.failure):
        working[one.type, one.address].append(one)
    found = {}
    for id, one in monitors.items():
        if not (failure := one.failure):
            continue
        if len(failing_at := names_of(id)) > 1:
            failing_at, working_at = _split(failure, by_key[stored[id].key], said[id])
        else:
            twins = (each for each in working[one.type, one.address] if (each.works_at or 0) > failure.began)
            working_at = sorted({name for each in twins for name in names_of(each.id)} - {*failing_at})
        found[id] = replace(one, failing_at=tuple(failing_at), working_at=tuple(working_at))
    return found


def _split(failure: Failure, own: list[Placement], said: Sequence[Entry]) -> tuple[list[str], list[str]]:
    """A location works only if it has checked since the failure began."""

    def is_bad(reason: Reason) -> bool:
        return reason is failure.reason or reason.status is Status.DOWN

    if failure.ended:  # Its last results say nothing of that time, but the messages of history do.
        during = (one for one in said if one.last_at >= failure.began and one.first_at < failure.ended)
        messages = [one.message for one in during if is_bad(Reason[one.reason.upper()])]
        failing = [one.name for one in own if any(each.startswith(at_location(one.name, "")) for each in messages)]
    else:
        failing = [one.name for one in own if one.last_reason and is_bad(one.last_reason)]
    heard = (one for one in own if (one.checked_at or 0) > failure.began and one.verdict in PASSING)
    return failing, [one.name for one in heard if one.name not in failing]
