"""Reads a YAML 1.2 or JSON file into plain data, and finds the line of any place in it.

Only libyaml's parser is used, which is quick. PyYAML's own reading of scalars is YAML 1.1, in which `23:00` is 1380.
"""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import yaml

from pitbird.errors import InputError
from pitbird.fields import Bare
from pitbird.units import format_size

MAX_BYTES = 64_000_000
MAX_DEPTH = 64
MAX_VALUES = 5_000_000

_WORDS: dict[str, Bare | None] = dict.fromkeys(("", "~", "null", "Null", "NULL")) | {
    word: Bare(word) for word in ("true", "True", "TRUE", "false", "False", "FALSE")
}
_NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?")
_MERGE_KEY = "<<"
_TOO_DEEP = f"nested more than {MAX_DEPTH} levels deep"
_VALUE_WITH_REFERENCE = re.compile(
    r"""(?:: +|[\[,] *)([^\s"'\[{,](?:(?!: )[^"'{},\[\]])*?(?<=\$)\{\w+\}(?:\$\{\w+\}|[^{},\[\]])*)"""
)

Place = Sequence[str | int]


@dataclass(frozen=True, order=True)
class Problem:
    line: int
    message: str


class DocumentError(InputError):
    def __init__(self, path: Path, problems: Sequence[Problem]) -> None:
        lines = (f"{path}:{problem.line}: {problem.message}" for problem in sorted(set(problems)))
        super().__init__("\n".join(lines), code="invalid_file")


