"""`pitbird guard URL` and `pitbird guard ID`"""

from pathlib import Path
from typing import Any

import click
import uvloop

from pitbird.cli.guard_ending import progress, show
from pitbird.cli.guard_options import given, place_options, policy_options, rollback_options
from pitbird.cli.options import DURATION, RATE, json_option
from pitbird.guard.clock import Clock
from pitbird.guard.options import Options
from pitbird.guard.plan import make_plan
from pitbird.guard.session import guard
from pitbird.guard.watchdog import Watchdog


@click.command()
@click.argument("target", metavar="URL|ID")
@rollback_options
@click.option("--release-header", metavar="NAME", help="The response header in which a release names itself.")
@click.option("--deploy", metavar="COMMAND", help="Run this after measuring the baseline.")
@click.option("--baseline", type=DURATION, help="How long to measure before --deploy.  [default: 30s]")
@click.option("--duration", type=DURATION, help="How long to watch the release.  [default: 10m]")
@policy_options
@click.option("--page-above", type=RATE, help="The error rate that pages.  [default: --rollback-above]")
@click.option("--control", metavar="URL", help="The same thing, still on the earlier release.")
@click.option("--max-rate", type=float, metavar="N", help="The most probes a second.  [default: 10]")
@click.option("--deadline", type=DURATION, help="How long the watchdog waits before it pages.  [default: 30s]")
@place_options
@click.option("--dry-run", is_flag=True, help="Judge, but deploy nothing, roll nothing back and page nobody.")
@json_option
def command(target: str, file: Path | None, state: Path | None, dry_run: bool, as_json: bool, **settings: Any) -> int:
    """Watch a release at a URL, or as the manifest's guard ID says, and roll it back if it is bad.

    Exits 0 if it is promoted, 1 if it was rolled back, 3 if superseded or inconclusive, and 6 if a person must act.

    \b
    pitbird guard rollback [URL|ID]   Roll back now, also during a watch.
    pitbird guard replay FILE         Judge recorded watches, to try a policy on the past.
    """
    plan = make_plan(Options(target.strip(), file, state, dry_run, settings=given(settings)))
    plan.raise_problems()
    clock = Clock()
    watchdog = None if dry_run else Watchdog(plan.channels, plan.references, clock, progress)
    return show(uvloop.run(guard(plan, clock, progress, watchdog)), as_json, dry_run)
