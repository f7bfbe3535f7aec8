"""Keeps secret values out of everything that pitbird prints, stores or sends to people."""

import json
import re
from base64 import b64encode
from collections.abc import Iterator
from urllib.parse import quote, quote_plus

MASK = "***"
# Anything shorter, such as a port or "1", is masked only as a word of its own, or no message would stay readable.
_SHORTEST_MASKED_ANYWHERE = 6


class Masker:
    def __init__(self) -> None:
        self._secrets: set[str] = set()
        self._forms: list[str] | None = None

    def add(self, secret: str) -> None:
        if secret.strip() and secret not in self._secrets:
            self._secrets.add(secret)
            self._forms = None

    def mask(self, text: str) -> str:
        """Mask before shortening a text: half a secret is no longer recognised."""
        if self._forms is None:
            forms = {form for secret in self._secrets for form in _forms_of(secret)}
            self._forms = sorted(forms, key=len, reverse=True)
        for form in self._forms:
            if form not in text:
                continue
            if len(form) >= _SHORTEST_MASKED_ANYWHERE:
                text = text.replace(form, MASK)
            else:
                text = re.sub(rf"(?<![^\W_]){re.escape(form)}(?![^\W_])", MASK, text)
        return text


def _forms_of(secret: str) -> Iterator[str]:
    raw = secret.encode(errors="replace")
    yield from (secret, secret.strip(), secret.lower(), repr(secret)[1:-1])
    for escaped in (json.dumps(secret)[1:-1], json.dumps(secret, ensure_ascii=False)[1:-1]):
        yield from (escaped, escaped.replace("/", "\\/"))
    for encoded in (quote(raw, safe=""), quote(raw), quote_plus(raw), quote(raw, safe="!#$%&'()*+,/:;=?@[]")):
        yield from (encoded, re.sub("%[0-9A-F]{2}", lambda escape: escape[0].lower(), encoded))
    for encoded in _base64_forms(raw):
        yield from (encoded, encoded.replace("+", "-").replace("/", "_"))


def _base64_forms(raw: bytes) -> Iterator[str]:
    """Inside a longer text, such as `user:password`, a value's base64 depends on its offset modulo three."""
    yield b64encode(raw).decode()
    for offset in range(3):
        first, last = (offset * 8 + 5) // 6, (offset + len(raw)) * 8 // 6
        middle = b64encode(bytes(offset) + raw).decode()[first:last]
        if len(middle) >= _SHORTEST_MASKED_ANYWHERE:
            yield middle
