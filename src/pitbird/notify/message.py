"""What is to be said, whatever the channel."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal
from uuid import uuid4

from pitbird.masking import Masker

Severity = Literal["critical", "error", "warning", "info"]

_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


@dataclass(frozen=True, slots=True)
class Notification:
    event: str
    """Such as `guard.page`."""
    title: str
    text: str = ""
    """Plain text. No channel reads markup or mentions into it."""
    severity: Severity = "critical"
    """`info` is news, and opens no incident."""
    dedup_key: str | None = None
    """The same for everything that is said of one incident."""
    resolves: bool = False
    """The incident of `dedup_key` is over."""
    payload: Mapping[str, Any] = field(default_factory=dict)
    """JSON for machines: the other keys of a webhook's body."""
    delivery_id: str = field(default_factory=lambda: f"msg_{uuid4().hex}")
    """Lets a receiver recognise a retry. Letters, digits, `_` and `-`."""
    unsubscribe_url: str | None = None
    """For a mail program's own button, which posts to it."""

    @property
    def headline(self) -> str:
        """The title as one printable line, never empty."""
        return _UNPRINTABLE.sub("\ufffd", " ".join(self.title.split())) or self.event

    @property
    def body(self) -> str:
        return printable(self.text)

    def masked(self, masker: Masker) -> "Notification":
        title, text, payload = _masked([self.title, self.text, self.payload], masker)
        return replace(self, title=title, text=text, payload=payload)


def _masked(value: Any, masker: Masker) -> Any:
    if isinstance(value, str):
        return masker.mask(value)
    if isinstance(value, Mapping):
        return {key: _masked(item, masker) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [_masked(item, masker) for item in value]
    return value


def printable(text: str) -> str:
    """With plain line ends, and no other control characters."""
    return _UNPRINTABLE.sub("\ufffd", "\n".join(text.splitlines())).strip()


def shortened(text: str, most_bytes: int) -> str:
    """Counted in UTF-8, which is within a limit however the service counts characters."""
    encoded = text.encode()
    return text if len(encoded) <= most_bytes else encoded[: most_bytes - 3].decode(errors="ignore") + "…"
