"""Prepares checks and runs them. Whatever a probe does, a run ends in a masked result."""

import asyncio
import time
from collections.abc import Callable, Iterable
from typing import Any

from pitbird.assertions.expect import NOTHING_MORE
from pitbird.assertions.judge import judge_measures
from pitbird.checks.context import Context, Prepared
from pitbird.checks.result import Result
from pitbird.checks.types import DEFAULT_TIMEOUT, TYPES, Check, Limits
from pitbird.egress.open_files import allow_open_files
from pitbird.egress.stalls import stalled_during
from pitbird.errors import InputError
from pitbird.reasons import PASSING, Failure, Reason, Status
from pitbird.references import References, names_in
from pitbird.units import format_duration

NO_DEFAULTS = Limits.model_construct()

# Checks that compete for our CPU would all look slow, so more are let in only while those running are just waiting.
_STARTS_PER_TICK, _TICK_S = 32, 0.05
_MOST_AT_ONCE = 1000
_SOCKETS_PER_CHECK = 4


def prepare(check_id: str, check: Check, references: References, defaults: Limits = NO_DEFAULTS) -> Prepared[Any]:
    """Raises InputError if a reference is unset, or makes a value invalid."""
    name = check.type
    kind, spec, expect = TYPES[name], getattr(check, name), check.expect
    in_expect = () if expect is NOTHING_MORE else names_in(expect)
    if needed := kind.needed_names(spec).union(in_expect):
        references.require(needed, check_id)
    try:
        expect = references.fill(expect) if expect is not NOTHING_MORE else expect
        ready = kind.prepare(spec, expect, references)
    except InputError as error:
        raise InputError(f"{check_id}: {error.message}", code=error.code) from None
    timeout = check.timeout or kind.own_timeout or defaults.timeout or DEFAULT_TIMEOUT
    degraded_after = check.degraded_after or (None if kind.own_timeout else defaults.degraded_after)
    return Prepared(check_id, ready, expect, timeout, degraded_after, kind.probe, check.invert)


async def run(check: Prepared[Any], context: Context) -> Result:
    started = time.monotonic()
    try:
        result = await check.probe(check, context)
        if result.duration is None:
            result.duration = time.monotonic() - started
        if result.reason.status in PASSING:
            _judge_measures(check, result, result.duration, started, context)
    except Failure as failure:
        result = Result(failure.reason, failure.message, duration=time.monotonic() - started)
    except Exception as error:
        # The error's own text may hold a secret in a form that we do not know.
        message = f"pitbird failed with {type(error).__name__}. This is a bug."
        result = Result(Reason.INTERNAL, message, duration=time.monotonic() - started)
    result.message = context.references.masker.mask(result.message)
    return _inverted(result) if check.invert else result


def _inverted(result: Result) -> Result:
    """What is unknown stays so."""
    if result.status is Status.DOWN:
        result.reason, result.message = Reason.OK, f"fails, as expected: {result.message}"
    elif result.status in PASSING:
        result.reason, result.message = Reason.NOT_FAILING, f"expected to fail, but it passed: {result.message}"
    result.drop_response()  # A guard would take its 403 for a firewall's.
    return result


def _judge_measures(check: Prepared[Any], result: Result, seconds: float, started: float, context: Context) -> None:
    timed = result.timed or [(started, time.monotonic())]
    if check.expect.duration or check.expect.cert_days:
        try:
            judge_measures(check.expect, seconds, timed, result.certificates, context.references.masker)
        except Failure as failure:
            result.reason, result.message = failure.reason, failure.message
    if result.reason is not Reason.OK:
        return
    for certificate in result.certificates:
        if warning := certificate.warning(time.time()):
            result.reason, result.message = Reason.CERT_EXPIRING, warning
            return
    limit = check.degraded_after
    if limit and seconds > limit and seconds - stalled_during(timed) > limit:
        result.reason, result.message = (
            Reason.SLOW,
            f"took {format_duration(seconds)}, more than {format_duration(limit)}",
        )


async def run_all(checks: Iterable[Prepared[Any]], context: Context, report: Callable[[int, Result], None]) -> None:
    """Runs checks concurrently, and reports each result with its check's position as it arrives."""
    waiting, started, exhausted = enumerate(checks), 0, asyncio.Event()

    async def work() -> None:
        nonlocal started
        for position, check in waiting:
            started += 1
            report(position, await run(check, context))
        exhausted.set()

    room = max(1, allow_open_files(_MOST_AT_ONCE * _SOCKETS_PER_CHECK) // _SOCKETS_PER_CHECK)
    async with asyncio.TaskGroup() as workers:
        tick = workers.create_task(exhausted.wait())
        while not exhausted.is_set():
            more, started = min(room, _STARTS_PER_TICK - started), 0
            for _ in range(more):
                room -= 1
                workers.create_task(work())
            await asyncio.wait([tick], timeout=_TICK_S)
