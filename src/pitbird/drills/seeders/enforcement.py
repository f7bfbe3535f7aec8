"""Whether a list is enforced: each of its uses refuses the list's members, or enforces each entry in turn."""

import re
from collections.abc import Iterator

from ast_grep_py import SgNode

from pitbird.drills.seeders.guards import condition_of, is_validator, refuses
from pitbird.drills.seeders.imports import importers, is_wiring
from pitbird.drills.seeders.languages import GO, PYTHON, TYPESCRIPT
from pitbird.drills.seeders.source import Source
from pitbird.drills.seeders.trees import (
    enclosing,
    end,
    field,
    following,
    operator,
    parent,
    parts,
    start,
    statements,
    text,
    within,
)

_CONVERSION = re.compile(r"frozenset|set|tuple|list|sorted|Set|Object\.freeze")
# Tests of a list `@`, and whether more entries make each more often true (or more often false).
_TESTS = {
    PYTHON: (
        (r"[^@]+ not in @", False),
        (r"[^@]+ in @|[\w.()]+\.(startswith|endswith)\(@\)|isinstance\([^@]+, @\)", True),
        (r"any\([^@]+ for \w+ in @\)|[\[{][^@]+ for \w+ in @ if [^@]+[\]}]", True),
        (r"all\([^@]+ for \w+ in @\)|@\.(issubset|isdisjoint)\([^@]+\)|@ <= [^@]+", False),
        (r"@ [-&] [^@]+|[^@]+ & @|@\.(difference|intersection)\([^@]+\)", True),
    ),
    TYPESCRIPT: (
        (r"@\.(includes|has|some|find|filter)\([^@]+\)|@\.indexOf\([^@]+\) (!==? -1|>= 0|> -1)", True),
        (r"@\.every\([^@]+\)|@\.indexOf\([^@]+\) (===? -1|< 0)", False),
    ),
    GO: ((r"@\[[^@]+\]|slices\.Contains(Func)?\(@, [^@]+\)", True),),
}
_JOINS = ("and", "or", "&&", "||")
_NOT_EMPTY = r"(@\.length|len\(@\))( > 0| !==? 0)?"
_MASKS = re.compile(r"""(?i)([^\n=]+ = |return )?(["']\W?(redacted|filtered|masked|\*{3,})\W?["']|redacted|mask);?""")
_STRIPS = re.compile(r"del |delete[ (]|[\w.]+\.(pop|delete|Del)\(")
_SENSITIVE = re.compile(r"(?i)sensitive|secret|private|forbidden|credential")


def enforcing_uses(source: Source, name: SgNode) -> list[tuple[Source, SgNode]]:
    """Nothing unless every use enforces the list."""
    found = []
    for file, use in _uses(source, name):
        if is_enforced(file, converted(use)):
            found.append((file, use))
        elif file is source and (through := _through_alias(source, converted(use), name)):
            found += through
        elif not enclosing(use, "raise_statement", "throw_statement"):
            return []
    return found


def _through_alias(source: Source, value: SgNode, name: SgNode) -> list[tuple[Source, SgNode]]:
    """Follows `NAME_SET = new Set(NAMES)`, only forwards."""
    aliases = (alias for _, alias, bound in source.bindings() if within(bound, value) and start(alias) > start(name))
    return [found for alias in aliases for found in enforcing_uses(source, alias)]


def is_enforced(source: Source, use: SgNode) -> bool:
    if body := _loop_over(source, use):
        checks = [step for step in body if not _is_binding(source, step)]
        if _SENSITIVE.search(use.text()) and all(_is_scrubbing(step) for step in body):
            return True
        return bool(checks) and all(condition_of(source, step) or _is_search(source, step) for step in checks)
    for test in use.ancestors()[:4]:
        if test.kind() in ("for_in_clause", "boolean_operator", "not_operator") or operator(test) in _JOINS:
            continue
        for pattern, grows in _TESTS[source.language]:
            if re.fullmatch(pattern, _shape(source, test, use)) and test.kind() != "generator_expression":
                return _refused_when(source, test) is grows
    return False


def converted(value: SgNode) -> SgNode:
    """With what only changes its type around it."""
    holder = parent(value)
    if holder.kind() in ("as_expression", "composite_literal", "parenthesized_expression"):
        return converted(holder)
    converts = _CONVERSION.fullmatch(text(parent(holder), "function", "constructor"))
    return converted(parent(holder)) if converts and len(parts(holder)) == 1 else value


def refused_anyway(source: Source, statement: SgNode) -> bool:
    """Whether the list only chooses between two refusals."""
    return any(
        refuses(source, later) or re.fullmatch(r"return (.*, )?err", later.text()) for later in following(statement)
    )


def _uses(source: Source, name: SgNode) -> Iterator[tuple[Source, SgNode]]:
    """Its own file comes first, which mostly spares the search of the others."""
    scope = source.function_at(parent(name))
    for use in source.references(name.text()):
        if not within(name, use) and not is_wiring(use) and (not scope or within(use, scope)):
            yield source, use
    for file in [] if scope else importers(source, name.text()):
        yield from ((file, use) for use in file.references(name.text()) if not is_wiring(use))


