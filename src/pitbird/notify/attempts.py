"""What a channel is given for one attempt, and what it gives back."""

from dataclasses import dataclass
from typing import Literal

from pitbird.egress.http import HttpClient
from pitbird.egress.network import Network
from pitbird.references import References


@dataclass(frozen=True, slots=True)
class Route:
    network: Network
    http: HttpClient
    references: References
    timeout: float = 15.0
    """One deadline for the whole attempt."""


@dataclass(frozen=True, slots=True)
class Attempt:
    status: Literal["delivered", "skipped", "failed"]
    """`skipped`: the channel has no use for such a notification."""
    error: str | None = None
    retry_after: float | None = None
    """The fewest seconds to wait before trying again. None if that would not help."""
    may_have_arrived: bool = True
    """False only if the receiver certainly saw nothing of it."""


DELIVERED = Attempt("delivered")
SKIPPED = Attempt("skipped", may_have_arrived=False)
