"""`pitbird guard replay`"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from pitbird.cli.exits import Exit
from pitbird.cli.guard_options import given, policy_options
from pitbird.cli.options import FILE, json_option
from pitbird.cli.output import print_json, say
from pitbird.errors import InputError
from pitbird.guard.hindsight import rejudge
from pitbird.guard.judge import Conclusion, Policy
from pitbird.guard.record_file import is_record, read_record
from pitbird.guard.replay import read_watches, result_line
from pitbird.units import format_duration

_FIELDS = {"tolerate": "tolerate_s", "warmup": "warmup_s"}


@click.command()
@click.argument("files", nargs=-1, required=True, type=FILE, metavar="FILE...")
@policy_options
@json_option
def command(files: tuple[Path, ...], as_json: bool, **settings: Any) -> int:
    """Judge recorded watches: a guard's own record, or a file with one watch a line.

    A guard's record keeps its own limits, except for those given here. Exits 0 whatever is decided.
    """
    changes = {_FIELDS.get(name, name): value for name, value in given(settings).items()}
    try:
        policy = Policy(**changes)
    except ValueError as error:
        raise InputError(f"{error}.") from None
    for path in files:
        for watch_id, conclusion in _judged(path, policy, changes):
            if as_json:
                print_json(result_line(watch_id, conclusion))
            else:
                at = format_duration(round(conclusion.at_s, 1))
                say(f"{watch_id}: {conclusion.decision} at {at}: {conclusion.reason}")
    return Exit.OK


def _judged(path: Path, policy: Policy, changes: dict[str, float]) -> Iterator[tuple[str | int, Conclusion]]:
    # A look at a pipe would swallow its first lines.
    if path.is_file() and is_record(path):
        record = read_record(path)
        yield str(path), rejudge(record, replace(record.header.policy, **changes))
    else:
        yield from ((watch.id, watch.judge(policy)) for watch in read_watches(path))
