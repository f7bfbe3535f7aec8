"""The manifest's `variables`, and where a reference finds its value on the command line."""

import os
from collections.abc import Mapping
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from pitbird.errors import InputError
from pitbird.fields import Model
from pitbird.references import References, names_in


class Variable(Model):
    """A value for `${NAME}`, used if neither the environment nor `.env` has one. `NAME: VALUE` is a short form."""

    value: str | None = None
    """May itself hold references."""
    secret: bool = True
    """Set it to false to see the value in messages."""


def local_references(variables: Mapping[str, Variable], folder: Path) -> References:
    """The environment, then `.env` beside the manifest, then `.env` in the working directory, then `variables`."""
    values = _read_env_file(Path(".env")) | _read_env_file(folder / ".env") | dict(os.environ)
    public = {name for name, variable in variables.items() if not variable.secret}
    unfilled = {name: v.value for name, v in variables.items() if name not in values and v.value is not None}
    waiting_for: dict[str, set[str]] = {}
    references = References(values, public, folder, waiting_for=waiting_for)
    for name in _in_order_of_need(unfilled):
        if unset := references.unset_among(names_in(unfilled[name])):
            waiting_for[name] = unset
            continue
        if references.holds_secret(unfilled[name]):
            public.discard(name)
        values[name] = str(references.fill_text(unfilled[name]))
    for name, variable in variables.items():
        if variable.secret and name in values:
            references.masker.add(values[name])  # A target may echo it to a check that does not use it.
    return references


def _in_order_of_need(texts: dict[str, str]) -> list[str]:
    """`TOKEN: ${TOKEN}` is no circle: it asks the environment."""
    needs = {name: (names_in(text) & texts.keys()) - {name} for name, text in texts.items()}
    try:
        return list(TopologicalSorter(needs).static_order())
    except CycleError as error:
        raise InputError(f"Variables refer to each other: {' -> '.join(error.args[1])}.", code="invalid_file") from None


def _read_env_file(path: Path) -> dict[str, str]:
    if not path.exists() or path.is_dir():  # A virtual environment is often called .env.
        return {}
    from dotenv.parser import parse_stream

    try:
        with path.open(encoding="utf-8-sig") as file:
            bindings = list(parse_stream(file))
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8.", code="invalid_file") from None
    for binding in bindings:
        if binding.error:
            text = binding.original.string
            line = binding.original.line + text[: len(text) - len(text.lstrip())].count("\n")
            raise InputError(f"{path}:{line}: expected NAME=value, with any quotes closed.", code="invalid_file")
    return {binding.key: binding.value for binding in bindings if binding.key and binding.value is not None}
