"""A manifest as a server takes it: with its defaults merged in, its files read and its `variables` resolved."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from pitbird.drift.baselines import load_baselines
from pitbird.errors import InputError
from pitbird.references import References, names_in
from pitbird.schema.defaults import with_defaults
from pitbird.schema.document import Place
from pitbird.schema.guard_credentials import without_credentials
from pitbird.schema.manifest import SECTIONS, Manifest, load_with_sources
from pitbird.schema.plain import plain, with_file_contents
from pitbird.schema.sources import Sources
from pitbird.schema.spelling import texts_in
from pitbird.schema.variables import Variable, local_references

NEEDS_A_NAME = "needs a `name`, which owns what the manifest deploys"

_STAND_IN = {"invalid": True}
_NAMES_A_FILE = re.compile(r"variables\.(\w+): (.*)", re.DOTALL)


class Bundled(NamedTuple):
    body: dict[str, Any]
    files: dict[str, tuple[str, bytes]]
    """By the variable's id, the file's name and content."""
    sources: Sources


def bundle(path: Path, *, despite_mistakes: bool = False) -> Bundled:
    """Raises InputError with every mistake, unless `despite_mistakes` and they are all within entries.

    Each such entry is then one that no server takes: it can judge the others, and can apply nothing.
    """
    manifest, sources = load_with_sources(path, despite_mistakes=despite_mistakes)
    if not manifest.name:
        sources.add_problem((), NEEDS_A_NAME)
    if manifest.defaults.every and manifest.defaults.cron:
        sources.add_problem(("defaults", "cron"), "takes every or cron, not both")
    references = _references(manifest, path.parent, sources)
    variables, files = _variables(manifest.variables, references)
    sections = {name: dict(_entries(manifest, name, references, sources)) for name in SECTIONS if name != "variables"}
    sections = {"variables": variables} | sections
    if not (despite_mistakes and (faulty := sources.faulty_entries())):
        sources.raise_problems()
    else:
        for section, key in faulty:
            sections[section][key] = _STAND_IN
    body = {
        "name": manifest.name,
        "resources": {name: entries for name, entries in sections.items() if entries},
        "external": plain(manifest.external),
        "baselines": _baselines(manifest, path.parent),
    }
    return Bundled(body, files, sources)


def _references(manifest: Manifest, folder: Path, sources: Sources) -> References:
    variables = dict(manifest.variables)
    while True:
        try:
            return local_references(variables, folder)
        except InputError as error:
            if not (about := _NAMES_A_FILE.fullmatch(error.message)):
                raise
            sources.add_problem(("variables", about[1], "file"), about[2])
            del variables[about[1]]


def _entries(manifest: Manifest, section: str, references: References, sources: Sources) -> Iterator[tuple[str, Any]]:
    defaults = plain(manifest.defaults)
    for key, model in getattr(manifest, section).items():
        if isinstance(model, tuple):
            yield key, {"steps": plain(model)}
            continue
        try:
            entry = with_defaults(section, model, plain(with_file_contents(model, references)), defaults)
        except InputError as error:
            field, _, message = error.message.partition(": ")
            sources.add_problem(_place_of(field, sources.data[section][key], (section, key)), message)
        else:
            yield key, without_credentials(key, entry) if section == "guards" else entry


def _place_of(field: str, written: Any, entry: tuple[str, str]) -> Place:
    places = [place for place, _ in texts_in(written, entry) if place[-1] == field]
    return places[0] if len(places) == 1 else entry


def _variables(
    variables: dict[str, Variable], references: References
) -> tuple[dict[str, Any], dict[str, tuple[str, bytes]]]:
    entries, files = {}, {}
    for name, variable in variables.items():
        entries[name] = entry = plain(variable.model_copy(update={"value": None}))
        parts = _made_of(name, variables)
        if any(variables[part].secret for part in parts & variables.keys()):
            entry.pop("secret", None)
        value = references.values.get(name)
        # CI gives an empty text for a secret that it does not have, which must not replace the stored one.
        if "secret" not in entry and any(_is_lacking(part, variables, references) for part in parts):
            value = None
        if variable.file:
            entry["file"] = Path(variable.file).name
        if variable.file and value:
            files[name] = entry["file"], value.encode(errors="replace")
        elif value is not None and not variable.file:
            entry["value"] = value
    return entries, files


def _made_of(name: str, variables: dict[str, Variable]) -> set[str]:
    """The name itself, and all that its value refers to, directly or not."""
    found, waiting = set(), [name]
    while waiting:
        if (part := waiting.pop()) not in found:
            found.add(part)
            waiting += names_in(variables[part].value) if part in variables else ()
    return found


def _is_lacking(name: str, variables: dict[str, Variable], references: References) -> bool:
    is_meant = name in variables and (variables[name].value == "" or not variables[name].secret)
    return references.values.get(name) == "" and not is_meant


def _baselines(manifest: Manifest, folder: Path) -> dict[str, Any]:
    flows = {key for key, monitor in manifest.monitors.items() if monitor.flow}
    found = load_baselines(folder) if flows else {}
    return {key: one.model_dump(mode="json", exclude_none=True) for key, one in found.items() if key in flows}
