"""A flow's clock, put forward while its page is idle, so that no test sits through a timeout or a flow's patience.

Time in which a page loads, changes or has a timer set passes as it does for a user.
"""

import asyncio

from pitbird.checks.flow.watch import Watch

_SKIPPED_AT_EACH_LOOK_S = 0.7
_LONGER_THAN_ANY_PATIENCE_S = 6
_sleep = Watch._sleep


async def _hurried_sleep(watch, seconds):
    if not watch.calm:
        return await _sleep(watch, seconds)
    await _sleep(watch, min(seconds, 0.05))
    if watch.calm > _LONGER_THAN_ANY_PATIENCE_S and not watch._is_ready:
        watch._clock.deadline.reschedule(0)
        await asyncio.Event().wait()
    watch._busy_at -= _SKIPPED_AT_EACH_LOOK_S
    watch._changed_at -= _SKIPPED_AT_EACH_LOOK_S
    return None


def hurry(monkeypatch):
    monkeypatch.setattr(Watch, "_sleep", _hurried_sleep)
