"""Results go to standard output. Progress and notices go to standard error."""

import errno
import json
import os
import re
import sys
from typing import Any, TextIO

import click

# A target chooses much of what we print, and must not be able to move the cursor or recolour a verdict.
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    return _CONTROL_CHARACTERS.sub("\ufffd", text)


def write(stream: TextIO, text: str) -> None:
    """A reader that has left, such as `head` or a closed terminal, must change neither the exit code nor the logs."""
    try:
        click.echo(text, stream)
    except OSError as error:
        if error.errno not in (errno.EPIPE, errno.EIO):
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def say(text: str = "", colour: str | None = None) -> None:
    write(sys.stdout, click.style(printable(text), fg=colour))


def notice(text: str, colour: str | None = None) -> None:
    write(sys.stderr, click.style(printable(text), fg=colour))


def print_json(document: Any) -> None:
    """One line, so that it also serves for NDJSON."""
    write(sys.stdout, json.dumps(document))


def is_interactive() -> bool:
    return sys.stdin.isatty() and sys.stderr.isatty() and not os.environ.get("CI")
