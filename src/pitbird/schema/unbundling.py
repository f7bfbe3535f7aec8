"""What a server holds, as a person would write it in a manifest."""

import re
from typing import Any

from pitbird.fields import ID_PATTERN
from pitbird.schema.defaults import factor_out
from pitbird.schema.manifest import SECTIONS, VERSION
from pitbird.schema.monitors import Defaults

SCRIPTS_FOLDER = "pitbird-scripts"

_FIRST = ("name", "tags")
_LAST = frozenset(Defaults.model_fields)


def manifest_of(pulled: dict[str, Any]) -> dict[str, Any]:
    sections = {
        name: {key: _entry(name, key, definition) for key, definition in pulled["resources"][name].items()}
        for name in SECTIONS
        if name in pulled["resources"]
    }
    shared = {"external": pulled["external"], "defaults": factor_out(sections)}
    return {"version": VERSION, "name": pulled["name"]} | {key: one for key, one in shared.items() if one} | sections


def take_out_scripts(manifest: dict[str, Any]) -> dict[str, str]:
    """Each script's source by the name of a file, which the manifest then has in its place.

    The server has no say in the folder, or an editor could have a file of the repository replaced.
    """
    files, taken = dict[str, str](), set[str]()
    for section in ("monitors", "tests"):
        for key, entry in manifest.get(section, {}).items():
            if "script" not in entry:
                continue
            name, rest = f"{SCRIPTS_FOLDER}/{key}.py", dict(entry["script"])
            source = rest.pop("source")
            reads_back = "\r" not in source and not source.startswith("\ufeff")
            if reads_back and re.fullmatch(ID_PATTERN, key) and name.casefold() not in taken:
                taken.add(name.casefold())
                files[name], entry["script"] = source, {"file": name, **rest}
    return files


def _entry(section: str, key: str, definition: dict[str, Any]) -> Any:
    if section == "shared_steps":
        return definition["steps"]
    if section != "variables":
        last = {name: definition[name] for name in definition if name in _LAST}
        rest = {name: value for name, value in definition.items() if name not in last}
        return {name: definition[name] for name in _FIRST if name in definition} | rest | last
    if definition.get("secret", True):
        return {"value": f"${{{key}}}", **definition} if definition else f"${{{key}}}"
    # On a server, a value is final text.
    return definition | ({"value": definition["value"].replace("${", "$${")} if "value" in definition else {})
