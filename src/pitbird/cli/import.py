"""`pitbird import`"""

from collections import Counter, defaultdict
from importlib import import_module
from pathlib import Path

import click

from pitbird.cli.exits import Exit
from pitbird.cli.options import FILE, file_flag, json_option
from pitbird.cli.output import notice, print_json, say
from pitbird.cli.remote.asking import confirm
from pitbird.egress.ranges import as_options
from pitbird.errors import InputError
from pitbird.importers import saving
from pitbird.importers.account import Item
from pitbird.importers.draft import Draft
from pitbird.importers.finishing import Imported, finish
from pitbird.units import counted

# Each is a package of `importers` whose `read(draft, path, ...)` fills the draft, and returns the files that it read.
SOURCES = ("kuma", "gatus", "blackbox")

_COLOURS = {"exact": "green", "changed": "yellow", "unsupported": "red"}
_NOUNS = {"tags": "tag", "notifications": "channel", "maintenance": "maintenance", "status_pages": "status page"}
_MOST_NAMED = 5


@click.command()
@click.argument("source", type=click.Choice(SOURCES, case_sensitive=False))
@click.argument("path", type=click.Path(exists=True, path_type=Path))
@click.option("--prometheus", type=FILE, help="For blackbox: Prometheus's configuration, which holds the targets.")
@click.option("-o", "--output", type=FILE, default="pitbird.yaml", show_default=True, help="Where to write.")
@click.option("--name", help="The manifest's name, if not the source's.")
@click.option("--dry-run", is_flag=True, help="Say what would become of each monitor, and write nothing.")
@click.option("--force", is_flag=True, help="Replace the manifest, and write to an existing .env, without asking.")
@json_option
def command(
    source: str,
    path: Path,
    prometheus: Path | None,
    output: Path,
    name: str | None,
    dry_run: bool,
    force: bool,
    as_json: bool,
) -> int:
    """Write a manifest from Uptime Kuma, Gatus or blackbox_exporter, and its secrets to .env beside it.

    PATH is kuma.db, its folder or a JSON backup; Gatus's file or folder; or blackbox_exporter's file.
    It contacts nothing, and changes no input.
    """
    if (source == "blackbox") != (prometheus is not None):
        needs = "needs --prometheus FILE, since its targets are there" if not prometheus else "takes no --prometheus"
        raise InputError(f"An import from {source} {needs}.")
    draft = Draft()
    inputs = import_module(f"pitbird.importers.{source}").read(draft, path, *filter(None, [prometheus]))
    imported = finish(draft, name or source)
    files = saving.files_of(imported, output)
    if not dry_run:
        _write(files, inputs, force)
    notices = [*imported.notices, *_notices_about(imported, output)]
    monitors = [item for item in imported.items if item.was_monitor]
    others = [item for item in imported.items if not item.was_monitor]
    if as_json:
        listed = {
            "items": [item.to_json() for item in monitors],
            "others": [item.to_json() | {"section": item.section} for item in others],
        }
        written = {"files": [str(file.path) for file in files], "written": not dry_run}
        print_json(listed | written | {"allow_private": imported.allow_private, "notices": notices})
    else:
        _show(monitors, others)
        say(f"{'Would write' if dry_run else 'Wrote'} {' and '.join(str(file.path) for file in reversed(files))}.")
    for message in notices:
        notice(message, "yellow")
    if not (as_json or dry_run):
        chosen = file_flag(output)
        notice(f"Next: `pitbird check{chosen}`, then `pitbird deploy{chosen} --muted` to run beside the old system.")
    return Exit.OK


def _write(files: list[saving.File], inputs: list[Path], force: bool) -> None:
    for file in files:
        if file.path.exists() and any(map(file.path.samefile, inputs)):
            raise InputError(f"{file.path} is part of what is imported. Name another file with -o.")
    if losses := [file.loss for file in files if file.loss]:
        confirm(f"This would {' and '.join(losses)}. Go on?", force)
    saving.write(files)


def _show(monitors: list[Item], others: list[Item]) -> None:
    """What needs a look comes last, where it stays on the screen."""
    alike = defaultdict(list)
    for item in sorted([*monitors, *others], key=lambda item: list(_COLOURS).index(item.outcome)):
        alike[item.outcome, tuple(item.notes)].append(item)
    for (outcome, notes), items in alike.items():
        for item in items:
            noun = f"{_NOUNS[item.section]} " if item.section in _NOUNS else ""
            known_as = "" if item.definition is None or item.id == item.source else f" -> {item.id}"
            say(f"{outcome:<12}{noun}{' '.join(item.source.split())}{known_as}", _COLOURS[outcome])
        if notes and items[1:]:
            say(f"{'':<12}Each of these {len(items):,}:")
        for note in notes:
            say(f"{'':<14}{note}")
    counts = Counter(item.outcome for item in monitors)
    say(f"\n{counted(len(monitors), 'monitor')}: {', '.join(f'{counts[word]:,} {word}' for word in _COLOURS)}.")  # type: ignore[index]


def _notices_about(imported: Imported, output: Path) -> list[str]:
    notices, env = [], output.parent / ".env"
    if imported.secrets:
        notices.append(f"{env} holds {counted(len(imported.secrets), 'secret')}. Keep it out of version control.")
    if imported.unset:
        notices.append(
            f"The source took these from its environment, so set them in {env}: {', '.join(imported.unset)}."
        )
    if imported.allow_private:
        notices.append(
            f"Some monitors go to private addresses. Start the server with: {as_options(imported.allow_private)}"
        )
    if names := imported.private_names:
        listed = ", ".join(names[:_MOST_NAMED]) + (", …" if names[_MOST_NAMED:] else "")
        notices.append(f"Some names look private ({listed}). `pitbird deploy` looks them up, and names their ranges.")
    return notices
