"""Reads components' days from their monitors' transitions. Sums for each monitor would count a shared outage twice."""

import heapq
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from operator import itemgetter

from sqlalchemy import func, select

from pitbird.db.database import Tx
from pitbird.monitors.state import MAINTENANCE, NO_DATA, PAUSED, State
from pitbird.runs.history import stretches
from pitbird.runs.history.tables import history_purges, transitions
from pitbird.runs.history.uptime import milliseconds
from pitbird.statuspages.uptime import Spent, Tally

_Turn = tuple[int, int, str]
_ROWS_AT_A_TIME = 1000


def spent(
    tx: Tx, components: Mapping[str, Sequence[int]], states: Mapping[int, State], edges: Sequence[int]
) -> dict[str, list[Spent]]:
    """For each component, between each pair of edges."""
    tallies, tallies_of = {name: Tally(edges) for name in components}, defaultdict(list)
    for name, monitors in components.items():
        for monitor in monitors:
            tallies_of[monitor].append(tallies[name])
    # Of turns at the same moment, a lapse comes last.
    turns = heapq.merge(_turns(tx, list(states), edges[0], edges[-1]), _lapses(tx, states), key=itemgetter(0))
    for at, monitor, status in turns:
        for tally in tallies_of[monitor]:
            tally.turn(at, monitor, status)
    return {name: tally.days() for name, tally in tallies.items()}


def _turns(tx: Tx, monitors: list[int], start: int, end: int) -> Iterator[_Turn]:
    """First those in force at the start. The rest are streamed, since a flapping monitor has very many."""
    found = stretches.at_edges(tx, monitors, [start]).items()
    yield from sorted((some[-1].at, monitor, some[-1].status) for monitor, some in found if some[-1].at < start)
    turn = transitions.c
    query = select(turn.at, turn.monitor, turn.status).where(turn.monitor.in_(monitors), turn.at.between(start, end))
    query = query.outerjoin(history_purges, history_purges.c.monitor == turn.monitor)
    query = query.where(turn.at >= func.coalesce(history_purges.c.before, 0)).order_by(turn.at, turn.number)
    yield from tx.connection.execute(query.execution_options(yield_per=_ROWS_AT_A_TIME))


def _lapses(tx: Tx, states: Mapping[int, State]) -> list[_Turn]:
    """A monitor's last transition holds only while its last result is fresh."""
    stale = [key for key, state in states.items() if state.fresh_until < tx.now]
    return sorted(
        (max(last.at, milliseconds(states[monitor].fresh_until)), monitor, NO_DATA)
        for monitor, last in stretches.last_of(tx, stale).items()
        if last.status not in (PAUSED, MAINTENANCE)
    )
