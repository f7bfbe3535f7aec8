"""Bounds the tables of accounts."""

from pitbird.accounts.tables import audit_log, familiar_places, invitations, sessions, sign_in_attempts, tokens
from pitbird.db.database import Tx
from pitbird.db.pruning import delete_batch
from pitbird.installation.settings import Settings

_DEAD_TOKENS_LISTED_S = 30 * 86400


def prune(tx: Tx, settings: Settings) -> bool:
    long_ago = tx.now - _DEAD_TOKENS_LISTED_S
    expiring = (sessions, invitations, sign_in_attempts, familiar_places)
    return (
        any(delete_batch(tx, table, table.c.expires_at <= tx.now) for table in expiring)
        or delete_batch(tx, tokens, (tokens.c.revoked_at < long_ago) | (tokens.c.expires_at < long_ago))
        or delete_batch(tx, audit_log, audit_log.c.at < tx.now - settings.retention)
    )
