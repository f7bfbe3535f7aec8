"""A run's deadline, and the time that counts against the app."""

import asyncio
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

Interval = tuple[float, float]


class Clock:
    """Stands still while the wait is ours: for a fresh code, for an account, or to be sure that a page has settled."""

    def __init__(self, timeout: float) -> None:
        self.deadline = asyncio.timeout(timeout)
        self._timeout = timeout
        self._spent = 0.0
        self._running_since: float | None = time.monotonic()

    @property
    def elapsed(self) -> float:
        return self._spent + (0 if self._running_since is None else time.monotonic() - self._running_since)

    def stop(self) -> None:
        if self._running_since is not None and not self.deadline.expired():
            self._spent, self._running_since = self.elapsed, None
            self.deadline.reschedule(None)

    def resume(self) -> None:
        if self._running_since is None:
            self._running_since = time.monotonic()
            self.deadline.reschedule(asyncio.get_running_loop().time() + self._timeout - self._spent)

    @contextmanager
    def stopped(self) -> Iterator[None]:
        self.stop()
        try:
            yield
        finally:
            self.resume()


def covered(intervals: Iterable[Interval]) -> float:
    """The length of their union."""
    total, reached = 0.0, float("-inf")
    for start, end in sorted(intervals):
        total += max(0, end - max(start, reached))
        reached = max(reached, end)
    return total
