"""What one check saw. Its sentences are already masked."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Literal

from pitbird.egress.urls import Url

CHECK_TIMEOUT_S = 30.0


class Mode(StrEnum):
    FULL = "full"
    DEGRADED = "degraded"


@dataclass(frozen=True, slots=True)
class Message:
    kind: Literal["warning", "error", "exception"]
    text: str


@dataclass(frozen=True, slots=True)
class Observation:
    status: int | None = None
    url: Url | None = None
    """Where redirects ended."""
    seconds: float | None = None
    no_answer: str | None = None
    """Why there is no status, if the target is at fault."""
    obstacle: str | None = None
    """What kept the check from seeing all that it should have, through no fault of the target."""
    challenger: str | None = None
    """Whose bot challenge was shown in place of the page."""
    blank: str | None = None
    """Why a visitor has nothing to use, although the page came."""
    caveat: str | None = None
    """What makes the check degraded, such as a certificate that is about to expire."""
    is_page: bool = False
    messages: tuple[Message, ...] = ()
    picture: bytes | None = field(default=None, repr=False)


@dataclass(frozen=True, slots=True)
class Check:
    number: int
    at_s: float
    """From the start of the watch."""
    seen: Observation
    screenshot: str | None = None
    """A file in the report's folder."""


def is_page(url: Url, content_type: str) -> bool:
    """Whether a visitor is meant to see something. A health endpoint may well answer with no body."""
    return "html" in content_type.lower() or (not content_type and url.text == url.origin.text + "/")
