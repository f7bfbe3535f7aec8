"""`pitbird baseline`"""

from pathlib import Path

import click

from pitbird.checks.flow.verdict import FlowResult
from pitbird.checks.result import Result
from pitbird.checks.types import Check
from pitbird.cli.exits import most_urgent
from pitbird.cli.options import file_option, json_option
from pitbird.cli.output import print_json, say
from pitbird.cli.results import exit_for, print_table
from pitbird.cli.running import browser_options, run_checks
from pitbird.drift.baselines import FILE_NAME, save_baselines
from pitbird.drift.trace import Trace
from pitbird.errors import InputError
from pitbird.reasons import Status
from pitbird.schema.manifest import Manifest, load_manifest
from pitbird.schema.selection import prepare_all, select
from pitbird.schema.variables import local_references


@click.command()
@click.argument("ids", nargs=-1, metavar="[ID]...")
@file_option
@browser_options
@json_option
def command(ids: tuple[str, ...], file: Path, headed: bool, retry_rejected: bool, as_json: bool) -> int:
    """Run flows, and save each passing one as its next baseline, in pitbird.baselines.json beside the manifest.

    Without an ID, runs the active monitors that are flows. Exits 1 if any is down, and 3 if any is unknown.
    """
    manifest = load_manifest(file)
    references = local_references(manifest.variables, file.parent)
    checks = prepare_all(manifest, _flows(manifest, ids), references)
    results = run_checks(checks, references, headed, retry_rejected)
    traces = {flow_id: trace for flow_id, result in results.items() if (trace := _passing_trace(result))}
    saved = save_baselines(file.parent, traces) if traces else {}
    rows = [
        result.to_json(flow_id) | {"saved_version": saved[flow_id].version if flow_id in traces else None}
        for flow_id, result in results.items()
    ]
    path = file.parent / FILE_NAME
    if as_json:
        print_json({"results": rows, "file": str(path)})
    else:
        print_table(rows)
        for row in rows:
            version = row["saved_version"]
            say(f"{row['id']}: " + (f"saved as version {version} in {path}" if version else "not saved"))
    return most_urgent(exit_for(row, strict=False) for row in rows if not row["saved_version"])


def _flows(manifest: Manifest, ids: tuple[str, ...]) -> dict[str, Check]:
    chosen = select(manifest, ids)
    flows = {check_id: check for check_id, check in chosen.items() if check.flow}
    if others := [check_id for check_id in ids if check_id not in flows]:
        raise InputError(f"{others[0]} is not a flow. Only flows have baselines.", code="no_checks")
    if not flows:
        raise InputError("No active monitor is a flow. Name a test or a paused flow by its id.", code="no_checks")
    return flows


def _passing_trace(result: Result) -> Trace | None:
    return result.trace if isinstance(result, FlowResult) and result.status in (Status.UP, Status.DEGRADED) else None
