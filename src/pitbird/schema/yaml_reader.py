"""YAML 1.2 into plain data, within limits.

Only libyaml's parser is used, which is quick. PyYAML's own reading of scalars is YAML 1.1, in which `23:00` is 1380.
"""

import re
from collections.abc import Callable
from typing import Any

import yaml

from pitbird.fields import MAX_DEPTH, Bare, is_deeper_than
from pitbird.schema.syntax import TYPOGRAPHIC_OR_MEANT, is_in_typographic_quotes

MAX_VALUES = 5_000_000
TOO_DEEP = f"nested more than {MAX_DEPTH} levels deep"

_WORDS: dict[str, Bare | None] = dict.fromkeys(("", "~", "null", "Null", "NULL")) | {
    word: Bare(word) for word in ("true", "True", "TRUE", "false", "False", "FALSE")
}
_NUMBER = re.compile(r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?")
_MERGE_KEY = "<<"
# With stray quotes in their text, these would hold for ever. Any other matcher fails, and shows them.
_NEGATIONS = frozenset({"not_equals", "not_contains", "not_matches"})


def read_yaml(content: bytes, report: Callable[[int, str], None]) -> Any:
    """`report` gets the line and the message of each mistake that does not stop the reading."""
    return _Builder(content, report).document()


class Refusal(Exception):
    def __init__(self, event: Any, message: str) -> None:
        super().__init__(message)
        self.line: int = event.start_mark.line + 1


class _Builder:
    """Builds data from parser events, counting what aliases would expand to."""

    def __init__(self, content: bytes, report: Callable[[int, str], None]) -> None:
        self._next: Any = yaml.CBaseLoader(content).get_event
        self._report = report
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._count = 0

    def document(self) -> Any:
        data = None
        self._next()
        while type(start := self._next()) is not yaml.StreamEndEvent:
            value = self._value(self._next(), 0)
            self._next()
            if value is not None and data is not None:
                raise Refusal(start, "a second document starts here; join the two, or remove the `---`")
            data = data if value is None else value
        return data

    def _value(self, event: Any, depth: int) -> Any:
        kind, count_before = type(event), self._count
        self._count += 1
        if kind is yaml.ScalarEvent:
            value = event.value
            if event.tag is not None:
                if not event.tag.startswith("tag:yaml.org"):
                    raise Refusal(event, "an unquoted `!` starts a YAML tag; put the value in quotes")
            elif event.implicit[0]:
                if value in _WORDS:
                    value = _WORDS[value]
                elif value[0] <= "9" and _NUMBER.fullmatch(value):
                    value = Bare(value)
        elif kind is yaml.AliasEvent:
            return self._alias(event, depth)
        elif depth >= MAX_DEPTH:
            raise Refusal(event, TOO_DEEP)
        elif kind is yaml.MappingStartEvent:
            value = self._mapping(depth + 1)
        else:
            value = []
            while type(item := self._next()) is not yaml.SequenceEndEvent:
                value.append(self._value(item, depth + 1))
        if event.anchor is not None:
            self._anchors[event.anchor] = (value, self._count - count_before)
        return value

    def _alias(self, event: Any, depth: int) -> Any:
        if event.anchor not in self._anchors:
            raise Refusal(event, "an unquoted `*` names an anchor, and none above has this name")
        value, count = self._anchors[event.anchor]
        self._count += count
        if self._count > MAX_VALUES:
            raise Refusal(event, f"aliases expand to more than {MAX_VALUES:,} values")
        if depth + count > MAX_DEPTH and is_deeper_than(value, MAX_DEPTH - depth):
            raise Refusal(event, TOO_DEEP)
        return value

    def _mapping(self, depth: int) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        inherited: dict[str, Any] = {}
        while type(key := self._next()) is not yaml.MappingEndEvent:
            if type(key) is not yaml.ScalarEvent:
                raise Refusal(key, "a key must be plain text; put it in quotes")
            name, value = key.value, self._value(event := self._next(), depth)
            if name in _NEGATIONS and is_in_typographic_quotes(value) and not getattr(event, "style", True):
                self._report(event.start_mark.line + 1, f"{name}: {TYPOGRAPHIC_OR_MEANT}")
            if name in mapping:
                self._report(key.start_mark.line + 1, f"duplicate key {name!r}")  # type: ignore[union-attr]
            elif name == _MERGE_KEY and key.implicit[0]:
                for source in value if isinstance(value, list) else [value]:
                    if not isinstance(source, dict):
                        raise Refusal(key, "`<<` takes a map, or a list of maps")
                    inherited = source | inherited
            else:
                mapping[name] = value
        return inherited | mapping if inherited else mapping
