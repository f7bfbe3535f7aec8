"""`pitbird baseline`"""

from collections.abc import Collection
from pathlib import Path

import click

from pitbird.checks.flow.plan import definition_of, outlines_of
from pitbird.checks.flow.verdict import FlowResult
from pitbird.checks.result import Result
from pitbird.checks.types import Check
from pitbird.cli.exits import most_urgent
from pitbird.cli.options import file_option, json_option
from pitbird.cli.output import print_json, say
from pitbird.cli.results import exit_for, print_table
from pitbird.cli.running import browser_options, run_checks
from pitbird.drift.baselines import FILE_NAME, Baseline, load_baselines, save_baselines
from pitbird.drift.carrying import Traced, carried
from pitbird.drift.trace import Trace
from pitbird.errors import InputError
from pitbird.reasons import PASSING
from pitbird.schema.manifest import Manifest, load_manifest
from pitbird.schema.selection import prepare_all, select, with_shared_steps
from pitbird.schema.variables import local_references


@click.command()
@click.argument("ids", nargs=-1, metavar="[ID]...")
@file_option
@click.option("--others-too", is_flag=True, help="Accept the same change for flows that take the same steps.")
@browser_options
@json_option
def command(
    ids: tuple[str, ...], file: Path, others_too: bool, headed: bool, retry_rejected: bool, as_json: bool
) -> int:
    """Run flows, and save each passing one as its next baseline, in pitbird.baselines.json beside the manifest.

    Without an ID, runs the active monitors that are flows. Exits 1 if any is down, and 3 if any is unknown.
    """
    manifest = load_manifest(file)
    references = local_references(manifest.variables, file.parent)
    checks = prepare_all(manifest, _flows(manifest, ids), references)
    results = run_checks(checks, references, headed, retry_rejected)
    traces = {flow_id: trace for flow_id, result in results.items() if (trace := _passing_trace(result))}
    others = _carried_over(manifest, load_baselines(file.parent), traces, results) if others_too else {}
    saved = save_baselines(file.parent, traces | others) if traces else {}
    rows = [
        result.to_json(flow_id) | {"saved_version": saved[flow_id].version if flow_id in traces else None}
        for flow_id, result in results.items()
    ]
    path = file.parent / FILE_NAME
    if as_json:
        print_json({"results": rows, "file": str(path), "others": list(others)})
    else:
        print_table(rows)
        for row in rows:
            version = row["saved_version"]
            say(f"{row['id']}: " + (f"saved as version {version} in {path}" if version else "not saved"))
        if others_too:
            say(f"Others with a new baseline: {', '.join(others) or 'none'}.")
    return most_urgent(exit_for(row, strict=False) for row in rows if not row["saved_version"])


def _flows(manifest: Manifest, ids: tuple[str, ...]) -> dict[str, Check]:
    chosen = select(manifest, ids)
    flows = {check_id: check for check_id, check in chosen.items() if check.flow}
    if others := [check_id for check_id in ids if check_id not in flows]:
        raise InputError(f"{others[0]} is not a flow. Only flows have baselines.", code="no_checks")
    if not flows:
        raise InputError("No active monitor is a flow. Name a test or a paused flow by its id.", code="no_checks")
    return flows


def _carried_over(
    manifest: Manifest, known: dict[str, Baseline], accepted: dict[str, Trace], ran: Collection[str]
) -> dict[str, Trace]:
    """For the flows that did not run."""
    checks = {**manifest.monitors, **manifest.tests}
    flows = {flow_id: with_shared_steps(flow_id, checks[flow_id], manifest).flow for flow_id in known.keys() & checks}
    changed = {}
    for flow_id, flow in flows.items():
        if not flow or flow_id in ran or (trace := known[flow_id].trace).definition != definition_of(flow):
            continue
        for source, after in accepted.items():
            if its_flow := flows.get(source):
                ours, theirs = Traced(outlines_of(its_flow), after), Traced(outlines_of(flow), trace)
                if newer := carried(known[source].trace, ours, theirs):
                    changed[flow_id] = trace = newer
    return dict(sorted(changed.items()))


def _passing_trace(result: Result) -> Trace | None:
    return result.trace if isinstance(result, FlowResult) and result.status in PASSING else None
