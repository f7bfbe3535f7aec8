"""Reads and writes monitors' states, in batches."""

from collections.abc import Container, Iterable, Sequence
from typing import Any

from sqlalchemy import bindparam, select

from pitbird.accounts.scope import Scope
from pitbird.db.database import Tx, in_batches
from pitbird.monitors import readings
from pitbird.monitors.events import MonitorChanged
from pitbird.monitors.results import Observation
from pitbird.monitors.state import MAINTENANCE, NO_DATA, PAUSED, State, Step, fresh_until
from pitbird.monitors.tables import monitor_states
from pitbird.projects.events import emit
from pitbird.projects.kinds import Resource
from pitbird.projects.tables import links, resources
from pitbird.reasons import Status
from pitbird.runs.history.recording import Transition, record_transitions

SCHEDULE = "schedule"
"""The topic that is signalled when a monitor was saved, or wants a check outside its schedule."""
UPDATE_ONE = monitor_states.update().where(monitor_states.c.monitor == bindparam("key"))

_INSERT = monitor_states.insert()
_BY_KEY = select(monitor_states).where(monitor_states.c.monitor.in_(bindparam("keys", expanding=True)))


def load(tx: Tx, keys: Iterable[int]) -> dict[int, State]:
    """Of any project."""
    batches = in_batches(list(keys))
    return {row[0]: State._make(row) for batch in batches for row in tx.execute(_BY_KEY, {"keys": batch}).all()}


def resources_of(tx: Tx, scope: Scope, keys: Iterable[int]) -> dict[int, Resource]:
    return {row.key: Resource(*row) for row in tx.among(scope.pick(resources), resources.c.key, keys)}


def save(tx: Tx, scope: Scope, steps: Sequence[Step], new: Container[int] = ()) -> None:
    """The states as they are after the steps, with their history and events. `new` monitors have no row yet."""
    states = {state.monitor: state for state, _ in steps}
    tx.execute_many(_INSERT, [state._asdict() for key, state in states.items() if key in new])
    tx.execute_many(UPDATE_ONE, [_columns(state) for key, state in states.items() if key not in new])
    if any(state.look_at for state in states.values()):
        tx.signal(SCHEDULE)
    if turned := [(state, turns) for state, turns in steps if turns]:
        _tell(tx, scope, turned)


def last_result(state: State, seen: Observation) -> dict[str, Any]:
    """For UPDATE_ONE: all that a routine result changes."""
    return {
        "key": seen.monitor,
        "message": seen.message,
        "checked_at": seen.at,
        "duration": seen.duration,
        "reading": readings.packed(seen),
        "fresh_until": fresh_until(state, seen),
    }


def ask_for_looks(tx: Tx, wanted: dict[int, float]) -> None:
    """For each monitor, a time by which it should be checked."""
    sooner = monitor_states.c.look_at.is_(None) | (monitor_states.c.look_at > bindparam("at"))
    update = UPDATE_ONE.where(sooner, ~monitor_states.c.paused).values(look_at=bindparam("at"))
    tx.execute_many(update, [{"key": key, "at": at} for key, at in wanted.items()])
    if wanted:
        tx.signal(SCHEDULE)


def _columns(state: State) -> dict[str, object]:
    columns = state._asdict()
    columns["key"] = columns.pop("monitor")
    del columns["project_id"]
    return columns


def _tell(tx: Tx, scope: Scope, steps: Sequence[Step]) -> None:
    record_transitions(
        tx,
        [
            Transition(state.monitor, at, status, *_cause_of(status, state))
            for state, turns in steps
            for at, status in turns
        ],
    )
    named = scope.pick(resources, resources.c.key, resources.c.id)
    ids = {row.key: row.id for row in tx.among(named, resources.c.key, (state.monitor for state, _ in steps))}
    changed = [
        MonitorChanged(monitor=ids[state.monitor], status=state.shown(tx.now), reason=_cause_of(state.status, state)[0])
        for state, _ in steps
    ]
    emit(tx, scope, changed)
    _wake_dependents(tx, scope, [ids[state.monitor] for state, _ in steps if state.verdict != Status.DOWN])


def _cause_of(status: str, state: State) -> tuple[str | None, str]:
    return (None, "") if status in (NO_DATA, PAUSED, MAINTENANCE) else (state.reason, state.message or "")


def _wake_dependents(tx: Tx, scope: Scope, ids: Sequence[str]) -> None:
    """Those that were kept quiet would otherwise wait for their schedule, which may be a day away."""
    waiting = scope.select(links, links.c.source).join(monitor_states, monitor_states.c.monitor == links.c.source)
    waiting = waiting.where(links.c.kind == "monitor", monitor_states.c.is_down)
    ask_for_looks(tx, {key: tx.now for (key,) in tx.among(waiting, links.c.id, ids)})
