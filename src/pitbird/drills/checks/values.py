"""The values of a JSON answer that a drill spoils. They are chosen without regard to what the check expects."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from pitbird.drills.checks.steady import HEALTHY, is_name, words_in
from pitbird.masking import Masker

_MOST_VALUES = 3
# Any other object may be keyed by people or ids.
_HOLDERS = words_in("checks components data dependencies details health info result services status")
# Any other key may be null, or absent, in the next healthy answer.
_LASTING = ("id", "items", "results", "data", "status", "version", "count", "total", "name")
_TOKEN = re.compile(r"[^\s,:]")

Keys = tuple[str | int, ...]


@dataclass(frozen=True, slots=True)
class Value:
    keys: Keys
    state: str | bool | None
    """The value itself, if it says that something is healthy. Any other may change, or be private."""

    @property
    def path(self) -> str:
        return "$" + "".join(f".{key}" if str(key).isidentifier() else f"[{key!r}]" for key in self.keys)

    @property
    def expectation(self) -> dict[str, Any] | None:
        """What every healthy answer can be expected to meet, if anything."""
        if self.keys == (0, "id"):  # A list may be empty.
            return {"json": {"$[?!@.id || @.id == null]": {"exists": False}}}
        if self.state or (len(self.keys) == 1 and self.keys[0] in _LASTING):
            return {"json": {self.path: self.state or {"not_equals": None}}}
        return None

    def made_wrong(self, text: str) -> str:
        _, start, end = self._place_in(text)
        wrong = "error" if isinstance(self.state, str) else False
        return text[:start] + json.dumps(wrong if self.state else None) + text[end:]

    def removed(self, text: str) -> str:
        key_at, _, end = self._place_in(text)
        before, after = text[:key_at], text[end:].lstrip()
        return before + after[1:].lstrip() if after[0] == "," else before.rstrip().removesuffix(",") + text[end:]

    def _place_in(self, text: str) -> tuple[int, int, int]:
        """Where its key and its value start, and where it ends. The rest keeps its spelling, which `body` may test."""
        place = (0, _next_in(text, 0), 0)
        for key in self.keys:
            first = _next_in(text, place[1] + 1)
            place = (first, first, first) if key == 0 else dict(_members(text, first))[key]
        return place


def _members(text: str, at: int) -> Iterator[tuple[str | int, tuple[int, int, int]]]:
    read = json.JSONDecoder().raw_decode
    while text[at] != "}":
        key, key_end = read(text, at)
        start = _next_in(text, key_end)
        _, end = read(text, start)
        yield key, (at, start, end)
        at = _next_in(text, end)


def _next_in(text: str, at: int) -> int:
    found = _TOKEN.search(text, at)
    assert found
    return found.start()


def values_in(document: Any, masker: Masker) -> list[Value]:
    """Those that tell of health or, if there is none, one other."""
    is_list = isinstance(document, list) and document
    found = _walk(document[0], (0,)) if is_list else _walk(document, ())
    values = [value for value in found if masker.mask(value.path) == value.path]
    states = sorted((value for value in values if value.state), key=lambda value: (len(value.keys), value.path))
    return states[:_MOST_VALUES] or sorted(values, key=_rank)[:1]


def _rank(value: Value) -> tuple[int, int]:
    return len(value.keys), (*_LASTING, value.keys[-1]).index(value.keys[-1])


def _walk(node: Any, keys: Keys) -> Iterator[Value]:
    if not isinstance(node, dict):
        return
    may_descend = keys in ((), (0,)) or str(keys[-1]).lower() in _HOLDERS
    is_record = "id" in node or 0 in keys  # Such as an order or a job, whose state moves on.
    for key, item in sorted(node.items()):
        if item is None or not is_name(key) or not (may_descend or key.lower() in ("status", *HEALTHY)):
            continue
        is_state = item.lower() in HEALTHY if isinstance(item, str) else item is True and key.lower() in HEALTHY
        yield Value((*keys, key), item if is_state and not is_record else None)
        if may_descend and not is_record:
            yield from _walk(item, (*keys, key))
