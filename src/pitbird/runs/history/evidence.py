"""What a monitor's latest results said when they were not up."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from sqlalchemy import bindparam, select

from pitbird.db.database import Tx
from pitbird.runs.history.blocks import NO_LOCATION, Failure, pack_rows, unpack_rows
from pitbird.runs.history.tables import failure_evidence as table

MOST_ENTRIES = 100
_REPEATS_WITHIN_S = 900

_THESE = table.c.monitor.in_(bindparam("monitors", expanding=True))


class Entry(NamedTuple):
    number: int
    first_at: float
    last_at: float
    times: int
    reason: str
    message: str
    location: int = NO_LOCATION


def with_failures(entries: Iterable[Entry], failures: Iterable[Failure]) -> list[Entry]:
    """Each location's repeats are counted, so that one long outage does not push out all others."""
    kept = {entry.number: entry for entry in entries}
    last_at_each, newest = {entry.location: entry for entry in kept.values()}, max(kept, default=0)
    for at, reason, message, location in failures:
        last, first_at, times = last_at_each.get(location), at, 1
        if last and (last.reason, last.message) == (reason, message) and 0 <= at - last.last_at <= _REPEATS_WITHIN_S:
            first_at, times = last.first_at, kept.pop(last.number).times + 1
        if newest in kept or not newest:
            newest += 1
        kept[newest] = last_at_each[location] = Entry(newest, first_at, at, times, reason, message, location)
    return list(kept.values())[-MOST_ENTRIES:]


def load(tx: Tx, monitors: Sequence[int]) -> dict[int, list[Entry]]:
    rows = tx.execute(select(table).where(_THESE), {"monitors": monitors})
    return {row.monitor: [Entry(*fields) for fields in unpack_rows(row.data)] for row in rows}


def store(tx: Tx, evidence: dict[int, list[Entry]]) -> None:
    tx.execute(table.delete().where(_THESE), {"monitors": list(evidence)})
    rows = [
        {"monitor": monitor, "oldest": min(entry.last_at for entry in entries), "data": pack_rows(entries)}
        for monitor, entries in evidence.items()
        if entries
    ]
    tx.execute_many(table.insert(), rows)
