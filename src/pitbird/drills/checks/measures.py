"""The two faults that the engine judges for any type of check: time, and certificates."""

import math
import time
from collections.abc import Iterator
from dataclasses import replace

from pitbird.drills.checks.additions import Addition
from pitbird.egress.certificates import Certificate
from pitbird.reasons import Failure, Reason

_DAY = 86400
_LEAST_DELAY_S, _LEAST_LIMIT_S = 5, 2
_DAYS_LEFT, _DAYS_EXPECTED = 3, 7


def delay_for(seconds: float) -> int:
    """How much later a slow answer comes, for a check that really took this long."""
    return max(_LEAST_DELAY_S, math.ceil(10 * seconds))


def require_in_time(seconds: float, timeout: float) -> None:
    """Stands for the deadline, which nobody waits for in a drill."""
    if seconds > timeout:
        raise Failure(Reason.TIMEOUT, "no answer would have come in time")


def time_limits(seconds: float, least: int = _LEAST_LIMIT_S) -> Iterator[Addition]:
    yield Addition({"duration": {"lt": f"{max(least, math.ceil(3 * seconds))}s"}})


def near_its_end(certificate: Certificate) -> Certificate:
    """The same lifetime, begun earlier."""
    ends_at = time.time() + min(_DAYS_LEFT, _lifetime_days(certificate) / 12) * _DAY
    return replace(certificate, starts_at=ends_at - _lifetime_days(certificate) * _DAY, ends_at=ends_at)


def day_limits(certificate: Certificate) -> Iterator[Addition]:
    """Well below the third of its life at which a certificate is usually renewed."""
    yield Addition({"cert_days": {"gt": min(_DAYS_EXPECTED, float(f"{_lifetime_days(certificate) / 6:.2g}"))}})


def _lifetime_days(certificate: Certificate) -> float:
    return (certificate.ends_at - certificate.starts_at) / _DAY
