"""`pitbird drill status`."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import click

from pitbird.cli.drill_merged import merged_seeds, show_merged
from pitbird.cli.exits import Exit, most_urgent
from pitbird.cli.options import FILE, json_option
from pitbird.cli.output import notice, print_json, say
from pitbird.drills import gate, ledger
from pitbird.drills.repository import current_repository, find_repository
from pitbird.drills.state import default_ledger, drills_of
from pitbird.errors import InputError

ledger_option = click.option(
    "--ledger",
    "ledger_file",
    type=FILE,
    callback=lambda _context, _parameter, path: path and path.expanduser().resolve(),
    help="The ledger. By default, this repository's in the user's state folder.",
)


@click.command()
@ledger_option
@click.option("--limit", type=click.IntRange(1), default=3, show_default=True, help="Workers while the gate is closed.")
@json_option
def status(ledger_file: Path | None, limit: int, as_json: bool) -> Exit:
    """Show recall and the gate. Exits 1 while it is closed, and 6 if a seed was merged."""
    if ledger_file and not ledger_file.exists():
        raise InputError(f"There is no ledger at {ledger_file}.", code="not_found")
    repository = find_repository(Path())
    path = ledger_file or default_ledger(current_repository().project())
    rows, drills = ledger.read(path), drills_of(repository.project() if repository else None, path)
    reasons = gate.missing(rows)
    merged, merged_exit = merged_seeds(drills, repository)
    left_open = [drill for drill in drills if drill.stage != "closed"]
    alarms = [drill.false_alarm for drill in drills if drill.ledger == path and drill.false_alarm is not None]
    for drill in left_open:
        notice(f"A drill is open since {drill.started[:10]}: {drill.name}. Record it, or run `drill clean`.", "yellow")
    if as_json:
        print_json(
            asdict(gate.score(rows))
            | {
                "classes": {kind: asdict(score) for kind, score in gate.by_class(rows).items()},
                "gate": {"open": not reasons, "reasons": reasons, "limit": limit if reasons else None},
                "controls": {"reviewed": len(alarms), "false_alarms": sum(alarms)},
                "open_drills": [{"pr": each.pr, "branch": each.branch, "started": each.started} for each in left_open],
                "merged": merged,
                "ledger": str(path),
            }
        )
    else:
        _show_scores(path, rows, alarms)
        _show_gate(reasons, limit)
        show_merged(merged)
    return most_urgent([merged_exit, Exit.BAD if reasons else Exit.OK])


def _show_scores(path: Path, rows: Sequence[ledger.Row], alarms: Sequence[bool]) -> None:
    say(f"Ledger: {path}\n\n{'Class':<26}Seeded  Caught  Recall  95% interval")
    for name, score in [*gate.by_class(rows).items(), ("overall", gate.score(rows))]:
        recall = "—" if score.recall is None else f"{score.caught * 100 // score.seeded}%"
        interval = "{:.0%} to {:.0%}".format(*score.interval) if score.seeded else ""
        say(f"{name:<26}{score.seeded:>6}{score.caught:>8}{recall:>8}  {interval}".rstrip())
    if alarms:
        say(f"\nFalse alarms: {sum(alarms)} of {len(alarms)} clean changes.")


def _show_gate(reasons: Sequence[str], limit: int) -> None:
    if not reasons:
        say(f"\nThe gate is open. A person may decide to go beyond {limit} parallel workers.", "green")
        return
    say(f"\nThe gate is closed: stay at {limit} parallel workers or fewer.", "yellow")
    for reason in reasons:
        say(f"  {reason}")
