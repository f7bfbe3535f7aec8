"""Options and value types that several commands share."""

import shlex
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from pitbird import units

Function = TypeVar("Function", bound=Callable[..., Any])


class Parsed(click.ParamType[Any]):
    """An option's value, read by a function that raises ValueError with a sentence for the user."""

    def __init__(self, name: str, parse: Callable[[str], Any]) -> None:
        self.name = name
        self._parse = parse

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        try:
            return self._parse(value) if isinstance(value, str) else value
        except ValueError as error:
            self.fail(str(error), param, ctx)


def together(*options: Callable[[Function], Function]) -> Callable[[Function], Function]:
    def decorate(function: Function) -> Function:
        for option in reversed(options):
            function = option(function)
        return function

    return decorate


DURATION = Parsed("duration", units.parse_duration)
RATE = Parsed("rate", units.parse_rate)
FILE = click.Path(dir_okay=False, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, and nothing else, to standard output.")
file_option = click.option("-f", "--file", type=FILE, default="pitbird.yaml", show_default=True, help="The manifest.")
strict_option = click.option("--strict", is_flag=True, help="Exit 1 for degraded too.")


def file_flag(manifest: Path) -> str:
    """For a command that a person is told to run on this manifest."""
    return "" if manifest == Path("pitbird.yaml") else f" -f {shlex.quote(str(manifest))}"
