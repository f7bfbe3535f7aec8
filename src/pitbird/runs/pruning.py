"""Bounds the stored runs. Those that something names are kept."""

from sqlalchemy import select

from pitbird.db.database import Tx
from pitbird.db.pruning import delete_batch
from pitbird.installation.settings import Settings
from pitbird.runs.tables import run_pins, runs

KEPT_FOR_EACH_RESOURCE = 500

_MAY_GO = ~runs.c.is_kept & ~select(run_pins).where(run_pins.c.run == runs.c.key).exists()


def prune(tx: Tx, settings: Settings) -> bool:
    return delete_batch(tx, runs, runs.c.finished_at < tx.now - settings.retention, _MAY_GO)


def trim(tx: Tx, resource: int, most: int | None = None) -> None:
    """As each run ends, since finding the resources that have too many would read every run."""
    ended = (runs.c.resource == resource, runs.c.finished_at.is_not(None))
    newest_first = select(runs.c.key).where(*ended).order_by(runs.c.key.desc())
    if key := tx.scalar(newest_first.offset(most or KEPT_FOR_EACH_RESOURCE).limit(1)):
        delete_batch(tx, runs, *ended, runs.c.key <= key, _MAY_GO)
