"""The state folder: one folder for each guard, and in it one for each watch."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import TypeAdapter

from pitbird.errors import CannotTellError, InputError
from pitbird.guard.lineage import MOST_REMEMBERED, Earlier, Ids
from pitbird.guard.record import Event, Started
from pitbird.guard.record_file import RecordFile
from pitbird.guard.state import State
from pitbird.workspace import write_atomically

VERSION = 1

_START_WAIT_S = 10.0
_IDS = TypeAdapter(Ids)


class Lock:
    """Held until it is released or its process ends, however that ends."""

    def __init__(self, path: Path) -> None:
        self._lock = FileLock(path, thread_local=False)

    def take(self, wait_s: float = 0) -> bool:
        try:
            if not self._lock.is_locked:
                self._lock.acquire(wait_s)
        except Timeout:
            return False
        return True

    def release(self) -> None:
        self._lock.release()

    @property
    def is_ours(self) -> bool:
        return self._lock.is_locked

    @property
    def is_held_elsewhere(self) -> bool:
        if self._lock.is_locked:
            return False
        is_free = self.take()
        self.release()
        return not is_free


class Watch:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.file = RecordFile(folder / "record.ndjson")
        self.report = folder / "report.html"
        self.running = Lock(folder / "running.lock")
        """Held by the guard for as long as it lives."""
        self.turn = Lock(folder / "turn.lock")
        """Held while a verdict is written, and from the intent to roll back until the rollback has ended."""
        self._state: State | None = None

    def state(self) -> State:
        """Always the same object, brought up to date with what anybody has written."""
        record = self.file.read()
        self._state = self._state or State(record)
        self._state.catch_up(record)
        return self._state

    @property
    def known(self) -> State:
        """As it was last read, which serves even if the record has become unreadable since."""
        return self._state or self.state()

    def write(self, *events: Event) -> None:
        if events:
            self.file.append(*events)
            self.state()

    @property
    def ids(self) -> Ids:
        path = self.folder / "ids.json"
        try:
            data = json.loads(path.read_bytes())
            if data["version"] != VERSION:
                raise InputError(f"{path} is of a newer version; upgrade pitbird.", code="invalid_file")
            return _IDS.validate_python(data["ids"])
        except (ValueError, LookupError, TypeError, FileNotFoundError):
            raise InputError(f"{path} is damaged. Remove its folder.", code="invalid_file") from None

    def keep(self, ids: Ids) -> Ids:
        path, text = self.folder / "ids.json", json.dumps({"version": VERSION, "ids": asdict(ids)})
        if not path.exists() or path.read_text() != text:
            write_atomically(path, text, 0o600)
        return ids

    def as_earlier(self) -> Earlier:
        record = RecordFile(self.file.path).skim()
        return Earlier(self.folder.name, self.ids, record, self.running.is_held_elsewhere, record.events[-1].at)


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @contextmanager
    def starting(self) -> Iterator[None]:
        """Of two guards that start at once, one sees the other's watch."""
        self.folder.mkdir(parents=True, exist_ok=True)
        lock = Lock(self.folder / "start.lock")
        if not lock.take(_START_WAIT_S):
            raise CannotTellError(f"Another guard has been starting in {self.folder} for too long.", code="locked")
        try:
            yield
        finally:
            lock.release()

    def watch(self, key: str) -> Watch:
        return Watch(self.folder / key)

    def watch_of(self, earlier: Earlier) -> Watch:
        """To read."""
        return self.watch(earlier.key)

    def is_alive(self, earlier: Earlier) -> bool:
        """Whether its guard is running, and not just about to end."""
        running = self.watch(earlier.key).running
        is_free = running.take(wait_s=0.5)
        running.release()
        return not is_free

    def take(self, earlier: Earlier) -> Watch | None:
        """To go on with. None if its guard is running."""
        watch = self.watch(earlier.key)
        return watch if watch.running.take(wait_s=0.5) else None

    def earlier(self, most: int = MOST_REMEMBERED) -> list[Earlier]:
        """Newest first."""
        return [self.watch(key).as_earlier() for key in self._keys()[:most]]

    def create(self, header: Started, ids: Ids, parent: Path | None = None) -> Watch:
        """The watch appears whole or not at all, and locked. One under another `parent` is never found again."""
        number = _number(keys[0]) + 1 if (keys := self._keys()) else 1
        moment = datetime.fromtimestamp(header.at, UTC)
        name = f"{moment:%Y%m%dT%H%M%SZ}-{os.urandom(2).hex()}" if parent else f"{number:05}-{moment:%Y%m%dT%H%M%SZ}"
        watch = Watch((parent or self.folder) / name)
        watch.folder.mkdir(parents=True, exist_ok=True)
        watch.running.take()
        watch.keep(ids)
        draft = RecordFile(watch.folder / f".{os.urandom(4).hex()}")
        draft.append(header)
        draft.path.replace(watch.file.path)
        return watch

    def _keys(self) -> list[str]:
        keys = (path.parent.name for path in self.folder.glob("[0-9]*-*/record.ndjson"))
        return sorted((key for key in keys if key.partition("-")[0].isdigit()), key=_number, reverse=True)


def _number(key: str) -> int:
    return int(key.partition("-")[0])
