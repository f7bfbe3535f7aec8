"""The base model and the field types shared by everything that users write."""

import math
import os
import re
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import astuple, dataclass, is_dataclass
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    ValidationInfo,
    model_validator,
)
from pydantic_core import from_json

from pitbird import units
from pitbird.errors import InputError
from pitbird.pem import is_pem

# The length stands apart: pydantic compiles Unicode's letters once for each counted repeat, which takes megabytes.
ID_PATTERN, LONGEST_ID = r"^\w[\w.-]*$", 128
NOT_UTF8 = "The body is not UTF-8 text."
MAX_DEPTH = 64
ALREADY_FILLED = ContextVar("already_filled", default=False)
"""Set while filled-in values are validated: a `${` in them is just text."""
NO_FILES: dict[str, Path | None] = {"folder": None}
"""The validation context for what a tenant sends: it may name no file, and must be fit to store."""

_SURROGATE = re.compile("[\ud800-\udfff]")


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
    pem_fields: ClassVar[frozenset[str]] = frozenset({"ca_file"})
    """Fields of the type `Pem`."""
    ordered_fields: ClassVar[frozenset[str]] = frozenset()
    """Maps in which the order of the keys means something."""

    @model_validator(mode="after")
    def _can_be_stored(self, info: ValidationInfo) -> Self:
        """JSON can spell half a surrogate pair, which no database or answer can carry."""
        if info.context == NO_FILES and not ALREADY_FILLED.get():
            for name in self.model_fields_set:
                if _has_surrogate(getattr(self, name)):
                    raise ValueError(f"{type(self).model_fields[name].alias or name} is not valid Unicode")
        return self

    def only_one_of(self, *names: str) -> str:
        """The one field among `names` that is set. Raises ValueError, for use in a validator."""
        given = [name for name in names if getattr(self, name) is not None]
        if len(given) != 1:
            keys = {name: type(self).model_fields[name].alias or name for name in names}
            found = f", got {' and '.join(keys[name] for name in given)}" if given else ""
            raise ValueError(f"needs exactly one of {', '.join(keys.values())}{found}")
        return given[0]


@dataclass(frozen=True, slots=True)
class Written:
    """In `Annotated`, how a valid value is written back, such that it reads as the same value."""

    spell: Callable[[Any], Any]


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


def check_json(data: Any, room: int = MAX_DEPTH) -> Any:
    """Free-form data must be what JSON can hold, and shallow enough to walk."""
    if isinstance(data, (dict, list)):
        if not room:
            raise ValueError(f"is nested more than {MAX_DEPTH} levels deep")
        for item in data.values() if isinstance(data, dict) else data:
            check_json(item, room - 1)
    elif isinstance(data, float) and not math.isfinite(data):
        raise ValueError("expected a finite number")
    return data


def _has_surrogate(value: Any) -> bool:
    if isinstance(value, str):
        return not value.isascii() and bool(_SURROGATE.search(value))
    if isinstance(value, dict):
        return any(map(_has_surrogate, value.items()))
    if is_dataclass(value) and not isinstance(value, type):
        value = astuple(value)
    return isinstance(value, (list, tuple)) and any(map(_has_surrogate, value))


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


def parse_json(body: bytes) -> Any:
    """Python's own parser lets through NaN and half a surrogate pair, which nothing can store."""
    try:
        data = from_json(body.decode("utf-8-sig"), allow_inf_nan=False)
    except UnicodeDecodeError:
        raise InputError(NOT_UTF8, code="invalid") from None
    except ValueError as error:
        raise InputError(f"The body is not valid JSON: {error}.", code="invalid") from None
    if is_deeper_than(data, MAX_DEPTH):
        raise InputError(f"The body is nested more than {MAX_DEPTH} deep.", code="invalid")
    return data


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


@lru_cache(maxsize=256)
def spell_duration(seconds: float) -> str:
    return units.format_duration(seconds) if round(seconds, 3) == round(seconds, 6) else f"{seconds:.6f}s"


def _spell_rate(rate: float) -> str:
    from decimal import Decimal

    return f"{Decimal(repr(abs(rate))).scaleb(2):f}%"


def _spell_size(size: int) -> str:
    return next(f"{size // unit}{name}" for name, unit in units.SIZES.items() if size % unit == 0)


def check_seconds(given: Any) -> Any:
    """To the microsecond, so that `1100ms` and `1.1s` are the same number."""
    if isinstance(given, (int, float)) and given > units.LONGEST_DURATION:
        raise ValueError("expected a duration of at most ten years")
    return round(given, 6) if isinstance(given, float) else given


def find_file(name: str, folder: Path | None) -> Path:
    """Raises ValueError. Without a folder, it does not look."""
    if folder is None:
        raise ValueError("expected PEM text, from -----BEGIN on, or a ${NAME} that holds it: a server reads no files")
    path = Path(folder, os.path.expanduser(name))  # noqa: PTH111 (Path's raises)
    if not os.path.isfile(path):  # noqa: PTH113 (Path's raises for a long name)
        raise ValueError(f"there is no file {path}")
    return path.absolute()


def _content_or_file(text: str, info: ValidationInfo) -> str:
    if is_pem(text) or has_reference(text) or not info.context:
        return text
    return str(find_file(text, info.context["folder"]))


def as_list(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


Id = Annotated[str, Field(pattern=ID_PATTERN, max_length=LONGEST_ID)]
Text = Annotated[str, Field(min_length=1)]
Reference = Annotated[str, AfterValidator(_check_reference)]
Port = Annotated[Annotated[int, Field(ge=1, le=65535)] | Reference, Field(union_mode="left_to_right")]
Json = Annotated[Any, BeforeValidator(lambda given: as_json(check_json(given)))]
Pem = Annotated[Text, AfterValidator(_content_or_file)]
"""PEM text, or the name of a file that holds it. List the field in its model's `pem_fields`."""
Texts = Annotated[tuple[Text, ...], BeforeValidator(as_list, json_schema_input_type=str | list[str])]
"""A list of texts, or a single one."""
Duration = Annotated[
    float,
    Field(ge=0),
    BeforeValidator(check_seconds),
    _spelled(units.parse_duration),
    PlainSerializer(spell_duration, return_type=str, when_used="json"),
    Written(spell_duration),
]
"""Seconds."""
PositiveDuration = Annotated[Duration, Field(gt=0)]
Rate = Annotated[float, Field(ge=0, le=1), _spelled(units.parse_rate), Written(_spell_rate)]
Size = Annotated[int, Field(gt=0, lt=10**15), _spelled(units.parse_size), Written(_spell_size)]
