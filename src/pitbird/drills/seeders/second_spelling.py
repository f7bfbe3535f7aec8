"""Spells out a string or number that already has a constant."""

import random
import re
from collections.abc import Iterator
from pathlib import Path

from ast_grep_py import SgNode

from pitbird.drills.seeders.languages import GO, TYPESCRIPT
from pitbird.drills.seeders.source import Seed, Source, read, replace
from pitbird.drills.seeders.trees import enclosing, end, every, field, name_of, parent, parts, start, text, within

# A value such as 0 or "" is everywhere: nobody could tell that it has a constant.
_TOO_PLAIN = re.compile(r"""(0x)?0*[0-2](\.0)?|[a-z]?["'`].?["'`]""")
_READERS = {
    *("argument_list", "arguments", "binary_expression", "binary_operator", "comparison_operator", "return_statement"),
    *("subscript", "subscript_expression", "index_expression", "slice", "slice_expression", "list", "array"),
    *("conditional_expression", "ternary_expression", "boolean_operator"),
}
_SUBJECTS = ("Simplify {}", "Tidy {}", "Make {} easier to follow")


def seeds(source: Source, rng: random.Random) -> Iterator[Seed]:
    for name, value in (*_constants(source), *_imported_constants(source)):
        uses = [use for use in source.names.get(name, []) if source.function_at(use)]
        # Whatever is not plainly a read may be a local of the same name.
        unsure = [source.function_at(use) for use in uses if _may_bind(use)]
        for use in uses:
            indexed = source.text[end(use) :].startswith("[")
            if indexed or not _is_read(use) or any(within(use, function) for function in unsure):
                continue
            function, edits = name_of(source.function_at(use)), [replace(use, value)]
            if source.orphans(edits) or _leaves_unused(source, name):
                continue
            yield Seed(
                use,
                edits,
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


def _imported_constants(source: Source) -> Iterator[tuple[str, str]]:
    for statement in parts(source.tree):
        names = [node.text() for node in every(statement, "identifier")] if "import" in statement.kind() else []
        names = [
            name for name in names if name.isupper() and not re.search(rf"\b{name} as |\bas {name}\b", statement.text())
        ]
        origin = (
            next(filter(None, (read(source.root, file) for file in _origins(source, statement))), None)
            if names
            else None
        )
        for name, literal in _constants(origin) if origin else ():
            if name in names and literal.isascii():
                plain = re.fullmatch(r"""["']([^"'\\]*)["']""", literal)
                yield name, source.quoted(plain[1]) if plain else literal


def _origins(source: Source, statement: SgNode) -> Iterator[Path]:
    """The files of the repository that an import may mean."""
    if module := text(statement, "module_name"):
        dots = len(module) - len(module.lstrip("."))
        for folder in source.file.parents[dots - 1 : dots] if dots else (source.root, source.root / "src"):
            target = folder.joinpath(*module.lstrip(".").split("."))
            yield from (Path(f"{target}.py"), target / "__init__.py")
    elif (module := text(statement, "source")[1:-1]).startswith("."):
        for ending in (".ts", ".js", "/index.ts", "/index.js"):
            yield source.file.parent / (module.removesuffix(".js") + ending)


def _leaves_unused(source: Source, name: str) -> bool:
    """The TypeScript compiler can refuse a constant that is neither read nor exported."""
    return source.language is TYPESCRIPT and len(source.names[name]) < 3 and f"export const {name}" not in source.text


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
