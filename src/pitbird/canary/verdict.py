"""From evidence to alerts and a verdict. Nothing here reads a clock, a file or the network."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from pitbird.canary.evidence import Check, Message, Observation
from pitbird.canary.target import Target
from pitbird.egress.urls import Url
from pitbird.units import counted

SLOW_S = 10.0

_SIGN_IN_WALLS = (401, 403)
# What differs each time that one and the same message is logged: a query, a time, a UUID, a request's id.
_VARYING = re.compile(
    r"\?[^\s)]+|\b\d\d?:\d\d:\d\d(?:\.\d+)?|\d{4}-\d\d-\d\dT[\d:.]+|\b[0-9a-f]{8}-[0-9a-f-]{27}\b"
    r"|\b[0-9a-f]{16,}\b|\d{10,}|\b\d+(?:\.\d+)? ?ms\b"
)


class Verdict(StrEnum):
    HEALTHY = "HEALTHY"
    DEGRADED = "DEGRADED"
    BROKEN = "BROKEN"
    INCONCLUSIVE = "INCONCLUSIVE"


class Severity(StrEnum):
    CRITICAL = "CRITICAL"
    HIGH = "HIGH"
    MEDIUM = "MEDIUM"


class Alert(NamedTuple):
    check: int
    severity: Severity
    message: str


@dataclass(frozen=True, slots=True)
class Judgement:
    verdict: Verdict
    reasons: tuple[str, ...]
    alerts: tuple[Alert, ...]
    errors: tuple[Message, ...]
    """Each once, uncaught exceptions included."""
    warnings: tuple[Message, ...]
    doubts: tuple[str, ...]
    """What kept the run from telling, whatever the verdict."""


def judge(checks: Sequence[Check], target: Target, max_errors: int, interrupted_by: str | None = None) -> Judgement:
    alerts: list[Alert] = []
    known: dict[tuple[str, str], Message] = {}
    doubts = [f"the run was interrupted by {interrupted_by}"] if interrupted_by else []
    for check in checks:
        if reason := doubt(check.seen, target):
            doubts.append(reason)
        if _is_filtered(check.seen, target):
            continue
        alerts += (Alert(check.number, *alert) for alert in _alerts(check.seen, target))
        for message in check.seen.messages:
            if (key := (message.kind, _VARYING.sub("", message.text))) not in known:
                known[key] = message
                if message.kind != "warning":
                    alerts.append(Alert(check.number, Severity.HIGH, message.text))
    errors = tuple(message for message in known.values() if message.kind != "warning")
    warnings = tuple(message for message in known.values() if message.kind == "warning")
    candidates = {
        Verdict.BROKEN: list(_why_broken(alerts, errors, max_errors)),
        Verdict.INCONCLUSIVE: doubts if checks or doubts else ["no check was made"],
        Verdict.DEGRADED: list(_why_degraded(checks, alerts, len(errors), len(warnings), max_errors)),
    }
    verdict = next((verdict for verdict, reasons in candidates.items() if reasons), Verdict.HEALTHY)
    reasons = tuple(dict.fromkeys(candidates.get(verdict, ())))
    return Judgement(verdict, reasons, tuple(alerts), errors, warnings, tuple(dict.fromkeys(doubts)))


def doubt(seen: Observation, target: Target) -> str | None:
    """Why this check cannot vouch for the target."""
    if seen.challenger:
        return f"{seen.challenger} showed a bot challenge in place of the page; let pitbird past it with --header"
    if _is_filtered(seen, target):
        return "the target limited our rate with status 429"
    if seen.url and not target.owns(seen.url.text):
        return f"redirects ended on another host, {seen.url.origin.host}; if that is right, say so with --expect-url"
    return seen.obstacle


def _is_filtered(seen: Observation, target: Target) -> bool:
    return bool(seen.challenger) or seen.status == 429 != target.expect_status


def _alerts(seen: Observation, target: Target) -> Iterator[tuple[Severity, str]]:
    if fault := _fault(seen, target):
        yield Severity.CRITICAL, fault
    if seen.seconds and seen.seconds > SLOW_S:
        yield Severity.MEDIUM, f"the response took {seen.seconds:.1f}s, which is over {SLOW_S:g}s"


def _fault(seen: Observation, target: Target) -> str | None:
    if not seen.url:
        return seen.no_answer
    is_elsewhere = not target.owns(seen.url.text)
    if seen.status != target.expect_status and not (is_elsewhere and seen.status in (200, *_SIGN_IN_WALLS)):
        where = "" if seen.url.text == target.url.text else f" from {target.shown(seen.url).partition('?')[0]}"
        return f"expected status {target.expect_status}, got {seen.status}{where}"
    if is_elsewhere:
        return None
    if target.expect_url and not _is_under(seen.url, target.expect_url):
        return f"expected to end at {target.shown(target.expect_url)}, but ended at {target.shown(seen.url)}"
    return seen.blank


def _is_under(url: Url, expected: Url) -> bool:
    start = expected.text.removesuffix("/")
    return url.text.startswith(start) and url.text[len(start) :][:1] in ("", "/", "?", "&")


def _why_broken(alerts: Sequence[Alert], errors: Sequence[Message], max_errors: int) -> Iterator[str]:
    yield from (alert.message for alert in alerts if alert.severity is Severity.CRITICAL)
    yield from (message.text for message in errors if message.kind == "exception")
    if len(errors) > max_errors:
        yield f"{counted(len(errors), 'console error')}, more than --max-errors {max_errors}"


def _why_degraded(
    checks: Sequence[Check], alerts: Sequence[Alert], errors: int, warnings: int, max_errors: int
) -> Iterator[str]:
    if slow := sum(alert.severity is Severity.MEDIUM for alert in alerts):
        yield f"{counted(slow, 'response')} took over {SLOW_S:g}s"
    if errors and 3 * errors >= 2 * max_errors:
        yield f"{counted(errors, 'console error')}, close to --max-errors {max_errors}"
    if warnings:
        yield counted(warnings, "console warning")
    yield from (check.seen.caveat for check in checks if check.seen.caveat)
