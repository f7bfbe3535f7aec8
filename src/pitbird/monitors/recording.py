"""Writes a batch of results: states, history and alerts, in one transaction."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import cache, partial
from typing import Any

from sqlalchemy import select

from pitbird.accounts.scope import system_scope
from pitbird.alerts.troubles import Cause
from pitbird.db.database import Tx
from pitbird.locations.records import name_of
from pitbird.monitors import alerting, quorum_recording, store
from pitbird.monitors.quorum_words import at_location
from pitbird.monitors.results import Observation
from pitbird.monitors.state import (
    State,
    Step,
    accepts,
    advance,
    advance_at_agent,
    is_late,
    is_routine,
    last_observation,
)
from pitbird.monitors.tables import monitor_states
from pitbird.reasons import Reason, Status
from pitbird.runs.history.blocks import NO_LOCATION
from pitbird.runs.history.recording import Sample, record_samples

_MOST_REVIEWS = 500
_DUE = select(monitor_states.c.monitor).order_by(monitor_states.c.review_at)


def record(tx: Tx, observations: Sequence[Observation]) -> set[int]:
    """Of any projects. Returns the monitors whose next result may change something, even if it is like the last."""
    samples: list[Sample] = []
    unsettled: set[int] = set()
    by_quorum: dict[int, tuple[State, list[Observation]]] = {}
    name_at, rounds = cache(partial(name_of, tx)), _each_monitor_once(observations)
    newest = _newest_of_agents(observations) if len(rounds) > 1 else {}
    for batch in rounds:
        routine: list[dict[str, Any]] = []
        notable: dict[str, list[tuple[State, Observation]]] = defaultdict(list)
        states = store.load(tx, (seen.monitor for seen in batch if seen.monitor not in by_quorum))
        for seen in batch:
            if not (state := states.get(seen.monitor)) or state.quorum:
                if state:
                    by_quorum[seen.monitor] = state, [seen]
                elif seen.monitor in by_quorum:
                    by_quorum[seen.monitor][1].append(seen)
                continue
            if state.location != seen.location or not accepts(state, seen, tx.now):
                continue
            if seen.location and seen.reason is not Reason.OK:
                seen = seen._replace(message=at_location(name_at(seen.location), seen.message))
            where = seen.location or NO_LOCATION
            samples.append(Sample(seen.monitor, seen.at, seen.reason, seen.duration, seen.timings, seen.message, where))
            if is_routine(state, seen):
                routine.append(store.last_result(state, seen))
            else:
                notable[state.project_id].append((state, seen))
        tx.execute_many(store.UPDATE_ONE, routine)
        for project, pairs in notable.items():
            overtaken = {seen.monitor for _, seen in pairs if seen.at < newest.get((seen.monitor, seen.location), 0)}
            steps = _judge(tx, project, pairs, overtaken)
            unsettled.update(state.monitor for state, _ in steps if state.is_down != state.has_just_failed)
    if by_quorum:
        unsettled |= quorum_recording.record(tx, by_quorum, samples)
    record_samples(tx, samples)
    return unsettled


def is_any_review_due(tx: Tx) -> bool:
    return tx.first(_DUE.where(monitor_states.c.review_at < tx.now).limit(1)) is not None


def review(tx: Tx) -> bool:
    """Judges one batch of the monitors whose `review_at` has come. Whether more may be left."""
    due = tx.all(_DUE.where(monitor_states.c.review_at < tx.now).limit(_MOST_REVIEWS))
    tx.execute_many(store.UPDATE_ONE, [{"key": key, "review_at": None} for (key,) in due])
    states = [state for state in store.load(tx, (key for (key,) in due)).values() if not state.paused]
    quorum_recording.review(tx, [state for state in states if state.quorum])
    put_off = [state for state in states if not state.quorum and state.verdict and tx.now <= state.fresh_until]
    for project in {state.project_id for state in put_off}:
        judged = [(state, last_observation(state)) for state in put_off if state.project_id == project]
        # The state does not keep the certificate.
        lasting = {
            state.monitor: {Cause.CERTIFICATE} for state, seen in judged if seen.reason.status is Status.DEGRADED
        }
        alerting.sound(tx, system_scope(tx, project), judged, lasting)
    return len(due) == _MOST_REVIEWS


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


def _newest_of_agents(observations: Sequence[Observation]) -> dict[tuple[int, int | None], float]:
    return {(seen.monitor, seen.location): seen.at for seen in observations if seen.location}


def _judge(tx: Tx, project: str, pairs: Sequence[tuple[State, Observation]], overtaken: Collection[int]) -> list[Step]:
    scope, steps, current = system_scope(tx, project), [], []
    for state, seen in pairs:
        is_past = seen.monitor in overtaken or is_late(seen, tx.now)
        steps.append(advance_at_agent(state, seen, tx.now, is_past) if seen.location else advance(state, seen))
        if not is_past:
            current.append((steps[-1][0], seen))
    store.save(tx, scope, steps)
    alerting.sound(tx, scope, current)
    alerting.mind_the_network(tx, scope, pairs)
    return steps
