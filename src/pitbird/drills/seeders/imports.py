"""Follows names between the files of a repository."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ast_grep_py import SgNode

from pitbird.drills.repository import Repository
from pitbird.drills.seeders.languages import GO, GRAMMARS, PYTHON, TYPESCRIPT, is_test
from pitbird.drills.seeders.source import Source
from pitbird.drills.seeders.trees import every, field, mentions, parent, parts, text

_SCRIPTS = [suffix for suffix, (language, _) in GRAMMARS.items() if language is TYPESCRIPT]
_REQUIRE = re.compile(r"""require\(["'](\.[^"']*)["']\)""")


@dataclass(frozen=True, slots=True)
class Import:
    entry: SgNode
    """The name, as the statement lists it."""
    siblings: list[SgNode]
    origin: Source
    is_module: bool
    """Whether the name stands for the whole of `origin`."""


def imports(source: Source) -> Iterator[Import]:
    """The names that a file takes, unchanged, from other files of the repository."""
    for statement in parts(source.tree):
        if source.language is PYTHON:
            yield from _python_imports(source, statement)
        elif source.language is TYPESCRIPT:
            yield from _script_imports(source, statement)


def importers(source: Source, name: str) -> list[Source]:
    """The other files, tests aside, in which a top-level name may mean what it does here."""
    if source.language is GO and name[0].islower():
        files = source.package[1:]
    else:
        root = source.checkout.root
        listed = Repository(root).ask("grep", "--no-index", "--exclude-standard", "-lzIwF", "-e", name) or ""
        files = [file for path in listed.split("\0") if path and (file := source.checkout.read(root / path))]
    return [file for file in files if mentions(file.text, name) and _can_see(file, source, name)]


def is_wiring(use: SgNode) -> bool:
    """Whether a use only imports or exports a name, under that name."""
    holder = parent(use)
    if holder.kind() in ("import_specifier", "export_specifier"):
        return not holder.field("alias")
    return parent(holder).kind() == "import_from_statement" and holder.kind() == "dotted_name"


def _can_see(file: Source, source: Source, name: str) -> bool:
    if file.language is not source.language or file.file == source.file:
        return False
    path = file.file.relative_to(file.checkout.root).as_posix()
    if is_test(path) or any(own.text() == name for _, own, _ in file.bindings()):
        return False
    if source.language is GO:
        return file.file.parent == source.file.parent or f"{source.file.parent.name}.{name}" in file.text
    folder = source.file.parent.name
    return bool(mentions(file.text, folder if source.file.stem in ("index", "__init__") else source.file.stem))


def _python_imports(source: Source, statement: SgNode) -> Iterator[Import]:
    module, entries = text(statement, "module_name"), statement.field_children("name")
    if not module:
        return
    dots, root = len(module) - len(module.lstrip(".")), source.checkout.root
    folders = source.file.parents[dots - 1 : dots] if dots else (root, root / "src", *source.file.parents)
    # A package's own folder is not on the import path.
    targets = [
        folder.joinpath(*module.lstrip(".").split("."))
        for folder in folders
        if dots or not (folder / "__init__.py").exists()
    ]
    whole = _first(source, [file for target in targets for file in (Path(f"{target}.py"), target / "__init__.py")])
    for entry in entries:
        part = _first(source, [target / f"{entry.text()}.py" for target in targets])
        if entry.kind() == "dotted_name" and (origin := part or whole):
            yield Import(entry, entries, origin, is_module=part is not None)


def _script_imports(source: Source, statement: SgNode) -> Iterator[Import]:
    declared = parts(statement)[0] if len(parts(statement)) == 1 else statement
    if required := _REQUIRE.fullmatch(text(declared, "value")):
        module, target = required[1], field(declared, "name")
        wholes = [target] if target and target.kind() == "identifier" else []
        entries = parts(target)
    elif statement.kind() == "import_statement":
        module, entries = text(statement, "source")[1:-1], every(statement, "import_specifier")
        wholes = [parts(clause)[0] for clause in every(statement, "namespace_import")]
    else:
        return
    stem = re.sub(r"\.[cm]?js$", "", module)
    files = [source.file.parent / f"{stem}{index}{suffix}" for index in ("", "/index") for suffix in _SCRIPTS]
    if module.startswith(".") and (origin := _first(source, files)):
        yield from (Import(whole, wholes, origin, is_module=True) for whole in wholes)
        yield from (Import(entry, entries, origin, is_module=False) for entry in entries if entry.text().isidentifier())


def _first(source: Source, files: list[Path]) -> Source | None:
    return next(filter(None, map(source.checkout.read, files)), None)
