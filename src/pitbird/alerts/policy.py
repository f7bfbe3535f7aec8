"""The life of one alert, and who is told of it. Pure: the time is passed in."""

from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Literal, NamedTuple

from pitbird.alerts.troubles import Cause, Subject, Trouble
from pitbird.notify.message import Severity

OPENED, REMINDER, RESOLVED = "alert.opened", "alert.reminder", "alert.resolved"
RANKS: dict[str, int] = {"info": 0, "warning": 1, "error": 2, "critical": 3}

Turn = Literal["opened", "escalated", "acknowledged", "resolved"]


class State(StrEnum):
    OPEN = "open"
    ACKNOWLEDGED = "acknowledged"
    RESOLVED = "resolved"


@dataclass(frozen=True, slots=True)
class Alert:
    id: str
    subject: Subject
    cause: Cause
    severity: Severity
    """The highest that it has had, as is `level`."""
    level: int
    status: str
    message: str
    started_at: float
    unanswered_since: float
    told_at: float
    state: State = State.OPEN
    heard: tuple[str, ...] = ()
    """Every channel that was told of it, whatever the policy says now."""
    escalated: bool = False
    hushed_until: float | None = None
    acknowledged_at: float | None = None
    acknowledged_by: str | None = None
    resolved_at: float | None = None
    resolved_by: str | None = None
    """Only if a person did it."""
    comment: str | None = None


class Step(NamedTuple):
    alert: Alert
    turn: Turn | None = None
    """What a live page is to learn."""
    news: tuple[tuple[str, str], ...] = ()
    """Pairs of a channel and an event."""


def may_open(trouble: Trouble, *, dismissed_at: float | None, once_is_spent: bool) -> bool:
    """`dismissed_at` is the last manual resolve for this subject and cause."""
    is_old_news = dismissed_at is not None and trouble.at is not None and trouble.at < dismissed_at
    return not (once_is_spent or is_old_news)


def opened(alert_id: str, trouble: Trouble, now: float) -> Step:
    facts = (trouble.severity, trouble.level, trouble.status, trouble.message, trouble.since)
    alert = Alert(alert_id, trouble.subject, trouble.cause, *facts, unanswered_since=now, told_at=now)
    return _told(alert, "opened", OPENED, _audience(alert))


def observed(alert: Alert, trouble: Trouble, now: float, *, once_is_new: bool = False) -> Step:
    """Another bad run. It shows that the subject is watched again, so it ends a hush."""
    severity = max(alert.severity, trouble.severity, key=RANKS.__getitem__)
    is_worse = once_is_new or severity != alert.severity or trouble.level > alert.level
    alert = replace(alert, status=trouble.status, message=trouble.message, hushed_until=None)
    if not is_worse:
        return revised(alert, trouble.subject)
    if alert.state is State.ACKNOWLEDGED:
        alert = replace(alert, state=State.OPEN, unanswered_since=now, acknowledged_at=None, acknowledged_by=None)
    level = max(alert.level, trouble.level)
    alert = replace(alert, subject=trouble.subject, severity=severity, level=level, told_at=now, comment=None)
    return _told(alert, "opened", OPENED, _audience(alert))


def revised(alert: Alert, subject: Subject) -> Step:
    """The subject's name or policy may have changed. A channel that is new to an unanswered alert is told of it."""
    alert = replace(alert, subject=subject)
    if alert.state is not State.OPEN or alert.hushed_until:
        return Step(alert)
    return _told(alert, None, OPENED, tuple(channel for channel in _audience(alert) if channel not in alert.heard))


def acknowledged(alert: Alert, now: float, by: str, comment: str | None) -> Step:
    if alert.state is not State.OPEN:
        return Step(alert)
    alert = replace(alert, state=State.ACKNOWLEDGED, acknowledged_at=now, acknowledged_by=by, comment=comment)
    return Step(alert, "acknowledged")


def resolved(
    alert: Alert, now: float, comment: str | None, *, by: str | None = None, status: str | None = None
) -> Step:
    if alert.state is State.RESOLVED:
        return Step(alert)
    alert = replace(alert, state=State.RESOLVED, resolved_at=now, resolved_by=by, comment=comment)
    return Step(replace(alert, status=status or alert.status), "resolved", tuple((to, RESOLVED) for to in alert.heard))


def hushed(alert: Alert, until: float | None) -> Step:
    return Step(replace(alert, hushed_until=until))


def due_at(alert: Alert) -> float | None:
    """When `waited` next has something to say."""
    times = [time for time in (_reminder_at(alert), _escalation_at(alert)) if time is not None]
    return max(min(times), alert.hushed_until or 0) if times and alert.state is State.OPEN else None


def waited(alert: Alert, now: float) -> Step:
    """Time has passed. However many reminders a stopped server has missed, it sends one."""
    due, reminder_at, escalation_at = due_at(alert), _reminder_at(alert), _escalation_at(alert)
    if due is None or now < due:
        return Step(alert)
    channels: tuple[str, ...] = ()
    turn: Turn | None = None
    if escalation_at is not None and escalation_at <= now:
        alert, turn, channels = replace(alert, escalated=True), "escalated", alert.subject.policy.escalate_to
    if reminder_at is not None and reminder_at <= now:
        alert, channels = replace(alert, told_at=now), _audience(alert)
    return _told(alert, turn, REMINDER, channels)


def _reminder_at(alert: Alert) -> float | None:
    every = alert.subject.policy.remind_every
    return alert.told_at + every if every else None


def _escalation_at(alert: Alert) -> float | None:
    policy = alert.subject.policy
    if alert.escalated or policy.escalate_after is None or not policy.escalate_to:
        return None
    return alert.unanswered_since + policy.escalate_after


def _audience(alert: Alert) -> tuple[str, ...]:
    policy = alert.subject.policy
    return policy.notify + (policy.escalate_to if alert.escalated else ())


def _told(alert: Alert, turn: Turn | None, event: str, channels: tuple[str, ...]) -> Step:
    """The first thing that a channel hears of an alert is always that it opened."""
    news = tuple((channel, event if channel in alert.heard else OPENED) for channel in dict.fromkeys(channels))
    return Step(replace(alert, heard=tuple(dict.fromkeys(alert.heard + channels))), turn, news)
