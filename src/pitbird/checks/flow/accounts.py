"""Keeps a rejected password from being tried again, so that its account is not locked out."""

import asyncio
import hashlib
import json
import os
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path

from filelock import FileLock, Timeout

from pitbird.checks.flow.memory import remembered, state_file
from pitbird.drift.trace import digest
from pitbird.errors import InputError
from pitbird.reasons import Failure, Reason
from pitbird.units import format_duration

HELD_FOR_S = 6 * 3600
_FILE = "accounts.json"
_LONGEST_QUEUE_S = 1800


@dataclass(frozen=True, slots=True)
class Account:
    user: str = field(repr=False)
    password: str = field(repr=False)
    realms: tuple[str, ...]
    """Flows share an account if they have the user and any of these in common: the origin, or the password's source."""
    state_folder: Path | None = None

    @property
    def _keys(self) -> list[str]:
        return [digest(json.dumps([self.user.casefold(), realm])) for realm in self.realms]

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        """One flow of a user at a time, in any process, so that the next learns of a rejection before it types."""
        path = state_file(self.state_folder, f"{digest(self.user.casefold())}.lock")
        lock, started = FileLock(path, timeout=0), time.monotonic()
        while not lock.is_locked:
            try:
                lock.acquire()
            except Timeout:
                if time.monotonic() - started > _LONGEST_QUEUE_S:
                    raise Failure(Reason.LATE, "another flow has kept this account for half an hour") from None
                await asyncio.sleep(0.05)
        try:
            yield
        finally:
            lock.release()

    def require_usable(self, now: float) -> None:
        with remembered(self.state_folder, _FILE, now) as holds:
            found = [hold for key, hold in holds.items() if key.partition(".")[0] in self._keys]
        for hold in found:
            if hold["password"] == self._slow_hash(hold["salt"]):
                left = format_duration(max(1, (hold["until"] - now) // 60) * 60)
                raise Failure(Reason.ACCOUNT_HELD, f"this password was rejected before. {self.how_it_ends(left)}")

    def hold(self, now: float) -> None:
        salt = os.urandom(16).hex()
        hold = {"until": now + HELD_FOR_S, "salt": salt, "password": self._slow_hash(salt)}
        with remembered(self.state_folder, _FILE, now) as holds:
            holds.update({f"{key}.{salt}": hold for key in self._keys})

    def how_it_ends(self, left: str = format_duration(HELD_FOR_S)) -> str:
        retry = "run the monitor now with `retry_rejected`" if self.state_folder else "pass --retry-rejected"
        return f"No flow tries it for {left}, unless it changes or you {retry}"

    def _slow_hash(self, salt: str) -> str:
        """A rejected password is often one letter from the right one."""
        return hashlib.scrypt(self.password.encode(errors="replace"), salt=salt.encode(), n=2**14, r=8, p=1).hex()


def forget_rejections(state_folder: Path | None = None) -> None:
    """It may wait for a lock, so a server calls it in a thread."""
    try:
        with remembered(state_folder, _FILE, time.time()) as holds:
            holds.clear()
    except Failure as failure:
        raise InputError(failure.message, code="invalid_file") from None
