"""Finds modules and jobs in a file: at its top, or inside Helm values, a ConfigMap or a list of Kubernetes objects."""

import re
from pathlib import Path
from typing import Any

from pitbird.errors import InputError
from pitbird.importers.documents import documents_in, text_of

Map = dict[str, Any]

_HOLDS_A_FILE = re.compile(r"""(?m)^[ \t-]*["']?(?:modules|job_name|scrape_configs)["']?:""")


class Configuration:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.maps: list[Map] = []
        """All that it holds, at any depth."""
        self.texts: dict[str, str] = {}
        """By key, since a ConfigMap holds files."""
        for document in documents_in(path, text_of(path)):
            self._collect(document, "")

    def modules(self) -> Map:
        found = [one["modules"] for one in self.maps if _are_modules(one.get("modules"))]
        if not found:
            raise InputError(f"{self.path} has no `modules` with a `prober`.", code="invalid_file")
        modules: Map = {}
        for name, module in (pair for some in found for pair in some.items()):
            if modules.setdefault(name, module) != module:
                raise InputError(f"{self.path} has two modules {name!r}. Import one exporter at a time.")
        return modules

    def _collect(self, value: Any, key: str) -> None:
        if isinstance(value, dict):
            self.maps.append(value)
            for name, item in value.items() if "job_name" not in value and "prober" not in value else ():
                self._collect(item, name)
        elif isinstance(value, list):
            for item in value:
                self._collect(item, key)
        elif isinstance(value, str):
            self.texts[key] = value
            if "\n" in value and _HOLDS_A_FILE.search(value):
                self._collect(list(documents_in(Path(f"{self.path}[{key}]"), value)), key)


def _are_modules(value: Any) -> bool:
    return isinstance(value, dict) and any(isinstance(one, dict) and "prober" in one for one in value.values())
