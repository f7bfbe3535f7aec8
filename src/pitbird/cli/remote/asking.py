"""Input other than arguments: prompts, standard input and files."""

import sys
from pathlib import Path

import click

from pitbird.cli.output import is_interactive
from pitbird.errors import InputError
from pitbird.reports.printing import printable
from pitbird.units import format_size

_LARGEST_INPUT, _LARGEST_UPLOAD = 2_000_000, 100_000_000


def confirm(question: str, force: bool) -> None:
    if force:
        return
    if not is_interactive():
        raise InputError(f"{question} Nobody can be asked here, so say so with --force.", code="needs_force")
    if not click.confirm(printable(question), err=True):
        raise InputError("Nothing was changed.", code="declined")


def piped() -> bytes:
    """Standard input, unless it is a terminal."""
    content = b"" if sys.stdin.isatty() else sys.stdin.buffer.read(_LARGEST_INPUT + 1)
    if len(content) > _LARGEST_INPUT:
        raise InputError(f"Standard input is larger than {format_size(_LARGEST_INPUT)}.")
    return content


def secret(prompt: str) -> str:
    """From a hidden prompt, or standard input without one newline at its end. Empty if there is neither."""
    if is_interactive():
        return str(click.prompt(printable(prompt), hide_input=True, err=True))
    try:
        text = piped().decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError("Standard input is not UTF-8 text.") from None
    return text[:-2] if text.endswith("\r\n") else text.removesuffix("\n")


def upload_of(file: Path) -> tuple[str, bytes]:
    """A file's name and content. The server has its own, lower limits."""
    try:
        with file.open("rb") as opened:
            content = opened.read(_LARGEST_UPLOAD + 1)
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror}.", code="invalid_file") from None
    if len(content) > _LARGEST_UPLOAD:
        raise InputError(f"{file} is larger than {format_size(_LARGEST_UPLOAD)}.", code="invalid_file")
    return file.name, content
