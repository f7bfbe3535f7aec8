"""A running watch's line to the server. It has a thread of its own, so that no probe ever waits for the server."""

import asyncio
import threading
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from secrets import token_hex
from typing import Literal

from pitbird.client.server import Server
from pitbird.errors import ConflictError, InputError, NotFoundError, PitbirdError, UnavailableError
from pitbird.guard import lineage
from pitbird.guard.lineage import Earlier
from pitbird.guard.narration import Say
from pitbird.guard.record import Acting, Record
from pitbird.guard.remote.calls import Calls, Lease, id_for
from pitbird.guard.remote.protocol import Beat, lease_for
from pitbird.guard.store import Watch

_EVERY_S = 1.0
_GLANCE_S = 0.02
_PATIENCE_S = 3.0
_LONGEST_FAREWELL_S = 30.0
_TAKEN_OVER = "another guard or a person took the watch over while this one was silent"


class Link:
    """The runner sets what is to be said and reads what was heard. Without a lease, it joins when it can."""

    def __init__(
        self,
        server: Server,
        folder: Path,
        lease: Lease | None,
        now: Callable[[], float],
        say: Say,
    ) -> None:
        self._calls, self._watch = Calls(server, folder.parent.name), Watch(folder)
        self._lease, self._now, self._say = lease, now, say
        self._lease_s = lease_for(self._watch.file.read().header)
        self._sent, self._sends_events, self._is_failing = 0, True, lease is None
        self._asked = self._answered = self._confirmed = 0
        self._farewell_until: float | None = None
        self._wake = threading.Event()
        self._thread = threading.Thread(target=self._run, name="link", daemon=True)
        self.claims = False
        self.supersedes: Literal["earlier", "undeployed"] | None = None
        self.refuses: str | None = None
        self.acted_alone = False
        """A rollback was run without the server's word."""
        self.wants_earlier = False
        self.earlier: list[Earlier] | None = None
        """The guard's other watches, if the server has told of them since the start."""
        self.is_superseded = False
        self.displaced: str | None = None
        """Why this process has no say over the release any more."""
        self.ordered_by: str | None = None

    def start(self) -> None:
        self._thread.start()

    async def confirm(self) -> bool:
        """Whether the server heard all that is written and set by now, and its answer is in."""
        self._asked = wanted = self._asked + 1
        self._wake.set()
        # Counted and not timed: a process that was stopped meanwhile must still wait for its answer.
        for _ in range(int(_PATIENCE_S / _GLANCE_S)):
            if self._answered >= wanted:
                break
            await asyncio.sleep(_GLANCE_S)
        return self._confirmed >= wanted

    async def close(self, is_hurried: Callable[[], object]) -> None:
        """Waits for a server that is away, as it would otherwise take this guard for dead."""
        within_s = min(self._lease_s, _LONGEST_FAREWELL_S) if self._lease else 0
        began = time.monotonic()
        self._farewell_until = began + within_s
        self._wake.set()
        while self._thread.is_alive() and not (is_hurried() and time.monotonic() > began + _PATIENCE_S):
            await asyncio.sleep(_GLANCE_S)
        if self._is_failing:
            self._say("The server lacks the end of this watch. The next guard with this state folder will send it.")

    def _run(self) -> None:
        with closing(self._calls):
            while True:
                self._wake.clear()
                asked, until = self._asked, self._farewell_until
                error = self._try_round(leaves=until is not None)
                self._confirmed, self._answered = self._confirmed if error else asked, asked
                if until is not None and not (isinstance(error, UnavailableError) and time.monotonic() < until):
                    return
                self._wake.wait(_EVERY_S)

    def _try_round(self, leaves: bool) -> Exception | None:
        try:
            self._round(leaves)
        except (PitbirdError, OSError, ValueError) as error:
            if not self._is_failing:
                self._say(f"{getattr(error, 'message', error)} The guard goes on, and will catch up with the server.")
            self._is_failing = True
            return error
        if self._is_failing and not self.displaced:
            self._say("The server answers again.")
        self._is_failing = False
        return None

    def _round(self, leaves: bool) -> None:
        record = self._watch.file.read()
        if self.displaced and not self.acted_alone:
            return
        if self.displaced or not self._lease:
            self._join(record)
        if self._lease and not self.displaced:
            self._beat(self._lease, record, leaves)
        if self.wants_earlier:
            self.wants_earlier, self.earlier = False, self._others(self._calls.lineage(self._now()))

    def _join(self, record: Record) -> None:
        """A rollback that was run after the lease was lost gets a watch of its own, just after the one that it left."""
        header, ids, now = record.header, self._watch.ids, self._now()
        lease = Lease.kept_in(self._watch.folder) or Lease.new(id_for(self._calls.guard, header))
        if self.displaced and lease == self._lease:
            lease = Lease.new(f"dep_{token_hex(10)}")
        known = self._calls.lineage(now)
        others = [each for each in known if each.key != lease.id]
        rival = lineage.unfinished(others, ids, now)
        if rival and rival.is_running and not record.first(Acting):
            self.displaced = "another guard is watching this release"
            return
        lease.keep_in(self._watch.folder)
        age_s = max(now - header.at - bool(self.displaced), 0)
        try:
            self._calls.open(lease, header, ids=ids, after=known[0].key if known else None, age_s=age_s)
        except ConflictError as error:
            if error.code != "exists":
                raise
            self._lease, self.displaced = lease, _TAKEN_OVER
            return
        self._lease, self._sent, self.displaced, self.earlier = lease, 0, None, others

    def _beat(self, lease: Lease, record: Record, leaves: bool) -> None:
        beat = Beat(
            holder=lease.holder,
            offset=self._sent,
            ids=self._watch.ids,
            claims=self.claims,
            supersedes=self.supersedes,
            refuses=self.refuses,
            leaves=leaves,
        )
        try:
            reply = self._calls.send(lease.id, beat, record.events if self._sends_events else ())
        except NotFoundError:
            self._lease = None  # The server was restored from a backup.
            raise UnavailableError("The server has forgotten this watch.") from None
        except ConflictError:
            self.displaced = _TAKEN_OVER
            if self.acted_alone:
                raise UnavailableError(f"The guard has rolled back, though {self.displaced}.") from None
            return
        except InputError:
            self._sends_events = False  # The lease and the orders matter more than a copy of the record.
            raise
        if record.first(Acting) and self._sends_events:
            self.acted_alone = False
        self._sent, self.is_superseded, self.ordered_by = reply.events, reply.is_superseded, reply.ordered_by

    def _others(self, known: list[Earlier]) -> list[Earlier]:
        return [each for each in known if not self._lease or each.key != self._lease.id]
