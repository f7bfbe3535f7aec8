"""Check results as a table and as JUnit XML. Both read the rows that `--json` prints."""

import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from pitbird.cli.exits import Exit, most_urgent
from pitbird.cli.output import printable, write
from pitbird.reasons import Status

Row = dict[str, Any]

_COLOURS = {Status.UP: "green", Status.DEGRADED: "yellow", Status.DOWN: "red", Status.UNKNOWN: "magenta"}
_WIDEST_ID = 40


def exit_for(row: Row, strict: bool) -> Exit:
    status, drift = row["status"], row.get("drift")
    if status is Status.UP:
        return Exit.OK
    if status is Status.UNKNOWN:
        return Exit.UNKNOWN
    return Exit.BAD if status is Status.DOWN or strict or (drift and drift["level"] == "critical") else Exit.OK


def exit_for_all(rows: Sequence[Row], strict: bool) -> Exit:
    return most_urgent({exit_for(row, strict) for row in rows})


def print_table(rows: Sequence[Row]) -> None:
    width = min(_WIDEST_ID, max(len("CHECK"), *(len(row["id"]) for row in rows)))
    statuses = {status: click.style(f"{status:8}", fg=colour) for status, colour in _COLOURS.items()}
    lines = [f"{'STATUS':8}  {'CHECK':{width}}  {'TIME':>9}  DETAIL"]
    for row in rows:
        detail = printable(row["message"]).replace("\n", " ")
        lines.append(f"{statuses[row['status']]}  {row['id']:{width}}  {row['duration_ms']:6.0f} ms  {detail}")
        lines += (" " * (width + 23) + printable(line) for line in _drift_lines(row))
    counts = Counter(row["status"] for row in rows)
    lines += ["", ", ".join(f"{counts[status]} {status}" for status in Status if counts[status])]
    write(sys.stdout, "\n".join(lines))


def _drift_lines(row: Row) -> list[str]:
    """An outcome finding only repeats the result's message."""
    findings = (row.get("drift") or {}).get("findings", ())
    return [f"{f['type']} {f['severity']}: {f['message']}" for f in findings if f["type"] != "outcome"]


def write_junit(path: Path, suite_name: str, rows: Sequence[Row], strict: bool) -> None:
    """A result that makes the command exit 1 is a failure, and an `unknown` one is an error."""
    from xml.etree import ElementTree

    exits = [exit_for(row, strict) for row in rows]
    totals = {
        "name": printable(suite_name),
        "tests": str(len(rows)),
        "failures": str(exits.count(Exit.BAD)),
        "errors": str(exits.count(Exit.UNKNOWN)),
        "time": f"{sum(row['duration_ms'] for row in rows) / 1000:.3f}",
    }
    root = ElementTree.Element("testsuites", totals)
    suite = ElementTree.SubElement(root, "testsuite", totals)
    for row, code in zip(rows, exits, strict=True):
        seconds, message = f"{row['duration_ms'] / 1000:.3f}", printable(row["message"])
        case = ElementTree.SubElement(suite, "testcase", name=row["id"], classname=totals["name"], time=seconds)
        text = "\n".join([f"{row['status']}: {message}", *map(printable, _drift_lines(row))])
        if code is Exit.OK:
            ElementTree.SubElement(case, "system-out").text = text
        else:
            tag = "failure" if code is Exit.BAD else "error"
            ElementTree.SubElement(case, tag, message=message, type=str(row["reason"])).text = text
    ElementTree.indent(root)
    ElementTree.ElementTree(root).write(path, encoding="utf-8", xml_declaration=True)
