"""Runs a manifest's checks once, for `check` and `baseline`."""

from collections.abc import Callable
from typing import Any, TypeVar

import click
import uvloop

from pitbird.checks import flow
from pitbird.checks.context import Prepared, open_context
from pitbird.checks.engine import run_all
from pitbird.checks.result import Result
from pitbird.references import References

Kept = TypeVar("Kept")

_headed = click.option("--headed", is_flag=True, help="Show the browser while flows run.")
_retry = click.option("--retry-rejected", is_flag=True, help="Forget which passwords were rejected, and try again.")


def browser_options(command: Callable[..., int]) -> Callable[..., int]:
    return _headed(_retry(command))


def run_checks(
    checks: list[Prepared[Any]],
    references: References,
    keep: Callable[[str, Result], Kept],
    headed: bool,
    retry_rejected: bool,
) -> list[Kept]:
    """What `keep` makes of each id and result, in the checks' order. A whole result may hold a large body."""
    baselines = None
    if any(check.probe is flow.probe for check in checks):
        from pitbird.checks.flow.accounts import forget_rejections
        from pitbird.drift.baselines import load_baselines

        baselines = load_baselines(references.folder)
        if retry_rejected:
            forget_rejections()
    kept: dict[int, Kept] = {}

    def report(position: int, result: Result) -> None:
        kept[position] = keep(checks[position].id, result)

    async def run() -> None:
        async with open_context(references, headed=headed, baselines=baselines) as context:
            await run_all(checks, context, report)

    uvloop.run(run())
    return [kept[position] for position in range(len(checks))]
