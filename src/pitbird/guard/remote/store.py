"""The state folder together with what the server keeps, so that an empty folder knows the guard's past."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from heapq import merge
from pathlib import Path

from pitbird.client.connection import PAUSES_S
from pitbird.client.server import Server
from pitbird.errors import ConflictError, InputError
from pitbird.guard.lineage import MOST_REMEMBERED, Earlier, Ids
from pitbird.guard.narration import Say
from pitbird.guard.record import Record, Started, spell_time
from pitbird.guard.record_file import line_of
from pitbird.guard.remote.calls import Calls, Lease, id_for, id_of
from pitbird.guard.remote.protocol import Beat, lease_for, outline_of
from pitbird.guard.state import State
from pitbird.guard.store import Store, Watch
from pitbird.workspace import write_atomically

_MOST_CAUGHT_UP = 20
_GLANCE_S, _TWO_BEATS_S = 0.5, 1.5
_MAY_BE_CUT_OFF = (
    "Taking over from a guard that fell silent. If its job is still running, cancel it: "
    "a guard that is cut off from the server still rolls back."
)


class SharedStore(Store):
    """Any method may raise what the client raises."""

    def __init__(
        self,
        folder: Path,
        server: Server,
        now: Callable[[], float],
        vet: Callable[[Ids], Ids],
        say: Say,
    ) -> None:
        """`vet` makes ids that come from the server fit to be given to a command."""
        super().__init__(folder)
        self.calls, self._now, self._vet = Calls(server, folder.name, PAUSES_S), now, vet
        self._say = say
        self.lease: Lease | None = None
        """Of the watch that was created or taken."""
        self._remote: dict[str, Earlier] = {}

    def catch_up(self) -> None:
        """Sends what guards in this folder wrote without the server, and gives up the leases of those that died."""
        self._read_remote()
        has_room = len(self._remote) < MOST_REMEMBERED
        for local in super().earlier(_MOST_CAUGHT_UP)[::-1]:
            remote, lease = self._remote.get(self.id_of(local)), Lease.kept_in(self.folder / local.key)
            is_ahead = remote and (not remote.record.finished or _length(local) > _length(remote))
            if not local.is_running and ((is_ahead and lease) or (not remote and (has_room or lease))):
                # Somebody else has the lease by now, or this server does not take the record.
                with suppress(InputError):
                    self._send(local, lease or Lease.new(self.id_of(local)), is_new=not remote)

    def earlier(self, most: int = MOST_REMEMBERED) -> list[Earlier]:
        self._read_remote()
        return merged(self.folder, list(self._remote.values()), super().earlier(most))[:most]

    def id_of(self, watch: Earlier) -> str:
        return watch.key if watch.is_remote else id_of(self.folder / watch.key, watch.record.header)

    def watch_of(self, earlier: Earlier) -> Watch:
        if not earlier.is_remote:
            return super().watch_of(earlier)
        copy = Watch(self.folder / "server" / earlier.key)
        copy.folder.mkdir(parents=True, exist_ok=True)
        write_atomically(copy.file.path, b"".join(map(line_of, self.calls.record(earlier.key).events)).decode())
        return copy

    def create(self, header: Started, ids: Ids, parent: Path | None = None) -> Watch:
        """Raises ConflictError if another runner has begun a watch since `earlier`."""
        if parent:
            return super().create(header, ids, parent)
        lease = Lease.new(id_for(self.folder.name, header))
        self.calls.open(lease, header, ids=ids, after=next(iter(self._remote), None))
        return self._leased(super().create(header, ids), lease)

    def take(self, earlier: Earlier) -> Watch | None:
        """Raises ConflictError if another runner was quicker."""
        lease = Lease.new(self.id_of(earlier))
        if (earlier.is_running and not earlier.is_remote) or lease.id not in self._remote:
            return super().take(earlier)
        self.calls.take_over(lease)
        record = self.calls.record(lease.id)
        if earlier.is_remote and not (record.finished or State(record).interrupted):
            self._say(_MAY_BE_CUT_OFF)
        watch = self._continued(lease.id, record)
        return watch and self._leased(watch, lease)

    def _read_remote(self) -> None:
        self._remote = {each.key: each for each in self.calls.lineage(self._now())}

    def _send(self, local: Earlier, lease: Lease, is_new: bool) -> None:
        watch, header, now = self.watch(local.key), local.record.header, self._now()
        if is_new:
            lease.keep_in(watch.folder)
            self.calls.open(
                lease, header, ids=local.ids, age_s=max(now - header.at, 0), ended_s=max(now - local.heard_at, 0)
            )
        self.calls.send(lease.id, Beat(holder=lease.holder, ids=local.ids, leaves=True), watch.file.read().events)

    def is_alive(self, earlier: Earlier) -> bool:
        """A runner that has just died still has its lease, so it takes a heartbeat or the lease's end to tell."""
        if not (earlier.is_remote and earlier.is_running):
            return not earlier.is_remote and super().is_alive(earlier)
        self._say("Another machine has this release's watch. Waiting to see whether its guard is alive.")
        first = seen = earlier
        until = time.monotonic() + 2 * lease_for(first.record.header)
        while seen.is_running:
            if seen.heard_at > first.heard_at + _TWO_BEATS_S or time.monotonic() > until:
                return True
            time.sleep(_GLANCE_S)
            self._read_remote()
            seen = self._remote.get(earlier.key) or replace(seen, is_running=False)
        raise ConflictError("The other guard has ended meanwhile.", code="stale")

    def _continued(self, watch_id: str, record: Record) -> Watch | None:
        """The local copy, brought up to date. One that went another way stays as it is, and a new one is made."""
        self._read_remote()
        ids = self._vet(self._remote[watch_id].ids)
        twin = next((each for each in super().earlier() if self.id_of(each) == watch_id), None)
        if twin:
            if not (watch := super().take(twin)):
                return None
            own = watch.file.read().events
            if all(
                (a.event, spell_time(a.at)) == (b.event, spell_time(b.at))
                for a, b in zip(own, record.events, strict=False)
            ):
                if missing := record.events[len(own) :]:
                    watch.keep(ids)
                    watch.write(*missing)
                return watch
            watch.running.release()
        watch = super().create(record.header, ids)
        watch.write(*record.events[1:])
        return watch

    def _leased(self, watch: Watch, lease: Lease) -> Watch:
        lease.keep_in(watch.folder)
        self.lease = lease
        return watch


def merged(folder: Path, remote: list[Earlier], known: list[Earlier]) -> list[Earlier]:
    """Newest first, in the server's order. Of two copies of a watch, the one that knows more counts."""
    local = {id_of(folder / each.key, each.record.header): each for each in known[::-1] if not each.is_remote}
    shared = [_better(each, local.pop(each.key, None)) for each in remote]
    alone = sorted(local.values(), key=_began_at, reverse=True)
    return list(merge(shared, alone, key=_began_at, reverse=True))


def _better(remote: Earlier, local: Earlier | None) -> Earlier:
    if local is None:
        return remote
    if local.is_running or (local.rollback and not remote.rollback):
        return local
    is_as_good = (
        not remote.is_running and _length(local) >= _length(remote) and bool(local.rollback) == bool(remote.rollback)
    )
    return replace(local, heard_at=max(local.heard_at, remote.heard_at)) if is_as_good else remote


def _length(watch: Earlier) -> int:
    return len(outline_of(watch.record.events))


def _began_at(watch: Earlier) -> float:
    return watch.record.header.at
