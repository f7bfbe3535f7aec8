"""What is kept for how long, and the deletion of the rest."""

from collections.abc import Callable

from sqlalchemy import bindparam, exists, select

from pitbird.db.database import Tx
from pitbird.db.pruning import delete_batch
from pitbird.installation.settings import Settings
from pitbird.projects.tables import resources
from pitbird.runs.history import compaction, evidence, stretches
from pitbird.runs.history.blocks import Block, Pile
from pitbird.runs.history.rollup import DAY, HOUR
from pitbird.runs.history.tables import (
    failure_evidence,
    history_purges,
    rollups,
    sample_inbox,
    sample_shards,
    sample_windows,
    transitions,
)
from pitbird.runs.history.uptime import NO_DATA, Stretch, Totals, milliseconds

HOURS_KEPT_FOR_S = 14 * DAY

_EVIDENCE_BATCH = 20


def kept_from(now: float, kept_for: float) -> int:
    """Whole days are kept, so that no day has only some of its hours."""
    return int((now - kept_for) // DAY) * DAY


def compact(tx: Tx, settings: Settings) -> bool:
    """One batch. The inbox comes first, since every read of samples goes through all of it."""
    return compaction.sort_inbox(tx) or compaction.roll_up(tx)


def prune(tx: Tx, settings: Settings) -> bool:
    oldest = kept_from(tx.now, settings.retention)
    oldest_hour = max(oldest, kept_from(tx.now, HOURS_KEPT_FOR_S))
    steps: list[Callable[[], bool]] = [
        # The transition in force has no end, or a later one.
        lambda: delete_batch(tx, transitions, transitions.c.until < milliseconds(oldest)),
        lambda: delete_batch(tx, rollups, rollups.c.span == HOUR, rollups.c.start < oldest_hour),
        lambda: delete_batch(tx, rollups, rollups.c.span == DAY, rollups.c.start < oldest),
        lambda: delete_batch(tx, sample_windows, sample_windows.c.last_at < oldest),
        lambda: _prune_evidence(tx, oldest),
        lambda: _purge_archived(tx, oldest),
        lambda: _continue_purge(tx),
    ]
    if any(step() for step in steps):
        # A long deletion keeps `compact` from its turn.
        compact(tx, settings)
        return True
    return False


def purge(tx: Tx, monitor: int, fresh_until: float) -> None:
    """History starts again now, in the present status. Only transitions can be many: they are hidden, for `prune`."""
    _forget_samples(tx, monitor)
    if last := stretches.last_of(tx, [monitor]).get(monitor):
        at = max(milliseconds(tx.now), last.at + 1)
        present = (last.status, last.reason, last.message) if tx.now <= fresh_until else (NO_DATA, None, "")
        stretches.append(tx, [(monitor, last, Stretch(at, last.number + 1, None, *present, Totals()))])
        tx.execute(history_purges.delete().where(history_purges.c.monitor == monitor))
        tx.execute(history_purges.insert().values(monitor=monitor, before=at))


def _forget_samples(tx: Tx, monitor: int) -> None:
    for table in (rollups, sample_windows, failure_evidence):
        tx.execute(table.delete().where(table.c.monitor == monitor))
    its_shard = sample_shards.c.shard == compaction.shard_of(monitor)
    for table, conditions in ((sample_inbox, ()), (sample_shards, (its_shard,))):
        rewritten = []
        for row in tx.all(select(table).where(*conditions)):
            pile = Pile([Block(row.samples, row.failures)])
            if pile.readings.pop(monitor, None):
                rewritten.append({"its_key": row.key, **pile.block_of(pile.readings)._asdict()})
        tx.execute_many(table.update().where(table.c.key == bindparam("its_key")), rewritten)


def _continue_purge(tx: Tx) -> bool:
    if not (purged := tx.first(select(history_purges).limit(1))):
        return False
    if not delete_batch(tx, transitions, transitions.c.monitor == purged.monitor, transitions.c.at < purged.before):
        tx.execute(history_purges.delete().where(history_purges.c.monitor == purged.monitor))
    return True


def _purge_archived(tx: Tx, oldest: int) -> bool:
    """All else of theirs has gone by its age."""
    has_history = exists().where(transitions.c.monitor == resources.c.key)
    archived = select(resources.c.key).where(resources.c.archived_at < oldest, has_history)
    return delete_batch(tx, transitions, transitions.c.monitor.in_(archived))


def _prune_evidence(tx: Tx, oldest: int) -> bool:
    expired = select(failure_evidence.c.monitor).where(failure_evidence.c.oldest < oldest).limit(_EVIDENCE_BATCH)
    if not (monitors := tx.execute(expired).scalars().all()):
        return False
    known = evidence.load(tx, monitors)
    evidence.store(tx, {key: [entry for entry in known[key] if entry.last_at >= oldest] for key in monitors})
    return True
