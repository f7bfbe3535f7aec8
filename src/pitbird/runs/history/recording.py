"""The hot path: called in the write that takes in a batch of results, across projects."""

from collections.abc import Sequence
from typing import NamedTuple

from pitbird.db.database import Tx, in_batches
from pitbird.runs.history import stretches
from pitbird.runs.history.blocks import Sample, pack, shortened
from pitbird.runs.history.tables import sample_inbox
from pitbird.runs.history.uptime import DOWN, following, milliseconds

__all__ = ["Sample", "Transition", "record_samples", "record_transitions"]

_LARGEST_BLOCK = 1000
_INSERT = sample_inbox.insert()


class Transition(NamedTuple):
    monitor: int
    at: float
    status: str
    """up, degraded, down, unknown, paused, maintenance or no_data. It holds until the next transition."""
    reason: str | None
    message: str


def record_samples(tx: Tx, samples: Sequence[Sample]) -> None:
    tx.execute_many(_INSERT, [pack(batch)._asdict() for batch in in_batches(samples, _LARGEST_BLOCK)])


def record_transitions(tx: Tx, transitions: Sequence[Transition]) -> None:
    """One that repeats the status in force is left out, so that an outage stays one outage."""
    latest = stretches.last_of(tx, list({transition.monitor for transition in transitions}))
    added = []
    for monitor, at, status, reason, message in transitions:
        last = latest.get(monitor)
        if last is None or last.status != status:
            cause = shortened(message) if status == DOWN else ""
            latest[monitor] = following(last, milliseconds(at), status, reason, cause)
            added.append((monitor, last, latest[monitor]))
    stretches.append(tx, added)
