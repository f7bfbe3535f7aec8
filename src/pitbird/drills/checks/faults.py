"""The faults that a check is tried against, and what its verdict on one counts as."""

from dataclasses import dataclass
from enum import StrEnum

from pitbird.checks.result import Result
from pitbird.reasons import Status
from pitbird.reports.junit import is_failure


class Kind(StrEnum):
    words: str

    def __new__(cls, code: str, words: str) -> "Kind":
        kind = str.__new__(cls, code)
        kind._value_, kind.words = code, words
        return kind

    ERROR_STATUS = "error_status", "an error status"
    ERROR_PAGE = "error_page", "an error page with 200"
    EMPTY_BODY = "empty_body", "an empty body"
    WRONG_VALUE = "wrong_value", "a wrong JSON value"
    MISSING_VALUE = "missing_value", "a missing JSON value"
    SIGN_IN_ELSEWHERE = "sign_in_other_host", "a redirect to sign in on another host"
    SIGN_IN_HERE = "sign_in_same_host", "a redirect to sign in on the same host"
    SLOW = "slow", "a slow answer"
    EXPIRING = "expiring_certificate", "an expiring certificate"
    MISSING_BUNDLE = "missing_bundle", "a missing bundle"
    FAILING_CALL = "failing_call", "a failing API call"


@dataclass(frozen=True, slots=True)
class Fault:
    kind: Kind
    step: int | None = None
    """Of a `steps` check, from 1."""
    subject: str = ""
    """Which value or call, or how slow. It is safe to show."""

    @property
    def words(self) -> str:
        where = f"step {self.step}: " if self.step else ""
        return where + self.kind.words + (f" ({self.subject})" if self.subject else "")


class Outcome(StrEnum):
    CAUGHT = "caught"
    WARNED = "warned"
    MISSED = "missed"
    UNKNOWN = "unknown"


def passes(result: Result) -> bool:
    """Whether `pitbird check` would exit 0."""
    return result.status is not Status.UNKNOWN and not is_failure(result.to_json(""), strict=False)


def outcome_of(faulted: Result, real: Result) -> Outcome:
    if faulted.status is Status.UNKNOWN:
        return Outcome.UNKNOWN
    if not passes(faulted):
        return Outcome.CAUGHT
    # A warning that the real answer has too says nothing of the fault.
    return Outcome.WARNED if faulted.status is Status.DEGRADED and faulted.reason is not real.reason else Outcome.MISSED
