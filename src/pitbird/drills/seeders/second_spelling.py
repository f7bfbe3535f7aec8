"""Spells out a string or number that already has a constant."""

import random
import re
from collections.abc import Iterator
from typing import NamedTuple

from ast_grep_py import SgNode

from pitbird.drills.seeders.imports import Import, imports
from pitbird.drills.seeders.languages import GO, TYPESCRIPT
from pitbird.drills.seeders.source import Edit, Seed, Source, replace
from pitbird.drills.seeders.trees import (
    enclosing,
    end,
    field,
    mentions,
    name_of,
    parent,
    start,
    text,
    within,
)

# A value such as 0 or "" is everywhere: nobody could tell that it has a constant.
_TOO_PLAIN = re.compile(r"""(0x)?0*[0-2](\.0)?|[a-z]?["'`].?["'`]""")
_CHANGES = re.compile(r"\bglobal\b.*|(?<![\w$])[\w$]+ [-+*|]=")
_READERS = {
    *("argument_list", "arguments", "binary_expression", "binary_operator", "comparison_operator", "return_statement"),
    *("subscript", "subscript_expression", "index_expression", "slice", "slice_expression", "list", "array"),
    *("conditional_expression", "ternary_expression", "boolean_operator"),
}
_SUBJECTS = ("Simplify {}", "Tidy {}", "Make {} easier to follow")


class _Read(NamedTuple):
    use: SgNode
    value: str
    imported: Import | None
    is_the_only_use: bool


def seeds(source: Source, rng: random.Random) -> Iterator[Seed]:
    for use, value, imported, is_the_only_use in source.nearest(_reads(source), lambda read: read.use):
        if edits := _edits(source, use, value, imported):
            name, function = use.text(), name_of(source.function_at(use))
            yield Seed(
                use,
                edits,
                (name.rpartition(".")[2], function),
                f"{value} already has the constant {name}, so a change to the constant would miss this copy.",
                rng.choice(_SUBJECTS).format(function or source.file.stem),
                doubt=is_the_only_use,
            )


def _reads(source: Source) -> Iterator[_Read]:
    own = ((name, value, None) for name, value in _constants(source))
    for name, value, imported in (*own, *_imported_constants(source)):
        mentioned = source.references(name.rpartition(".")[2])
        uses = [use for use in mentioned if use.text() == name and source.function_at(use)]
        # Whatever is not plainly a read may be a local of the same name.
        unsure = [source.function_at(use) for use in uses if _may_bind(use)]
        for use in uses:
            indexed = source.text.startswith("[", end(use))
            if _is_read(use) and not indexed and not any(within(use, function) for function in unsure):
                yield _Read(use, value, imported, len(uses) < 2)


def _edits(source: Source, use: SgNode, value: str, imported: Import | None) -> list[Edit]:
    """An import goes with its last use. Nothing if a linter would find what is left unused."""
    edits = [replace(use, value)]
    if not imported:
        # The TypeScript compiler can refuse a constant that is neither read nor exported.
        is_unused = mentions(source.text, use.text()) < 3 and f"export const {use.text()}" not in source.text
        return [] if source.language is TYPESCRIPT and is_unused else edits
    name = imported.entry.text()
    if len(re.findall(rf"(?<![\w$./]){re.escape(name)}(?![\w$])", source.text)) > 2:
        return edits
    if len(imported.siblings) > 1:
        return [*edits, source.without(imported.siblings, imported.entry)]
    statement = imported.entry.ancestors()[-2]
    lines = None if "," in statement.text().partition(name)[0] else source.whole_lines(statement)
    return [*edits, lines] if lines else []


def _constants(source: Source) -> Iterator[tuple[str, str]]:
    found: dict[str, list[str | None]] = {}
    for file in source.package:
        for binding, name, value in file.bindings():
            if not file.function_at(binding):
                plain = _is_constant(file, binding, name.text()) and _is_literal(file, value)
                # Another file's bytes may not be in this one's encoding.
                usable = plain and (file is source or value.text().isascii())
                found.setdefault(name.text(), []).append(value.text() if usable else None)
    changed = set(re.findall(r"[\w$]+", " ".join(_CHANGES.findall(source.text))))
    for constant, (literal, *others) in found.items():
        if literal and not others and constant not in changed:
            yield constant, literal


def _imported_constants(source: Source) -> Iterator[tuple[str, str, Import]]:
    for imported in imports(source):
        local = imported.entry.text()
        for name, literal in _constants(imported.origin):
            if (imported.is_module or name == local) and literal.isascii():
                plain = re.fullmatch(r"""["']([^"'\\]*)["']""", literal)
                value = source.quoted(plain[1]) if plain else literal
                yield f"{local}.{name}" if imported.is_module else name, value, imported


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
