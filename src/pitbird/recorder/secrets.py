"""Gives each secret a reference, and keeps it out of every text that is written."""

import re
from collections.abc import Collection, Iterator
from itertools import count
from urllib.parse import unquote, unquote_plus
from zlib import crc32

from pitbird.recorder.messages import Fingerprint, Step

_MEANINGS = {
    "PASSWORD": "the password that you typed",
    "SECRET": "the key or token that you typed",
    "TOTP": "the authenticator's seed (base32 or an otpauth:// URI), not a code",
    "URL_SECRET": "the password or token in an address that you opened",
    "SUCCESS_TEXT": "words that the page shows only when the flow has worked",
}
_SUFFIXES = {"password": "PASSWORD", "secret": "SECRET", "code": "TOTP"}
# A shorter password, such as "test", counts only as a word of its own.
_SHORTEST_FOUND_ANYWHERE = 6
_SECRET_IN_ADDRESS = re.compile(
    r"(^\w+://[^/?#:@]*:(?=[^/?#]*@)|[?&#;](?:[\w.%-]*?(?:pass(?:word|wd|phrase)?|pwd?|secret|token|api_?-?key|otp)"
    r"(?:%5D|\])?|key|sig|signature)=)((?<=:)[^/?#]+(?=@)|[^&#]+)",
    re.IGNORECASE,
)


class Variables:
    def __init__(self, flow_id: str, taken: Collection[str]) -> None:
        """A name in `taken` stands for something else already, perhaps another site's password."""
        self.meanings: dict[str, str] = {}
        self.was_repeated = False
        """Whether a typed secret turned up in another text."""
        stem = re.sub(r"[^A-Z0-9]+", "_", flow_id.upper()).strip("_")
        self._prefix = stem if stem[:1].isalpha() else f"FLOW_{stem}".rstrip("_")
        self._taken = taken
        self._names: dict[object, str] = {}
        self._typed: dict[Fingerprint, str] = {}

    def learn(self, steps: list[Step]) -> None:
        for step in steps:
            if step.secret and step.fingerprint:
                self._typed.setdefault(step.fingerprint, _SUFFIXES[step.secret])

    def for_step(self, step: Step) -> str:
        """The same password, typed twice, gets one name."""
        assert step.secret
        return self.reference(_SUFFIXES[step.secret], step.origin if step.secret == "code" else step.fingerprint)

    def reference(self, suffix: str, identity: object = None) -> str:
        identity = identity or suffix
        if identity not in self._names:
            names = (f"{self._prefix}_{suffix}" + (f"_{number}" if number > 1 else "") for number in count(1))
            name = next(name for name in names if name not in self._taken and name not in self.meanings)
            self._names[identity], self.meanings[name] = name, _MEANINGS[suffix]
        return f"${{{self._names[identity]}}}"

    def holds_secret(self, text: str) -> bool:
        return any(self._secrets_in(text))

    def text(self, text: str) -> str:
        """As a manifest must spell it."""
        for start, end, fingerprint in self._secrets_in(text):
            return self.text(text[:start]) + self._reference_to(fingerprint) + self.text(text[end:])
        return text.replace("${", "$${")

    def address(self, url: str) -> str:
        if named := _SECRET_IN_ADDRESS.search(url):
            value = unquote_plus(named[2])
            fingerprint = _fingerprint(value)
            is_typed = fingerprint in self._typed
            reference = self._reference_to(fingerprint) if is_typed else self.reference("URL_SECRET", fingerprint)
            return self._parts(url[: named.end(1)]) + reference + self.address(url[named.end() :])
        return self._parts(url)

    def _parts(self, url: str) -> str:
        origin, *rest = re.split(r"((?<![:/])/.*|[?#].*)", url, maxsplit=1) if re.match(r"\w+://", url) else ("", url)
        return origin + "".join(map(self._part, re.split(r"([/?&=#;])", self.text("".join(rest)))))

    def _part(self, part: str) -> str:
        spellings = (unquote(part), unquote_plus(part)) if "${" not in part else ()
        return next((self.text(spelling) for spelling in spellings if self.holds_secret(spelling)), part)

    def _reference_to(self, fingerprint: Fingerprint) -> str:
        self.was_repeated = True
        return self.reference(self._typed[fingerprint], fingerprint)

    def _secrets_in(self, text: str) -> Iterator[tuple[int, int, Fingerprint]]:
        for fingerprint in sorted(self._typed, reverse=True):
            for start in range(len(text) - fingerprint.length + 1):
                end = start + fingerprint.length
                is_in_a_word = text[start - 1 : start].isalnum() or text[end : end + 1].isalnum()
                if fingerprint.length < _SHORTEST_FOUND_ANYWHERE and is_in_a_word:
                    continue
                if _fingerprint(text[start:end]) == fingerprint:
                    yield start, end, fingerprint


def _fingerprint(text: str) -> Fingerprint:
    return Fingerprint(len(text), crc32(text.encode(errors="replace")))
