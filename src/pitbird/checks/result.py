"""One execution of a check."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pitbird.egress.certificates import Certificate
from pitbird.egress.messages import Response, Timings
from pitbird.egress.stalls import Span
from pitbird.reasons import Reason, Status

Facts = tuple[float, int, float, int, bool]
"""When the first certificate ends, and the HTTP status, version, redirects and whether it was TLS. 0 is none."""


@dataclass(slots=True)
class Result:
    reason: Reason
    message: str
    timings: Timings | None = None
    certificates: tuple[Certificate, ...] = ()
    response: Response | None = None
    """The last HTTP answer, for callers that read more from it. It is not masked, and never stored."""
    duration: float | None = None
    """Seconds. The engine measures it, unless the probe has, to leave out time spent waiting."""
    details: dict[str, Any] | None = None
    """What this type of check adds to the JSON, already masked."""
    kept_facts: Facts | None = None
    """For a result that has lost its response."""
    timed: Sequence[Span] = ()
    """When `duration` was measured, if not all through the run. A stall at another time has not added to it."""

    def drop_response(self) -> None:
        self.kept_facts, self.response = self.facts(), None

    def facts(self) -> Facts | None:
        """For metrics."""
        if self.kept_facts or not (self.response or self.certificates):
            return self.kept_facts
        ends_at = min([one.ends_at for one in self.certificates]) if self.certificates else 0.0
        if last := self.response:
            return ends_at, last.status, last.version, last.redirects, last.url.origin.scheme == "https"
        return ends_at, 0, 0.0, 0, False

    @property
    def status(self) -> Status:
        return self.reason.status

    def to_json(self, check_id: str) -> dict[str, Any]:
        timings = self.timings
        row = {
            "id": check_id,
            "status": self.reason.status,
            "reason": self.reason,
            "message": self.message,
            "duration_ms": _milliseconds(self.duration or 0.0),
            "timings": {
                "dns_ms": _milliseconds(timings.dns),
                "connect_ms": _milliseconds(timings.connect),
                "tls_ms": _milliseconds(timings.tls),
                "first_byte_ms": _milliseconds(timings.first_byte),
            }
            if timings
            else {},
        }
        return row | self.details if self.details else row


def _milliseconds(seconds: float) -> float:
    return int(seconds * 100_000 + 0.5) / 100
