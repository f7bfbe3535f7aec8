"""`pitbird guard rollback`"""

from pathlib import Path
from typing import Any

import click
import uvloop

from pitbird.cli.guard_ending import progress, show
from pitbird.cli.guard_options import given, place_options, rollback_options
from pitbird.cli.options import json_option
from pitbird.guard.clock import Clock
from pitbird.guard.forced import force
from pitbird.guard.forced_plan import plan_rollback
from pitbird.guard.options import Options


@click.command()
@click.argument("target", metavar="[URL|ID]", default="")
@rollback_options
@place_options
@click.option("--again", is_flag=True, help="Run the rollback even if it has been run for this release.")
# It never prompts, but the flag that other destructive commands need must not be an error in an emergency.
@click.option("--force", is_flag=True, hidden=True, expose_value=False)
@json_option
def command(target: str, file: Path | None, state: Path | None, again: bool, as_json: bool, **settings: Any) -> int:
    """Roll back now, also during a watch, and verify that the service recovers.

    It uses the options of the guard's last start. Exits 1 if the release was rolled back, and 6 if that failed.
    """
    forcing = plan_rollback(Options(target.strip(), file, state, settings=given(settings)), progress)
    return show(uvloop.run(force(forcing, Clock(), progress, again)), as_json)
