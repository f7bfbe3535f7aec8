"""Bounds the tables of status pages. An open incident of a page that exists is never deleted."""

from sqlalchemy import exists, select

from pitbird.alerts.tables import queues
from pitbird.db.database import Tx
from pitbird.db.pruning import delete_batch
from pitbird.installation.settings import Settings
from pitbird.projects.tables import resources
from pitbird.statuspages.subscribers import QUEUE_OF_SUBSCRIBER, forget
from pitbird.statuspages.tables import domains, incidents, pages, subscribers, subscription_attempts

_MONTH_S, _YEAR_S = 30 * 86400, 365 * 86400


def prune(tx: Tx, settings: Settings) -> bool:
    gone = select(pages.c.page).join(resources).where(resources.c.archived_at < tx.now - _MONTH_S)
    its_queue = (queues.c.project_id == subscribers.c.project_id, queues.c.channel == QUEUE_OF_SUBSCRIBER)
    is_dead = exists().where(*its_queue, queues.c.last_at - queues.c.failing_since > _MONTH_S)
    return bool(
        delete_batch(tx, subscription_attempts, subscription_attempts.c.expires_at < tx.now)
        or delete_batch(tx, incidents, incidents.c.resolved_at < tx.now - settings.retention)
        or delete_batch(tx, incidents, incidents.c.page.in_(gone))
        or delete_batch(tx, domains, domains.c.page.is_(None), domains.c.changed_at < tx.now - _YEAR_S)
        or forget(tx, subscribers.c.confirm_by < tx.now)
        or forget(tx, subscribers.c.page.in_(gone))
        or forget(tx, subscribers.c.type == "webhook", subscribers.c.is_visitor, is_dead)
    )
