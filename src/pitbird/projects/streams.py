"""Follows a project's events. The database is read once for all of its listeners, and each keeps only its place."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice

from pitbird.accounts.scope import ACCESS_CHANGED, Scope
from pitbird.bus.protocol import Bell, Bus
from pitbird.db.database import Database
from pitbird.errors import TooManyError, UnavailableError
from pitbird.projects import events
from pitbird.projects.events import Ready, Reset, Stored

MOST_STREAMS = 2000
"""For each project."""
HEARTBEAT_S = 15.0

_LOOK_EVERY_S = 5.0
_RECENT_EVENTS = 1000


class Feed:
    """One project's latest events, for as long as anybody listens."""

    def __init__(self, db: Database, bus: Bus, scope: Scope, last: int) -> None:
        self.db, self.scope, self.last = db, scope, last
        self.bells: set[Bell] = set()
        self.access_changes = 0
        self._recent: deque[Stored] = deque(maxlen=_RECENT_EVENTS)
        self._tasks = [asyncio.create_task(self._read_on(bus)), asyncio.create_task(self._watch_access(bus))]

    async def after(self, number: int) -> list[Stored]:
        missed = self.last - number
        if missed > len(self._recent):
            return await self.db.read(events.after, self.scope, number)
        return list(islice(reversed(self._recent), max(0, missed)))[::-1]

    def ring(self) -> None:
        for bell in self.bells:
            bell.ring()

    def close(self) -> None:
        while self._tasks:  # A cancelled task refers to this feed, which would wait for a full collection.
            self._tasks.pop().cancel()

    async def _read_on(self, bus: Bus) -> None:
        with bus.listen(events.topic_of(self.scope.project)) as bell:
            while True:
                with suppress(UnavailableError):
                    while found := await self.db.read(events.after, self.scope, self.last):
                        if found[0].number != self.last + 1:
                            self._recent.clear()
                        self._recent.extend(found)
                        self.last = found[-1].number
                        self.ring()
                await bell.wait(_LOOK_EVERY_S)

    async def _watch_access(self, bus: Bus) -> None:
        with bus.listen(ACCESS_CHANGED) as bell:
            while True:
                if await bell.wait(_LOOK_EVERY_S):
                    self.access_changes += 1
                    self.ring()


class Stream:
    def __init__(self, feed: Feed) -> None:
        self.bell, self._feed = Bell(), feed

    async def follow(self, place: int | None, is_allowed: Callable[[], Awaitable[bool]]) -> AsyncIterator[list[Stored]]:
        """The events after `place`, or from now on, in batches. An empty batch is a heartbeat."""
        feed, now = self._feed, asyncio.get_running_loop().time
        latest = await feed.db.read(events.last_number, feed.scope)
        if place is None or place > latest:
            yield [Stored.of(latest, Ready() if place is None else Reset())]
            place = latest
        else:
            yield []
        access_seen, heartbeat_at = -1, now() + HEARTBEAT_S
        while self.bell in feed.bells:
            is_heartbeat_due = now() >= heartbeat_at
            if is_heartbeat_due or access_seen != feed.access_changes:
                access_seen = feed.access_changes
                if not await is_allowed():
                    return
            if is_heartbeat_due:
                heartbeat_at = now() + HEARTBEAT_S
                yield []
            known = feed.last
            found = await feed.after(place)
            first = found[0].number if found else known + 1
            if first > place + 1:
                found = [Stored.of(first - 1, Reset()), *found]
            if found:
                place = found[-1].number
                yield found
            else:
                await self.bell.wait(heartbeat_at - now())


class Streams:
    def __init__(self, db: Database, bus: Bus) -> None:
        self._db, self._bus = db, bus
        self._feeds: dict[str, Feed] = {}
        self._have_ended = False

    def __len__(self) -> int:
        return sum(len(feed.bells) for feed in self._feeds.values())

    @contextmanager
    def open(self, scope: Scope, last: int) -> Iterator[Stream]:
        """`last` is the number of an event that the project has had lately."""
        if scope.project not in self._feeds:
            self._feeds[scope.project] = Feed(self._db, self._bus, scope, last)
        feed = self._feeds[scope.project]
        if len(feed.bells) >= MOST_STREAMS:
            raise TooManyError(f"A project can have {MOST_STREAMS} open streams.", retry_after=HEARTBEAT_S)
        stream = Stream(feed)
        if not self._have_ended:
            feed.bells.add(stream.bell)
        try:
            yield stream
        finally:
            feed.bells.discard(stream.bell)
            if not feed.bells and self._feeds.get(scope.project) is feed:
                self._feeds.pop(scope.project).close()

    def end_all(self) -> None:
        """Also those that are yet to be opened, by a request that is under way."""
        self._have_ended = True
        for feed in self._feeds.values():
            feed.ring()
            feed.bells.clear()
