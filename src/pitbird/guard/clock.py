"""The guard's time."""

import asyncio
import time


class Clock:
    """UTC as of the start, and steady from then on, so that setting the system's clock stretches no step."""

    def __init__(self, offset: float | None = None) -> None:
        """Another process on this machine tells the same time if it is given the same `offset`."""
        self.offset = time.time() - time.monotonic() if offset is None else offset

    def now(self) -> float:
        return self.offset + time.monotonic()

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)
