"""Bounds the stored runs. Those that something names are kept."""

from sqlalchemy import select

from pitbird.db.database import Tx
from pitbird.db.pruning import delete_batch
from pitbird.installation.settings import Settings
from pitbird.runs.tables import runs

KEPT_FOR_EACH_RESOURCE = 500


def prune(tx: Tx, settings: Settings) -> bool:
    return delete_batch(tx, runs, runs.c.finished_at < tx.now - settings.retention, ~runs.c.is_kept)


def trim(tx: Tx, resource: int) -> None:
    """As each run ends, since finding the resources that have too many would read every run."""
    ended = (runs.c.resource == resource, runs.c.finished_at.is_not(None))
    newest_to_go = select(runs.c.key).where(*ended).order_by(runs.c.key.desc()).offset(KEPT_FOR_EACH_RESOURCE).limit(1)
    if key := tx.scalar(newest_to_go):
        delete_batch(tx, runs, *ended, runs.c.key <= key, ~runs.c.is_kept)
