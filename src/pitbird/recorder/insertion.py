"""Adds a monitor or a test to a manifest's text, and changes nothing that is there."""

import json
import re
from textwrap import indent
from typing import Any

import yaml

from pitbird.recorder.spelling import yaml_lines

_BOM = "\ufeff"


def new_manifest(monitors: dict[str, Any], under: str = "monitors", *, as_json: bool = False) -> str:
    if as_json:
        return json.dumps({"version": 1, under: monitors}, indent=2, ensure_ascii=False) + "\n"
    return "version: 1\n\n" + _block({under: monitors})


def with_monitors(text: str, monitors: dict[str, Any], under: str = "monitors") -> str:
    """A good guess, which the caller must read back. Raises ValueError or a YAMLError where there is none."""
    body = text.removeprefix(_BOM)
    position, addition = _addition(body, monitors, under)
    if "\r\n" in body:
        addition = addition.replace("\n", "\r\n")
    return text[: len(text) - len(body)] + body[:position] + addition + body[position:]


def _addition(text: str, monitors: dict[str, Any], under: str) -> tuple[int, str]:
    root = yaml.compose(text, yaml.CBaseLoader)
    if root is None:
        return _after(text, len(text), new_manifest(monitors, under))
    if not isinstance(root, yaml.MappingNode):
        raise ValueError("not a map")
    key, section = next((entry for entry in root.value if entry[0].value == under), (None, None))
    if key is None:
        if root.flow_style:
            return _in_braces(text, root, {under: monitors})
        return _after(text, root.end_mark.index, "\n" + indent(_block({under: monitors}), _margin(root)))
    assert section
    if isinstance(section, yaml.MappingNode) and section.flow_style:
        return _in_braces(text, section, monitors)
    following = (other.start_mark.index for other, _ in root.value if other.start_mark.index > key.start_mark.index)
    end = _before_comments(text, next(following, root.end_mark.index))
    if not isinstance(section, yaml.MappingNode):
        return _after(text, end, indent(_block(monitors), _margin(root) + "  "))
    margin = _margin(section)
    return _after(text, end, "\n" + indent(_block(monitors, margin.removeprefix(_margin(root))), margin))


def _block(data: dict[str, Any], step: str = "  ") -> str:
    return "".join(f"{line}\n" for line in yaml_lines(data, step))


def _margin(mapping: yaml.MappingNode) -> str:
    return " " * int(mapping.value[0][0].start_mark.column)


def _after(text: str, position: int, lines: str) -> tuple[int, str]:
    return position, lines if position == 0 or text[position - 1] == "\n" else "\n" + lines


def _before_comments(text: str, position: int) -> int:
    """Blank lines and comments at the left edge belong to the next section."""
    lines = text[:position].splitlines(keepends=True)
    while not lines[-1].strip() or lines[-1].startswith("#"):
        lines.pop()
    return sum(map(len, lines))


def _in_braces(text: str, mapping: yaml.MappingNode, entries: dict[str, Any]) -> tuple[int, str]:
    line = text[text.rfind("\n", 0, mapping.start_mark.index) + 1 :]
    margin = re.split(r"[^ \t]", line, maxsplit=1)[0]
    inside = indent(json.dumps(entries, indent=2, ensure_ascii=False)[1:-2], margin)
    if mapping.value:
        return mapping.value[-1][1].end_mark.index, "," + inside
    return mapping.end_mark.index - 1, f"{inside}\n{margin} "
