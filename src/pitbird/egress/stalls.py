"""Notices when this process is held up (busy, starved or suspended), so that no target is blamed for that time."""

import asyncio
from collections import deque
from collections.abc import Iterable
from time import monotonic

Span = tuple[float, float]
"""From one `monotonic` time to a later one."""

_TICK_S = 0.025

_stalls: deque[Span] = deque(maxlen=4096)
_meters: set["StallMeter"] = set()


class StallMeter:
    """A timer that should fire every tick. When it comes more than a tick late, the loop stood still."""

    def __init__(self) -> None:
        self.last_tick = monotonic()
        self._timer = asyncio.get_running_loop().call_later(_TICK_S, self._tick)
        _meters.add(self)

    def _tick(self) -> None:
        before, self.last_tick = self.last_tick, monotonic()
        if self.last_tick - before > 2 * _TICK_S:
            _stalls.append((before, self.last_tick))
        self._timer = asyncio.get_running_loop().call_later(_TICK_S, self._tick)

    def close(self) -> None:
        self._timer.cancel()
        _meters.discard(self)


def stalled_within(seconds: float) -> float:
    """How much of the last `seconds` this process was held up."""
    now = monotonic()
    return stalled_during([(now - seconds, now)])


def stalled_during(spans: Iterable[Span]) -> float:
    """How much of these spans, which do not overlap, this process was held up."""
    now, total = monotonic(), 0.0
    unnoticed = [(meter.last_tick, now) for meter in _meters if now - meter.last_tick > 2 * _TICK_S]
    for counted_to, until in spans:
        for start, end in sorted(stall for stall in (*_stalls, *unnoticed) if stall[1] > counted_to):
            total += max(0.0, min(end, until) - max(start, counted_to))
            counted_to = max(counted_to, end)
    return total
