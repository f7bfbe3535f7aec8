"""Results go to standard output. Progress and notices go to standard error."""

import errno
import json
import os
import sys
from typing import Any, TextIO

import click

from pitbird.reports.printing import printable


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
