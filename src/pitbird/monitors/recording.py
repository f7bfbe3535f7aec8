"""Writes a batch of results: states, history and alerts, in one transaction."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from pitbird.accounts.scope import system_scope
from pitbird.db.database import Tx
from pitbird.monitors import alerting, store
from pitbird.monitors.results import Observation
from pitbird.monitors.state import State, Step, accepts, advance, fresh_until, is_routine
from pitbird.reasons import Reason
from pitbird.runs.history.recording import Sample, record_samples


def record(tx: Tx, observations: Sequence[Observation]) -> set[int]:
    """Of any projects. Returns the monitors whose next result may change something, even if it is like the last."""
    samples: list[Sample] = []
    unsettled: set[int] = set()
    for batch in _each_monitor_once(observations):
        routine: list[dict[str, Any]] = []
        notable: dict[str, list[tuple[State, Observation]]] = defaultdict(list)
        states = store.load(tx, (seen.monitor for seen in batch))
        for seen in batch:
            state = states.get(seen.monitor)
            if not state or not accepts(state, seen, tx.now):
                continue
            samples.append(Sample(seen.monitor, seen.at, seen.reason, seen.duration, seen.timings, seen.message))
            if is_routine(state, seen):
                routine.append(_last_result(state, seen))
            else:
                notable[state.project_id].append((state, seen))
        tx.execute_many(store.UPDATE_ONE, routine)
        for project, pairs in notable.items():
            steps = _judge(tx, project, pairs)
            unsettled.update(state.monitor for state, _ in steps if state.is_down != state.has_just_failed)
    record_samples(tx, samples)
    return unsettled


def _each_monitor_once(observations: Sequence[Observation]) -> list[list[Observation]]:
    """In rounds, so that a monitor's results are judged in their order."""
    rounds: list[list[Observation]] = []
    counts: dict[int, int] = {}
    for seen in observations:
        number = counts[seen.monitor] = counts.get(seen.monitor, -1) + 1
        if number == len(rounds):
            rounds.append([])
        rounds[number].append(seen)
    return rounds


def _last_result(state: State, seen: Observation) -> dict[str, Any]:
    return {
        "key": seen.monitor,
        "message": seen.message,
        "checked_at": seen.at,
        "duration": seen.duration,
        "fresh_until": fresh_until(state, seen),
    }


def _judge(tx: Tx, project: str, pairs: Sequence[tuple[State, Observation]]) -> list[Step]:
    scope = system_scope(tx, project)
    steps = [advance(state, seen) for state, seen in pairs]
    store.save(tx, scope, steps)
    alerting.sound(tx, scope, [(state, seen) for (state, _), (_, seen) in zip(steps, pairs, strict=True)])
    offline = (seen for state, seen in pairs if seen.reason is Reason.OFFLINE and not state.in_maintenance)
    if first := next(offline, None):
        alerting.report_offline(tx, scope, first)
    elif any(state.reason == Reason.OFFLINE for state, _ in pairs):
        alerting.clear_offline(tx, scope)
    return steps
