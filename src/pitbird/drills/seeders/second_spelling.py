"""Spells out a string or number that already has a constant."""

import random
import re
from collections.abc import Iterator

from ast_grep_py import SgNode

from pitbird.drills.seeders.languages import GO
from pitbird.drills.seeders.source import Seed, Source, replace
from pitbird.drills.seeders.trees import enclosing, field, name_of, parent, start, text, within

# A value such as 0 or "" is everywhere: nobody could tell that it has a constant.
_TOO_PLAIN = re.compile(r"""(0x)?0*[0-2](\.0)?|[a-z]?["'`].?["'`]""")
_READERS = {
    *("argument_list", "arguments", "binary_expression", "binary_operator", "comparison_operator", "return_statement"),
    *("subscript", "subscript_expression", "index_expression", "slice", "slice_expression", "list", "array"),
    *("conditional_expression", "ternary_expression", "boolean_operator"),
}
_SUBJECTS = ("Simplify {}", "Tidy {}", "Make {} easier to follow")


def seeds(source: Source, rng: random.Random) -> Iterator[Seed]:
    for name, value in _constants(source):
        uses = [use for use in source.names.get(name, []) if source.function_at(use)]
        # Whatever is not plainly a read may be a local of the same name.
        unsure = [source.function_at(use) for use in uses if _may_bind(use)]
        for use in uses:
            if not _is_read(use) or any(within(use, function) for function in unsure):
                continue
            function = name_of(source.function_at(use))
            yield Seed(
                use,
                [replace(use, value)],
                (name, function),
                f"{value} already has the constant {name}, so a change to the constant would miss this copy.",
                rng.choice(_SUBJECTS).format(function or source.file.stem),
                doubt=len(uses) < 2,
            )


def _constants(source: Source) -> Iterator[tuple[str, str]]:
    found: dict[str, list[str | None]] = {}
    for file in source.package:
        for binding, name, value in file.bindings():
            if not file.function_at(binding):
                plain = _is_constant(file, binding, name.text()) and _is_literal(file, value)
                # Another file's bytes may not be in this one's encoding.
                usable = plain and (file is source or value.text().isascii())
                found.setdefault(name.text(), []).append(value.text() if usable else None)
    for constant, (literal, *others) in found.items():
        changed = re.search(rf"\bglobal\b.*\b{re.escape(constant)}\b|\b{re.escape(constant)} [-+*|]=", source.text)
        if literal and not others and not changed:
            yield constant, literal


def _is_constant(source: Source, binding: SgNode, name: str) -> bool:
    if source.language is GO:
        # A bare literal would lose a typed constant's type.
        return binding.kind() == "const_spec" and not binding.field("type")
    nested = enclosing(binding, "block", "statement_block")
    return not nested and (
        text(parent(binding), "kind") == "const" or (name.isupper() and binding.kind() == "assignment")
    )


def _is_literal(source: Source, value: SgNode) -> bool:
    code = value.text()
    fixed = value.kind() in source.language.literals and not re.match(r"(?i)r?f", code)
    return fixed and "\n" not in code and len(code) <= 60 and not _TOO_PLAIN.fullmatch(code)


def _is_read(use: SgNode) -> bool:
    if enclosing(use, "interpolation", "template_substitution"):
        return False
    holder = parent(use)
    if holder.kind() in ("expression_list", "literal_element"):
        holder = parent(holder)
    value = field(holder, "value", "right")
    return holder.kind() in _READERS or (value is not None and start(value) == start(use))


def _may_bind(use: SgNode) -> bool:
    return not _is_read(use) and parent(use).kind() not in ("interpolation", "template_substitution", "attribute")
