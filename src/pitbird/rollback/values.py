"""Reads the project's files, and checks each value before it goes into a command."""

import json
import re
from collections.abc import Collection
from pathlib import Path
from typing import Any, TypeVar

from pitbird.decoding import decoded
from pitbird.errors import CannotTellError

# None of these can start with "-", so no value is ever read as an option.
NAME = r"[A-Za-z0-9][A-Za-z0-9_.-]{0,252}"
ADDRESS = r"[A-Za-z0-9][A-Za-z0-9_.:/@+-]{0,511}"
NUMBER = r"[1-9][0-9]{0,18}"
SHA = r"[0-9a-fA-F]{4,64}"
_LARGEST_FILE = 5_000_000

Item = TypeVar("Item")


class UnreadableError(CannotTellError):
    """A platform's ids or releases could not be found out."""

    def __init__(self, message: str) -> None:
        super().__init__(message, code="platform")


def checked(value: object, what: str, pattern: str = NAME) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int) or not re.fullmatch(pattern, str(value)):
        raise UnreadableError(f"{what} is missing." if value is None else f"{what} is not valid: {value!r:.80}.")
    return str(value)


def only(found: Collection[Item], what: str) -> Item:
    """Never a guess among several: the wrong one would roll back a healthy service."""
    if not found:
        raise UnreadableError(f"There is no {what}.")
    if len(found) > 1:
        raise UnreadableError(f"There is more than one {what}: {', '.join(sorted(map(str, found))):.300}.")
    return next(iter(found))


def read_text(path: Path) -> str:
    try:
        if not path.is_file():
            raise UnreadableError(f"There is no {path}.")
        if path.stat().st_size > _LARGEST_FILE:
            raise UnreadableError(f"{path} is larger than 5 MB.")
        return decoded(path.read_bytes(), "replace")
    except OSError as error:
        raise UnreadableError(f"{path} cannot be read: {error.strerror}.") from None


def read_json(path: Path) -> dict[str, Any]:
    try:
        data = json.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        raise UnreadableError(f"{path} is not valid JSON: {error}.") from None
    if not isinstance(data, dict):
        raise UnreadableError(f"{path} does not hold a JSON object.")
    return data


def yaml_maps(text: str, source: object) -> list[dict[str, Any]]:
    """The documents of a YAML stream, with every scalar as text."""
    import yaml

    try:
        return [document for document in yaml.load_all(text, yaml.BaseLoader) if isinstance(document, dict)]
    except (yaml.YAMLError, RecursionError):
        raise UnreadableError(f"{source} is not valid YAML.") from None
