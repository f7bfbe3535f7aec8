"""Items as a table: aligned, coloured and fitted on a terminal, and else whole values between tabs."""

import os
import shutil
import sys
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

import click

from pitbird.cli.output import say, write
from pitbird.reports.printing import printable
from pitbird.units import format_duration

Item = dict[str, Any]

_GAP, _NARROWEST = "  ", 8
# The worst first.
_COLOURS = {
    **dict.fromkeys(("down", "failed", "failing", "critical", "error", "open"), "red"),
    **dict.fromkeys(("degraded", "warning", "acknowledged", "missing"), "yellow"),
    **dict.fromkeys(("unknown", "cancelled"), "magenta"),
    **dict.fromkeys(("running", "queued", "pending", "maintenance", "paused"), "cyan"),
    **dict.fromkeys(("up", "delivered", "covered", "resolved", "healthy"), "green"),
}
_RANKS = {word: rank for rank, word in enumerate(_COLOURS)}


def text_of(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, dict):
        return ", ".join(f"{key} {text_of(item)}" for key, item in value.items())
    return ",".join(map(text_of, value)) if isinstance(value, list) else str(value)


def one_line(text: str) -> str:
    return printable(" ".join(text.replace("\t", " ").splitlines()))


def verdict(word: str) -> str:
    """Marks a column whose words are coloured."""
    return word


def moment(text: str) -> str:
    if not sys.stdout.isatty():
        return text
    seconds = (datetime.now(UTC) - datetime.fromisoformat(text)).total_seconds()
    unit = next((unit for unit in (86400, 3600, 60) if abs(seconds) >= 2 * unit), 1)
    length = format_duration(abs(seconds) // unit * unit)
    return f"{length} ago" if seconds > -1 else f"in {length}"


def milliseconds(value: float) -> str:
    return f"{value:.0f} ms"


def share(value: float) -> str:
    """Rounded down, so that only a time without an outage reads 100%."""
    return f"{int(round(value * 100_000, 6)) / 1000:g}%"


class Column(NamedTuple):
    title: str
    place: str
    """Keys, with dots between them."""
    spell: Callable[[Any], str] = text_of
    may_be_cut: bool = False
    """Not an id, which is there to be copied."""

    def value_in(self, item: Item) -> Any:
        value: Any = item
        for key in self.place.split("."):
            value = value.get(key) if isinstance(value, dict) else None
        return value

    def cell(self, item: Item) -> str:
        value = self.value_in(item)
        return "-" if value in (None, "", [], {}) else one_line(self.spell(value))


def worst_first(items: Sequence[Item], key: str) -> list[Item]:
    return sorted(items, key=lambda item: _RANKS.get(item[key], len(_RANKS)))


def print_table(columns: Sequence[Column], items: Sequence[Item]) -> None:
    rows = [[column.title for column in columns], *([column.cell(item) for column in columns] for item in items)]
    lines = _aligned(columns, rows) if sys.stdout.isatty() else ["\t".join(row) for row in rows]
    write(sys.stdout, "\n".join(lines))


def print_details(item: Item) -> None:
    import yaml

    given = {key: value for key, value in item.items() if value is not None}
    say(yaml.safe_dump(given, sort_keys=False, allow_unicode=True, width=sys.maxsize).rstrip())


def _aligned(columns: Sequence[Column], rows: list[list[str]]) -> list[str]:
    from rich.cells import cell_len, set_cell_size

    widths = [max(map(cell_len, cells)) for cells in zip(*rows, strict=True)]
    _narrow(widths, [number for number, column in enumerate(columns) if column.may_be_cut])

    def fitted(cell: str, column: Column, width: int, is_title: bool) -> str:
        text = set_cell_size(cell, width - 1) + "…" if cell_len(cell) > width else cell
        padding, colour = " " * (width - cell_len(text)), _COLOURS.get(cell) if column.spell is verdict else None
        is_styled = (is_title or colour) and not os.environ.get("NO_COLOR")
        return (click.style(text, fg=colour, bold=is_title or None) if is_styled else text) + padding

    return [
        _GAP.join(fitted(*each, row is rows[0]) for each in zip(row, columns, widths, strict=True)).rstrip()
        for row in rows
    ]


def _narrow(widths: list[int], elastic: list[int]) -> None:
    """Takes from the widest column that may be cut, until the table fits or none can give."""
    room = shutil.get_terminal_size().columns - len(_GAP) * (len(widths) - 1)
    while elastic and sum(widths) > room and widths[widest := max(elastic, key=widths.__getitem__)] > _NARROWEST:
        widths[widest] -= 1
