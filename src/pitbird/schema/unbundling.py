"""What a server holds, as a person would write it in a manifest."""

from typing import Any

from pitbird.schema.defaults import factor_out
from pitbird.schema.manifest import SECTIONS, VERSION
from pitbird.schema.monitors import Defaults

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
