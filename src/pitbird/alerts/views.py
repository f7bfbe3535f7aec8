"""Alerts and deliveries as the API and webhooks show them."""

from enum import StrEnum
from typing import Literal

from pitbird.alerts.policy import Alert, State
from pitbird.alerts.troubles import Cause, SubjectKind
from pitbird.db.views import Moment, View
from pitbird.installation.settings import Settings
from pitbird.notify.message import Severity


class DeliveryState(StrEnum):
    PENDING = "pending"
    DELIVERED = "delivered"
    SKIPPED = "skipped"
    FAILED = "failed"
    CANCELLED = "cancelled"


class AttemptView(View):
    number: int
    at: Moment
    outcome: Literal["sending", "interrupted", "delivered", "skipped", "failed"]
    error: str | None


class DeliveryView(View):
    id: str
    """The `delivery_id` that a receiver sees."""
    channel: str
    event: str
    title: str
    state: DeliveryState
    attempts: int
    error: str | None
    created_at: Moment
    finished_at: Moment | None
    next_attempt_at: Moment | None
    """When its channel is tried next. Earlier deliveries go first."""
    log: list[AttemptView]
    """The last attempts."""


class AlertFacts(View):
    id: str
    monitor: str | None
    """The monitor's id, if the subject is one."""
    subject_kind: SubjectKind
    subject_id: str
    name: str
    """The subject's."""
    status: str
    """The subject's, such as `down`."""
    state: State
    cause: Cause
    severity: Severity
    message: str
    started_at: Moment
    escalated: bool
    acknowledged_at: Moment | None
    acknowledged_by: str | None
    resolved_at: Moment | None
    resolved_by: str | None
    """Null if it ended by itself."""
    comment: str | None
    """What was said when it was acknowledged or resolved, or why it ended."""


class AlertView(AlertFacts):
    url: str
    """Its page in the web app."""


class AlertDetail(AlertView):
    deliveries: list[DeliveryView]
    """The last hundred, newest first."""


_COPIED = [name for name in AlertFacts.model_fields if name in Alert.__slots__]


def facts_of(alert: Alert) -> AlertFacts:
    kind, subject_id, name, _ = alert.subject
    monitor, copied = subject_id if kind == "monitor" else None, {field: getattr(alert, field) for field in _COPIED}
    return AlertFacts(monitor=monitor, subject_kind=kind, subject_id=subject_id, name=name, **copied)


def with_url(facts: AlertFacts, settings: Settings, project: str) -> AlertView:
    return AlertView(**dict(facts), url=settings.page_url(f"/alerts/{facts.id}", project))
