"""Runs a manifest's checks, for `check` and `baseline`."""

from collections import Counter
from typing import Any

import click
import uvloop

from pitbird.checks.baselines import baselines_for
from pitbird.checks.context import Prepared, open_context
from pitbird.checks.engine import run_all
from pitbird.checks.result import Result
from pitbird.cli.options import together
from pitbird.reasons import Status
from pitbird.references import References

_WORST_FIRST = (Status.DOWN, Status.UNKNOWN, Status.DEGRADED, Status.UP)

browser_options = together(
    click.option("--headed", is_flag=True, help="Show the browser while flows and scripts run."),
    click.option("--retry-rejected", is_flag=True, help="Forget which passwords were rejected, and try again."),
)


def run_checks(
    checks: list[Prepared[Any]], references: References, headed: bool, retry_rejected: bool, rounds: int = 1
) -> dict[str, Result]:
    """Each check's worst result by its id, in the checks' order."""
    baselines = baselines_for(checks, references.folder)
    if retry_rejected:
        from pitbird.checks.flow.accounts import forget_rejections

        forget_rejections()
    worst: dict[int, Result] = {}
    not_up: Counter[int] = Counter()

    def report(position: int, result: Result) -> None:
        result.response = None  # Its body may be large.
        kept = worst.setdefault(position, result)
        if result.status is not Status.UP:
            not_up[position] += 1
            worst[position] = min(kept, result, key=lambda one: _WORST_FIRST.index(one.status))

    async def run() -> None:
        async with open_context(references, headed=headed, baselines=baselines) as context:
            for _ in range(rounds):
                await run_all(checks, context, report)

    uvloop.run(run())
    for position, count in not_up.items() if rounds > 1 else ():
        worst[position].message += f" ({count} of {rounds} runs were not up)"
    return {check.id: worst[position] for position, check in enumerate(checks)}
