"""Bounds the tables of alerts. What is unresolved or still to be sent is never deleted."""

from sqlalchemy import exists, select

from pitbird.alerts.tables import alerted_once, alerts, deliveries, notices
from pitbird.db.database import Tx
from pitbird.db.pruning import delete_batch
from pitbird.installation.settings import Settings

LOG_KEPT_FOR_S = 30 * 86400
# Longer than a public certificate lives, or a short retention would repeat its warning.
_ONCE_KEPT_FOR_S = 400 * 86400


def prune(tx: Tx, settings: Settings) -> bool:
    is_old = deliveries.c.finished_at < tx.now - min(settings.retention, LOG_KEPT_FOR_S)
    has_notices = exists().where(notices.c.alert == alerts.c.id)
    # Notices first, since thousands may hang on one delivery.
    return (
        delete_batch(tx, notices, notices.c.delivery.in_(select(deliveries.c.key).where(is_old)))
        or delete_batch(tx, deliveries, is_old)
        or delete_batch(tx, alerts, alerts.c.resolved_at < tx.now - settings.retention, ~has_notices)
        or delete_batch(tx, alerted_once, alerted_once.c.at < tx.now - _ONCE_KEPT_FOR_S)
    )
