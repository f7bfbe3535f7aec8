"""A parsed file, and edits to it that keep its byte order mark, line ends and style."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import TypeVar

from ast_grep_py import SgNode, SgRoot

from pitbird.drills.seeders.languages import GO, GRAMMARS, PYTHON, TYPESCRIPT
from pitbird.drills.seeders.trees import enclosing, end, every, field, mentions, parent, start, within

Site = TypeVar("Site")

LARGEST_FILE = 500_000
_MINIFIED_LINE = 500
# Judging a site can take a pass over its file.
_MOST_SITES = 500
_GENERATED = re.compile(rb"DO NOT EDIT|@generated")


@dataclass(frozen=True, slots=True)
class Edit:
    start: int
    end: int
    text: str


@dataclass(frozen=True, slots=True)
class Seed:
    site: SgNode
    edits: Sequence[Edit]
    symbols: tuple[str, ...]
    rule: str
    subject: str
    doubt: int = 0
    """Among seeds as near to the change, the lowest goes first."""


def replace(node: SgNode, text: str) -> Edit:
    return Edit(start(node), end(node), text)


def insert(index: int, text: str) -> Edit:
    return Edit(index, index, text)


class Source:
    def __init__(self, checkout: "Checkout", file: Path, text: str) -> None:
        self.checkout, self.file = checkout, file
        self._touched = checkout.touched.get(file, ())
        self._by_kind: dict[str, dict[str, list[SgNode]]] = {}
        self.language, self._grammar = GRAMMARS[file.suffix]
        self._mark = "\ufeff" if text.startswith("\ufeff") else ""
        self._newline = "\r\n" if 0 < text.count("\n") == text.count("\r\n") else "\n"
        self.text = text.removeprefix(self._mark).replace(self._newline, "\n")

    @cached_property
    def tree(self) -> SgNode:
        return SgRoot(self.text, self._grammar).root()

    def named(self, name: str, kind: str = "identifier") -> list[SgNode]:
        if kind not in self._by_kind:
            self._by_kind[kind] = defaultdict(list)
            for node in every(self.tree, kind):
                self._by_kind[kind][node.text()].append(node)
        return self._by_kind[kind][name]

    @cached_property
    def package(self) -> list["Source"]:
        """This file and the others that share its private names."""
        others = sorted(set(self.file.parent.glob("*.go")) - {self.file}) if self.language is GO else []
        return [self, *filter(None, map(self.checkout.read, others))]

    @cached_property
    def step(self) -> str:
        """One level of indentation: the commonest by which a line goes deeper than the one that opens its block."""
        found = Counter(step for _, step in re.findall(r"(?m)^([ \t]*)\S.*[:{]\n(?=\1([ \t]+)\S)", self.text))
        return max(found, key=found.__getitem__, default="    ")

    @cached_property
    def width(self) -> int:
        return max(79, *map(len, self.text.split("\n")))

    def overflows(self, edit: Edit) -> bool:
        """Whether an edit makes the file's longest line, which a formatter or a linter may refuse."""
        lines = (
            self.text[self.line_start(edit.start) : edit.start]
            + edit.text
            + self.text[edit.end : self.line_end(edit.end)]
        )
        return any(len(line) > self.width for line in lines.split("\n"))

    @cached_property
    def _quote(self) -> str:
        single, double = (len(re.findall(opening, self.text)) for opening in (r"[ (\[]'", r'[ (\[]"(?!")'))
        return "'" if self.language is not GO and single > double else '"'

    def quoted(self, text: str) -> str:
        return self._quote + text + self._quote

    def bindings(self) -> Iterator[tuple[SgNode, SgNode, SgNode]]:
        """Each declaration of one name, with the name and its value."""
        for binding in every(self.tree, *self.language.bindings):
            name, value = field(binding, "name", "left"), field(binding, "value", "right")
            if name and value and name.kind() == "identifier" and len(binding.field_children("name")) < 2:
                yield binding, name, value

    def references(self, name: str) -> list[SgNode]:
        """Each mention of a name, with its qualifier if it has one."""
        members = {GO: ("field_identifier",), TYPESCRIPT: ("property_identifier",)}.get(self.language, ())
        found = [node for kind in ("identifier", *members) for node in self.named(name, kind)]
        return [
            parent(use) if within(use, field(parent(use), "attribute", "property", "field")) else use for use in found
        ]

    def function_at(self, node: SgNode) -> SgNode | None:
        return enclosing(node, *self.language.functions)

    def touches(self, node: SgNode | None) -> bool:
        if node is None:
            return False
        span = node.range()
        return any(first <= span.end.line + 1 and span.start.line + 1 <= last for first, last in self._touched)

    def is_near(self, node: SgNode) -> bool:
        return self.touches(node) or self.touches(self.function_at(node))

    def nearest(self, sites: Iterable[Site], node_of: Callable[[Site], SgNode]) -> list[Site]:
        """On the change's lines, then in its functions, then elsewhere."""
        ranked = sorted(sites, key=lambda site: (not self.is_near(node := node_of(site)), not self.touches(node)))
        return ranked[:_MOST_SITES]

    def nearest_of(self, *kinds: str) -> list[SgNode]:
        return self.nearest(every(self.tree, *kinds), lambda node: node)

    def line_start(self, index: int) -> int:
        return self.text.rfind("\n", 0, index) + 1

    def line_end(self, index: int) -> int:
        """Where the next line starts."""
        return self.text.find("\n", index) + 1 or len(self.text)

    def margin(self, node: SgNode) -> str:
        line = self.text[self.line_start(start(node)) : end(node)]
        return line[: len(line) - len(line.lstrip())]

    def whole_lines(self, node: SgNode) -> Edit | None:
        """The removal of a node's lines, if it shares them only with its separator and its comment."""
        first, last = self.line_start(start(node)), self.line_end(end(node))
        alone = re.fullmatch(r"\s*[,;]?\s*((#|//).*)?\s*", self.text[end(node) : last])
        return Edit(first, last, "") if alone and not self.text[first : start(node)].strip() else None

    def without(self, entries: list[SgNode], entry: SgNode) -> Edit:
        index = [start(other) for other in entries].index(start(entry))
        if self.text[end(entry)] == "," and (lines := self.whole_lines(entry)):
            return lines
        if len(entries) == 2 and parent(entry).kind() == "tuple":
            # One entry in brackets is no tuple, and nobody gives `isinstance` a tuple of one.
            left, is_type = entries[1 - index].text(), entry.ancestors()[2].text().startswith("isinstance(")
            return replace(parent(entry), left if is_type else f"({left},)")
        ends_its_line = index + 1 == len(entries) or "\n" in self.text[end(entry) : start(entries[index + 1])]
        if index == 0 or not ends_its_line:
            return Edit(start(entry), start(entries[index + 1]), "")
        return Edit(end(entries[index - 1]), end(entry), "")

    def edited(self, edits: Sequence[Edit]) -> str:
        text = self.text
        for edit in sorted(edits, key=lambda edit: edit.start, reverse=True):
            text = text[: edit.start] + edit.text + text[edit.end :]
        return text

    def orphans(self, edits: Sequence[Edit]) -> bool:
        """Whether edits take away the last use of an import or a variable, which Go and most linters refuse."""
        for edit in edits:
            for name in set(re.findall(r"(?<![\w.$])[A-Za-z_$][\w$]*", self.text[edit.start : edit.end])):
                if any(mentions(each.text, name) for each in edits):
                    continue
                gone = [use for use in self.named(name) if any(each.start <= start(use) < each.end for each in edits)]
                if gone and self._is_last(name, gone):
                    return True
        return False

    def _is_last(self, name: str, gone: list[SgNode]) -> bool:
        places = set(map(start, gone))
        left = [use for use in self.named(name) if start(use) not in places]
        scopes = self.language.functions if self.language is PYTHON else ("block", "statement_block", "for_statement")
        for scope in (node for node in gone[0].ancestors() if node.kind() in scopes):
            local = [use for use in left if within(use, scope)]
            if declared := [use for use in local if start(use) < start(gone[0]) and self._declares(use)]:
                later = [use for use in local if start(use) > start(declared[-1])]
                return not later or self._declares(later[0])
        if left:
            return all(any("import" in outer.kind() for outer in use.ancestors()) for use in left)
        return self.language is GO and bool(re.search(rf'["/]{re.escape(name)}"\n', self.text))

    def _declares(self, use: SgNode) -> bool:
        binding = enclosing(use, *self.language.bindings, "range_clause", "assignment_statement")
        return binding is not None and within(use, binding.field("left") or binding.field("name"))

    def parses(self, text: str) -> bool:
        """A grammar lags behind its language, so what it could not read before is not held against an edit."""
        return len(every(SgRoot(text, self._grammar).root(), "ERROR")) <= len(every(self.tree, "ERROR"))

    def encoded(self, text: str) -> bytes:
        return (self._mark + text.replace("\n", self._newline)).encode()


class Checkout:
    """Reads each file once, since the files of a package or a change ask for the same others."""

    def __init__(self, root: Path, touched: Mapping[str, Sequence[tuple[int, int]]]) -> None:
        self.root, self.touched = root, {root / path: lines for path, lines in touched.items()}
        self.read = cache(self._read)

    def _read(self, file: Path) -> Source | None:
        """None unless the file is source that people write, in a language that we know."""
        if file.suffix not in GRAMMARS or file.is_symlink() or not file.is_file() or file.stat().st_size > LARGEST_FILE:
            return None
        if not file.resolve().is_relative_to(self.root.resolve()):
            return None
        content = file.read_bytes()
        is_minified = len(content) > _MINIFIED_LINE * (content.count(b"\n") + 1)
        try:
            return None if is_minified or _GENERATED.search(content[:2000]) else Source(self, file, content.decode())
        except UnicodeDecodeError:
            return None
