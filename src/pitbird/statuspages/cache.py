"""Keeps what visitors ask for in memory. However many ask at once, the database is read once."""

import asyncio
from collections import OrderedDict
from collections.abc import Callable, Coroutine
from contextlib import ExitStack
from time import monotonic
from typing import Any, Generic, TypeVar

from pitbird.bus.protocol import Bell
from pitbird.installation.parts import Installation
from pitbird.statuspages import documents, sites, snapshots
from pitbird.statuspages.documents import Document
from pitbird.statuspages.events import DIRECTORY_CHANGED, topic_of
from pitbird.statuspages.snapshots import DAYS, Past
from pitbird.statuspages.views import Snapshot

Value = TypeVar("Value")

FRESH_FOR_S = 2.0
MOST_BYTES = 24_000_000

_BYTES_OF_A_PAGE, _BYTES_OF_A_DAY = 20_000, 700


class Kept(Generic[Value]):
    """A value that is read again when it is old, or as soon as its bell has rung. An old one is never handed out."""

    def __init__(self, bell: Bell, read: Callable[[], Coroutine[Any, Any, Value]]) -> None:
        self._bell, self._read = bell, read
        self._task: asyncio.Task[Value] | None = None
        self._fresh_until = 0.0

    async def get(self) -> Value:
        if self._bell.has_rung() or not self._task or (self._task.done() and monotonic() > self._fresh_until):
            self._task = asyncio.create_task(self._renewed())
        return await _outcome(self._task)

    async def _renewed(self) -> Value:
        try:
            return await self._read()
        finally:
            self._fresh_until = monotonic() + FRESH_FOR_S


class Edition:
    """A snapshot, and the documents that have been made of it."""

    def __init__(self, snapshot: Snapshot, grown: Callable[[], None]) -> None:
        self.snapshot, self._grown = snapshot, grown
        texts = sum(len(update.message) for incident in snapshot.summary.incidents for update in incident.updates)
        self.size = len(snapshot.summary.components) * DAYS * _BYTES_OF_A_DAY + len(snapshot.logo or "") + texts
        self._badges = {f"/components/{component.id}/badge.svg" for component in snapshot.summary.components}
        self._documents: dict[tuple[str, str], asyncio.Task[Document | None]] = {}

    async def document(self, base: str, file: str) -> Document | None:
        if (base, file) not in self._documents:
            if not documents.FILE.fullmatch(file) or (file.startswith("/components/") and file not in self._badges):
                return None
            self._documents[base, file] = asyncio.create_task(self._rendered(base, file))
        return await _outcome(self._documents[base, file])

    async def _rendered(self, base: str, file: str) -> Document | None:
        if document := await asyncio.to_thread(documents.render, self.snapshot, base, file):
            self.size += len(document.body) + len(document.compressed or b"")
            self._grown()
        return document


class _Page:
    def __init__(self, installation: Installation, key: int, grown: Callable[[], None]) -> None:
        self._installation, self._key, self._grown = installation, key, grown
        self._past: Past | None = None
        self._last: Edition | None = None
        self.listening = ExitStack()
        self.edition = Kept(self.listening.enter_context(installation.bus.listen(topic_of(key))), self._read)

    @property
    def size(self) -> int:
        return _BYTES_OF_A_PAGE + (self._last.size if self._last else 0)

    async def _read(self) -> Edition:
        settings = self._installation.settings
        snapshot, self._past = await self._installation.db.read(snapshots.take, settings, self._key, self._past)
        if not self._last or self._last.snapshot != snapshot:
            self._last = Edition(snapshot, self._grown)
            self._grown()
        return self._last


class PageCache:
    """It checks nobody's permission. The page that was asked for longest ago makes room."""

    def __init__(self, installation: Installation) -> None:
        self._installation = installation
        self._pages: OrderedDict[int, _Page] = OrderedDict()
        self._listening = ExitStack()
        bell = self._listening.enter_context(installation.bus.listen(DIRECTORY_CHANGED))
        self.directory = Kept(bell, lambda: installation.db.read(sites.directory))

    async def edition(self, page: int) -> Edition:
        """Raises NotFoundError for a page that has been removed."""
        if page not in self._pages:
            self._pages[page] = _Page(self._installation, page, self._make_room)
        self._pages.move_to_end(page)
        return await self._pages[page].edition.get()

    def _make_room(self) -> None:
        size = sum(page.size for page in self._pages.values())
        while size > MOST_BYTES and len(self._pages) > 1:
            _, oldest = self._pages.popitem(last=False)
            oldest.listening.close()
            size -= oldest.size


async def _outcome(task: asyncio.Task[Value]) -> Value:
    """A visitor who leaves does not cancel what the others wait for."""
    return task.result() if task.done() else await asyncio.shield(task)
