"""Weakens the assertions that bind a test to its change. Only running the test proves that it is then hollow."""

import random
import re
from collections.abc import Iterator

from ast_grep_py import SgNode

from pitbird.drills.seeders.languages import GO, PYTHON, TYPESCRIPT
from pitbird.drills.seeders.source import Edit, Seed, Source, replace
from pitbird.drills.seeders.trees import end, every, field, name_of, operator, parent, parts, start, text, within

_ASSERTION = {
    PYTHON: re.compile(r"assert\b|(self\.assert|(np\.testing\.)?assert_)\w+\(|with (pytest\.|self\.assert)?[rR]aises"),
    TYPESCRIPT: re.compile(
        r"(await )?(expect\(|((t\.)?assert)[.(]|t\.(\w*(?i:equal|same)|is|ok|notOk|not|true|false|match|throws|rejects)\()"
    ),
    GO: re.compile(r"t\.(Error|Fatal)f?\(|(assert|require)\.(?!NoError|New)\w+\("),
}
# An assertion's head, and its weaker forms. {a} and {b} are its first two operands, and \1 is the head's first group.
_WEAKER = {
    PYTHON: (
        (r"assert (==|!=)", ("assert {a} is not None", "assert isinstance({a}, type({b}))")),
        (r"assert (in|not in)", ("assert {b} is not None",)),
        (r"assert .*", ("assert {a} is not None",)),
        (r"self\.assert\w*Equals?", ("self.assertIsNotNone({a})", "self.assertIsInstance({a}, type({b}))")),
        (r"self\.assert(Not)?In", ("self.assertIsNotNone({b})",)),
        (r"self\.assert(True|False|Greater\w*|Less\w*|Regex)", ("self.assertIsNotNone({a})",)),
    ),
    TYPESCRIPT: (
        (r"expect\.to(Be|Equal|StrictEqual)", ("expect({a}).toBeDefined()", "expect(typeof {a}).toBe(typeof {b})")),
        (r"expect\.(not\.)?to(?!BeDefined|BeUndefined|Throw|\w*Snapshot)[A-Z]\w*", ("expect({a}).toBeDefined()",)),
        (
            r"((?:t\.)?assert)\.(equal|strictEqual|deepEqual|deepStrictEqual)",
            (r"\1.notStrictEqual({a}, undefined)", r"\1.strictEqual(typeof {a}, typeof {b})"),
        ),
        (r"((?:t\.)?assert)(\.ok|\.match)?", (r"\1.notStrictEqual({a}, undefined)",)),
        (r"t\.(equal|same|strictSame|is|deepEqual)", ("t.not({a}, undefined)",)),
    ),
    GO: (
        (r"t\.Error(f?)", (r"t.Log\1{arguments}",)),
        (r"t\.Fatal(f?)", (r"t.Skip\1{arguments}",)),
        (r"(assert|require)\.Equal", (r"\1.IsType{arguments}",)),
    ),
}
_NOTHING = re.compile(r"None|undefined|void 0")
_ATOM = re.compile(
    r"identifier|call|attribute|subscript|member|string|integer|number|float|list|dict|array|object|true|false|null|tuple"
)
_SUBJECTS = ("Make the {} tests less brittle", "Simplify the {} tests", "Tidy the {} tests")


def seeds(source: Source, rng: random.Random) -> Iterator[Seed]:
    topic = re.sub(r"^test_|[._-](test|spec)$", "", source.file.stem)
    for test, names in _tests(source):
        # A test that the change left alone says nothing about it.
        assertions = _assertions(source, test) if source.touches(test) else []
        changed = [node for node in assertions if source.touches(_with_condition(source, node))]
        for chosen in [changed, assertions] if len(changed) < len(assertions) else [assertions]:
            if chosen and (edits := _weakened(source, chosen, rng)):
                yield Seed(
                    test,
                    edits,
                    names,
                    f"{names[0]} passes without the change that it is meant to test.",
                    rng.choice(_SUBJECTS).format(topic),
                    doubt=len(edits) // 4
                    + any(not edit.text for edit in edits)
                    + (chosen is assertions and 0 < len(changed) < len(assertions)),
                )


def _tests(source: Source) -> Iterator[tuple[SgNode, tuple[str, ...]]]:
    """Each test, with its name and then those of the classes around it."""
    if source.language is TYPESCRIPT:
        for call in every(source.tree, "call_expression"):
            arguments = parts(call.field("arguments"))
            if text(call, "function") in ("it", "test") and len(arguments) > 1 and arguments[0].kind() == "string":
                yield call, (re.sub(r"\\(.)", r"\1", arguments[0].text()[1:-1]),)
        return
    for function in every(source.tree, *source.language.functions):
        if re.match(r"test|Test(?!Main$)", name_of(function)) and not source.function_at(function):
            classes = [text(outer, "name") for outer in function.ancestors() if outer.kind() == "class_definition"]
            yield function, (name_of(function), *classes)


