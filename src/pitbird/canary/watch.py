"""When checks are made, and how a signal ends them."""

import asyncio
import math
import signal
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Iterator
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

from pitbird.signals import ending_signals
from pitbird.units import format_duration


class Clock(NamedTuple):
    now: Callable[[], float] = time.monotonic
    sleep: Callable[[float], Awaitable[None]] = asyncio.sleep


class Schedule(NamedTuple):
    duration_s: float = 0.0
    """Zero for a single check."""
    interval_s: float = 60.0

    @property
    def label(self) -> str:
        return format_duration(self.duration_s) if self.duration_s else "one-shot"

    async def ticks(self, clock: Clock) -> AsyncIterator[float]:
        """Seconds from the start: zero, each multiple of the interval, and the end.

        A turn that passes while the caller is still busy is left out, so a slow target is never asked more often.
        """
        started, turn = clock.now(), 0
        yield 0.0
        while turn * self.interval_s < self.duration_s and (elapsed := clock.now() - started) < self.duration_s:
            turn = max(turn + 1, math.ceil(elapsed / self.interval_s))
            await clock.sleep(min(turn * self.interval_s, self.duration_s) - elapsed)
            yield clock.now() - started


class Interruption:
    """The first signal cancels the watch and nothing else, so that the report is still written."""

    def __init__(self) -> None:
        self.signal: signal.Signals | None = None
        self._task: asyncio.Task[None] | None = None

    @contextmanager
    def caught(self) -> Iterator[None]:
        before = {number: signal.signal(number, self._receive) for number in ending_signals()}
        try:
            yield
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)

    async def run(self, work: Coroutine[Any, Any, None]) -> None:
        self._task = asyncio.create_task(work)
        if self.signal:
            self._task.cancel()
        with suppress(asyncio.CancelledError):
            await self._task

    def _receive(self, number: int, frame: object) -> None:
        self.signal = self.signal or signal.Signals(number)
        if self._task and not self._task.done():
            self._task.get_loop().call_soon_threadsafe(self._task.cancel)
