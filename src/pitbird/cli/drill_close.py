"""`pitbird drill record` and `pitbird drill clean`."""

import time
from pathlib import Path
from typing import Any

import click
from filelock import Timeout

from pitbird.cli.drill_merged import merged_seeds, show_merged
from pitbird.cli.drill_status import ledger_option
from pitbird.cli.exits import Exit, exit_for
from pitbird.cli.options import json_option
from pitbird.cli.output import notice, print_json, say
from pitbird.cli.remote.asking import confirm
from pitbird.drills import closing, ledger, opening
from pitbird.drills.repository import Repository, current_repository
from pitbird.drills.state import Drill, drills_of, load
from pitbird.errors import ConflictError, InputError, PitbirdError

_IN_FLIGHT_S = 2.0


@click.command()
@click.option("--caught", type=click.Choice(["yes", "no"], case_sensitive=False), required=True)
@click.option("--by", type=click.Choice(ledger.CATCHERS, case_sensitive=False), help="Who caught it.")
@click.option("--pr", metavar="NUMBER|BRANCH", help="Which drill, if several are open.")
@ledger_option
@json_option
def record(caught: str, by: str | None, pr: str | None, ledger_file: Path | None, as_json: bool) -> Exit:
    """Write a drill's row, show its answer, and remove its PR, branch and worktree."""
    if caught == "yes" and not by:
        raise InputError("Say who caught it: --by reviewer or --by coordinator.")
    current = current_repository()
    drill = _waiting_drill(current, pr)
    drill.ledger = ledger_file or drill.ledger
    opening.check_outside(current, "The ledger (--ledger)", drill.ledger)
    ledger.read(drill.ledger)
    try:
        with drill.lock():
            if load(drill.file).stage != "waiting":
                raise ConflictError(f"The drill of {drill.name} has just been closed.")
            closing.note_outcome(drill, by if caught == "yes" else None)
            closing.close(drill, closing.repository_of(drill, current), notice)
    except Timeout:
        raise ConflictError(f"Another pitbird is working on the drill of {drill.name}.") from None
    except PitbirdError:
        notice("The outcome is kept. Run `pitbird drill clean` to finish.")
        raise
    merged, code = merged_seeds([drill], current)
    if as_json:
        print_json(revealed(drill) | {"caught": caught == "yes", "ledger": str(drill.ledger), "merged": merged})
    else:
        assert drill.answer
        say(f"Recorded a {'catch' if caught == 'yes' else 'miss'} for {drill.name} in {drill.ledger}.")
        say(f"{summary(drill)}. {drill.answer.rule}")
        show_merged(merged)
    return code


@click.command()
@click.option("--force", is_flag=True, help="Also remove drills that wait for their review, without asking.")
@ledger_option
@json_option
def clean(force: bool, ledger_file: Path | None, as_json: bool) -> Exit:
    """Remove what unfinished drills have left: PR, branches and worktree."""
    current = current_repository()
    unfinished = [drill for drill in drills_of(current.project()) if drill.stage != "closed"]
    unfinished = [drill for drill in unfinished if ledger_file in (None, drill.ledger)]
    cleaned, failure = [], Exit.OK
    for drill in sorted(unfinished, key=lambda drill: drill.stage == "waiting"):
        if drill.stage == "waiting":
            confirm(f"The drill of {drill.name} waits for its review. Remove it unrecorded?", force)
        try:
            cleaned.append(_clean(drill, current))
        except Timeout:
            notice(f"The drill of {drill.name} is still running, so it stays.")
        except PitbirdError as error:
            notice(f"The drill of {drill.name} is not fully removed. {error.message}")
            failure = exit_for(error)
    merged, code = merged_seeds(cleaned, current)
    if as_json:
        print_json({"cleaned": [{"pr": each.pr, "branch": each.branch} for each in cleaned], "merged": merged})
    else:
        for drill in cleaned:
            say(f"Removed the drill of {drill.name}.")
        if not unfinished:
            say("No drill is open.")
        show_merged(merged)
    return code if merged else failure or code


def revealed(drill: Drill) -> dict[str, Any]:
    answer = drill.answer.model_dump(include={"places", "symbols", "rule"}) if drill.answer else {}
    return {"pr": drill.pr, "branch": drill.branch, "class": drill.answer.kind if drill.answer else None} | answer


def summary(drill: Drill) -> str:
    if not drill.answer:
        return "A clean control"
    # An import or a parameter comes before the line that matters.
    place = drill.answer.places[-1]
    return f"{drill.answer.kind.capitalize()} at {place.path}:{place.first}"


def _waiting_drill(current: Repository, pr: str | None) -> Drill:
    waiting = [drill for drill in drills_of(current.project()) if drill.stage == "waiting"]
    chosen = [drill for drill in waiting if not pr or pr.lstrip("#") in (str(drill.pr), drill.branch)]
    if len(chosen) == 1:
        return chosen[0]
    if not waiting:
        raise InputError("No drill of this repository waits for its outcome.", code="no_open_drill")
    raise InputError(f"Choose one of the open drills with --pr: {', '.join(drill.name for drill in waiting)}.")


def _clean(drill: Drill, current: Repository) -> Drill:
    with drill.lock():
        drill = load(drill.file)
        repository = closing.repository_of(drill, current)
        if drill.stage == "busy":
            # What a killed process had asked of git or the forge may still be on its way.
            time.sleep(_IN_FLIGHT_S)
        closing.close(drill, repository, notice)
    return drill
