"""Adds a null or range check that a type, the line before or every caller already guarantees."""

import random
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from ast_grep_py import SgNode

from pitbird.drills.seeders.languages import GO, PYTHON, TYPESCRIPT
from pitbird.drills.seeders.source import Seed, Source, insert
from pitbird.drills.seeders.trees import (
    field,
    following,
    mentions,
    name_of,
    parent,
    parts,
    start,
    statements,
    text,
    within,
)


@dataclass(frozen=True, slots=True)
class _Spelling:
    is_null: tuple[str, ...]
    fail: tuple[str, ...]
    constructed: str
    """Expressions that are never null. In Go, they are also of a type that can be compared with nil."""
    length: str
    never_null: str = "(?!)"
    """Annotations that leave null out."""


_SPELLINGS = {
    PYTHON: _Spelling(
        ("{} is None",),
        ("raise ValueError({})", "raise RuntimeError({})"),
        r"(list|dict|set|sorted|tuple|str)\(.*\)|\[.+\]|\{.+\}",
        r"len\(.*\)",
        r"str|int|bytes|float|Path|(?i:list|dict|set|tuple|sequence|mapping|iterable)\[[^|]*\]",
    ),
    TYPESCRIPT: _Spelling(
        ("{} === undefined", "{} === null"),
        ("throw new Error({})", "throw new TypeError({})"),
        r"new .*|\[.+\]|\{.+\}|`.*`|(String|Array\.from|Object\.(keys|entries|values))\(.*\)",
        r"[\w.]+\.length",
        r"string|number|[\w.]+\[\]|(Array|Record|Map|Set)<[^|]*>",
    ),
    GO: _Spelling(("{} == nil",), ("panic({})",), r"&[\w.]+(\{.*\})?|(new|make)\(.*\)", r"len\(.*\)"),
}
_COMPOUND = ("binary_expression", "binary_operator", "boolean_operator", "conditional_expression", "ternary_expression")
_NULL_MESSAGES = ("{} is required", "missing {}", "{} is not set")
_CREATION_MESSAGES = ("could not create {}", "failed to build {}")
_RANGE_MESSAGES = ("{} must not be negative", "invalid {}")
_GO_ZEROS = (
    (r"\*.*|\[\].*|map\[.*", "nil"),
    (r"u?int\d*|byte|rune|float\d+", "0"),
    ("string", '""'),
    ("bool", "false"),
)
_MOST_PARAMETERS = 50
_SUBJECTS = ("Harden {}", "Make {} more robust", "Handle an edge case in {}")


@dataclass(frozen=True, slots=True)
class _Site:
    name: str
    before: SgNode
    """The statement above which the check goes."""
    guarantee: str
    messages: tuple[str, ...] = _NULL_MESSAGES
    is_range: bool = False
    doubt: int = 0


def seeds(source: Source, rng: random.Random) -> Iterator[Seed]:
    spelling, language = _SPELLINGS[source.language], source.language
    sites = [*islice(_parameters(source), _MOST_PARAMETERS), *_constructions(source)]
    for site in source.nearest(sites, lambda site: site.before):
        function, margin = source.function_at(site.before), source.margin(site.before)
        index = _above(source, site.before)
        if function is None or index is None or not name_of(function) or _is_checked(function, site.name):
            continue
        condition = ("{} < 0" if site.is_range else rng.choice(spelling.is_null)).format(site.name)
        message = source.quoted(rng.choice(site.messages).format(site.name if len(site.name) > 2 else "value"))
        reaction = _reaction(source, function, message, rng)
        if language is TYPESCRIPT and re.search(r"(?m)^\s*(return|const)\b.*;$", source.text):
            reaction += ";"
        check = language.conditional.format(condition=condition, step=source.step, body=reaction)
        yield Seed(
            site.before,
            [insert(index, "".join(f"{margin}{line}\n" for line in check.splitlines()))],
            (name_of(function),),
            f"`{condition}` cannot be true in {name_of(function)}: {site.guarantee}.",
            rng.choice(_SUBJECTS).format(name_of(function)),
            doubt=site.doubt + reaction.startswith("panic"),
        )


def _above(source: Source, statement: SgNode) -> int | None:
    """The start of a statement's line, above its comments. None if it shares the line, or is an outdented label."""
    index = source.line_start(start(statement))
    if source.text[index : start(statement)].strip() or statement.kind() == "labeled_statement":
        return None
    while (
        (above := statement.prev() or parent(statement).prev())
        and above.kind() == "comment"
        and source.whole_lines(above)
    ):
        statement, index = above, source.line_start(start(above))
    # The check belongs to the paragraph of the statement before.
    return index - 1 if source.text[:index].endswith("\n\n") and above and above.is_named() else index


def _is_checked(function: SgNode, name: str) -> bool:
    """Code that already doubts a value suggests that its type is not the whole truth."""
    name = re.escape(name)
    compared = rf"\b{name} (is (not )?None|[=!]==? (nil|null|undefined)|<=? 0|or |\|\||\?\?)"
    return bool(re.search(rf"{compared}|(not |!|if \(?){name}(:|\)| and | &&)|\b{name}\?\.", function.text()))


def _constructions(source: Source) -> Iterator[_Site]:
    spelling = _SPELLINGS[source.language]
    for binding, name, value in source.bindings():
        statement = binding if binding.kind() == "short_var_declaration" else parent(binding)
        later = following(statement)
        if not later or parent(statement).kind() not in ("block", "statement_block", "statement_list"):
            continue
        if value.kind() in _COMPOUND or len(parts(statement)) > 2 or not mentions(later[0].text(), name.text()):
            continue
        if _is_whole(value, spelling.length):
            yield _Site(name.text(), later[0], "a length is never negative", _RANGE_MESSAGES, is_range=True, doubt=1)
        # Nobody doubts a literal that they have just written.
        elif _is_whole(value, spelling.constructed) and value.text()[0] not in "[{`":
            yield _Site(name.text(), later[0], "the statement before constructs the value", _CREATION_MESSAGES, doubt=2)


