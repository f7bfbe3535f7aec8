"""Markdown in which a target's text stays text, and the step summary of GitHub Actions."""

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from pitbird.workspace import append

# `:` and `.` would start a link or an emoji, `@` a mention and `$` a formula. `+` and `-` matter only at the start.
_MARKUP = re.compile(r"[\\`*_\[\]<>&|~#!$@]|:(?=//|[a-z+])|(?<=www)\.|^[-+=]|(?<=\d)[.)](?= )")


def escape(text: str) -> str:
    """One line of plain text, also fit for a table's cell."""
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))


def code_block(text: str) -> str:
    fence = _fence(text, 3)
    return f"{fence}\n{text}\n{fence}"


def code_span(text: str) -> str:
    """One line, which stays as it is in the Markdown source too. Not for a table's cell."""
    fence = _fence(text, 1)
    return f"{fence} {' '.join(text.split())} {fence}"


def bullets(items: Iterable[str]) -> str:
    """Escapes each item."""
    return "\n".join(f"- {escape(item)}" for item in items)


def table(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Escapes each cell."""
    head, *body = (f"| {' | '.join(map(escape, row))} |" for row in (heads, *rows))
    return "\n".join([head, "|" + " --- |" * len(heads), *body])


def append_step_summary(blocks: Iterable[str]) -> None:
    """Does nothing outside GitHub Actions. Empty blocks are left out. Raises OSError."""
    if path := os.environ.get("GITHUB_STEP_SUMMARY"):
        append(Path(path), "\n" + "".join(f"{block}\n\n" for block in blocks if block))


def _fence(text: str, shortest: int) -> str:
    return "`" * max([shortest, *(len(run) + 1 for run in re.findall("`+", text))])
