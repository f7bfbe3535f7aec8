"""Results go to standard output. Progress and notices go to standard error."""

import json
import os
import re
import sys
from typing import Any

import click

# A target chooses much of what we print, and must not be able to move the cursor or recolour a verdict.
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    return _CONTROL_CHARACTERS.sub("\ufffd", text)


def say(text: str = "", colour: str | None = None) -> None:
    click.secho(printable(text), fg=colour)


def notice(text: str) -> None:
    click.echo(printable(text), err=True)


def print_json(document: Any) -> None:
    """One line, so that it also serves for NDJSON."""
    print(json.dumps(document), flush=True)


def is_interactive() -> bool:
    return sys.stdin.isatty() and sys.stderr.isatty() and not os.environ.get("CI")
