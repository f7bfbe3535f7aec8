"""The server's routes for one guard, and the checks on what comes back from them."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path
from secrets import token_hex
from typing import NamedTuple

from pitbird.client.connection import Connection, path
from pitbird.client.server import Server
from pitbird.errors import UnavailableError
from pitbird.guard.lineage import Earlier
from pitbird.guard.record import Acted, Event, Record, Started, spell_time
from pitbird.guard.record_file import line_of
from pitbird.guard.remote.protocol import MOST_EVENTS, Beat, KeptWatch, Lineage, Opening, Reply, Written, event_of
from pitbird.workspace import write_atomically

VERSION = 1

_SILENCE_S = 5.0
_MOST_BYTES = 500_000
"""With the event that passes it, a heartbeat stays under the 1 MiB that nginx takes by default."""


class Lease(NamedTuple):
    """Kept in the watch's folder, so that a later run there can send what this one could not."""

    id: str
    holder: str

    @classmethod
    def new(cls, watch_id: str) -> "Lease":
        return cls(watch_id, token_hex(16))

    @classmethod
    def kept_in(cls, folder: Path) -> "Lease | None":
        try:
            kept = json.loads((folder / "lease.json").read_bytes())
            return cls(str(kept["id"]), str(kept["holder"])) if kept["version"] == VERSION else None
        except (OSError, ValueError, LookupError, TypeError):
            return None

    def keep_in(self, folder: Path) -> None:
        write_atomically(folder / "lease.json", json.dumps({"version": VERSION, **self._asdict()}))


def id_for(guard: str, header: Started) -> str:
    """The same on every runner that has a copy of the watch's folder."""
    return f"dep_{sha256(f'{guard} {spell_time(header.at)}'.encode()).hexdigest()[:20]}"


def id_of(folder: Path, header: Started) -> str:
    lease = Lease.kept_in(folder)
    return lease.id if lease else id_for(folder.parent.name, header)


class Calls:
    """For one thread."""

    def __init__(self, server: Server, guard: str, pauses: tuple[float, ...] = ()) -> None:
        self.server, self.guard = server, guard
        self._connection = Connection(server, timeout=_SILENCE_S, pauses=pauses)

    def close(self) -> None:
        self._connection.close()

    def lineage(self, now: float) -> list[Earlier]:
        answer = self._connection.get(path("deployments", "lineage"), guard=self.guard)
        with self._understood():
            return [_earlier(each, now) for each in Lineage.model_validate(answer).watches]

    def record(self, watch_id: str) -> Record:
        events = list(self._connection.items(path("deployments", watch_id, "record")))
        with self._understood():
            return _record_of(events)

    def open(self, lease: Lease, header: Started, **more: object) -> None:
        fields = {"guard": self.guard, "holder": lease.holder, "header": _written(header)}
        body = Opening.model_validate(fields | more).model_dump(mode="json")
        self._connection.put(path("deployments", lease.id, "watch"), body)

    def take_over(self, lease: Lease) -> None:
        self._connection.put(path("deployments", lease.id, "lease"), {"holder": lease.holder})

    def send(self, watch_id: str, beat: Beat, events: Sequence[Event]) -> Reply:
        """One heartbeat, or as many as it takes until the server has all `events`."""
        offset = min(beat.offset, len(events)) if events else beat.offset
        while True:
            batch = _batch(events[offset : offset + MOST_EVENTS])
            body = beat.model_copy(update={"offset": offset, "events": tuple(batch)}).model_dump(mode="json")
            answer = self._connection.put(path("deployments", watch_id, "heartbeat"), body)
            with self._understood():
                reply = Reply.model_validate(answer)
            if reply.events >= len(events) or reply.events == offset:
                return reply
            offset = reply.events

    def order(self, watch_id: str) -> None:
        with Connection(self.server) as patient:
            patient.post(path("deployments", watch_id, "rollback"), check="whether the guard is rolling back")

    def guards_named(self, name: str) -> set[str]:
        page = self._connection.get(path("deployments"), kind="guard", name=name)
        with self._understood():
            return {each["guard"] for each in page["items"] if re.fullmatch(r"\w[\w.-]*", each["guard"])}

    @contextmanager
    def _understood(self) -> Iterator[None]:
        try:
            yield
        except (ValueError, LookupError, TypeError):
            message = f"This pitbird does not understand what {self.server.url} keeps of the guard; upgrade it."
            raise UnavailableError(message, code="not_pitbird") from None


def _earlier(kept: KeptWatch, now: float) -> Earlier:
    record, heard_at = _record_of(kept.outline), now - kept.silent_s
    return Earlier(kept.id, kept.ids, record, kept.is_running, heard_at, is_remote=True, is_claimed=kept.is_claimed)


def _record_of(written: list[Written]) -> Record:
    events = tuple(map(event_of, written))
    if not isinstance(events[0], Started):
        raise ValueError("a record begins with its header")
    return Record(events)


def _written(event: Event) -> Written:
    """A rollback command may print secrets that pitbird does not know as such, so its output stays here."""
    written: Written = json.loads(
        line_of(event.model_copy(update={"output": ""}) if isinstance(event, Acted) else event)
    )
    return written


def _batch(events: Sequence[Event]) -> list[Written]:
    batch, size = [], 0
    for event in events:
        batch.append(_written(event))
        if (size := size + len(json.dumps(batch[-1]))) > _MOST_BYTES:
            break
    return batch
