"""Findings, and the one number that they come to."""

from collections.abc import Iterable
from enum import StrEnum
from typing import Annotated, NamedTuple

from pydantic import Field

from pitbird.drift.trace import Closed

LOGIN_WEIGHT = 1.2
HIGHEST, CRITICAL_FROM, WARNING_FROM = 100, 60, 20

Severity = Annotated[int, Field(ge=0, le=HIGHEST)]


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


class Arithmetic(NamedTuple):
    worst: int
    weight: float

    @property
    def weighted(self) -> int:
        return round(self.worst * self.weight)

    @property
    def severity(self) -> int:
        return min(HIGHEST, self.weighted)


def score(findings: Iterable[Finding], *, is_login: bool) -> Drift:
    ranked = tuple(sorted(findings, key=lambda finding: -finding.severity))
    severity = Arithmetic(ranked[0].severity if ranked else 0, LOGIN_WEIGHT if is_login else 1).severity
    level = (
        Level.CRITICAL if severity >= CRITICAL_FROM else Level.WARNING if severity >= WARNING_FROM else Level.HEALTHY
    )
    return Drift(severity=severity, level=level, findings=ranked)


def arithmetic_of(drift: Drift) -> Arithmetic:
    """The weight is told from the result, since the flow's kind may have been edited after the run."""
    plain = Arithmetic(drift.findings[0].severity if drift.findings else 0, 1)
    return plain if plain.severity == drift.severity else plain._replace(weight=LOGIN_WEIGHT)
