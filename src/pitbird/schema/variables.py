"""The manifest's `variables`, and where a reference finds its value on the command line."""

import os
from collections.abc import Mapping
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Annotated, Self

from pydantic import AfterValidator, Field, ValidationInfo, model_validator

from pitbird.decoding import decoded
from pitbird.errors import InputError
from pitbird.fields import NO_FILES, Model, Text, Texts
from pitbird.references import REFERENCE, References, names_in
from pitbird.schema.env_files import read_env_files
from pitbird.units import format_size

MAX_FILE = 512_000
_LONGEST_JOINED = 2_000_000


def _in_one_spelling(origins: tuple[str, ...]) -> tuple[str, ...]:
    from pitbird.schema.origins import parse_origin

    return tuple(sorted(set(map(parse_origin, origins))))


class Variable(Model):
    """A value for `${NAME}`, used if neither the environment nor `.env` has one. `NAME: VALUE` is a short form."""

    value: str | None = None
    """In a manifest, it may itself hold references. A server takes it as final text."""
    file: Text | None = None
    """Instead of `value`: a text file beside the manifest. On a server, only the name of the file that was sent."""
    secret: bool = True
    """Set it to false to see the value in messages."""
    origins: Annotated[Texts, Field(max_length=1000), AfterValidator(_in_one_spelling)] | None = None
    """The only origins to which a server sends this secret, such as `https://shop.example`."""

    @model_validator(mode="after")
    def _is_one_thing(self, info: ValidationInfo) -> Self:
        if self.origins is not None and not self.secret:
            raise ValueError("only a secret has origins")
        if self.file and self.value is not None and info.context != NO_FILES:
            raise ValueError("takes value or file, not both")
        return self


def text_of(content: bytes) -> str:
    """A file variable's value. Raises ValueError with the end of a sentence about the file."""
    if len(content) > MAX_FILE:
        raise ValueError("is larger than 512 KB")
    try:
        text = decoded(content)
    except UnicodeDecodeError:
        raise ValueError("is not UTF-8 text; convert a binary certificate or key to PEM") from None
    if not text.strip():
        raise ValueError("is empty")
    return text


def local_references(variables: Mapping[str, Variable], folder: Path) -> References:
    """The environment, then `.env` beside the manifest, then `.env` in the working directory, then `variables`."""
    values, unusable = read_env_files(*dict.fromkeys([Path(".env"), folder / ".env"]))
    values |= os.environ
    own = {name: variable for name, variable in variables.items() if name not in values and name not in unusable}
    public = {name for name, variable in variables.items() if not variable.secret}
    unfilled = {name: v.value for name, v in own.items() if v.value is not None}
    waiting_for: dict[str, set[str]] = {}
    references = References(values, public, folder, waiting_for=waiting_for, unusable=unusable)
    files = {name: folder / os.path.expanduser(v.file) for name, v in own.items() if v.file}  # noqa: PTH111
    for name, path in files.items():
        if os.path.lexists(path):
            values[name] = _read_file(name, path)
        else:  # Like any unset name, it stops only the checks that use it.
            unusable[name] = f"there is no file {path}"
    for name in _in_order_of_need(unfilled):
        if unset := references.unset_among(names_in(unfilled[name])):
            waiting_for[name] = unset
            continue
        if sum(len(values[part]) for part in REFERENCE.findall(unfilled[name]) if part) > _LONGEST_JOINED:
            message = f"The references in variables.{name} add up to more than {format_size(_LONGEST_JOINED)}."
            raise InputError(message, code="invalid_file")
        if references.holds_secret(unfilled[name]):
            public.discard(name)
        values[name] = str(references.fill_text(unfilled[name]))
    for name, variable in variables.items():
        if variable.secret and name in values:
            references.masker.add(values[name])  # A target may echo it to a check that does not use it.
    return references


def _read_file(name: str, path: Path) -> str:
    try:
        with path.open("rb") as file:
            return text_of(file.read(MAX_FILE + 1))
    except OSError as error:
        raise InputError(f"variables.{name}: cannot read {path}: {error.strerror}.", code="invalid_file") from None
    except ValueError as error:
        raise InputError(f"variables.{name}: {path} {error}.", code="invalid_file") from None


def _in_order_of_need(texts: dict[str, str]) -> list[str]:
    """`TOKEN: ${TOKEN}` is no circle: it asks the environment."""
    needs = {name: (names_in(text) & texts.keys()) - {name} for name, text in texts.items()}
    try:
        return list(TopologicalSorter(needs).static_order())
    except CycleError as error:
        raise InputError(f"Variables refer to each other: {' -> '.join(error.args[1])}.", code="invalid_file") from None
