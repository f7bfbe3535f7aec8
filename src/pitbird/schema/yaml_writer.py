"""Plain data as YAML that people can read, and that means the same to readers of YAML 1.1 and 1.2.

PyYAML's writer knows only 1.1, and leaves `1e3` and `089` unquoted.
"""

import json
import re
from collections.abc import Iterator
from typing import Any

_WORDS = frozenset({"true", "false", "null", "yes", "no", "on", "off", "y", "n"})
_AMOUNT = r"(?:[0-9]+(?:\.[0-9]+)?(?:ms|[smhd%]|xx|[KMG]i?B))+"
_PLAIN = re.compile(rf"{_AMOUNT}|(?:[^\W\d_]|[/$]|\./)(?:[\w./@$?=&%+{{}}()',;~*-]|:(?=\S)| (?=[\w/$(-]))*")
_PLAIN_IN_BRACKETS = re.compile(rf"{_AMOUNT}|[^\W\d_][\w.-]*")
_LONGEST_SIMPLE_KEY, _LONGEST_BRACKETS = 200, 80


def write_yaml(data: dict[str, Any]) -> str:
    """With an empty line before each top-level map, and before each of its entries that takes several lines."""
    lines: list[str] = []
    for key, value in data.items():
        if not (value and isinstance(value, dict)):
            lines += _pair(key, value, "")
            continue
        lines += ["", f"{key}:"]
        gap = False
        for position, entry in enumerate(value.items()):
            own = list(_pair(*entry, "  "))
            lines += ["", *own] if position and (gap or len(own) > 1) else own
            gap = len(own) > 1
    return "\n".join(lines) + "\n"


def write_entry(data: dict[str, Any]) -> str:
    """One resource by itself, without empty lines."""
    return "".join(f"{line}\n" for key, value in data.items() for line in _pair(key, value, ""))


def _pair(key: str, value: Any, indent: str) -> Iterator[str]:
    written = _scalar(key)
    if len(written) <= _LONGEST_SIMPLE_KEY:
        return _after(f"{indent}{written}:", value, indent + "  ")
    return iter([f"{indent}? {written}", *_after(f"{indent}:", value, indent + "  ")])


def _after(head: str, value: Any, indent: str) -> Iterator[str]:
    if isinstance(value, dict) and value:
        yield head
        for key, item in value.items():
            yield from _pair(key, item, indent)
    elif isinstance(value, list) and value:
        if short := _in_brackets(value):
            yield f"{head} {short}"
        else:
            yield head
            for item in value:
                yield from _item(item, indent)
    elif isinstance(value, str) and _fits_a_block(value):
        yield f"{head} |" if value.endswith("\n") else f"{head} |-"
        yield from (line and indent + line for line in value.removesuffix("\n").split("\n"))
    else:
        yield f"{head} {_scalar(value)}"


def _item(item: Any, indent: str) -> list[str]:
    head, *rest = _after(f"{indent}-", item, indent + "  ")
    return [f"{head} {rest[0].lstrip()}", *rest[1:]] if isinstance(item, dict) and item else [head, *rest]


def _in_brackets(items: list[Any]) -> str | None:
    if any(isinstance(item, (dict, list)) for item in items):
        return None
    written = f"[{', '.join(_scalar(item, _PLAIN_IN_BRACKETS) for item in items)}]"
    return written if len(written) <= _LONGEST_BRACKETS else None


def _fits_a_block(text: str) -> bool:
    if "\n" not in text or text[0] in " \n" or text.endswith("\n\n"):
        return False
    return all(line.isprintable() and not line.endswith(" ") for line in text.split("\n"))


def _scalar(value: Any, plain: re.Pattern[str] = _PLAIN) -> str:
    if isinstance(value, float):
        return re.sub(r"^(-?\d+)e", r"\1.0e", repr(value))
    if not isinstance(value, str):
        return json.dumps(value)
    if plain.fullmatch(value) and value.lower() not in _WORDS:
        return value
    quoted = json.dumps(value, ensure_ascii=False)
    return quoted if quoted.isprintable() else "".join(c if c.isprintable() else f"\\U{ord(c):08x}" for c in quoted)
