"""From a run's trace to its result."""

from dataclasses import dataclass

from pitbird.checks.flow.plan import Plan
from pitbird.checks.result import Result
from pitbird.drift.baselines import Baseline
from pitbird.drift.compare import compare
from pitbird.drift.score import score
from pitbird.drift.trace import Trace
from pitbird.reasons import Failure, Reason, Status

_EDITED = "not compared: the flow was edited after its baseline, so run `pitbird baseline`"


@dataclass(slots=True)
class FlowResult(Result):
    trace: Trace | None = None


def comparable(baseline: Baseline | None, plan: Plan) -> Trace | None:
    return baseline.trace if baseline and baseline.trace.definition == plan.definition else None


def not_run(failure: Failure) -> FlowResult:
    return FlowResult(failure.reason, failure.message, duration=0.0, details={"drift": None})


def judge(plan: Plan, baseline: Baseline | None, trace: Trace, failure: Failure | None) -> FlowResult:
    """The failure's message must be masked. A run that ended through no fault of the app is not compared."""
    reason, message = (failure.reason, failure.message) if failure else (Reason.OK, "the steps and outcomes passed")
    expected, drift = comparable(baseline, plan), None
    if expected and reason.status is not Status.UNKNOWN:
        drift = score(compare(expected, trace, failure.message if failure else None), is_login=plan.is_login)
    if drift and drift.findings and not failure:
        reason, message = Reason.DRIFT, f"it works, but has drifted: severity {drift.severity}, {drift.level}"
    elif drift and not failure:
        message += ", with no drift"
    elif baseline and not expected:
        message += f"; {_EDITED}"
    return FlowResult(reason, message, details={"drift": drift.model_dump(mode="json") if drift else None}, trace=trace)
