"""The `flow` check: steps in a browser, compared with a baseline. Only its model is loaded until a flow runs."""

import asyncio
from importlib import import_module
from typing import TYPE_CHECKING

from pitbird.assertions.expect import Expect
from pitbird.checks.context import Context, Prepared
from pitbird.checks.flow.model import Flow, FlowSteps
from pitbird.checks.result import Result
from pitbird.references import References

if TYPE_CHECKING:
    from pitbird.checks.flow.plan import Plan

__all__ = ["EXPECTS", "Flow", "FlowSteps", "prepare", "probe"]

EXPECTS = frozenset({"duration"})


def prepare(flow: Flow, expect: Expect, references: References) -> "Plan":
    from pitbird.checks.flow.plan import plan_for

    return plan_for(flow, references)


async def probe(check: Prepared["Plan"], context: Context) -> Result:
    # Importing Playwright takes long enough to show in the timings of other checks, if it holds up the loop.
    await asyncio.to_thread(import_module, "pitbird.checks.flow.attempt")
    from pitbird.checks.flow.attempt import attempt

    return await attempt(check, context)
