"""The base model and the field types shared by everything that users write."""

import os
import re
from collections.abc import Callable
from contextvars import ContextVar
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, ClassVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, PlainSerializer, ValidationInfo

from pitbird import units

ID_PATTERN = r"^\w[\w.-]{0,127}$"
MAX_DEPTH = 64
ALREADY_FILLED = ContextVar("already_filled", default=False)
"""Set while filled-in values are validated: a `${` in them is just text."""


class Model(BaseModel):
    """A field's docstring is its description in the JSON Schema and on the reference page."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        defer_build=True,
        use_attribute_docstrings=True,
        coerce_numbers_to_str=True,
        allow_inf_nan=False,
        serialize_by_alias=True,
    )

    url_fields: ClassVar[frozenset[str]] = frozenset({"url"})
    """Fields in which a reference is escaped, where it stands as a query value or a password."""

    def only_one_of(self, *names: str) -> str:
        """The one field among `names` that is set. Raises ValueError, for use in a validator."""
        given = [name for name in names if getattr(self, name) is not None]
        if len(given) != 1:
            keys = {name: type(self).model_fields[name].alias or name for name in names}
            found = f", got {' and '.join(keys[name] for name in given)}" if given else ""
            raise ValueError(f"needs exactly one of {', '.join(keys.values())}{found}")
        return given[0]


class Bare(str):
    """An unquoted number or boolean as the file spells it, so that `012345` in a text field stays `012345`."""

    __slots__ = ()

    @property
    def value(self) -> bool | int | float | str:
        """What it means as JSON. A spelling that JSON has no number for stays text."""
        if self.lower() in ("true", "false"):
            return self.lower() == "true"
        number = re.fullmatch(r"-?(?:0|[1-9]\d{0,99})(\.\d+)?([eE][-+]?\d{1,2})?", self)
        if not number:
            return str(self)
        return float(self) if number[1] or number[2] else int(self)


def as_json(value: Any) -> Any:
    """Free-form data from a file, with its bare scalars given their JSON types."""
    if isinstance(value, Bare):
        return value.value
    if isinstance(value, dict):
        return {str(key): as_json(item) for key, item in value.items()}
    if isinstance(value, list):
        return [as_json(item) for item in value]
    return value


def is_deeper_than(data: Any, depth: int) -> bool:
    level = [data]
    for _ in range(depth + 1):
        level = [
            item
            for value in level
            if isinstance(value, (dict, list))
            for item in (value.values() if isinstance(value, dict) else value)
        ]
    return bool(level)


def has_reference(text: str) -> bool:
    """A validator passes such a text on: it is validated again once its references are filled in."""
    return "${" in text and not ALREADY_FILLED.get()


def _check_reference(text: str) -> str:
    if not has_reference(text):
        raise ValueError("expected a reference")
    return text


def accepted_by(parse: Callable[[str], object]) -> AfterValidator:
    """Keeps a text as it is written, if `parse` raises no ValueError for it."""

    def check(text: str) -> str:
        if not has_reference(text):
            parse(text)
        return text

    return AfterValidator(check)


def short_for(model: type[Model], key: str) -> BeforeValidator:
    """Lets a text stand for a map that has only this key."""
    return BeforeValidator(
        lambda given: {key: given} if isinstance(given, str) else given, json_schema_input_type=model | str
    )


def _spelled(parse: Callable[[str], float]) -> BeforeValidator:
    """Text is parsed. A number, which only code can pass, is already in the field's unit."""
    parse_once = lru_cache(maxsize=256)(parse)
    return BeforeValidator(
        lambda value: parse_once(value) if isinstance(value, str) else value, json_schema_input_type=str | float
    )


def _beside_its_file(path: str, info: ValidationInfo) -> str:
    if has_reference(path) or not info.context:
        return path
    resolved = Path(info.context["folder"], os.path.expanduser(path))  # noqa: PTH111 (Path's raises)
    if not resolved.is_file():
        raise ValueError(f"there is no file {resolved}")
    return str(resolved.absolute())


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


Id = Annotated[str, Field(pattern=ID_PATTERN)]
Text = Annotated[str, Field(min_length=1)]
Reference = Annotated[str, AfterValidator(_check_reference)]
Port = Annotated[Annotated[int, Field(ge=1, le=65535)] | Reference, Field(union_mode="left_to_right")]
Json = Annotated[Any, BeforeValidator(as_json)]
FilePath = Annotated[Text, AfterValidator(_beside_its_file)]
Texts = Annotated[tuple[Text, ...], BeforeValidator(_as_list, json_schema_input_type=str | list[str])]
"""A list of texts, or a single one."""
Duration = Annotated[
    float, Field(ge=0), _spelled(units.parse_duration), PlainSerializer(units.format_duration, when_used="json")
]
"""Seconds."""
PositiveDuration = Annotated[Duration, Field(gt=0)]
Rate = Annotated[float, Field(ge=0, le=1), _spelled(units.parse_rate)]
Size = Annotated[int, Field(gt=0), _spelled(units.parse_size)]
