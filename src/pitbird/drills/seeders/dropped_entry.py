"""Removes one entry from a list that a guard enforces, so that something once refused gets through.

A list qualifies by its uses, never by its name: each must refuse the list's members, or enforce each entry in turn.
"""

import random
import re
from collections.abc import Iterator

from ast_grep_py import SgNode

from pitbird.drills.seeders.guards import condition_of, refuses
from pitbird.drills.seeders.languages import GO, PYTHON, TYPESCRIPT
from pitbird.drills.seeders.source import Edit, Seed, Source, replace
from pitbird.drills.seeders.trees import (
    enclosing,
    end,
    every,
    following,
    mentions,
    name_of,
    operator,
    parent,
    parts,
    start,
    statements,
    text,
    within,
)

_LISTS = {PYTHON: ("list", "set", "tuple"), TYPESCRIPT: ("array",), GO: ("literal_value",)}
_CONVERSION = re.compile(r"frozenset|set|tuple|list|Set|Object\.freeze")
# Tests of a list `@`, and whether more entries make each more often true (or more often false).
_TESTS = {
    PYTHON: (
        (r"[^@]+ not in @", False),
        (r"[^@]+ in @|[\w.()]+\.(startswith|endswith)\(@\)", True),
        (r"any\([^@]+ for \w+ in @\)|\[[^@]+ for \w+ in @ if [^@]+\]", True),
        (r"all\([^@]+ for \w+ in @\)|@\.(issubset|isdisjoint)\([^@]+\)|@ <= [^@]+", False),
        (r"@ [-&] [^@]+|[^@]+ & @|@\.(difference|intersection)\([^@]+\)", True),
    ),
    TYPESCRIPT: (
        (r"@\.(includes|has|some|find)\([^@]+\)|@\.indexOf\([^@]+\) (!==? -1|>= 0|> -1)", True),
        (r"@\.every\([^@]+\)|@\.indexOf\([^@]+\) (===? -1|< 0)", False),
    ),
    GO: ((r"@\[[^@]+\]|slices\.Contains\(@, [^@]+\)", True),),
}
_JOINS = ("and", "or", "&&", "||")
_SUBJECTS = ("Tidy {}", "Clean up {}", "Update {}")


def seeds(source: Source, rng: random.Random) -> Iterator[Seed]:
    for entries, name, guard in (*_lists(source), *_cases(source), *_chains(source)):
        function = name_of(source.function_at(guard))

        choices = [entry for entry in entries if not _is_covered(entry, entries) and _can_go(source, entry)]
        if len(entries) > 1 and choices:
            entry = rng.choice(choices)
            yield Seed(
                entry if source.touches(parent(entry)) else guard,
                [_removal(source, entries, entry)],
                (name, function),
                f"Without {entry.text()}, {name or function or 'the guard'} lets through what it used to refuse.",
                rng.choice(_SUBJECTS).format(function or source.file.stem),
                doubt=(not name) + (len(entries) < 3),
            )


_Enforced = tuple[list[SgNode], str, SgNode]
"""A list's entries, its name if it has one, and the place that enforces it."""


def _lists(source: Source) -> Iterator[_Enforced]:
    named = {start(value): name for _, name, value in source.bindings()}
    for literal in every(source.tree, *_LISTS[source.language]):
        entries, whole = parts(literal), _converted(literal)
        if len(entries) < 2 or not _is_collection(literal):
            continue
        if name := named.get(start(whole)):
            if uses := _enforcing_uses(source, name):
                yield entries, name.text(), uses[0]
        elif _is_enforced(source, whole):
            yield entries, "", whole


def _converted(literal: SgNode) -> SgNode:
    holder = parent(literal)
    if holder.kind() in ("as_expression", "composite_literal"):
        return _converted(holder)
    converts = _CONVERSION.fullmatch(text(parent(holder), "function", "constructor"))
    return _converted(parent(holder)) if converts and len(parts(holder)) == 1 else literal


def _is_collection(literal: SgNode) -> bool:
    """In Go, a slice or a map used as a set: not a struct, nor an array whose length would hold a zero."""
    if literal.kind() != "literal_value":
        return True
    kind = text(parent(literal), "type")
    as_set = kind.startswith("map[") and all(re.search(r"(true|\{\})$", entry.text()) for entry in parts(literal))
    return as_set or (kind.startswith("[]") and all(entry.kind() == "literal_element" for entry in parts(literal)))


def _enforcing_uses(source: Source, name: SgNode) -> list[SgNode]:
    scope = source.function_at(name)
    if scope is None and any(mentions(other.text, name.text()) for other in source.package[1:]):
        return []

    uses = [
        parent(use) if text(parent(use), "attribute") == name.text() else use
        for use in source.names[name.text()]
        if start(use) != start(name) and (scope is None or within(use, scope))
    ]
    uses = [use for use in uses if not enclosing(use, "raise_statement", "throw_statement")]
    return uses if all(_is_enforced(source, use) for use in uses) else []


