"""Reads a YAML 1.2 or JSON file into plain data, and finds the line of any place in it."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import yaml

from pitbird.decoding import decoded
from pitbird.errors import InputError
from pitbird.fields import MAX_DEPTH, Bare, is_deeper_than
from pitbird.schema.syntax import NOT_UNICODE, likely_cause
from pitbird.schema.tokens import EMBEDDED, TOKEN, lines_with_tokens, without_tokens
from pitbird.schema.yaml_reader import TOO_DEEP, Refusal, read_yaml
from pitbird.units import format_size

MAX_BYTES = 64_000_000

Place = Sequence[str | int]


def spelled(place: Place) -> str:
    return "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in place).removeprefix(".")


@dataclass(frozen=True, order=True)
class Problem:
    line: int
    message: str
    place: Place = field(default=(), compare=False)


class DocumentError(InputError):
    def __init__(self, path: Path, problems: Sequence[Problem]) -> None:
        lines = (f"{path}:{problem.line}: {problem.message}" for problem in sorted(set(problems)))
        super().__init__(without_tokens("\n".join(lines)), code="invalid_file")


class Document:
    def __init__(self, path: Path, *, refuse_tokens: bool = False, content: bytes | None = None) -> None:
        """With `content`, no file is read, and `path` only names it."""
        self.path = path
        self.problems: list[Problem] = []
        """Mistakes that did not stop the reading, to be shown together with those that validation finds."""
        self._text = self._decode(read_bytes(path) if content is None else content)
        self._keys: dict[int, dict[str, tuple[yaml.Node, yaml.Node]]] = {}
        if refuse_tokens:
            self._take_tokens_out()
        is_json = path.suffix.lower() == ".json" and self._text.strip()
        self.data = self._parse_json() if is_json else self._parse_yaml(self._text.encode())
        if refuse_tokens and self.may_hold("\\"):
            self._refuse_escaped_tokens(self.data, ())

    @property
    def size(self) -> int:
        return len(self._text)

    def add_problem(self, place: Place, message: str) -> None:
        where = spelled(place)
        self.problems.append(Problem(self.line_of(place), f"{where}: {message}" if where else message, place))

    def may_hold(self, part: str) -> bool:
        return part in self._text

    def raise_problems(self) -> None:
        if self.problems:
            raise DocumentError(self.path, self.problems)

    def _decode(self, content: bytes) -> str:
        try:
            return decoded(content)
        except UnicodeDecodeError as error:
            raise self._stop(error.object.count(b"\n", 0, error.start) + 1, NOT_UNICODE) from None

    def _take_tokens_out(self) -> None:
        """Before parsing, so that no other message can quote a part of one."""
        if lines := lines_with_tokens(self._text):
            self.problems += [Problem(line, EMBEDDED) for line in lines]
            self._text = without_tokens(self._text)

    def _refuse_escaped_tokens(self, value: Any, place: Place) -> None:
        if isinstance(value, str) and TOKEN.search(value):
            raise self._stop(self.line_of(place), EMBEDDED)
        if isinstance(value, (dict, list)):
            for key, item in value.items() if isinstance(value, dict) else enumerate(value):
                self._refuse_escaped_tokens(key, (*place, key))
                self._refuse_escaped_tokens(item, (*place, key))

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
            data = json.loads(
                self._text, object_pairs_hook=to_map, parse_int=Bare, parse_float=Bare, parse_constant=str
            )
        except json.JSONDecodeError as error:
            raise self._stop_at_syntax(error.lineno, f"not valid JSON: {error.msg}") from None
        except RecursionError:
            raise self._stop(1, TOO_DEEP) from None
        if repeats_a_key or is_deeper_than(data, MAX_DEPTH):
            self._parse_yaml(self._for_locating)  # JSON is YAML too, and that reader knows the lines.
        return data

    def _parse_yaml(self, content: bytes) -> Any:
        try:
            return read_yaml(content, lambda line, message: self.problems.append(Problem(line, message)))
        except Refusal as refusal:
            raise self._stop(refusal.line, str(refusal)) from None
        except yaml.MarkedYAMLError as error:
            assert error.problem_mark
            within = f" ({error.context} from line {error.context_mark.line + 1})" if error.context_mark else ""
            detail, in_braces = f"not valid YAML: {error.problem}{within}", "flow" in within
            raise self._stop_at_syntax(error.problem_mark.line + 1, detail, in_braces=in_braces) from None
        except yaml.reader.ReaderError as error:
            why = f"holds the control character U+{error.character:04X}; remove it" if error.character else NOT_UNICODE
            raise self._stop(content.count(b"\n", 0, error.position) + 1, why) from None

    def _stop_at_syntax(self, line: int, detail: str, *, in_braces: bool = False) -> DocumentError:
        return self._stop(line, likely_cause(self._text.split("\n")[:line], in_braces) or detail)

    @property
    def _for_locating(self) -> bytes:
        # libyaml refuses the surrogate pairs with which JSON spells an emoji.
        return re.sub(rb"\\u[dD]", rb"\\u0", self._text.encode())

    @cached_property
    def _root(self) -> yaml.Node | None:
        try:
            return next(yaml.compose_all(self._for_locating, yaml.CBaseLoader), None)
        except yaml.YAMLError:
            return None

    def line_of(self, place: Place) -> int:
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


def read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.", code="invalid_file") from None
    if len(content) > MAX_BYTES:
        raise InputError(f"{path} is larger than {format_size(MAX_BYTES)}.", code="invalid_file")
    return content