class Document:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.problems: list[Problem] = []
        """Mistakes that did not stop the reading, to be shown together with those that validation finds."""
        self._content = _read(path)
        self.data = self._parse_json() if path.suffix.lower() == ".json" else self._parse_yaml(self._content)

    def add_problem(self, place: Place, message: str) -> None:
        where = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in place).removeprefix(".")
        self.problems.append(Problem(self._line_of(place), f"{where}: {message}" if where else message))

    def raise_problems(self) -> None:
        if self.problems:
            raise DocumentError(self.path, self.problems)

    def _stop(self, line: int, message: str) -> DocumentError:
        return DocumentError(self.path, [*self.problems, Problem(line, message)])

    def _parse_json(self) -> Any:
        repeats_a_key = False

        def to_map(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
            nonlocal repeats_a_key
            mapping = dict(pairs)
            if len(mapping) == len(pairs):
                return mapping
            repeats_a_key = True
            return dict(reversed(pairs))  # As in YAML, the first stands and the second is the mistake.

        try:
            data = json.loads(self._content, object_pairs_hook=to_map, parse_int=Bare, parse_float=Bare)
        except json.JSONDecodeError as error:
            raise self._stop(error.lineno, f"not valid JSON: {error.msg}") from None
        except UnicodeDecodeError as error:
            raise self._not_unicode(error.start) from None
        except RecursionError:
            raise self._stop(1, _TOO_DEEP) from None
        if repeats_a_key or _is_deeper_than(data, MAX_DEPTH):
            self._parse_yaml(self._for_locating)  # JSON is YAML too, and that reader knows the lines.
        return data

    def _parse_yaml(self, content: bytes) -> Any:
        try:
            return _Builder(content, self.problems).document()
        except yaml.MarkedYAMLError as error:
            assert error.problem_mark
            raise self._stop(error.problem_mark.line + 1, self._explain(error, error.problem_mark.line)) from None
        except yaml.reader.ReaderError as error:
            raise self._not_unicode(error.position) from None

    def _not_unicode(self, position: int) -> DocumentError:
        line = self._content.count(b"\n", 0, position) + 1
        return self._stop(line, "holds a byte that is not UTF-8 text; save the file as UTF-8")

    def _explain(self, error: yaml.MarkedYAMLError, line_index: int) -> str:
        line = b"".join(self._content.splitlines()[line_index : line_index + 1]).decode(errors="replace")
        if "flow" in (error.context or "") and (unquoted := _VALUE_WITH_REFERENCE.search(line)):
            return f'a reference inside braces or brackets needs quotes: "{unquoted[1].strip()}"'
        if "\t" in line[: len(line) - len(line.lstrip())]:
            return "indented with a tab; YAML takes only spaces"
        if isinstance(error, _Refusal):
            return str(error.problem)
        started = f" ({error.context} that starts on line {error.context_mark.line + 1})" if error.context_mark else ""
        return f"not valid YAML: {error.problem}{started}"

    @property
    def _for_locating(self) -> bytes:
        # libyaml refuses the surrogate pairs with which JSON spells an emoji.
        return re.sub(rb"\\u[dD]", rb"\\u0", self._content)

    @cached_property
    def _root(self) -> yaml.Node | None:
        try:
            return next(yaml.compose_all(self._for_locating, yaml.CBaseLoader), None)
        except yaml.YAMLError:
            return None

    @cached_property
    def _keys(self) -> dict[int, dict[str, tuple[yaml.Node, yaml.Node]]]:
        return {}

    def _line_of(self, place: Place) -> int:
        """The line of the deepest part of `place` that the file spells out."""
        node, line = self._root, 0
        for part in place:
            if isinstance(node, yaml.SequenceNode) and isinstance(part, int) and part < len(node.value):
                marked = node = node.value[part]
            elif isinstance(node, yaml.MappingNode) and part in self._entries(node):
                marked, node = self._entries(node)[str(part)]
            else:
                break
            line = marked.start_mark.line
        return line + 1

    def _entries(self, node: yaml.MappingNode) -> dict[str, tuple[yaml.Node, yaml.Node]]:
        if id(node) not in self._keys:
            self._keys[id(node)] = {key.value: (key, value) for key, value in reversed(node.value)}
        return self._keys[id(node)]


def _read(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.", code="invalid_file") from None
    if len(content) > MAX_BYTES:
        raise InputError(f"{path} is larger than {format_size(MAX_BYTES)}.", code="invalid_file")
    return content


def _is_deeper_than(data: Any, depth: int) -> bool:
    level = [data]
    for _ in range(depth + 1):
        level = [
            item
            for value in level
            if isinstance(value, (dict, list))
            for item in (value.values() if isinstance(value, dict) else value)
        ]
    return bool(level)


class _Refusal(yaml.MarkedYAMLError):
    def __init__(self, event: Any, problem: str) -> None:
        super().__init__(problem=problem, problem_mark=event.start_mark)


class _Builder:
    """Builds data from parser events, counting what aliases would expand to."""

    def __init__(self, content: bytes, problems: list[Problem]) -> None:
        self._next: Any = yaml.CBaseLoader(content).get_event
        self._problems = problems
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._count = 0

    def document(self) -> Any:
        data = None
        self._next()
        while type(start := self._next()) is not yaml.StreamEndEvent:
            value = self._value(self._next(), 0)
            self._next()
            if value is not None and data is not None:
                raise _Refusal(start, "a second document starts here; join the two, or remove the `---`")
            data = data if value is None else value
        return data

    def _value(self, event: Any, depth: int) -> Any:
        kind, count_before = type(event), self._count
        self._count += 1
        if kind is yaml.ScalarEvent:
            value = event.value
            if event.tag is not None:
                if not event.tag.startswith("tag:yaml.org"):
                    raise _Refusal(event, "an unquoted `!` starts a YAML tag; put the value in quotes")
            elif event.implicit[0]:
                if value in _WORDS:
                    value = _WORDS[value]
                elif value[0] <= "9" and _NUMBER.fullmatch(value):
                    value = Bare(value)
        elif kind is yaml.AliasEvent:
            return self._alias(event, depth)
        elif depth >= MAX_DEPTH:
            raise _Refusal(event, _TOO_DEEP)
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
            raise _Refusal(event, "an unquoted `*` names an anchor, and none above has this name")
        value, count = self._anchors[event.anchor]
        self._count += count
        if self._count > MAX_VALUES:
            raise _Refusal(event, f"aliases expand to more than {MAX_VALUES:,} values")
        if depth + count > MAX_DEPTH and _is_deeper_than(value, MAX_DEPTH - depth):
            raise _Refusal(event, _TOO_DEEP)
        return value

    def _mapping(self, depth: int) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        inherited: dict[str, Any] = {}
        while type(key := self._next()) is not yaml.MappingEndEvent:
            if type(key) is not yaml.ScalarEvent:
                raise _Refusal(key, "a key must be plain text; put it in quotes")
            name, value = key.value, self._value(self._next(), depth)
            if name in mapping:
                self._problems.append(Problem(key.start_mark.line + 1, f"duplicate key {name!r}"))  # type: ignore[union-attr]
            elif name == _MERGE_KEY and key.implicit[0]:
                for source in value if isinstance(value, list) else [value]:
                    if not isinstance(source, dict):
                        raise _Refusal(key, "`<<` takes a map, or a list of maps")
                    inherited = source | inherited
            else:
                mapping[name] = value
        return inherited | mapping if inherited else mapping