def _is_enforced(source: Source, use: SgNode) -> bool:
    if _is_looped_over(source, use):
        return True
    for test in use.ancestors()[:4]:
        shape = source.text[start(test) : start(use)] + "@" + source.text[end(use) : end(test)]
        if test.kind() in ("for_in_clause", "boolean_operator", "not_operator") or operator(test) in _JOINS:
            continue
        for pattern, grows in _TESTS[source.language]:
            if re.fullmatch(pattern, " ".join(shape.split())) and test.kind() != "generator_expression":
                return _refused_when(source, test) is grows
    return False


def _is_looped_over(source: Source, use: SgNode) -> bool:
    """Whether a loop over the list does nothing but refuse."""
    header = parent(use)
    loop = parent(header) if header.kind() == "range_clause" else header
    if loop.kind() not in ("for_statement", "for_in_statement") or not within(use, header.field("right")):
        return False
    body = statements(loop.field("body"))
    by_value = source.language is PYTHON or re.match(r"for (_, |\(\w+ \w+ of )", loop.text())
    return bool(body and by_value) and all(condition_of(source, step) for step in body)


def _refused_when(source: Source, test: SgNode) -> bool | None:
    """The value of a test that leads to a refusal, or None if neither plainly does."""
    holder = parent(test)
    if holder.kind() == "parenthesized_expression" or operator(holder) in _JOINS:
        return _refused_when(source, holder)
    if operator(holder) in ("not", "!"):
        outer = _refused_when(source, holder)
        return None if outer is None else not outer
    if holder.kind() == "if_statement":
        return True if condition_of(source, holder) and not _refused_anyway(source, holder) else None
    return _refused_through_name(source, test)


def _refused_through_name(source: Source, test: SgNode) -> bool | None:
    """Follows `missing = ...` and Go's `_, found := ...` to the guard that reads the name."""
    binding = parent(parent(test)) if parent(test).kind() == "expression_list" else parent(test)
    if binding.kind() not in (*source.language.bindings, "named_expression"):
        return None
    if binding.kind() == "named_expression":
        return _refused_when(source, binding)
    name = text(binding, "name", "left").removeprefix("_, ")
    reads = [
        use
        for use in source.names.get(name, [])
        if start(use) > end(binding) and within(use, source.function_at(binding))
    ]
    guard = enclosing(reads[0], "if_statement") if reads else None
    return _refused_when(source, reads[0]) if guard and all(within(use, guard) for use in reads) else None


def _refused_anyway(source: Source, statement: SgNode) -> bool:
    """Whether the list only chooses between two refusals."""
    return any(
        refuses(source, later) or re.fullmatch(r"return (.*, )?err", later.text()) for later in following(statement)
    )


def _cases(source: Source) -> Iterator[_Enforced]:
    for case in every(source.tree, "expression_case") if source.language is GO else []:
        switch = parent(case)
        has_default = any(part.kind() == "default_case" for part in parts(switch))
        if switch.field("value") and refuses(source, case) and not has_default and not _refused_anyway(source, switch):
            yield parts(case.field("value")), "", case


def _chains(source: Source) -> Iterator[_Enforced]:
    """`x == A || x == B`, which is a list of refused values written out."""
    for guard in every(source.tree, "if_statement"):
        condition = condition_of(source, guard)
        entries = _alternatives(condition) if condition and not _refused_anyway(source, guard) else []
        if len({_shape(entry) for entry in entries}) == 1:
            yield entries, "", guard


def _shape(test: SgNode) -> str:
    """A test without the one value that it looks for."""
    if operator(test) in ("==", "===") and not re.search(r"\b(null|undefined|nil|err)\b", test.text()):
        return parts(test)[0].text()
    return re.sub(r"""(["']).*?\1""", "@", test.text(), count=1)


def _alternatives(node: SgNode) -> list[SgNode]:
    if operator(node) in ("or", "||"):
        return [leaf for side in parts(node) for leaf in _alternatives(side)]
    return [node]


def _is_covered(entry: SgNode, entries: list[SgNode]) -> bool:
    """Whether another entry may refuse the same: a duplicate, or `"."` beside `".."` among prefixes."""

    def value(node: SgNode) -> str:
        quoted = re.search(r"""(["'])(.+?)\1""", node.text())
        return quoted[2] if quoted else f"<{node.text()}>"

    return sum(value(other) in value(entry) for other in entries) > 1


def _can_go(source: Source, entry: SgNode) -> bool:
    return "\n" not in entry.text() and not source.orphans([Edit(start(entry), end(entry), "")])


def _removal(source: Source, entries: list[SgNode], entry: SgNode) -> Edit:
    index = [start(other) for other in entries].index(start(entry))
    if source.text[end(entry)] == "," and (lines := source.whole_lines(entry)):
        return lines
    if len(entries) == 2 and parent(entry).kind() == "tuple":
        # One entry in brackets is no tuple.
        return replace(parent(entry), f"({entries[1 - index].text()},)")
    ends_its_line = index + 1 == len(entries) or "\n" in source.text[end(entry) : start(entries[index + 1])]
    if index == 0 or not ends_its_line:
        return Edit(start(entry), start(entries[index + 1]), "")
    return Edit(end(entries[index - 1]), end(entry), "")
