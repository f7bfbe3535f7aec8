"""What a form is made of, as `static/editor/controls.js` draws it. Choices, defaults and most hints are the models'."""

from typing import Any, Literal, get_args, get_origin

from pitbird.fields import Model

Part = dict[str, Any]


def field(model: type[Model], key: str, label: str, control: str | None = None, **more: Any) -> Part:
    info = next(info for name, info in model.model_fields.items() if (info.alias or name) == key)
    part: Part = {"key": key, "label": label, "control": "text", "hint": (info.description or "").replace("`", "")}
    if isinstance(info.default, (str, int)):
        part["default"] = info.default
    if get_origin(info.annotation) is Literal:
        part |= {"control": "choice", "options": [(one, one) for one in get_args(info.annotation)]}
    elif info.annotation in (bool, int):
        part["control"] = "tick" if info.annotation is bool else "number"
    return part | ({"control": control} if control else {}) | more


def inside(key: str | None, *parts: Part, short: str | None = None) -> Part:
    """`short` is the key that a bare text stands for."""
    return {"control": "inside", "key": key, "short": short, "parts": parts}


def beside(*parts: Part) -> Part:
    return {"control": "beside", "parts": parts}


def more(label: str, hint: str, *parts: Part) -> Part:
    return {"control": "more", "label": label, "hint": hint, "parts": parts}


def one_of(label: str, *options: Part, inline: bool = False) -> Part:
    return {"control": "oneOf", "label": label, "options": options, "inline": inline}


def option(label: str, start: dict[str, Any], *parts: Part) -> Part:
    """It is the chosen one where the definition has the first key of `start`."""
    return {"label": label, "start": start, "parts": parts}


def rows(key: str, label: str, noun: str, start: Any, *parts: Part) -> Part:
    """Without parts, a row is a step of a flow."""
    return {"control": "rows", "key": key, "label": label, "noun": noun, "start": start, "parts": parts}


def pairs(key: str, label: str, noun: str, value: Part) -> Part:
    return {"control": "pairs", "key": key, "label": label, "noun": noun, "parts": [value]}


VALUE = {"control": "text", "label": "Value", "keep": True}
