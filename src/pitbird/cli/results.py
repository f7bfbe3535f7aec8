"""Check results as a table and as an exit code. Both read the rows that `--json` prints."""

import sys
from collections import Counter
from collections.abc import Sequence

import click

from pitbird.cli.exits import Exit, most_urgent
from pitbird.cli.output import write
from pitbird.reasons import Status
from pitbird.reports.junit import Row, drift_lines, is_failure, script_lines
from pitbird.reports.printing import printable

_COLOURS = {Status.UP: "green", Status.DEGRADED: "yellow", Status.DOWN: "red", Status.UNKNOWN: "magenta"}
_WIDEST_ID, _MOST_SCRIPT_LINES = 40, 40


def exit_for(row: Row, strict: bool) -> Exit:
    if row["status"] == Status.UNKNOWN:
        return Exit.UNKNOWN
    return Exit.BAD if is_failure(row, strict) else Exit.OK


def exit_for_all(rows: Sequence[Row], strict: bool) -> Exit:
    return most_urgent({exit_for(row, strict) for row in rows})


def print_table(rows: Sequence[Row]) -> None:
    width = min(_WIDEST_ID, max(len("CHECK"), *(len(row["id"]) for row in rows)))
    statuses = {status: click.style(f"{status:8}", fg=colour) for status, colour in _COLOURS.items()}
    lines = [f"{'STATUS':8}  {'CHECK':{width}}  {'TIME':>9}  DETAIL"]
    for row in rows:
        detail = printable(row["message"]).replace("\n", " ")
        lines.append(f"{statuses[row['status']]}  {row['id']:{width}}  {row['duration_ms']:6.0f} ms  {detail}")
        more = drift_lines(row) + (script_lines(row)[:_MOST_SCRIPT_LINES] if row["status"] != Status.UP else [])
        lines += (" " * (width + 23) + printable(line) for line in more)
    counts = Counter(row["status"] for row in rows)
    lines += ["", ", ".join(f"{counts[status]} {status}" for status in Status if counts[status])]
    write(sys.stdout, "\n".join(lines))