def _is_whole(value: SgNode, pattern: str) -> bool:
    """Whether the pattern is the outermost operation: `list(a)`, and not `list(a).pop()` or `[a][0]`."""
    callee = field(value, "function")
    chained = value.kind() in (*_COMPOUND, "subscript", "subscript_expression", "attribute", "selector_expression")
    chained |= value.kind() == "member_expression" and not pattern.endswith("length")
    simple = callee is None or re.fullmatch(r"[\w.]+", callee.text())
    return bool(simple and not chained and re.fullmatch(pattern, value.text(), re.DOTALL))


def _parameters(source: Source) -> Iterator[_Site]:
    for function in source.nearest_of(*source.language.functions):
        block = function.field("body")
        body = statements(block) if block and "block" in block.kind() else []
        body = [step for step in body if not re.match(r"""r?["']""", step.text())]
        if not body or not _is_private(source, function):
            continue
        for position, (name, parameter) in enumerate(_named_parameters(function)):
            if not mentions("".join(step.text() for step in body), name) or not re.fullmatch(r"\w+", name):
                continue
            if _is_typed_non_null(source, parameter) and not _is_optional_elsewhere(source, name):
                yield _Site(name, body[0], "the function is private and the parameter's type excludes it")
            elif _always_constructed(source, function, position, parameter):
                yield _Site(name, body[0], "the function is private and every caller constructs the value")


def _is_private(source: Source, function: SgNode) -> bool:
    name = name_of(function)
    if source.language is GO:
        return name[:1].islower()
    if source.language is PYTHON:
        return bool(re.fullmatch(r"_\w*[^_]", name)) and parent(function).kind() != "decorated_definition"
    if function.kind() == "method_definition":
        return function.text().startswith(("private ", "#"))
    exported = any(outer.kind() == "export_statement" for outer in function.ancestors()[:3])
    return bool(name) and not exported and _calls(source, name) is not None


def _named_parameters(function: SgNode) -> Iterator[tuple[str, SgNode]]:
    for parameter in parts(function.field("parameters")):
        for name in parameter.field_children("name") or [
            field(parameter, "pattern") or (parts(parameter) or [parameter])[0]
        ]:
            yield name.text(), parameter


def _is_typed_non_null(source: Source, parameter: SgNode) -> bool:
    annotation = text(parameter, "type").removeprefix(":").strip()
    if parameter.kind() not in ("typed_parameter", "required_parameter") or parameter.field("value") or not annotation:
        return False
    declared_here = re.search(rf"\b(class|interface) {re.escape(annotation)}\b", source.text)
    return bool(declared_here or re.fullmatch(_SPELLINGS[source.language].never_null, annotation))


def _is_optional_elsewhere(source: Source, name: str) -> bool:
    """Annotations can lie: an optional value is often handed on under the same name."""
    return bool(re.search(rf"\b{name}(\?:|(:| ?=)[^,\n]*\b(Optional|None|undefined|null)\b)", source.text))


def _calls(source: Source, name: str) -> list[SgNode] | None:
    """Every call of a function, or None if it is also used as a value, whose callers cannot be seen."""
    files = [file for file in source.package if name in file.text]
    kinds = ("identifier", "field_identifier") if source.language is GO else ("identifier",)
    if source.language is TYPESCRIPT:
        kinds = ("identifier", "shorthand_property_identifier")
    uses = [use for file in files for kind in kinds for use in file.named(name, kind)]
    callees = [parent(use) if parent(use).kind() in ("attribute", "selector_expression") else use for use in uses]
    calls = [parent(callee) for callee in callees if within(callee, parent(callee).field("function"))]
    return calls if calls and len(calls) == len(uses) - 1 else None


def _always_constructed(source: Source, function: SgNode, position: int, parameter: SgNode) -> bool:
    # Only here is a call's argument at the same position as the parameter, and no caller out of sight.
    if source.language is PYTHON or function.kind() == "method_definition" or "..." in parameter.text():
        return False
    calls = _calls(source, name_of(function)) or []
    arguments = [parts(call.field("arguments"))[position : position + 1] for call in calls]
    return bool(calls) and all(
        found and _is_whole(found[0], _SPELLINGS[source.language].constructed) for found in arguments
    )


def _reaction(source: Source, function: SgNode, message: str, rng: random.Random) -> str:
    failure = rng.choice(_SPELLINGS[source.language].fail).format(message)
    if source.language is GO:
        return _go_return(source, function, message) or failure
    returns_nothing = text(function, "return_type").removeprefix(": ") in ("None", "void")
    return rng.choice((failure, "return")) if returns_nothing and "init" not in name_of(function) else failure


def _go_return(source: Source, function: SgNode, message: str) -> str | None:
    result = function.field("result")
    if result is None:
        return "return"
    types = [result.text()]
    if result.kind() == "parameter_list":
        types = [text(part, "type") for part in parts(result) for _ in part.field_children("name") or [part]]
    makers = [maker for maker in ("errors.New", "fmt.Errorf") if f"{maker}(" in source.text]
    zeros = (*_GO_ZEROS, *(("error", f"{maker}({message})") for maker in makers))
    values = [next((zero for pattern, zero in zeros if re.fullmatch(pattern, kind)), "") for kind in types]
    return f"return {', '.join(values)}" if all(values) else None
