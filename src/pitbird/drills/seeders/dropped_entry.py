"""Removes one entry from a list that a guard enforces, so that something once refused gets through.

A list qualifies by its uses, never by its name: each must refuse the list's members, or enforce each entry in turn.
"""

import random
import re
from collections.abc import Iterator
from itertools import takewhile

from ast_grep_py import SgNode

from pitbird.drills.seeders.enforcement import converted, enforcing_uses, is_enforced, refused_anyway
from pitbird.drills.seeders.guards import condition_of, may_refuse, refuses
from pitbird.drills.seeders.languages import GO, PYTHON, TYPESCRIPT
from pitbird.drills.seeders.source import Edit, Seed, Source
from pitbird.drills.seeders.trees import (
    end,
    name_of,
    operator,
    parent,
    parts,
    start,
    statements,
    text,
)

_LISTS = {PYTHON: ("list", "set", "tuple"), TYPESCRIPT: ("array",), GO: ("literal_value",)}
_CASES = {GO: ("expression_case",), TYPESCRIPT: ("switch_case",)}
_MOST_ENTRIES_TRIED = 100
_SUBJECTS = ("Tidy {}", "Clean up {}", "Update {}")


def seeds(source: Source, rng: random.Random) -> Iterator[Seed]:
    for entries, name, guard, elsewhere in (*_lists(source), *_cases(source), *_chains(source)):
        function = elsewhere or name_of(source.function_at(guard))
        if len(entries) > 1 and (entry := _chosen(source, entries, rng)):
            dropped = entry.text().removesuffix(":")
            yield Seed(
                entry if source.touches(parent(entry)) else guard,
                [source.without(entries, entry)],
                (name, function),
                f"Without {dropped}, {name or function or 'the guard'} lets through what it used to refuse.",
                rng.choice(_SUBJECTS).format(function or source.file.stem),
                doubt=(not name) + (len(entries) < 3),
            )


_Enforced = tuple[list[SgNode], str, SgNode, str]
"""A list's entries, its name if it has one, its place in this file, and the function that enforces it in another."""


def _lists(source: Source) -> Iterator[_Enforced]:
    named = {start(converted(value)): name for _, name, value in source.bindings()}
    for literal in source.nearest_of(*_LISTS[source.language]):
        entries, whole = parts(literal), converted(literal)
        if len(entries) < 2 or not _is_collection(literal):
            continue
        if name := named.get(start(whole)):
            if uses := enforcing_uses(source, name):
                file, use = uses[0]
                place = (use, "") if file is source else (literal, name_of(file.function_at(use)))
                yield entries, name.text(), *place
        elif is_enforced(source, whole):
            yield entries, "", whole, ""


def _is_collection(literal: SgNode) -> bool:
    """In Go, a slice or a map used as a set: not a struct, nor an array whose length would hold a zero."""
    if literal.kind() != "literal_value":
        return True
    kind = text(parent(literal), "type")
    as_set = kind.startswith("map[") and all(re.search(r"(true|\{\})$", entry.text()) for entry in parts(literal))
    return as_set or (kind.startswith("[]") and all(entry.kind() == "literal_element" for entry in parts(literal)))


def _cases(source: Source) -> Iterator[_Enforced]:
    """The values of a switch that share one refusal."""
    for case in source.nearest_of(*_CASES[source.language]) if source.language in _CASES else []:
        switch = parent(case) if source.language is GO else parent(parent(case))
        others = [part for part in parts(parent(case)) if "default" in part.kind()]
        steps = statements(case) if source.language is GO else case.field_children("body")
        if not (switch.field("value") and steps and refuses(source, steps[-1] if len(steps) == 1 else case)):
            continue
        if any(may_refuse(other) for other in others) or refused_anyway(source, switch):
            continue
        labels = takewhile(lambda label: label.kind() == "switch_case" and not label.field("body"), case.prev_all())
        yield (parts(case.field("value")) if source.language is GO else [*reversed(list(labels)), case]), "", case, ""


def _chains(source: Source) -> Iterator[_Enforced]:
    """`x == A || x == B`, which is a list of refused values written out."""
    for guard in source.nearest_of("if_statement"):
        condition = condition_of(source, guard)
        entries = _alternatives(condition) if condition and not refused_anyway(source, guard) else []
        if len({_shape(entry) for entry in entries}) == 1:
            yield entries, "", guard, ""


def _shape(test: SgNode) -> str:
    """A test without the one value that it looks for."""
    if operator(test) in ("==", "===") and not re.search(r"\b(null|undefined|nil|err)\b", test.text()):
        return parts(test)[0].text()
    return re.sub(r"""(["']).*?\1""", "@", test.text(), count=1)


def _alternatives(node: SgNode) -> list[SgNode]:
    found = []
    while operator(node) in ("or", "||"):
        node, *_, last = parts(node)
        found.append(last)
    return [node, *reversed(found)]


def _chosen(source: Source, entries: list[SgNode], rng: random.Random) -> SgNode | None:
    """Not one that another entry may refuse too: a duplicate, or `".."` beside `"."` among prefixes."""
    values = list(map(_value, entries))
    for at in rng.sample(range(len(entries)), min(len(entries), _MOST_ENTRIES_TRIED)):
        if sum(other in values[at] for other in values) == 1 and _can_go(source, entries[at]):
            return entries[at]
    return None


def _value(entry: SgNode) -> str:
    quoted = re.search(r"""(["'])(.+?)\1""", entry.text())
    return quoted[2] if quoted else f"<{entry.text()}>"


def _can_go(source: Source, entry: SgNode) -> bool:
    is_one_line = "\n" not in entry.text() and not entry.field("body")
    return is_one_line and not source.orphans([Edit(start(entry), end(entry), "")])
