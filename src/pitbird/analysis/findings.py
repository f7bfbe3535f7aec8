"""What an analysis concludes, and how sure it is."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum


class Class(StrEnum):
    CORRECT = "PRESENT_AND_CORRECT"
    LATE = "LATE"
    EARLY = "EARLY"
    MISSING = "MISSING"
    WRONG = "WRONG"
    UNKNOWN = "UNKNOWN"


class Confidence(StrEnum):
    """From the surest down."""

    VERIFIED = "VERIFIED"
    INFERRED = "INFERRED"
    UNKNOWN = "UNKNOWN"


def weakest(confidences: Iterable[Confidence]) -> Confidence:
    return max(confidences, key=list(Confidence).index)


@dataclass(frozen=True, slots=True)
class Finding:
    """The class of one action or channel. Its confidence follows from its premises, so no rule can overstate it."""

    class_: Class
    evidence: str
    since: float
    """With `until`, the stretch of time that it is about."""
    until: float
    assumptions: tuple[str, ...] = ()
    """The premises that are not in the record."""
    delay: float | None = None
    """From the call for it until it came."""
    failed_at: float = 0
    """For a fault, the moment at which it became one."""

    @property
    def confidence(self) -> Confidence:
        if self.class_ is Class.UNKNOWN:
            return Confidence.UNKNOWN
        return Confidence.INFERRED if self.assumptions else Confidence.VERIFIED

    @property
    def is_fault(self) -> bool:
        return self.class_ not in (Class.CORRECT, Class.UNKNOWN)

    @property
    def is_absence(self) -> bool:
        """It was not there when it was due."""
        return self.class_ in (Class.LATE, Class.MISSING)

    def assuming(self, *assumptions: str) -> "Finding":
        """Empty ones are left out."""
        if self.class_ is Class.UNKNOWN:
            return self
        return replace(self, assumptions=tuple(dict.fromkeys(filter(None, (*self.assumptions, *assumptions)))))


def overall(findings: Sequence[Finding]) -> Finding:
    """Of the occasions of one element: the first fault, else the first doubt. It is correct only if all of them are."""
    if faults := [finding for finding in findings if finding.is_fault]:
        first = min(faults, key=lambda fault: fault.failed_at)
        more = f" It is the first of {len(faults)} faults." if len(faults) > 1 else ""
        return replace(first, evidence=first.evidence + more)
    if doubt := next((finding for finding in findings if finding.class_ is Class.UNKNOWN), None):
        return doubt
    slowest = max(findings, key=lambda finding: -1 if finding.delay is None else finding.delay)
    more = f" It was right on all {len(findings)} occasions." if len(findings) > 1 else ""
    assumptions = (assumption for finding in findings for assumption in finding.assumptions)
    return replace(slowest, evidence=slowest.evidence + more).assuming(*assumptions)


@dataclass(frozen=True, slots=True)
class Statement:
    """A design finding, or a step of the failure path."""

    id: str | None
    """The element that it is chiefly about."""
    text: str
    confidence: Confidence
