"""`pitbird check`"""

import atexit
import gc
from pathlib import Path

import click

from pitbird.cli.options import FILE, file_option, json_option, strict_option
from pitbird.cli.output import print_json
from pitbird.cli.results import exit_for_all, print_table
from pitbird.cli.running import browser_options, run_checks
from pitbird.errors import InputError
from pitbird.garbage import collect_for_a_manifest
from pitbird.reports.junit import junit_xml
from pitbird.schema.manifest import load_manifest
from pitbird.schema.selection import prepare_all, select
from pitbird.schema.variables import local_references


@click.command()
@click.argument("ids", nargs=-1, metavar="[ID]...")
@file_option
@click.option("--tag", "tags", multiple=True, help="Run the monitors and tests with this tag. May be repeated.")
@click.option("--junit", type=FILE, help="Also write the results to this file as JUnit XML.")
@click.option("--repeat", type=click.IntRange(1), default=1, metavar="N", help="Run N rounds; show the worst results.")
@browser_options
@strict_option
@json_option
def command(
    ids: tuple[str, ...],
    file: Path,
    tags: tuple[str, ...],
    junit: Path | None,
    repeat: int,
    headed: bool,
    retry_rejected: bool,
    strict: bool,
    as_json: bool,
) -> int:
    """Run the manifest's monitors once, concurrently. Tests run only when selected by ID or tag.

    Exits 0 if all are up or degraded, 1 if any is down or has critical drift, and 3 if any is unknown.
    """
    # A large manifest is many long-lived objects, which the collector would walk again and again, and at the exit.
    collect_for_a_manifest()
    atexit.register(gc.freeze)
    manifest = load_manifest(file)
    references = local_references(manifest.variables, file.parent)
    checks = prepare_all(manifest, select(manifest, ids, tags), references)
    if junit:
        _clear(junit, file)
    results = run_checks(checks, references, headed, retry_rejected, repeat)
    rows = [result.to_json(check_id) for check_id, result in results.items()]
    if junit:
        junit.write_bytes(junit_xml(manifest.name or "pitbird", rows, strict))
    if as_json:
        print_json({"results": rows})
    else:
        print_table(rows)
    return exit_for_all(rows, strict)


def _clear(report: Path, manifest: Path) -> None:
    """Before anything runs, so that a bad path costs no results, and an interrupted run leaves no old report."""
    if report.resolve() == manifest.resolve():
        raise InputError(f"--junit names the file to write, and {report} is the manifest.")
    try:
        report.parent.mkdir(parents=True, exist_ok=True)
        report.write_bytes(b"")
    except OSError as error:
        raise InputError(f"Cannot write {report}: {error.strerror}.") from None
