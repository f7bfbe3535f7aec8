"""Looks at the page again and again, and tells when it has settled."""

import asyncio
import time
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from typing import Any

from pitbird.browser.query import Query
from pitbird.browser.tabs import Tabs
from pitbird.browser.traffic import Traffic
from pitbird.browser.views import View
from pitbird.checks.flow.clock import Clock, Interval

_SHORTEST_PAUSE_S, _LONGEST_PAUSE_S = 0.05, 0.25
# Some pages never stop polling or changing, and some never finish loading.
_STEADY_DESPITE_WORK_S, _READY_DESPITE_CHANGES_S, _READY_DESPITE_LOADING_S = 3, 8, 20
_NEEDED_TO_WORK = ("script", "stylesheet")


class Watch:
    def __init__(self, tabs: Tabs, traffic: Traffic, clock: Clock) -> None:
        self.view: View | None = None
        self.waits: list[Interval] = []
        """When we slept because the app was not ready. A sleep counts as planned, however late this machine woke."""
        self._tabs, self._traffic, self._clock = tabs, traffic, clock
        self._shape: list[Any] = []
        self._is_loading = True
        self._ready_since: float | None = None
        self._is_ready = False
        self._looked_at = self._changed_at = self._busy_at = time.monotonic()

    def disturb(self) -> None:
        """Something was done to the page, so its calm so far says nothing."""
        self._changed_at = self._busy_at = time.monotonic()

    async def views(self, queries: Sequence[Query | None], **wanted: bool) -> AsyncGenerator[View, None]:
        pause, found, self._ready_since = _SHORTEST_PAUSE_S, None, None
        try:
            async with aclosing(self._tabs.looks(queries, **wanted)) as looks:
                async for view in looks:
                    self._note(view, has_changed=found not in (None, found := view.found()))
                    yield view
                    await self._sleep(pause)
                    pause = min(pause * 1.5, _LONGEST_PAUSE_S)
        finally:
            self._clock.resume()

    @property
    def calm(self) -> float:
        """For how long nothing has changed, been requested or been scheduled."""
        return self._looked_at - self._busy_at

    def has_settled(self, patience: float) -> bool:
        steady = self._looked_at - self._changed_at
        return self.calm >= patience or (not self._is_loading and steady >= _STEADY_DESPITE_WORK_S + 2 * patience)

    def has_dwelt(self, patience: float) -> bool:
        """To be asked while what we want is there: whether it is now time to act on it."""
        self._is_ready, self._ready_since = True, self._ready_since or self._looked_at
        longest = _READY_DESPITE_LOADING_S if self._is_loading else _READY_DESPITE_CHANGES_S
        return self.has_settled(patience) or self._looked_at - self._ready_since >= longest

    def _note(self, view: View, has_changed: bool) -> None:
        self.view, self._looked_at, self._is_ready = view, time.monotonic(), False
        if has_changed or view.shape() != self._shape:
            self._shape, self._changed_at, self._busy_at = view.shape(), self._looked_at, self._looked_at
        pending = self._traffic.pending()
        self._is_loading = not view.is_whole or any(
            one.is_page or one.type in _NEEDED_TO_WORK or (one.is_own and one.is_submission) for one in pending
        )
        if self._is_loading or pending or view.is_working:
            self._busy_at = self._looked_at

    async def _sleep(self, seconds: float) -> None:
        """With its element there, the app is only blamed for its own pages and scripts, not for a tracker's."""
        needed = (one for one in self._traffic.pending() if one.is_page or one.type in _NEEDED_TO_WORK)
        if self._is_ready and not any(one.is_own for one in needed):
            self._clock.stop()
        else:
            self._clock.resume()
            self.waits.append((time.time(), time.time() + seconds))
        await asyncio.sleep(seconds)
