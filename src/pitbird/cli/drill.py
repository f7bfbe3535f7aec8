"""`pitbird drill`."""

import click

from pitbird.cli import drill_checks, drill_close, drill_seed, drill_status


@click.group()
def command() -> None:
    """Seed a known defect, and measure what review and checks really catch."""


for each in (drill_seed.seed, drill_seed.run, drill_close.record, drill_close.clean, drill_status.status):
    command.add_command(each)
command.add_command(drill_checks.command, "checks")
