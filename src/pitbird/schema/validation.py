"""Validates a document against a model, and words every mistake for the person who wrote the file."""

from collections.abc import Iterator
from difflib import get_close_matches
from typing import Any, TypeVar, get_args, get_origin

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails
from typing_extensions import is_typeddict

from pitbird.fields import ID_PATTERN, LONGEST_ID
from pitbird.schema.document import Document, Place
from pitbird.schema.syntax import IN_TYPOGRAPHIC_QUOTES, is_in_typographic_quotes
from pitbird.units import format_duration

AnyModel = TypeVar("AnyModel", bound=BaseModel)

NOT_AN_ID = "an id takes up to 128 letters, digits, '_', '-' and '.'; put other text in `name`"

# What people who come from other monitors write, and our word for it.
_PEERS_WORDS = {
    "endpoints": "monitors",
    "url": "http",
    "conditions": "expect",
    "interval": "every",
    "alerts": "notify",
    "retries": "fail_after",
    "enabled": "paused",
}
_EXPECTED = {
    "dict_type": "a map of keys and values",
    "model_type": "a map of keys and values",
    "model_attributes_type": "a map of keys and values",
    "list_type": "a list",
    "tuple_type": "a list",
    "string_type": "text",
    "int_type": "a whole number",
    "int_parsing": "a whole number",
    "float_type": "a number",
    "float_parsing": "a number",
    "bool_type": "true or false",
    "bool_parsing": "true or false",
}


def validate(document: Document, model: type[AnyModel]) -> AnyModel:
    """Raises a DocumentError that lists every problem with its line."""
    try:
        valid = model.model_validate(document.data, context={"folder": document.path.parent})
    except ValidationError as error:
        for place, message in mistakes_in(document.data, model, error):
            document.add_problem(place, message)
    document.raise_problems()
    return valid


def mistakes_in(data: Any, model: type[BaseModel], error: ValidationError) -> Iterator[tuple[Place, str]]:
    reported: set[Place] = set()
    for detail in error.errors(include_url=False):
        place = _place_in(data, detail["loc"])
        # A union reports one mistake once for each of its members.
        if (place not in reported or detail["type"] == "missing") and not _follows_from_another(detail):
            reported.add(place)
            yield place, _describe(detail, model)


def _follows_from_another(detail: ErrorDetails) -> bool:
    """A list whose only item is invalid is also reported as too short."""
    return detail["type"] == "too_short" and bool(detail["input"])


def _place_in(data: Any, location: Place) -> Place:
    """Pydantic's location without the parts that the file does not have, such as a union member's name."""
    place = []
    for part in location:
        if (isinstance(data, dict) and part in data) or (isinstance(data, list) and part in range(len(data))):
            place.append(part)
            data = data[part]  # type: ignore[index]
    return tuple(place)


def _describe(detail: ErrorDetails, model: type[BaseModel]) -> str:
    kind, location = detail["type"], detail["loc"]
    if kind == "extra_forbidden" and "\xa0" in str(location[-1]):
        return "unknown key, which holds a no-break space; use plain spaces"
    if kind == "extra_forbidden":
        valid = sorted(_keys_at(model, location[:-1]))
        key = str(location[-1]).lower()
        nearest = [_PEERS_WORDS[key]] if _PEERS_WORDS.get(key) in valid else get_close_matches(key, valid, n=1)
        return f"unknown key; did you mean {nearest[0]!r}?" if nearest else f"unknown key; use {', '.join(valid)}"
    if kind == "missing":
        return f"needs {location[-1]!r}"
    if is_in_typographic_quotes(detail["input"]):
        return IN_TYPOGRAPHIC_QUOTES
    if kind == "too_long":
        return f"takes up to {detail['ctx']['max_length']:,} items"
    if kind in _EXPECTED:
        return f"expected {_EXPECTED[kind]}" + (", but it is empty" if detail["input"] is None else "")
    if kind in ("too_short", "string_too_short"):
        return "must not be empty"
    if kind == "string_pattern_mismatch" and detail["ctx"]["pattern"] == ID_PATTERN:
        return NOT_AN_ID
    if kind == "string_too_long":
        longest = detail["ctx"]["max_length"]
        return (
            NOT_AN_ID
            if longest == LONGEST_ID and location[-1:] == ("[key]",)
            else f"takes up to {longest:,} characters"
        )
    if kind == "greater_than_equal" and str(detail["input"]).endswith("s"):
        return f"must be at least {format_duration(detail['ctx']['ge'])}"
    return detail["msg"].removeprefix("Value error, ").replace("Input should", "should")


def _keys_at(annotation: Any, location: Place) -> set[str]:
    """The keys that the models at `location` take."""
    keys: set[str] = set()
    for fields, rest in _fields_in(annotation, location):
        while rest and rest[0] not in fields:
            rest = rest[1:]
        keys |= _keys_at(fields[str(rest[0])], rest[1:]) if rest else set(fields)
    return keys


def _fields_in(annotation: Any, location: Place) -> Iterator[tuple[dict[str, Any], Place]]:
    if is_typeddict(annotation):
        yield annotation.__annotations__, location
    elif isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield {field.alias or name: field.annotation for name, field in annotation.model_fields.items()}, location
    for argument in get_args(annotation):
        yield from _fields_in(argument, location[1:] if get_origin(annotation) is dict else location)
