"""A guard runs where its user starts it, so a server has no use for its credentials and keeps none."""

import re
from collections.abc import Iterator
from typing import Any

from pitbird.schema.credentials import Keys, Place, credentials_in, replaced

COMMANDS: tuple[Keys, ...] = (("deploy",), ("rollback", "command"), ("rollback", "live"))

_REQUESTS: dict[Keys, str] = {
    ("url",): "http",
    ("control",): "http",
    ("metrics", "prometheus"): "http",
    ("rollback", "webhook"): "webhook",
}
# Narrow, since a match stops a deploy.
_IN_A_COMMAND = re.compile(
    r"""(?:authorization: *(?:bearer|basic|token) +|(?:token|password|secret|api[_-]?key)(?:=|: )"""
    r"""|--(?:token|password|api-key) +)["']?[a-z0-9][\w+/.~=-]{7}"""
    r"""|(?:://|(?:-u|--user) +["']?)[^\s/:@]{1,200}:(?![0-9]+\b|//)[^\s/@$`"']{6,200}[@\s"']""",
    re.IGNORECASE,
)


def commands_in(guard: dict[str, Any]) -> dict[Keys, str]:
    """Of `plain` data, by their places."""
    return {path: command for path in COMMANDS if (command := _at(guard, path))}


def commands_with_credentials(guard: dict[str, Any]) -> list[Keys]:
    return [path for path, command in commands_in(guard).items() if _IN_A_COMMAND.search(f"{command} ")]


def literal_credentials(guard: dict[str, Any]) -> Iterator[Place]:
    for path, key in _REQUESTS.items():
        request = _at(guard, path)
        if request and (isinstance(request, str) or path != ("control",)):
            for place, _ in credentials_in({key: request}):
                yield place._replace(label=f"{str(path[-1]).upper()}_{place.label}", path=(*path, *place.path[1:]))


def without_credentials(guard_id: str, guard: dict[str, Any]) -> dict[str, Any]:
    """With `${ID_LABEL}` in the place of each."""
    stem = re.sub(r"^(?=\d)|[^A-Z0-9]+", "_", guard_id.upper())
    return replaced(guard, {place: f"${{{stem}_{place.label}}}" for place in literal_credentials(guard)})


def _at(data: Any, path: Keys) -> Any:
    for key in path:
        data = data.get(key) if isinstance(data, dict) else None
    return data
