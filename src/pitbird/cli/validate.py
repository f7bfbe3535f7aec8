"""`pitbird validate`"""

from pathlib import Path

import click

from pitbird.checks.script.plan import source_of
from pitbird.cli.exits import Exit
from pitbird.cli.options import file_option, json_option
from pitbird.cli.output import notice, print_json, say
from pitbird.errors import InputError
from pitbird.garbage import collect_for_a_manifest
from pitbird.schema.editors import json_schema
from pitbird.schema.manifest import Manifest, load_manifest
from pitbird.schema.monitors import is_for_agents
from pitbird.schema.selection import prepare_all
from pitbird.schema.variables import local_references


@click.command()
@file_option
@click.option("--schema", is_flag=True, help="Print the manifest's JSON Schema, for editors, instead.")
@json_option
def command(file: Path, schema: bool, as_json: bool) -> int:
    """Check a manifest without using the network, and list every mistake with its line.

    A reference that is not set here, or a script's file that is not here, is named but is no mistake: a linting job
    need not hold everything.
    """
    if schema:
        print_json(json_schema())
        return Exit.OK
    collect_for_a_manifest()
    manifest = load_manifest(file)
    references = local_references(manifest.variables, file.parent)
    unset: list[str] = []
    invalid: list[str] = []
    for check_id, check in {**manifest.monitors, **manifest.tests}.items():
        try:
            prepare_all(manifest, {check_id: check}, references)
        except InputError as error:
            if error.code != "unset_reference":
                invalid.append(error.message)
            elif not _is_left_to_agents(manifest, check_id):
                unset.append(error.message)
        try:
            if check.script:
                source_of(check.script, references.folder)
        except InputError as error:
            (invalid if error.code == "invalid_script" else unset).append(f"{check_id}: {error.message}")
    if invalid:
        raise InputError("\n".join(invalid), code="invalid_value")
    counts = {name: len(section) for name, section in manifest if isinstance(section, dict)}
    if as_json:
        print_json({"valid": True, "counts": counts, "notices": unset})
        return Exit.OK
    for message in unset:
        notice(message)
    listed = ", ".join(f"{name} ({count})" for name, count in counts.items() if count)
    say(f"{file} is valid: {listed or 'it has no checks yet'}.")
    return Exit.OK


def _is_left_to_agents(manifest: Manifest, check_id: str) -> bool:
    """They have secrets of their own."""
    monitor = manifest.monitors.get(check_id)
    return bool(monitor and not monitor.heartbeat and is_for_agents(monitor.locations or manifest.defaults.locations))