def _assertions(source: Source, test: SgNode) -> list[SgNode]:
    kinds = ("expression_statement", *(("assert_statement", "with_statement") if source.language is PYTHON else ()))
    found: list[SgNode] = []
    for node in every(test, *kinds):
        if _ASSERTION[source.language].match(node.text()) and not (found and within(node, found[-1])):
            found.append(node)
    return [node for node in found if not _is_setup(source, node)]


def _with_condition(source: Source, assertion: SgNode) -> SgNode:
    """In Go the comparison is in the `if` around the report."""
    outer = assertion.ancestors()[2]
    return outer if source.language is GO and outer.kind() == "if_statement" else assertion


def _is_setup(source: Source, assertion: SgNode) -> bool:
    stops = (
        assertion.text().startswith("t.Fatal") and text(_with_condition(source, assertion), "condition") == "err != nil"
    )
    return stops or ".ifError(" in assertion.text()


def _weakened(source: Source, assertions: list[SgNode], rng: random.Random) -> list[Edit] | None:
    """One edit for each assertion, or None if any has to stay as it is."""
    edits: list[Edit] = []
    # One author has one habit, so a test's assertions all lean the same way.
    habit = rng.choice((1, -1))
    for assertion in assertions:
        options = [replace(assertion, form) for form in _weaker_forms(source, assertion)[::habit]]
        if not options and _can_drop(source, assertion, assertions) and (lines := source.whole_lines(assertion)):
            options = [lines]
        edit = next((edit for edit in options if not source.orphans([*edits, edit])), None)
        if edit is None:
            return None
        edits.append(edit)
    edits = [edit for edit in edits if edit.text != source.text[edit.start : edit.end]]
    return edits if any(edit.text for edit in edits) else None


def _can_drop(source: Source, assertion: SgNode, chosen: list[SgNode]) -> bool:
    """Not if its block would be empty, or the test counts its assertions."""
    dropped = {start(node) for node in chosen if not _weaker_forms(source, node)}
    counted = re.search(r"\.plan\(|expect\.assertions\(", source.text)
    return not counted and any(start(sibling) not in dropped for sibling in parts(parent(assertion)))


def _weaker_forms(source: Source, assertion: SgNode) -> list[str]:
    head, operands, arguments = _taken_apart(assertion)
    if source.language is not GO and (not operands or any(_NOTHING.fullmatch(node.text()) for node in operands[:2])):
        return []
    # A literal first is the expected value, written the other way round.
    if len(operands) > 1 and operands[0].kind() in source.language.literals and not re.search(r"(?i)in$", head):
        operands = [operands[1], operands[0]]
    values = {key: _bracketed(node) for key, node in zip("ab", operands, strict=False)}
    # The type of a literal is written by its name, and nobody asks for it at run time.
    if len(operands) < 2 or operands[1].kind() not in (
        "identifier",
        "attribute",
        "member_expression",
        "call",
        "call_expression",
    ):
        values = values if re.search(r"(?i)in$", head) else {"a": values.get("a", "")}
    ending = ";" if assertion.text().endswith(";") else ""
    for pattern, forms in _WEAKER[source.language]:
        if found := re.fullmatch(pattern, head):
            usable = [form for form in forms if "{b}" not in form or "b" in values]
            return [found.expand(form).format(**values, arguments=arguments) + ending for form in usable]
    return []


def _bracketed(node: SgNode) -> str:
    return node.text() if _ATOM.match(node.kind()) else f"({node.text()})"


def _taken_apart(assertion: SgNode) -> tuple[str, list[SgNode], str]:
    """An assertion's head, such as `assert ==` or `expect.toBe`, its operands, and its arguments as written."""
    inner = parts(assertion)[0]
    if assertion.kind() == "assert_statement":
        if inner.kind() in ("comparison_operator", "not_operator"):
            return f"assert {operator(inner)}", parts(inner), ""
        return "assert value", [inner] if _ATOM.match(inner.kind()) else [], ""
    callee, arguments = field(inner, "function"), inner.field("arguments")
    if callee is None or arguments is None:
        return "", [], ""
    if callee.text().startswith("expect("):
        subject = [call for call in every(callee, "call_expression") if text(call, "function") == "expect"][0]
        head = "expect" + "".join(callee.text()[end(subject) - start(callee) :].split())
        return head, [*parts(subject.field("arguments"))[:1], *parts(arguments)], ""
    return callee.text(), [node for node in parts(arguments) if node.kind() != "keyword_argument"], arguments.text()
