"""`pitbird destroy`"""

from functools import partial
from pathlib import Path

import click

from pitbird.cli.deploy_output import report
from pitbird.cli.deploy_requests import (
    WHAT_TO_CHECK,
    connect_patiently,
    dry_run_option,
    force_option,
    with_confirmation,
)
from pitbird.cli.exits import Exit
from pitbird.cli.options import file_option, json_option
from pitbird.client.connection import path
from pitbird.schema.bundling import NEEDS_A_NAME
from pitbird.schema.manifest import load_with_sources


@click.command()
@file_option
@click.option("--name", help="The manifest's name, if its file is gone.")
@dry_run_option
@force_option
@json_option
def command(file: Path, name: str | None, dry_run: bool, force: bool, as_json: bool) -> int:
    """Archive everything that the manifest manages on the server. Deploying it again brings the history back."""
    if name is None:
        manifest, sources = load_with_sources(file)
        if not (name := manifest.name):
            sources.add_problem((), NEEDS_A_NAME)
            sources.raise_problems()
    with connect_patiently() as server:
        ask = partial(server.post, path("manifests", "destroy"), check=WHAT_TO_CHECK, name=name, dry_run=dry_run)
        outcome = with_confirmation(lambda confirmed: ask(force=force, confirmed=confirmed), dry_run)
    report(outcome, as_json, ("changes", "applied"))
    return Exit.OK
