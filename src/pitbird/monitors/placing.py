"""Reads and writes where monitors run."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from difflib import get_close_matches

from sqlalchemy import bindparam, case, select

from pitbird.accounts.scope import Scope
from pitbird.db.database import Tx, in_batches
from pitbird.locations import records
from pitbird.monitors.tables import monitor_states as states
from pitbird.monitors.tables import placements
from pitbird.monitors.votes import THE_SERVER, Placement
from pitbird.projects.kinds import Mistake
from pitbird.reasons import Status
from pitbird.schema.monitors import SERVER, Monitor

UPDATE_ONE = placements.update().where(
    placements.c.monitor == bindparam("its_monitor"), placements.c.location == bindparam("its_location")
)
WITH_STATES = placements.join(states, states.c.monitor == placements.c.monitor)
IS_WATCHED = ~states.c.paused & ~states.c.in_maintenance
CHECKED_AT = case(
    (states.c.quorum.is_(None), states.c.checked_at), (placements.c.fresh_until > 0, placements.c.checked_at), else_=1.0
)
"""A location's own last check, to make up for a missed one. Long ago, if it has yet to vote on this definition."""

_OF_MONITORS = select(placements).where(placements.c.monitor.in_(bindparam("keys", expanding=True)))
_CHANGING = Placement._fields[Placement._fields.index("awaited_until") :]


def keys_by_name(tx: Tx, scope: Scope) -> dict[str, int]:
    return {SERVER: THE_SERVER} | records.keys_by_name(tx, scope)


def unknown_locations(tx: Tx, scope: Scope, monitors: Mapping[str, Monitor]) -> Iterator[Mistake]:
    elsewhere = {name for monitor in monitors.values() for name in monitor.locations} - {SERVER}
    known = list(keys_by_name(tx, scope)) if elsewhere else []
    messages = {name: no_such_location(name, known) for name in elsewhere.difference(known)}
    for monitor_id, monitor in monitors.items() if messages else ():
        if unknown := next((name for name in monitor.locations if name in messages), None):
            yield Mistake(monitor_id, ("locations",), messages[unknown])


def no_such_location(name: str, known: Collection[str]) -> str:
    nearest = get_close_matches(name[:100].lower(), known, n=1)
    advice = f"did you mean {nearest[0]!r}?" if nearest else "an admin adds one with `pitbird locations create`"
    return f"there is no location {name[:100]!r}; {advice}"


def load(tx: Tx, monitors: Iterable[int]) -> dict[int, list[Placement]]:
    """Of any project, and each monitor's in the order of their keys."""
    found = defaultdict(list)
    for batch in in_batches(list(monitors)):
        for placement in sorted(map(Placement._make, tx.execute(_OF_MONITORS, {"keys": batch}).all())):
            found[placement.monitor].append(placement)
    return found


def save(tx: Tx, changed: Iterable[Placement]) -> None:
    rows = [
        {"its_monitor": one.monitor, "its_location": one.location} | {name: getattr(one, name) for name in _CHANGING}
        for one in changed
    ]
    tx.execute_many(UPDATE_ONE, rows)


def replace(tx: Tx, monitors: Iterable[int], new: Iterable[Placement]) -> None:
    for batch in in_batches(list(monitors)):
        tx.execute(placements.delete().where(placements.c.monitor.in_(batch)))
    tx.execute_many(placements.insert(), [one._asdict() for one in new])


def forget_troubles(tx: Tx, monitors: Iterable[int]) -> None:
    """After maintenance: what was wrong during the window has no vote, nor has a check that began in it."""
    found = (one for theirs in load(tx, monitors).values() for one in theirs)
    troubled = (one for one in found if one.verdict not in (None, Status.UP))
    just_before = tx.now - 0.001  # So that the look which is asked for now is still to come.
    save(tx, [without_vote(one)._replace(reason=None, checked_at=just_before) for one in troubled])


def without_vote(placement: Placement) -> Placement:
    """As with one location, an outage that it has confirmed lasts until it confirms the end."""
    return placement._replace(awaited_until=None, fresh_until=0.0, verdict=None, streak_since=None)
