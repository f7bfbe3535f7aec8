"""Findings, and the one number that they come to."""

from collections.abc import Iterable
from enum import StrEnum
from typing import Annotated

from pydantic import Field

from pitbird.drift.trace import Closed

LOGIN_WEIGHT = 1.2
CRITICAL_FROM, WARNING_FROM = 60, 20

Severity = Annotated[int, Field(ge=0, le=100)]


class Type(StrEnum):
    OUTCOME = "outcome"
    REDIRECT = "redirect"
    STEP_SHAPE = "step_shape"
    DOM = "dom"
    TIMING = "timing"


class Level(StrEnum):
    HEALTHY = "healthy"
    WARNING = "warning"
    CRITICAL = "critical"


class Finding(Closed):
    type: Type
    severity: Severity
    message: str
    """One of our own sentences."""


class Drift(Closed):
    severity: Severity
    level: Level
    findings: tuple[Finding, ...]
    """The most severe first."""


def score(findings: Iterable[Finding], *, is_login: bool) -> Drift:
    ranked = tuple(sorted(findings, key=lambda finding: -finding.severity))
    severity = min(100, round(ranked[0].severity * (LOGIN_WEIGHT if is_login else 1))) if ranked else 0
    level = (
        Level.CRITICAL if severity >= CRITICAL_FROM else Level.WARNING if severity >= WARNING_FROM else Level.HEALTHY
    )
    return Drift(severity=severity, level=level, findings=ranked)
