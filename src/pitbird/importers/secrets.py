"""Keeps the source's secrets out of the manifest, and its other text from being read as references."""

import re
from secrets import token_hex
from typing import Any

from pitbird.importers.naming import Names, variable_name
from pitbird.masking import Masker
from pitbird.references import NAME_PATTERN
from pitbird.schema.credentials import credentials_in, replaced
from pitbird.schema.labels import secrets_in_url

ANY_MARK = f"<[0-9a-f]{{16}}:{NAME_PATTERN}>"

_URL_IN_A_NAME = re.compile(r"(?<!\S)\S*(?:://|\?)\S*")
_PATH = re.compile(r"(?:[^/?#]*://)?[^/?#]*([^?#]*)")
_LONG_SEGMENT = re.compile(r"(?<=/)[\w:-]{24,}(?=/|$)", re.ASCII)
_KNOWN_TOKEN = re.compile(r"(?i:[0-9a-f]{32,})|bot[0-9]+:.+")  # The second is Telegram's.
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_FEWEST_RUNS, _SHORTEST_STRETCH = 7, 12


def _tokens_in_path(url: str, hides_uuids: bool) -> list[str]:
    """As of a bot or a webhook. No name tells of them, so they are known by looking random."""
    segments = _LONG_SEGMENT.findall(path[1] if (path := _PATH.match(url)) else "")
    return [one for one in segments if (hides_uuids if _UUID.fullmatch(one) else _looks_random(one))]


def _looks_random(text: str) -> bool:
    """Words and numbers that are joined make few short runs of one kind of character."""
    runs = re.findall(r"[A-Z]?[a-z]{3,}|([A-Z]+|[a-z]+|[0-9]+)", text)
    is_unbroken = any(len(part) >= _SHORTEST_STRETCH for part in re.split("[-_:]", text))
    is_mixed = text.lower() != text != text.upper() and len(list(filter(None, runs))) >= _FEWEST_RUNS
    return bool(_KNOWN_TOKEN.fullmatch(text)) or (is_unbroken and is_mixed)


def masked(text: str, url: str, *, hides_uuids: bool) -> str:
    """Without the credentials of the URL."""
    masker = Masker()
    for secret in (*secrets_in_url(url), *_tokens_in_path(url, hides_uuids)):
        masker.add(secret)
    return masker.mask(text)


def masked_name(name: str, *, hides_uuids: bool = True) -> str:
    """People name a monitor after its URL, with all that is in it."""
    return _URL_IN_A_NAME.sub(lambda url: masked(url[0], url[0], hides_uuids=hides_uuids), name)


class Secrets:
    """An importer writes the source's text as it is, with a mark wherever a reference is to stand."""

    def __init__(self) -> None:
        self.values: dict[str, str] = {}
        self.masker = Masker()
        self.hides_uuids = True
        """One in a URL's path may be a mere id, but it is all that guards many a webhook."""
        self._names, self._nonce = Names("_"), token_hex(8)
        self._mark = re.compile(f"<{self._nonce}:({NAME_PATTERN})>")

    def from_environment(self, name: str) -> str:
        """A mark for a value that the source, too, left to the environment."""
        self._names.taken.add(name)
        return f"<{self._nonce}:{name}>"

    def keep(self, owner: str, label: str, value: str) -> str:
        """A mark for a secret that `with_references` would not find by itself."""
        return f"<{self._nonce}:{self._add(owner, label, value)}>"

    def holds_reference(self, text: str) -> bool:
        return self._nonce in text

    def shown(self, text: str) -> str:
        """For a name or a note, in which nothing is filled in."""
        return self._mark.sub(r"${\1}", text)

    def as_name(self, text: str) -> str:
        return masked_name(self.shown(text), hides_uuids=self.hides_uuids)

    def with_references(self, data: Any) -> Any:
        """Marks become references, and any other `${` becomes literal."""
        if isinstance(data, str):
            return self._mark.sub(r"${\1}", data.replace("${", "$${"))
        if isinstance(data, dict):
            return {self.with_references(key): self.with_references(item) for key, item in data.items()}
        return list(map(self.with_references, data)) if isinstance(data, (list, tuple)) else data

    def taken_out_of(self, owner: str, entry: dict[str, Any]) -> dict[str, Any]:
        """`entry` is `plain`. What a server would seal is what goes to `.env`."""
        found = credentials_in(entry)
        entry = replaced(entry, {place: f"${{{self._add(owner, place.label, value)}}}" for place, value in found})
        for request in entry.get("steps", [entry]):
            holder, key = (request["http"], "url") if isinstance(request.get("http"), dict) else (request, "http")
            for token in _tokens_in_path(holder.get(key, ""), self.hides_uuids):
                holder[key] = holder[key].replace(f"/{token}", f"/${{{self._add(owner, 'URL_PATH', token)}}}")
        return entry

    def _add(self, owner: str, label: str, value: str) -> str:
        name = self._names.take(variable_name(owner, label))
        self.values[name] = value
        self.masker.add(value)
        return name
