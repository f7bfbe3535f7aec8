"""`pitbird drill checks`"""

import json
from pathlib import Path
from textwrap import indent
from typing import Any

import click

from pitbird.cli.exits import Exit
from pitbird.cli.options import Parsed, file_option, json_option
from pitbird.cli.output import notice, print_json, say
from pitbird.units import counted

_COLOURS = {"warned": "yellow", "missed": "red", "unknown": "magenta"}


def _parse_recall(text: str) -> float:
    try:
        share = float(text[:-1]) / 100 if text.endswith("%") else float(text)
    except ValueError:
        share = -1
    if not 0 <= share <= 1:
        raise ValueError("expected a share such as 80% or 0.8")
    return share


@click.command("checks")
@click.argument("ids", nargs=-1, metavar="[ID]...")
@file_option
@click.option("--tag", "tags", multiple=True, help="Drill the monitors and tests with this tag. May be repeated.")
@click.option("--min-recall", type=Parsed("share", _parse_recall), help="Exit 1 if overall recall is lower, as in 80%.")
@json_option
def command(ids: tuple[str, ...], file: Path, tags: tuple[str, ...], min_recall: float | None, as_json: bool) -> int:
    """Find which faults the manifest's checks would miss, and what would catch them.

    Each check runs once. Faults are put into a recording of that run, never into the target.
    Exits 0 whatever it finds, and 3 if nothing could be drilled.
    """
    import uvloop

    from pitbird.drills.checks import report
    from pitbird.drills.checks.drill import drill_checks
    from pitbird.schema.manifest import load_manifest
    from pitbird.schema.selection import select
    from pitbird.schema.variables import local_references

    manifest = load_manifest(file)
    references = local_references(manifest.variables, file.parent)
    found = report.as_json(uvloop.run(drill_checks(manifest, select(manifest, ids, tags), references)))
    if as_json:
        print_json(found)
    else:
        _print_report(found)
    return _exit_for(found, min_recall)


def _exit_for(found: dict[str, Any], min_recall: float | None) -> Exit:
    if not found["checks"]:
        return Exit.UNKNOWN
    if min_recall is None:
        return Exit.OK
    if found["recall"] < min_recall:
        notice(f"Recall is {found['recall']:.1%}, below {min_recall:.1%}.")
        return Exit.BAD
    if any(row["cause"] == "not_passing" for row in found["not_drilled"]):
        notice("Recall is not known, since a check that does not pass was not drilled.")
        return Exit.UNKNOWN
    return Exit.OK


def _print_report(found: dict[str, Any]) -> None:
    for check in found["checks"]:
        _print_check(check)
    for row in found["not_drilled"]:
        say(f"{row['id']}: not drilled, as {row['message']}", "yellow")
    say(f"Overall: {_recall(found)}" if found["checks"] else "Nothing could be drilled.")


def _print_check(check: dict[str, Any]) -> None:
    say(f"{check['id']}: {_recall(check)}")
    slipped = [trial for trial in check["trials"] if trial["outcome"] != "caught"]
    width = max((len(trial["description"]) for trial in slipped), default=0)
    for trial in slipped:
        advice = _in_one_line(trial["suggestion"]) if trial["suggestion"] else "no safe assertion was found"
        say(f"  {trial['outcome']:7}  {trial['description']:{width}}  {advice}", _COLOURS[trial["outcome"]])
    for row in check["left_out"] if check["type"] == "flow" else ():
        say(f"  left out: {row['description']}, as {row['cause']}")
    for block in check["paste"]:
        holder = f"step {block['step']}" if block["step"] else "the flow" if "outcomes" in block else "the check"
        key = "outcomes" if "outcomes" in block else "expect"
        say(f"\n  Use this as the whole `{key}` of {holder}:\n\n{indent(block['yaml'], '    ').rstrip()}")
    say()


def _in_one_line(suggestion: dict[str, Any]) -> str:
    added = suggestion.get("expect") or {"outcome": suggestion["outcomes"][0]}
    return ", ".join(f"{key}: {json.dumps(value, ensure_ascii=False)}" for key, value in added.items())


def _recall(score: dict[str, Any]) -> str:
    parts = [f"{score['caught']} of {counted(score['faults'], 'fault')} caught ({score['recall']:.0%})"]
    if score["warned"]:
        parts.append(f"{score['warned']} only warned of")
    if score["caught_with_suggestions"] != score["caught"]:
        parts.append(
            f"{score['caught_with_suggestions']} caught with the suggestions ({score['recall_with_suggestions']:.0%})"
        )
    return ", ".join(parts)
