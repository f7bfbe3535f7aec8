"""Weakens the assertions that bind a test to its change. Only running the test proves that it is then hollow."""

import random
import re
from collections.abc import Iterator

from ast_grep_py import SgNode

from pitbird.drills.seeders.languages import GO, PYTHON, TYPESCRIPT
from pitbird.drills.seeders.source import Edit, Seed, Source, replace
from pitbird.drills.seeders.trees import (
    end,
    every,
    field,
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

_ASSERTION = {
    PYTHON: re.compile(r"assert\b|(self\.assert|(np\.testing\.)?assert_)\w+\(|with (pytest\.|self\.assert)?[rR]aises"),
    TYPESCRIPT: re.compile(
        r"(await )?(expect\(|(t\.)?assert[.(]"
        r"|t\.(\w*(?i:equal|same)|is|ok|notOk|not|true|false|match|throws|rejects)\()"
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
        (r"expect\.(not\.)?to(?!BeDefined|BeUndefined|\w*Snapshot)[A-Z]\w*", ("expect({a}).toBeDefined()",)),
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
_COMPUTED = ("identifier", "attribute", "member_expression", "call", "call_expression")
_BINDERS = (
    *("as_pattern", "named_expression", "assignment", "for_statement", "import_statement", "import_from_statement"),
    *("function_definition", "class_definition"),
)
_SUBJECTS = ("Make the {} tests less brittle", "Simplify the {} tests", "Tidy the {} tests")


def seeds(source: Source, rng: random.Random) -> Iterator[Seed]:
    topic = re.sub(r"^test_|[._-](test|spec)$", "", source.file.stem)
    for test, names in _tests(source):
        # A test that the change left alone says nothing about it.
        for reach, chosen in enumerate(_selections(source, test) if source.touches(test) else []):
            # One author has one habit, so a test's assertions all lean the same way.
            habits = rng.sample((1, -1), 2)
            if edits := _weakened(source, chosen, habits[0]) or _weakened(source, chosen, habits[1]):
                yield Seed(
                    test,
                    edits,
                    names,
                    f"{names[0]} passes without the change that it is meant to test.",
                    rng.choice(_SUBJECTS).format(topic),
                    doubt=reach + len(edits) // 4 + any(re.search(r"[({[]\n", edit.text) is not None for edit in edits),
                )


def _selections(source: Source, test: SgNode) -> list[list[SgNode]]:
    """Ever more of a test's assertions: those that the change wrote, then all but its setup's, then all."""
    assertions = _assertions(source, test)
    outcomes = [node for node in assertions if not _is_setup(source, node)]
    changed = [node for node in outcomes if source.touches(_with_condition(source, node))]
    return list({len(chosen): chosen for chosen in (changed, outcomes, assertions) if chosen}.values())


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
    return found


def _with_condition(source: Source, assertion: SgNode) -> SgNode:
    """In Go the comparison is in the `if` around the report."""
    outer = assertion.ancestors()[2]
    return outer if source.language is GO and outer.kind() == "if_statement" else assertion


def _is_setup(source: Source, assertion: SgNode) -> bool:
    no_error = text(_with_condition(source, assertion), "condition") == "err != nil"
    return no_error or ".ifError(" in assertion.text()


def _weakened(source: Source, assertions: list[SgNode], habit: int) -> list[Edit] | None:
    """One edit for each assertion, or None if any has to stay as it is."""
    edits: list[Edit] = []
    for assertion in assertions:
        options = [replace(assertion, form) for form in _weaker_forms(source, assertion)]
        # A Go check has one weaker form, so its removal is the other habit.
        if not options or (source.language is GO and not _is_setup(source, assertion)):
            options += _removal(source, _with_condition(source, assertion), edits)
        edit = next((edit for edit in options[::habit] if not source.orphans([*edits, edit])), None)
        if edit is None:
            return None
        edits.append(edit)
    edits = [edit for edit in edits if edit.text != source.text[edit.start : edit.end]]
    # A test with nothing left that looks like a check fools nobody.
    return edits if any(edit.text for edit in edits) and not _unbinds(source, assertions, edits) else None


def _unbinds(source: Source, assertions: list[SgNode], edits: list[Edit]) -> bool:
    """Whether a name is still read that only an assertion's `as`, `:=` or body gave a value."""
    if source.language is not PYTHON:
        return False
    left = source.edited(edits)
    shift = len(left) - len(source.text)
    test = source.function_at(assertions[0]) or assertions[0]
    left = left[start(test) : end(test) + shift]
    for binder in (node for assertion in assertions for node in every(assertion, *_BINDERS)):
        target = field(binder, "alias", "name", "left")
        names = [node.text() for node in every(target, "identifier")] if target else []
        if binder.text() not in left and any(mentions(left, name) for name in names):
            return True
    return False


def _removal(source: Source, check: SgNode, edits: list[Edit]) -> list[Edit]:
    """Nothing if it would leave an empty block, a stray comment or a wrong count of assertions."""
    lines, above = source.whole_lines(check), check.prev()
    gone = {edit.start for edit in edits if not edit.text}
    others = [node for node in parts(parent(check)) if source.line_start(start(node)) not in gone]
    branches = check.kind() == "if_statement" and (
        check.field("alternative") or check.field("initializer") or len(statements(check.field("consequence"))) > 1
    )
    counted = re.search(r"\.plan\(|expect\.assertions\(", source.text)
    if not lines or branches or counted or len(others) < 2 or (above and above.kind() == "comment"):
        return []
    if not source.text[source.line_start(lines.start - 1) : lines.start].strip():
        # Two blank lines in a row, or one before a closing brace, would fail a formatter.
        after = source.text[lines.end : source.line_end(lines.end)].strip()
        if after[:1] in ("", "}") and not any(edit.end >= lines.start - 1 for edit in edits if not edit.text):
            return [Edit(lines.start - 1, lines.end, "")]
    return [lines]


def _tolerant(source: Source, block: SgNode) -> list[str]:
    """`with raises(E)` as a `try` that also passes when nothing is raised."""
    found = re.fullmatch(r"with [\w.]+\(([\w.]+)(?:, [^\n]*)?\):(\n.*)", block.text(), re.DOTALL)
    margin = source.margin(block)
    return [f"try:{found[2]}\n{margin}except {found[1]}:\n{margin}{source.step}pass"] if found else []


def _weaker_forms(source: Source, assertion: SgNode) -> list[str]:
    if assertion.kind() == "with_statement":
        return _tolerant(source, assertion)
    head, operands, arguments = _taken_apart(assertion)
    if source.language is not GO and (not operands or any(_NOTHING.fullmatch(node.text()) for node in operands[:2])):
        return []
    # A literal first is the expected value, written the other way round.
    if len(operands) > 1 and operands[0].kind() in source.language.literals and not re.search(r"(?i)in$", head):
        operands = [operands[1], operands[0]]
    if operands and text(operands[0], "function") == "len" and source.language is PYTHON:
        operands = parts(operands[0].field("arguments"))
    # The type of a literal is written by its name, and nobody asks for it at run time.
    has_second = len(operands) > 1 and (re.search(r"(?i)in$", head) or operands[1].kind() in _COMPUTED)
    for pattern, forms in _WEAKER[source.language]:
        if found := re.fullmatch(pattern, head):
            ending = ";" if assertion.text().endswith(";") else ""
            usable = [found.expand(form) for form in forms if has_second or "{b}" not in form]
            return [_filled(form, operands, arguments) + ending for form in usable]
    return []


def _filled(form: str, operands: list[SgNode], arguments: str) -> str:
    binds_tightly = "typeof" in form or " is " in form
    values = [
        f"({node.text()})" if binds_tightly and not _ATOM.match(node.kind()) else node.text() for node in operands
    ]
    return form.format(**dict(zip("ab", values, strict=False)), arguments=arguments)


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
        subject = next(call for call in every(callee, "call_expression") if text(call, "function") == "expect")
        head = "expect" + "".join(callee.text()[end(subject) - start(callee) :].split())
        return head, [*parts(subject.field("arguments"))[:1], *parts(arguments)], ""
    return callee.text(), [node for node in parts(arguments) if node.kind() != "keyword_argument"], arguments.text()
