"""The `flow` check: steps in a browser, compared with a baseline."""

from pitbird.checks.context import Context, Prepared
from pitbird.checks.flow.model import Flow, FlowSteps
from pitbird.checks.result import Result
from pitbird.reasons import Failure, Reason

__all__ = ["EXPECTS", "Flow", "FlowSteps", "probe"]

EXPECTS = frozenset({"duration"})


async def probe(check: Prepared[Flow], context: Context) -> Result:
    raise Failure(Reason.UNSUPPORTED, "flows cannot run yet")
