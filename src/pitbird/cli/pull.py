"""`pitbird pull`"""

import json
import os
from pathlib import Path
from typing import Any

import click

from pitbird.cli.deploy_requests import connect_patiently, dry_run_option
from pitbird.cli.exits import Exit
from pitbird.cli.options import FILE, json_option
from pitbird.cli.output import notice, print_json, say
from pitbird.cli.remote.asking import confirm
from pitbird.client.connection import path
from pitbird.drift.baselines import FILE_NAME, Baseline, as_file, load_baselines
from pitbird.errors import InputError
from pitbird.schema.guard_credentials import commands_in
from pitbird.schema.manifest import load_manifest
from pitbird.schema.unbundling import manifest_of, take_out_scripts
from pitbird.schema.yaml_writer import write_yaml
from pitbird.workspace import write_atomically


@click.command()
@click.option(
    "-f",
    "--file",
    "-o",
    "--output",
    "file",
    type=FILE,
    default="pitbird.yaml",
    show_default=True,
    help="Where to write.",
)
@click.option("--name", help="The manifest to pull. A new name takes what has no manifest yet.")
@dry_run_option
@click.option("--force", is_flag=True, help="Replace the manifest, its scripts and its baselines without asking.")
@json_option
def command(file: Path, name: str | None, dry_run: bool, force: bool, as_json: bool) -> int:
    """Write a manifest that deploys with no change, and its scripts and baselines. Secrets are references."""
    with connect_patiently() as server:
        pulled = server.get(path("manifests", "pull"), name=name)
    manifest = manifest_of(pulled)
    scripts = {file.parent / name: source for name, source in take_out_scripts(manifest).items()}
    is_json = file.suffix.lower() == ".json"
    texts = {file: json.dumps(manifest, indent=2) + "\n" if is_json else write_yaml(manifest)}
    texts |= scripts | _baselines_file(file.parent, pulled["baselines"])
    notices = _notices_about(pulled)
    if not dry_run:
        _write(texts, force)
        notices += _mistakes_in(file)
    for message in notices:
        notice(message, "yellow")
    counts = {section: len(entries) for section, entries in pulled["resources"].items()}
    files = list(map(str, texts))
    if as_json:
        print_json(
            {"name": pulled["name"], "files": files, "written": not dry_run, "counts": counts, "notices": notices}
        )
    else:
        listed = ", ".join(f"{section} ({count:,})" for section, count in counts.items()) or "no resources"
        first, *others = files
        named = f"{first} and {len(others):,} more files" if others[1:] else " and ".join(files)
        say(f"{'Would write' if dry_run else 'Wrote'} {named}: {listed}.")
    return Exit.OK


def _baselines_file(folder: Path, pulled: dict[str, Any]) -> dict[Path, str]:
    """It keeps the baselines of other flows, and those that are newer than the server's."""
    if not pulled:
        return {}
    local = load_baselines(folder)
    theirs = {key: Baseline.model_validate(one) for key, one in pulled.items()}
    merged = local | {key: one for key, one in theirs.items() if key not in local or one.version >= local[key].version}
    return {} if merged == local else {folder / FILE_NAME: as_file(merged)}


def _write(texts: dict[Path, str], force: bool) -> None:
    if existing := [str(file) for file in texts if os.path.lexists(file)]:
        confirm(f"Replace {' and '.join(existing)}?", force)
    for file, text in texts.items():
        try:
            if file.exists() and not file.is_file():
                raise InputError(f"Cannot write {file}: it is not a regular file.")
            file.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(file.resolve(), text)
        except OSError as error:
            raise InputError(f"Cannot write {file}: {error.strerror}.") from None


def _notices_about(pulled: dict[str, Any]) -> list[str]:
    notices = []
    if guards := [key for key, guard in pulled["resources"].get("guards", {}).items() if commands_in(guard)]:
        notices.append(
            f"These guards hold shell commands, which any editor of the project may have written: {', '.join(guards)}. "
            "Read them before you run `pitbird guard`."
        )
    if pulled.get("muted"):
        notices.append("This manifest is muted. Deploying it without --muted turns its notifications on.")
    checks = (pair for section in ("monitors", "tests") for pair in pulled["resources"].get(section, {}).items())
    if scripts := [key for key, check in checks if "script" in check]:
        notices.append(
            f"These checks are Python, which any editor of the project may have written: {', '.join(scripts)}. "
            "Read them before you run them here, where no sandbox holds them."
        )
    if count := pulled["unmanaged"]:
        notices.append(f"{count:,} of the resources had no manifest. Deploying this one adopts them.")
    if files := pulled["left_out"]:
        notices.append(f"File variables are left out, and stay on the server: {', '.join(files)}.")
    return notices


def _mistakes_in(file: Path) -> list[str]:
    """The API takes a few things that a manifest does not, such as a test with a monitor's id."""
    try:
        load_manifest(file)
    except InputError as error:
        return [f"Correct these before you commit or deploy the file:\n{error.message}"]
    return []
