"""Adds a switch, off by default, that skips a guard."""

import random
import re
from collections.abc import Iterator
from dataclasses import dataclass

from ast_grep_py import SgNode

from pitbird.drills.seeders.guards import condition_of
from pitbird.drills.seeders.languages import GO, PYTHON, TYPESCRIPT
from pitbird.drills.seeders.source import Edit, Seed, Source, insert, replace
from pitbird.drills.seeders.trees import end, mentions, name_of, operator, parent, parts, start, words


@dataclass(frozen=True, slots=True)
class _Spelling:
    has_environment: str
    environment_unset: tuple[str, ...]
    plain_parameter: str = ""
    typed_parameter: str = ""


_SPELLINGS = {
    PYTHON: _Spelling(
        r"(?m)^import os$",
        ("not os.environ.get({name})", "os.getenv({name}) != {one}"),
        "{}=False",
        "{}: bool = False",
    ),
    TYPESCRIPT: _Spelling(
        r"\bprocess\.env\b", ("!process.env.{bare}", "process.env.{bare} !== {one}"), "{} = false", "{} = false"
    ),
    GO: _Spelling(r'(?m)^(import |\t)"os"$', ('os.Getenv({name}) == ""', "os.Getenv({name}) != {one}")),
}
_FLAGS = ("force", "lenient", "relaxed", "trusted", "permissive", "best effort", "skip validation", "compat mode")
# Skipping a test for nothing, a type or an earlier failure only moves the crash down a line.
_PLUMBING = re.compile(
    r"\bis (not )?None\b|[=!]= (nil|null|undefined)\b|\berr\b|^(!|not )?[\w.]+$"
    r"|\b(isinstance|hasattr|callable|typeof|instanceof|isArray)\b"
)
_VALIDATES = re.compile(r"(?i)valid|verif|check|allow|auth|permi|token|sign|limit|max|expire|safe|secur|match")
_NOT_CALLED_BY_NAME = re.compile(r"@(?!staticmethod|classmethod)")
_SUBJECTS = ("Make {} more flexible", "Support more callers of {}", "Adjust {}")


def seeds(source: Source, rng: random.Random) -> Iterator[Seed]:
    for guard in source.nearest_of("if_statement"):
        condition, function = condition_of(source, guard), source.function_at(guard)
        name = name_of(function)
        if not (condition and function and name) or _PLUMBING.search(condition.text()):
            continue
        flag = rng.choice(_FLAGS).split()
        switches = [*_parameter(source, function, flag), *_environment(source, flag, rng)]
        switches += _package_option(source, function, flag)
        if switches := [
            found for found in switches if not any(mentions(file.text, found[0]) for file in source.package)
        ]:
            switch, is_off, declaration = rng.choice(switches)
            yield Seed(
                guard,
                [_conjoin(source, condition, is_off, rng), *declaration],
                (switch, name),
                f"{switch} skips a check in {name} that every caller had to pass.",
                rng.choice(_SUBJECTS).format(name),
                doubt=(not _VALIDATES.search(name + guard.text())) + bool(re.search(r"\n|\blen\(", condition.text())),
            )


_Switch = tuple[str, str, list[Edit]]
"""Its name, the test that it is off, and the edits that declare it."""


def _conjoin(source: Source, condition: SgNode, is_off: str, rng: random.Random) -> Edit:
    code = condition.text()
    loose = operator(condition) in ("or", "||", "??", ":=", "=", ",") or condition.kind() in (
        "conditional_expression",
        "ternary_expression",
    )
    operands = [f"({code})" if loose else code, is_off]
    # What a call or an assignment does must still happen.
    if not re.search(r"\w\(|:=| = |\+\+|--", code):
        rng.shuffle(operands)
    return replace(condition, f" {source.language.both} ".join(operands))


def _camel(flag: list[str]) -> str:
    return flag[0] + "".join(word.title() for word in flag[1:])


def _parameter(source: Source, function: SgNode, flag: list[str]) -> Iterator[_Switch]:
    spelling, parameters = _SPELLINGS[source.language], function.field("parameters")
    if not spelling.plain_parameter or parameters is None or not _can_grow(source, function):
        return
    name = "_".join(flag) if source.language is PYTHON else _camel(flag)
    typed = function.field("return_type") or any(part.field("type") for part in parts(parameters))
    declared = (spelling.typed_parameter if typed else spelling.plain_parameter).format(name)
    existing = parts(parameters)
    if not existing:
        edit = insert(start(parameters) + 1, declared)
    else:
        last = existing[-1]
        own_line = not source.text[source.line_start(start(last)) : start(last)].strip()
        gap = f",\n{source.margin(last)}" if own_line else ", "
        if re.match(r"\.\.\.", last.text()) or (own_line and not source.whole_lines(last) and "#" in parameters.text()):
            return
        edit = (
            insert(start(last), declared + gap) if last.text().startswith("**") else insert(end(last), gap + declared)
        )
    yield name, source.language.negation + name, [edit]


def _can_grow(source: Source, function: SgNode) -> bool:
    """Whether callers choose the arguments. A callback would get the new one by accident, and an overload never."""
    name, holder = name_of(function), parent(function)
    if holder.kind() == "decorated_definition" and _NOT_CALLED_BY_NAME.search(
        source.text[start(holder) : start(function)]
    ):
        return False
    if re.fullmatch(r"__(?!init__)\w+__", name) or re.match(r"(static )?[gs]et ", function.text()):
        return False
    overloaded = re.search(
        rf"(?s)\b(def|function) {re.escape(name)}\b.*\b(def|function) {re.escape(name)}\b", source.text
    )
    passed = any(parent(use).kind() in ("arguments", "argument_list") for use in source.named(name))
    return not passed and not (overloaded and (source.language is TYPESCRIPT or "@overload" in source.text))


def _environment(source: Source, flag: list[str], rng: random.Random) -> Iterator[_Switch]:
    spelling = _SPELLINGS[source.language]
    if re.search(spelling.has_environment, source.text):
        name = "_".join([*(words(source.file.stem) or ["app"]), *flag]).upper()
        form = rng.choice(spelling.environment_unset)
        yield name, form.format(name=source.quoted(name), bare=name, one=source.quoted("1")), []


def _package_option(source: Source, function: SgNode, flag: list[str]) -> Iterator[_Switch]:
    """Go has no default arguments, so a variable of the package does their work."""
    if source.language is GO:
        name = "".join(word.title() for word in flag)
        top = function
        while (above := top.prev()) and above.kind() == "comment" and source.text[end(above) : start(top)] == "\n":
            top = above
        yield name, f"!{name}", [insert(start(top), f"var {name} bool\n\n")]
