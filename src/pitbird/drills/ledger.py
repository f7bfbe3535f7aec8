"""The ledger: a Markdown table in a file that people also edit by hand."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from pitbird.drills.defects import DefectClass
from pitbird.errors import InputError
from pitbird.units import format_size

COLUMNS = ("Date", "Class", "PR", "Caught", "By")
CATCHERS = ("reviewer", "coordinator")
NOBODY = "—"
_NAMES = tuple(column.lower() for column in COLUMNS)
_HEADING = " | ".join(COLUMNS)
_LARGEST = 5_000_000
_CLASSES = {re.sub(r"[\W_]", "", kind): kind for kind in DefectClass}
_EMPTY_TABLE = [f"| {_HEADING} |", "|---" * len(COLUMNS) + "|"]


@dataclass(frozen=True, slots=True)
class Row:
    date: str
    kind: DefectClass
    pr: str
    by: str | None
    """None for a miss."""


@dataclass(slots=True)
class _Table:
    rows: list[Row]
    columns: list[str]
    last_line: int = 0


def class_named(text: str) -> DefectClass:
    kind = _CLASSES.get(re.sub(r"[\W_]", "", text.lower()))
    if kind is None:
        raise ValueError(f"{text[:60]!r} is not a class. Write one of: {', '.join(DefectClass)}")
    return kind


def read(path: Path) -> list[Row]:
    """A ledger that does not exist yet has no rows."""
    return _parse(path, _lines(path)).rows


def with_row(path: Path, row: Row | None) -> str:
    """The file's text with a table, and with `row` at the end of its last one. All else stays as it is."""
    lines = _lines(path)
    table = _parse(path, lines)
    ending = next((found[0] for line in lines if (found := re.search(r"\r\n|\r|\n", line))), "\n")
    added = []
    if not table.last_line:
        table.columns, table.last_line = list(_NAMES), len(lines)
        added = ["", *_EMPTY_TABLE] if lines else [*_EMPTY_TABLE]
    if row:
        values = (row.date, row.kind, row.pr, "yes" if row.by else "no", row.by or NOBODY)
        cells = dict(zip(_NAMES, values, strict=True))
        added.append("| " + " | ".join(cells.get(column, "") for column in table.columns) + " |")
    before, after = "".join(lines[: table.last_line]), "".join(lines[table.last_line :])
    if added and before and not before.endswith(("\n", "\r")):
        before += ending
    return before + "".join(line + ending for line in added) + after


def _lines(path: Path) -> list[str]:
    if not path.exists():
        return []
    with path.open("rb") as file:
        content = file.read(_LARGEST + 1)
    if len(content) > _LARGEST:
        raise InputError(f"{path} is larger than {format_size(_LARGEST)}, which no ledger is.", code="invalid_ledger")
    lines = []
    for number, line in enumerate(content.splitlines(keepends=True), 1):
        try:
            lines.append(line.replace(b"\0", b"\xff").decode())  # NUL is UTF-16 without its mark.
        except UnicodeDecodeError:
            raise _fault(path, number, "this is not UTF-8. Save the file as UTF-8") from None
    return lines


def _parse(path: Path, lines: list[str]) -> _Table:
    table, is_inside, follows_gap = _Table([], []), False, False
    shown = list(_visible(path, lines))
    if not any(set(_NAMES) <= set(_cells(line)) for _, line in shown):
        for number, line in shown:
            if set(_NAMES) <= _loose_cells(line):
                raise _fault(path, number, f"a ledger is a Markdown table, not CSV, with the heading | {_HEADING} |")
    for index, (number, line) in enumerate(shown):
        cells = _cells(line)
        try:
            if set(_NAMES) <= set(cells):
                table.columns, table.last_line, is_inside = cells, number, True
            elif not any(cells):
                follows_gap = True
                continue
            elif is_inside and _is_rule(line) and "|" in line:
                table.last_line = number
            elif is_inside and _continues(line, follows_gap, shown[index + 1 : index + 2]):
                table.rows.append(_row(table.columns, cells))
                table.last_line = number
            else:
                is_inside = False
                _refuse_stray(line)
        except ValueError as error:
            raise _fault(path, number, str(error)) from None
        follows_gap = False
    return table


def _visible(path: Path, lines: list[str]) -> Iterator[tuple[int, str]]:
    """Without comments and fenced examples."""
    closer, opened_at = "", 0
    for number, raw in enumerate(lines, 1):
        line = raw.lstrip("\ufeff").strip()
        if closer == "-->" and closer in line:
            closer, line = "", line.partition("-->")[2]
        elif closer:
            closer = "" if line.startswith(closer) else closer
            continue
        if fence := re.match(r"`{3,}(?!.*`)|~{3,}", line):
            closer, opened_at, line = fence[0], number, ""
        line = re.sub(r"<!--.{0,2000}?-->", "", line).strip()
        if line.startswith("<!--"):
            closer, opened_at, line = "-->", number, ""
        yield number, line
    if closer:
        raise _fault(path, opened_at, f"this is never closed with {closer}, so it hides the rest of the file")


def _cells(line: str) -> list[str]:
    cells = re.split(r"(?<!\\)\|", line.removeprefix("|").removesuffix("|"))
    return [" ".join(cell.split()).strip("*_`\\ ").lower() for cell in cells]


def _is_rule(line: str) -> bool:
    return "-" in line and not line.strip("|:- \t")


def _continues(line: str, follows_gap: bool, following: list[tuple[int, str]]) -> bool:
    """After a blank line may come more rows, another table, or prose with a pipe in it."""
    if not follows_gap:
        return "|" in line
    is_header = any("|" in text and _is_rule(text) for _, text in following)
    return not is_header and (line.startswith("|") or len(_cells(line)) >= len(COLUMNS))


def _row(columns: list[str], cells: list[str]) -> Row:
    named = dict(zip(columns, cells, strict=False))
    if any(name not in named for name in _NAMES if name != "by"):
        raise ValueError(f"the row has {len(cells)} cells, and the table has {len(columns)} columns")
    kind, caught, by = class_named(named["class"]), named["caught"], named.get("by", "").strip("-\u2013—")
    if caught not in ("yes", "no"):
        raise ValueError(f"Caught must be yes or no, not {caught[:40]!r}")
    if caught == "yes" and by not in CATCHERS:
        raise ValueError(f"By must be reviewer or coordinator for a catch, not {by[:40] or NOBODY!r}")
    if caught == "no" and by:
        raise ValueError(f"By must be {NOBODY} for a miss, not {by[:40]!r}")
    return Row(named["date"], kind, named["pr"], by or None)


def _loose_cells(line: str) -> set[str]:
    """However a spreadsheet parts and quotes them."""
    return {re.sub(r"[\W_]", "", cell) for cell in re.split(r"[|,;\t]", line.lower())}


def _refuse_stray(line: str) -> None:
    """A row that is silently left out would change the recall."""
    cells = _loose_cells(line)
    if cells & _CLASSES.keys() and cells & {"yes", "no"} and any(re.match(r"\d{4}|\d.*\d{4}", cell) for cell in cells):
        raise ValueError(f"this looks like a drill, but it is not in a table headed {_HEADING}")


def _fault(path: Path, number: int, problem: str) -> InputError:
    return InputError(f"{path}, line {number}: {problem}.", code="invalid_ledger")
