"""The values of a JSON answer that a drill spoils. They are chosen without regard to what the check expects."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from pitbird.drills.checks.steady import HEALTHY, is_name, words_in
from pitbird.masking import Masker

_MOST_VALUES = 3
# Any other object may be keyed by people or ids.
_HOLDERS = words_in("checks components data dependencies details health info result services status")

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
    def expectation(self) -> dict[str, Any]:
        return {"json": {self.path: self.state or {"not_equals": None}}}

    def made_wrong(self, text: str) -> bytes:
        document = json.loads(text)
        wrong = "error" if isinstance(self.state, str) else False
        self._holder(document)[self.keys[-1]] = wrong if self.state else None
        return json.dumps(document).encode()

    def removed(self, text: str) -> bytes:
        document = json.loads(text)
        del self._holder(document)[self.keys[-1]]
        return json.dumps(document).encode()

    def _holder(self, document: Any) -> Any:
        for key in self.keys[:-1]:
            document = document[key]
        return document


def values_in(document: Any, masker: Masker) -> list[Value]:
    """Those that tell of health or, if there is none, one other."""
    is_list = isinstance(document, list) and document
    found = _walk(document[0], (0,)) if is_list else _walk(document, ())
    values = [value for value in found if masker.mask(value.path) == value.path]
    states = sorted((value for value in values if value.state and not is_list), key=lambda v: (len(v.keys), v.path))
    return states[:_MOST_VALUES] or [Value(value.keys, None) for value in values[:1]]


def _walk(node: Any, keys: Keys) -> Iterator[Value]:
    if not isinstance(node, dict):
        return
    may_descend = not keys or str(keys[-1]).lower() in _HOLDERS
    for key, item in sorted(node.items(), key=lambda pair: (not isinstance(pair[1], (list, dict)), pair[0])):
        if item is None or not is_name(key) or not (may_descend or key.lower() in ("status", *HEALTHY)):
            continue
        is_state = item.lower() in HEALTHY if isinstance(item, str) else item is True and key.lower() in HEALTHY
        yield Value((*keys, key), item if is_state else None)
        if may_descend:
            yield from _walk(item, (*keys, key))
