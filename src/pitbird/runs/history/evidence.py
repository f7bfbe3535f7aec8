"""What a monitor's latest results said when they were not up."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from sqlalchemy import bindparam, select

from pitbird.db.database import Tx
from pitbird.runs.history.blocks import Failure, pack_rows, unpack_rows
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


def with_failures(entries: Iterable[Entry], failures: Iterable[Failure]) -> list[Entry]:
    """Repeats are counted, so that one long outage does not push out all others."""
    kept = list(entries)
    for at, reason, message in failures:
        last = kept[-1] if kept else None
        if last and (last.reason, last.message) == (reason, message) and 0 <= at - last.last_at <= _REPEATS_WITHIN_S:
            kept[-1] = Entry(last.number, last.first_at, at, last.times + 1, reason, message)
        else:
            kept.append(Entry(last.number + 1 if last else 1, at, at, 1, reason, message))
    return kept[-MOST_ENTRIES:]


def load(tx: Tx, monitors: Sequence[int]) -> dict[int, list[Entry]]:
    rows = tx.execute(select(table).where(_THESE), {"monitors": monitors})
    return {row.monitor: list(map(Entry._make, unpack_rows(row.data))) for row in rows}


def store(tx: Tx, evidence: dict[int, list[Entry]]) -> None:
    tx.execute(table.delete().where(_THESE), {"monitors": list(evidence)})
    rows = [
        {"monitor": monitor, "oldest": min(entry.last_at for entry in entries), "data": pack_rows(entries)}
        for monitor, entries in evidence.items()
        if entries
    ]
    tx.execute_many(table.insert(), rows)
