"""Shows what a server says that a deploy changes."""

import json
from collections import Counter
from collections.abc import Callable
from typing import Any

from pitbird.cli.output import notice, print_json, say

Outcome = dict[str, Any]
Show = Callable[[str, str | None], None]

_MARKS = {"create": ("+", "green"), "update": ("~", "yellow"), "remove": ("-", "red")}
_DONE = {"create": "created", "update": "updated", "remove": "removed", "adopt": "adopted"}
_LONGEST_VALUE, _CONTEXT = 160, 40


def report(outcome: Outcome, as_json: bool, keys: tuple[str, ...]) -> None:
    for message in outcome["notices"]:
        notice(message, "yellow")
    if outcome["mass_removal"] and not outcome["applied"]:
        notice("This removes over half, so the deploy needs --allow-mass-removal.", "yellow")
    if as_json:
        print_json({key: outcome[key] for key in keys})
    else:
        show_changes(outcome, say)


def show_changes(outcome: Outcome, show: Show) -> None:
    for adopted in outcome["adoptions"]:
        show(f"= {_named(adopted)} (adopted: it had no manifest)", "cyan")
    for change in outcome["changes"]:
        mark, colour = _MARKS[change["action"]]
        shown = () if outcome["applied"] and change["action"] == "create" else change["fields"]
        show("\n".join([f"{mark} {_named(change)}", *(f"    {_field(one, mark)}" for one in shown)]), colour)
    show(summary(outcome), None)


def summary(outcome: Outcome) -> str:
    counts = Counter(change["action"] for change in outcome["changes"]) + Counter(adopt=len(outcome["adoptions"]))
    parts = [
        f"{counts[verb]:,} {done if outcome['applied'] else f'to {verb}'}"
        for verb, done in _DONE.items()
        if counts[verb]
    ]
    return f"{', '.join(parts) or 'No changes'}."


def _named(resource: dict[str, Any]) -> str:
    return f"{resource['kind'].replace('_', ' ')} {resource['id']}"


def _field(field: dict[str, Any], mark: str) -> str:
    name = field["field"] if field["field"].isprintable() else json.dumps(field["field"])
    if field["secret"]:
        return f"{name}: (a secret changes)"
    before, after = (
        "(not set)" if value is None else json.dumps(value, ensure_ascii=False)
        for value in (field["before"], field["after"])
    )
    if mark == "+":
        return f"{name}: {_part(after, 0)}"
    # Of two long values, such as certificates, the part in which they differ.
    same = next((at for at, (old, new) in enumerate(zip(before, after, strict=False)) if old != new), None)
    start = max(0, (min(len(before), len(after)) if same is None else same) - _CONTEXT)
    return f"{name}: {_part(before, start)} -> {_part(after, start)}"


def _part(text: str, start: int) -> str:
    if len(text) <= _LONGEST_VALUE:
        return text
    end = start + _LONGEST_VALUE
    return ("…" if start else "") + text[start:end] + ("…" if text[end:] else "")
