"""How `pitbird guard` and `pitbird guard rollback` speak, and how they exit."""

from contextlib import suppress

from pitbird.cli.exits import Exit, by_signal
from pitbird.cli.output import notice, print_json, say
from pitbird.guard.narration import HEADLINES, sentence
from pitbird.guard.record import Outcome
from pitbird.guard.session import Ending

_EXITS: dict[Outcome, Exit] = {
    "promoted": Exit.OK,
    "rolled_back": Exit.BAD,
    "superseded": Exit.UNKNOWN,
    "inconclusive": Exit.UNKNOWN,
    "rollback_failed": Exit.ACT_NOW,
    "frozen": Exit.ACT_NOW,
}
_COLOURS = {Exit.OK: "green", Exit.UNKNOWN: "yellow"}


def progress(text: str) -> None:
    """A closed terminal must not stop a guard."""
    with suppress(OSError):
        notice(text)


def show(ending: Ending, as_json: bool, dry_run: bool = False) -> int:
    code = _EXITS[ending.outcome]
    if as_json:
        print_json(
            {
                "outcome": ending.outcome,
                "reason": ending.reason,
                "decided_after_s": ending.decided_after_s,
                "record": str(ending.record),
                "report": ending.report and str(ending.report),
                "regression": ending.regression,
                "dry_run": dry_run,
            }
        )
    else:
        headline = HEADLINES[ending.outcome].upper() + (" (dry run)" if dry_run else "")
        say(f"{headline}: {sentence(ending.reason)}", _COLOURS.get(code, "red"))
        if ending.regression:
            say(f"Worse than before, though under the limits: {ending.regression}.")
        say(f"Record: {ending.record}" + (f"\nReport: {ending.report}" if ending.report else ""))
    return by_signal(ending.signal) if ending.signal else code