def _shape(source: Source, outer: SgNode, inner: SgNode) -> str:
    return " ".join(f"{source.text[start(outer) : start(inner)]}@{source.text[end(inner) : end(outer)]}".split())


def _loop_over(source: Source, use: SgNode) -> list[SgNode]:
    """The statements of a loop over the list's entries."""
    header = parent(use)
    loop = parent(header) if header.kind() in ("range_clause", "member_expression") else header
    if text(header, "property") == "forEach" and (callbacks := parts(loop.field("arguments"))):
        return statements(callbacks[0].field("body"))
    if loop.kind() not in ("for_statement", "for_in_statement") or not within(use, header.field("right")):
        return []
    by_value = source.language is PYTHON or re.match(r"for (_, |\(\w+ \w+ of )", loop.text())
    return statements(loop.field("body")) if by_value else []


def _is_binding(source: Source, step: SgNode) -> bool:
    return any(node.kind() in source.language.bindings for node in (step, *parts(step)))


def _is_scrubbing(step: SgNode) -> bool:
    steps = statements(step.field("consequence")) if step.kind() == "if_statement" else [step]
    return len(steps) == 1 and bool(_STRIPS.match(steps[0].text()) or _MASKS.fullmatch(steps[0].text()))


def _is_search(source: Source, step: SgNode) -> bool:
    """`if ... { return true }` in a loop that `return false` follows, where true is refused."""
    loop = enclosing(step, "for_statement", "for_in_statement")
    ends = [*statements(step.field("consequence")), *following(loop)] if loop else []
    is_search = [node.text().lower().rstrip(";") for node in ends] == ["return true", "return false"]
    return is_search and _result_refused_when(source, source.function_at(step)) is True


def _refused_when(source: Source, test: SgNode) -> bool | None:
    """The value of a test that leads to a refusal, or None if neither plainly does."""
    holder = parent(test)
    if holder.kind() in ("parenthesized_expression", "named_expression") or operator(holder) in _JOINS:
        return _refused_when(source, holder)
    if operator(holder) in ("not", "!"):
        outer = _refused_when(source, holder)
        return None if outer is None else not outer
    if holder.kind() == "if_statement":
        steps = statements(holder.field("consequence"))
        masks = len(steps) == 1 and _MASKS.fullmatch(steps[0].text())
        return True if masks or (condition_of(source, holder) and not refused_anyway(source, holder)) else None
    if holder.kind() in ("conditional_expression", "ternary_expression"):
        chosen, condition = parts(holder)[:2] if source.language is PYTHON else parts(holder)[1::-1]
        return True if within(test, condition) and _MASKS.fullmatch(chosen.text()) else None
    for count in test.ancestors()[2::-1]:
        if re.fullmatch(_NOT_EMPTY, _shape(source, count, test)):
            return _refused_when(source, count)
    function = source.function_at(test)
    if function and [_shape(source, step, test).rstrip(";") for step in _body(function, test)] in (["return @"], ["@"]):
        return _result_refused_when(source, function)
    return _refused_through_name(source, test)


def _body(function: SgNode, test: SgNode) -> list[SgNode]:
    """Without a docstring, or preparations for the test."""
    steps = statements(function.field("body"))
    return [step for step in steps if end(step) > start(test) or "return" in step.text()]


def _result_refused_when(source: Source, function: SgNode | None) -> bool | None:
    """Follows a predicate to its callers, who must all agree. A validator's name says it for them."""
    name = function and (field(function, "name") or field(parent(function), "name"))
    if not name or (function and source.function_at(function)):
        return None
    if is_validator(function):
        return False
    # A caller that only hands the result on could lead in a circle.
    calls = [(file, parent(use), within(use, parent(use).field("function"))) for file, use in _uses(source, name)]
    verdicts = {_refused_when(file, call) if is_call and _is_condition(call) else None for file, call, is_call in calls}
    return verdicts.pop() if len(verdicts) == 1 else None


def _is_condition(node: SgNode) -> bool:
    guard = enclosing(node, "if_statement")
    return guard is not None and within(node, guard.field("condition"))


def _refused_through_name(source: Source, test: SgNode) -> bool | None:
    """Follows `missing = ...` and Go's `_, found := ...` to the guard that reads the name."""
    binding = parent(parent(test)) if parent(test).kind() == "expression_list" else parent(test)
    if binding.kind() not in source.language.bindings:
        return None
    name = text(binding, "name", "left").removeprefix("_, ")
    function = source.function_at(binding)
    reads = [use for use in source.named(name) if start(use) > end(binding) and within(use, function)]
    guard = enclosing(reads[0], "if_statement") if reads else None
    return _refused_when(source, reads[0]) if guard and all(within(use, guard) for use in reads) else None
