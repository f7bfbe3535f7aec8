"""The user's limits."""

import math
from dataclasses import dataclass
from typing import Literal

Source = Literal["probes", "metrics"]

PROBE_TIMEOUT_S = 5.0
"""The probe timeout that the judge allows for: a probe that hangs is counted this much after it was sent."""


@dataclass(frozen=True, slots=True)
class Policy:
    """Raises ValueError, with a sentence for the user, on a value that makes no sense."""

    rollback_above: float = 0.05
    """The error rate, as a fraction, above which a release is rolled back."""
    latency_above: float = 1.5
    """How many times its baseline the latency may be."""
    latency_margin_s: float = 0.05
    """Latency must also be at least this much above its baseline."""
    tolerate_s: float = 10.0
    """Trouble that lasts no longer is a blip, and never causes a rollback."""
    warmup_s: float = 20.0
    """For this long after the deploy, anything short of an outage is forgiven if it then passes."""
    max_rate: float = 10.0
    """Probes a second while the judge is suspicious."""

    def __post_init__(self) -> None:
        if not 0 < self.rollback_above < 1:
            raise ValueError("rollback_above must be above 0% and below 100%")
        if not 1 < self.latency_above < math.inf:
            raise ValueError("latency_above must be more than 1 times the baseline")
        if not 0 < self.max_rate < math.inf:
            raise ValueError("max_rate must be above 0")
        if not all(0 <= value < math.inf for value in (self.latency_margin_s, self.tolerate_s, self.warmup_s)):
            raise ValueError("tolerate, warmup and the latency margin must not be negative")

    def latency_limit(self, usual_s: float) -> float:
        return max(usual_s * self.latency_above, usual_s + self.latency_margin_s)
