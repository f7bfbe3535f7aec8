"""The page for a guard that has gone silent. Its own watchdog cannot send one when the whole runner is gone."""

from typing import Any

from pitbird.accounts.scope import Scope
from pitbird.alerts import service as alerts
from pitbird.alerts.outbox import announce
from pitbird.alerts.tables import queues
from pitbird.alerts.troubles import Cause, Policy, Subject, Trouble
from pitbird.db.database import AnyRow, Tx
from pitbird.db.views import iso_time
from pitbird.guard.alarms import at_stake
from pitbird.guard.record import Record
from pitbird.installation.settings import Settings
from pitbird.notify.message import Notification
from pitbird.units import format_duration


def is_worth_a_page(row: AnyRow, record: Record) -> bool:
    """Until the deploy, nothing is at stake."""
    has_deployed = record.phase not in (None, "baseline") or not record.header.deploys
    return row.status == "lost" and row.paged_at is None and has_deployed


def page(tx: Tx, scope: Scope, settings: Settings, row: AnyRow, record: Record) -> list[str]:
    """Returns the channels. The alert has none of its own, or people would hear of it twice."""
    existing = sorted(each.channel for each in tx.all(scope.select(queues, queues.c.channel)))
    channels = [each for each in existing if each in record.header.channels] or existing
    message = (
        f"The guard has not been heard from for {format_duration(round(tx.now - row.heard_at))}. "
        f"{at_stake(record.phase)} Start the guard again, or run `pitbird guard rollback`."
    )
    subject = Subject("deployment", row.id, row.name, Policy())
    alerts.report(tx, scope, [Trouble(subject, Cause.GUARD, "critical", "lost", message, row.heard_at)])
    url = settings.page_url(f"/deploys/{row.id}", scope.project)
    guard = _summary(row) | {"cause": "heartbeat", "message": message, "by": "server", "url": url}
    title = f"{_subject(row)}: the guard has gone silent"
    announce(
        tx,
        scope,
        channels,
        Notification("guard.page", title, f"{message}\n{url}", "critical", _incident(row), payload={"guard": guard}),
    )
    return channels


def resolve(tx: Tx, scope: Scope, row: AnyRow, news: str | None = None) -> None:
    event = "guard.resumed" if row.status == "running" else "guard.finished"
    news = news or (f"the watch ended as {row.outcome}" if row.outcome else "the guard is back")
    alerts.clear(tx, scope, "deployment", [row.id], None, news, status=row.status)
    title, payload = f"{_subject(row)}: {news}", {"guard": _summary(row)}
    announce(
        tx,
        scope,
        row.paged_channels,
        Notification(event, title, row.reason or "", "info", _incident(row), True, payload),
    )


def _subject(row: AnyRow) -> str:
    return f"pitbird guard {row.name}" + (f", release {row.release}" if row.release else "")


def _incident(row: AnyRow) -> str:
    return f"pitbird/{row.guard}/{row.id}"


def _summary(row: AnyRow) -> dict[str, Any]:
    """With the keys that a guard's own notifications have."""
    return {
        "id": row.name,
        "release": row.release,
        "started_at": iso_time(row.started_at),
        "phase": row.phase,
        "outcome": row.outcome,
        "reason": row.reason,
        "decided_after_s": row.outline[-1].get("decided_after_s"),
        "record": f"/api/deployments/{row.id}/record",
        "deployment": row.id,
    }
