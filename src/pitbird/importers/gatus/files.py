"""Finds Gatus's configuration in a file or a folder, bare or wrapped for Kubernetes, and merges it."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pitbird.errors import InputError
from pitbird.importers.documents import documents_in, text_of
from pitbird.importers.draft import Draft
from pitbird.references import NAME_PATTERN

LISTS = ("endpoints", "external-endpoints", "suites")

_MERGED = (*LISTS, "alerting", "maintenance", "ui")
_SUFFIXES = (".yaml", ".yml")
_DOLLAR = re.compile(rf"\$(?:(\$)|\{{({NAME_PATTERN})(:?[-=][^}}\n]*)?\}}|({NAME_PATTERN})|([0-9*#@!?{{-]))", re.ASCII)
_TOP_KEY = re.compile(r"^([\w-]+):", re.MULTILINE)
# Where Helm's values, an umbrella chart, Flux and Argo CD hold it.
_WRAPPERS = ("config", "gatus", "spec", "values", "source", "helm", "valuesObject")


def load(draft: Draft, path: Path) -> tuple[dict[str, Any], list[Path]]:
    """The merged configuration, and the files that it came from."""
    config: dict[str, Any] = {}
    files = []
    for file in _files_in(path) if path.is_dir() else [path]:
        text = text_of(file)
        if _is_a_manifest(text):
            continue
        files.append(file)
        for document in documents_in(file, _expanded(draft, file, text)):
            for part in _unwrapped(file, document):
                config |= {key: value for key, value in part.items() if key not in _MERGED}
                _merge(config, {key: value for key, value in part.items() if key in _MERGED}, file, "")
    for key in LISTS:
        if not isinstance(config.setdefault(key, []), list):
            raise InputError(f"{path}: {key} must be a list.", code="invalid_file")
    if not isinstance(config.setdefault("alerting", {}), dict):
        raise InputError(f"{path}: alerting must be a map.", code="invalid_file")
    if not any(config[key] for key in LISTS):
        raise InputError(f"{path} has no endpoints, external-endpoints or suites of Gatus.", code="invalid_file")
    return config, files


def _files_in(folder: Path) -> list[Path]:
    """A mounted ConfigMap has each file a second time, under `..data`."""
    found = (file for file in folder.rglob("*") if file.suffix in _SUFFIXES and file.is_file())
    return sorted(file for file in found if ".." not in str(file.relative_to(folder)))


def _is_a_manifest(text: str) -> bool:
    """An earlier import may have written pitbird's own into the folder."""
    keys = set(_TOP_KEY.findall(text))
    return "version" in keys and bool(keys & {"name", "monitors"}) and keys.isdisjoint(LISTS)


def _expanded(draft: Draft, file: Path, text: str) -> str:
    """Before the YAML is read, as in Gatus: `[${A}, b]` is no YAML until then."""
    odd: list[int] = []

    def expand(number: int, line: str) -> str:
        if any(found[3] or found[5] for found in _DOLLAR.finditer(line)):
            odd.append(number)
        return _DOLLAR.sub(mark, line)

    def mark(found: re.Match[str]) -> str:
        name = found[2] or found[4]
        return draft.secrets.from_environment(name) if name else found[1] or found[0]

    lines = [expand(number, line) if "$" in line else line for number, line in enumerate(text.split("\n"), 1)]
    if odd := [number for number in odd if not lines[number - 1].lstrip().startswith("#")]:
        draft.notices.append(
            f"{file}, line {', '.join(map(str, odd))}: Gatus reads `$1`, `${{NAME:-default}}` and the like as nothing. "
            "Here the first stays as it is written, and the second is ${NAME}."
        )
    return "\n".join(lines)


def _unwrapped(file: Path, document: Any) -> Iterator[dict[str, Any]]:
    if not isinstance(document, dict):
        return
    if document.get("kind") in ("ConfigMap", "Secret"):
        held = document.get("data" if document["kind"] == "ConfigMap" else "stringData")
        for name, text in sorted(held.items()) if isinstance(held, dict) else ():
            if name.endswith(_SUFFIXES) and isinstance(text, str):
                for inner in documents_in(file / name, text):
                    yield from _unwrapped(file, inner)
    elif document.get("kind") == "List" and isinstance(document.get("items"), list):
        for listed in document["items"]:
            yield from _unwrapped(file, listed)
    elif wrapped := _inside(document):
        yield wrapped
    elif "kind" not in document:
        yield _with_todays_names(document)


def _inside(wrapper: dict[str, Any]) -> dict[str, Any] | None:
    for key in _WRAPPERS:
        if isinstance(inner := wrapper.get(key), dict):
            if key == "config" and inner.keys() & {*_MERGED, "services"}:
                return _with_todays_names(inner)
            if found := _inside(inner):
                return found
    return None


def _with_todays_names(config: dict[str, Any]) -> dict[str, Any]:
    """Endpoints were once called services."""
    is_old = isinstance(config.get("services"), list) and "endpoints" not in config
    return {"endpoints" if is_old and key == "services" else key: value for key, value in config.items()}


def _merge(merged: dict[str, Any], more: dict[str, Any], file: Path, place: str) -> None:
    """An anchor may stand for a value in two places, so none is changed in place."""
    for key, value in more.items():
        old = merged.get(key)
        if isinstance(old, dict) and isinstance(value, dict):
            merged[key] = dict(old)
            _merge(merged[key], value, file, f"{place}{key}.")
        elif isinstance(old, list) and isinstance(value, list):
            merged[key] = old + value
        elif old is None and value is not None:
            merged[key] = value
        elif value not in (None, old):
            raise InputError(f"{file}: {place}{key} is set elsewhere too, which Gatus refuses.", code="invalid_file")
