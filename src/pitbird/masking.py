"""Keeps secret values out of everything that pitbird prints, stores or sends to people."""

import html
import json
import re
from base64 import b64encode
from collections.abc import Iterator
from itertools import product
from urllib.parse import quote, quote_plus, unquote

MASK = "***"
KEPT_IN_URLS = "!$%&'()*+,/:;=?@[]^`{|}"
"""What pitbird, like a browser, does not escape in a URL."""
# Anything shorter, such as a port or "1", is masked only as a word of its own, or no message would stay readable.
_SHORTEST_MASKED_ANYWHERE = 6


class Masker:
    """Takes time in proportion to the text, however many secrets it knows."""

    def __init__(self, parent: "Masker | None" = None) -> None:
        """A `parent`'s secrets are masked too, and it does not learn this one's."""
        self._parent = parent
        self._secrets: set[str] = set()
        self._forms: set[str] = set()
        self._lengths_by_start: dict[str, set[int]] = {}
        self._short_forms: set[str] = set()

    def add(self, secret: str) -> None:
        if not secret.strip() or secret in self._secrets:
            return
        self._secrets.add(secret)
        for form in {form for part in _parts_of(secret) for form in _forms_of(part)}:
            if len(form) < _SHORTEST_MASKED_ANYWHERE:
                self._short_forms.add(form)
            else:
                self._forms.add(form)
                self._lengths_by_start.setdefault(form[:_SHORTEST_MASKED_ANYWHERE], set()).add(len(form))

    def mask(self, text: str) -> str:
        return self._masked(text, len(text)) if self._secrets or self._parent else text

    def occurs_in(self, text: str) -> bool:
        """Of this masker's own secrets. For a few secrets and a long text, it is much quicker than `mask`."""
        return any(form in text for form in self._forms) or any(self._short_spans(text))

    def excerpt(self, text: str, length: int) -> str:
        """Masks before it shortens, since half a secret is no longer recognised."""
        until = length + 1
        while len(masked := self._masked(text, until)) <= length and until < len(text):
            until *= 2
        return masked if len(masked) <= length else masked[:length] + "…"

    def _masked(self, text: str, until: int) -> str:
        """The start of the text. A secret that begins there is recognised, however far it goes on."""
        pieces, shown_from = [], 0
        for start, end in sorted(self._spans(text, until)):
            if start >= until:
                break
            if start >= shown_from:
                pieces += [text[shown_from:start], MASK]
            shown_from = max(shown_from, end)
        return "".join(pieces) + text[shown_from:until]

    def _spans(self, text: str, until: int) -> Iterator[tuple[int, int]]:
        if self._parent:
            yield from self._parent._spans(text, until)
        for start in range(min(until, len(text))) if self._forms else ():
            for length in tuple(self._lengths_by_start.get(text[start : start + _SHORTEST_MASKED_ANYWHERE], ())):
                if text[start : start + length] in self._forms:
                    yield start, start + length
        yield from self._short_spans(text[: until + _SHORTEST_MASKED_ANYWHERE])

    def _short_spans(self, text: str) -> Iterator[tuple[int, int]]:
        for form in tuple(self._short_forms):
            if form in text:
                word = rf"(?:(?<![^\W_])|(?<=%\w\w)){re.escape(form)}(?![^\W_])"
                yield from (found.span() for found in re.finditer(word, text))


def _parts_of(secret: str) -> Iterator[str]:
    """A URL is taken apart, tidied and redirected, so what in it may be a credential counts on its own."""
    yield secret
    url = re.fullmatch(r"\s*\w+://(?:([^/?#]*)@)?[^/?#]*([^#]*).*", secret, re.DOTALL)
    if url:
        user, _, password = (url[1] or "").partition(":")
        tokens = [piece for piece in re.split(r"[?&][^=&]*=|[/?&]", url[2]) if len(piece) >= _SHORTEST_MASKED_ANYWHERE]
        for part in filter(str.strip, [password or user, *tokens]):
            yield from (part, unquote(part))


def _forms_of(secret: str) -> Iterator[str]:
    raw = secret.encode(errors="replace")
    yield from (secret, secret.lower())
    for encoded in _base64_forms(raw):
        yield from (encoded, encoded.replace("+", "-").replace("/", "_"), quote(encoded, safe=""))
    if re.fullmatch(r"[\w.-]+", secret, re.ASCII):
        return
    yield from (secret.strip(), repr(secret)[1:-1], html.escape(secret, quote=False))
    for double, single in product(("&quot;", "&#34;"), ("&#x27;", "&#39;", "&#039;")):
        yield html.escape(secret).replace("&quot;", double).replace("&#x27;", single)
    for escaped in (json.dumps(secret)[1:-1], json.dumps(secret, ensure_ascii=False)[1:-1]):
        yield from (escaped, escaped.replace("/", "\\/"), re.sub("[<>&]", lambda c: f"\\u{ord(c[0]):04x}", escaped))
    for once in (quote(raw, safe=""), quote(raw), quote_plus(raw), quote(raw, safe=KEPT_IN_URLS)):
        yield from (once, quote(once, safe=""), re.sub("%[0-9A-F]{2}", lambda escape: escape[0].lower(), once))


def _base64_forms(raw: bytes) -> Iterator[str]:
    """Inside a longer text, such as `user:password`, a value's base64 depends on its offset modulo three."""
    yield b64encode(raw).decode()
    for offset in range(3):
        first, last = (offset * 8 + 5) // 6, (offset + len(raw)) * 8 // 6
        middle = b64encode(bytes(offset) + raw).decode()[first:last]
        if len(middle) >= _SHORTEST_MASKED_ANYWHERE:
            yield middle
