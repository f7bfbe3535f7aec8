"""Writes the results of monitors with several locations. Each monitor is judged once for all its results in a batch."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from pitbird.accounts.scope import system_scope
from pitbird.alerts.troubles import Cause
from pitbird.db.database import Tx
from pitbird.monitors import alerting, placing, quorum, store
from pitbird.monitors.quorum_words import at_location
from pitbird.monitors.results import Observation
from pitbird.monitors.state import State, Step, last_observation
from pitbird.monitors.votes import THE_SERVER, Placement
from pitbird.reasons import Reason
from pitbird.runs.history.recording import Sample

_LOCKED_OUT = (Reason.CREDENTIALS, Reason.ACCOUNT_HELD)


class _Case(NamedTuple):
    state: State
    stored: Sequence[Placement]
    placements: Sequence[Placement]
    at: float
    news: Sequence[Observation] = ()


def record(tx: Tx, results: Mapping[int, tuple[State, list[Observation]]], samples: list[Sample]) -> set[int]:
    """Adds to `samples`. Returns the monitors whose next result may change something."""
    placed, cases = placing.load(tx, results), []
    of_locations: list[dict[str, Any]] = []
    of_monitors: list[dict[str, Any]] = []
    for key, (state, observations) in results.items():
        stored = placed[key]
        case, routine = _taken(state, stored, observations, tx.now, samples)
        if case:
            cases.append(case)
        elif routine:
            for seen in routine:
                which = {"its_monitor": key, "its_location": seen.location or THE_SERVER}
                of_locations.append(_last_result(state, seen) | which)
            if (newest := max(routine, key=lambda seen: seen.at)).at > (state.checked_at or 0.0):
                of_monitors.append(store.last_result(state, newest))
    tx.execute_many(placing.UPDATE_ONE, of_locations)
    tx.execute_many(store.UPDATE_ONE, of_monitors)
    return {state.monitor for state, _ in _judge(tx, cases) if state.reason != Reason.OK or state.review_at}


def review(tx: Tx, states: Sequence[State]) -> None:
    placed = placing.load(tx, (state.monitor for state in states))
    _judge(tx, [_Case(state, placed[state.monitor], placed[state.monitor], tx.now) for state in states])


def _taken(
    state: State, stored: Sequence[Placement], observations: Iterable[Observation], now: float, samples: list[Sample]
) -> tuple[_Case | None, list[Observation]]:
    """The case to judge, or else the results, all routine."""
    placements, routine, news, times = {one.location: one for one in quorum.after_a_gap(state, stored, now)}, [], [], []
    for seen in observations:
        own = placements.get(seen.location or THE_SERVER)
        if not own or not quorum.takes(state, own, seen, now):
            continue
        message = seen.message if seen.reason is Reason.OK else at_location(own.name, seen.message)
        samples.append(Sample(seen.monitor, seen.at, seen.reason, seen.duration, seen.timings, message, own.location))
        if quorum.is_routine(state, own, seen, now):
            routine.append(seen)
            placements[own.location] = own._replace(**_last_result(state, seen))
            continue
        placements[own.location], look_at, turned_at = quorum.heard(state, own, seen, now)
        if look_at and seen.location is None:  # An agent tries again by itself.
            state = state._replace(look_at=look_at)
        news.append(seen._replace(message=message))
        times.append((placements[own.location].is_down != own.is_down, turned_at))
    return (_Case(state, stored, list(placements.values()), max(times)[1], news) if news else None), routine


def _last_result(state: State, seen: Observation) -> dict[str, Any]:
    """All that a routine result changes of its location."""
    row = store.last_result(state, seen)
    del row["key"]
    return row


def _judge(tx: Tx, cases: Sequence[_Case]) -> list[Step]:
    by_project: dict[str, list[tuple[_Case, Step]]] = defaultdict(list)
    changed: list[Placement] = []
    for case in cases:
        placements = quorum.awaiting(case.state, case.placements, tx.now)
        changed += (new for old, new in zip(case.stored, placements, strict=True) if new != old)
        by_project[case.state.project_id].append((case, quorum.decide(case.state, placements, tx.now, case.at)))
    placing.save(tx, changed)
    for project, judged in by_project.items():
        scope = system_scope(tx, project)
        store.save(tx, scope, [step for _, step in judged])
        known = [(case, state, _for_alerts(case, state)) for case, (state, _) in judged if state.verdict]
        lasting = {state.monitor: _lasting(case.placements, tx.now) for case, state, _ in known}
        alerting.sound(tx, scope, [(state, seen) for _, state, seen in known], lasting)
        alerting.mind_the_network(tx, scope, [(case.state, seen) for case, _, seen in known])
    return [step for judged in by_project.values() for _, step in judged]


def _for_alerts(case: _Case, state: State) -> Observation:
    """A rejected password is never tried again, so it is told of even if the other locations get in."""
    rejected = (seen for seen in case.news if seen.reason is Reason.CREDENTIALS and not state.is_down)
    expiring = next((seen.expiring for seen in case.news if seen.expiring), None)
    return next(rejected, last_observation(state))._replace(expiring=expiring)


def _lasting(placements: Sequence[Placement], now: float) -> set[Cause]:
    """What one location has found, another's result does not end."""
    causes = {Cause.CERTIFICATE for one in placements if one.expiring and now <= one.fresh_until}
    return causes | {Cause.CREDENTIALS for one in placements if one.is_down and one.reason in _LOCKED_OUT}
