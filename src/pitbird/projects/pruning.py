"""Forgets removed variables, tags and shared steps, which have no history to keep."""

from pitbird.db.database import Tx
from pitbird.db.pruning import delete_batch
from pitbird.installation.settings import Settings
from pitbird.projects.stock import SUPPLYING_KINDS
from pitbird.projects.tables import resources
from pitbird.projects.tags import TAG


def prune(tx: Tx, settings: Settings) -> bool:
    of_kinds = resources.c.kind.in_([*SUPPLYING_KINDS, TAG.name])
    return delete_batch(tx, resources, of_kinds, resources.c.archived_at < tx.now - settings.retention)
