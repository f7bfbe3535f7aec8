"""YAML as a person would write it: a line for each step, and quotes only where they are needed."""

import json
import re
from collections.abc import Iterator
from typing import Any

_PLAIN_WORDS = re.compile(r"\d+[smh]|(?:[^\W\d_]|/)(?:[\w .@/()'!+&=%~-]|:(?=[\w/]))*(?<! )")
_PLAIN_ADDRESS = re.compile(r"(?:https?:/)?/[\w.@/:?#&=%+~,;-]*(?<!:)")
_KEYWORDS = ("true", "false", "null", "yes", "no", "on", "off", "y", "n")


def yaml_lines(data: dict[str, Any], indent: str = "  ") -> Iterator[str]:
    for key, value in data.items():
        if isinstance(value, dict):
            yield f"{_inline(key)}:"
            yield from (indent + line for line in yaml_lines(value, indent))
        elif key in ("steps", "outcomes"):
            yield f"{key}:"
            yield from (
                f"{indent}- {_entry(*item.popitem()) if key == 'steps' else _inline(item)}" for item in map(dict, value)
            )
        else:
            yield _entry(key, value)


def _entry(key: str, value: Any) -> str:
    return f"{key}: {value if isinstance(value, str) and _PLAIN_ADDRESS.fullmatch(value) else _inline(value)}"


def _inline(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {_inline(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_inline, value)) + "]"
    if not isinstance(value, str):
        return json.dumps(value)
    if _PLAIN_WORDS.fullmatch(value) and value.lower() not in _KEYWORDS:
        return value
    quoted = json.dumps(value, ensure_ascii=False)
    return "".join(one if one.isprintable() else one.encode("unicode_escape").decode() for one in quoted)
