"""A result as the protocol carries it. Nothing else of it leaves the agent."""

from pitbird.checks.flow.verdict import FlowResult
from pitbird.checks.result import Result
from pitbird.fleet.protocol import LONGEST_DURATION_S, Asked, Assignment, Details, RunReport, Seen
from pitbird.monitors.results import observation_of
from pitbird.reasons import PASSING
from pitbird.runs.checking import storable


def seen_of(assignment: Assignment, at: float, result: Result) -> Seen:
    kept = observation_of(assignment.monitor, assignment.revision, at, result)
    took, ending = kept.timings, kept.expiring
    phases = None
    if took:
        phases = _seconds(took.dns), _seconds(took.connect), _seconds(took.tls), _seconds(took.first_byte)
    expiring = (storable(ending.name), ending.starts_at, ending.ends_at) if ending else None
    duration = _seconds(kept.duration)
    return Seen(kept.monitor, kept.revision, at, kept.reason, kept.message, duration, phases, expiring, kept.facts)


def run_of(
    instance: str, assignment: Assignment, seen: Seen, result: Result, asked: Asked | None, is_retry: bool
) -> RunReport:
    details = result.details or {}
    has_passed = result.status in PASSING
    return RunReport(
        instance=instance,
        run=asked.run if asked else None,
        trigger="retry" if is_retry else "schedule",
        result=seen,
        details=Details.model_validate(details),
        trace=result.trace if isinstance(result, FlowResult) and has_passed else None,
        drift=details.get("drift"),
        baseline_version=assignment.baseline["version"] if assignment.baseline and details.get("drift") else None,
    )


def _seconds(measured: float) -> float:
    return min(max(round(measured, 6), 0.0), LONGEST_DURATION_S)
