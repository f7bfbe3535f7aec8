"""Keeps a rejected password from being tried again, so that its account is not locked out."""

import hashlib
import json
import os
import time
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field

from pitbird.checks.memory import USERS_OWN, CodesOnly, Memory
from pitbird.drift.trace import digest
from pitbird.errors import InputError
from pitbird.reasons import Failure, Reason
from pitbird.units import format_duration

HELD_FOR_S = 6 * 3600
_STRIKE_LASTS_S = 2 * HELD_FOR_S
_HOLDS, _STRIKES = "accounts", "strikes"


@dataclass(frozen=True, slots=True)
class Account:
    user: str = field(repr=False)
    password: str = field(repr=False)
    realms: tuple[str, ...]
    """Flows share an account if they have the user and any of these in common: the origin, or the password's source."""
    memory: Memory = USERS_OWN
    noun: str = "password"
    """A seed of one-time codes is held as a password is."""

    @property
    def _keys(self) -> list[str]:
        return [digest(json.dumps([self.user.casefold(), realm])) for realm in self.realms]

    @property
    def _strike_key(self) -> str:
        """A new seed starts afresh. A seed is random, so a quick hash hides it."""
        return digest(self._keys[0] + self.password)

    def turn(self) -> AbstractAsyncContextManager[None]:
        """One flow of a user at a time, in any process, so that the next learns of a rejection before it types."""
        return self.memory.turn(digest(self.user.casefold()))

    def require_usable(self, now: float) -> None:
        with self.memory.remembered(_HOLDS, now) as holds:
            # A clock that ran far ahead, which is also what gets a right code rejected, has been put back.
            latest = now + HELD_FOR_S
            holds.update({key: hold | {"until": latest} for key, hold in holds.items() if hold["until"] > latest})
            found = [hold for key, hold in holds.items() if key.partition(".")[0] in self._keys]
        for hold in found:
            if hold["password"] == self._slow_hash(hold["salt"]):
                left = format_duration(max(1, (hold["until"] - now) // 60) * 60)
                raise Failure(Reason.ACCOUNT_HELD, f"this {self.noun} was rejected before. {self.how_it_ends(left)}")

    def hold(self, now: float) -> None:
        salt = os.urandom(16).hex()
        hold = {"until": now + HELD_FOR_S, "salt": salt, "password": self._slow_hash(salt)}
        with self.memory.remembered(_HOLDS, now) as holds:
            holds.update({f"{key}.{salt}": hold for key in self._keys})

    def strike(self, now: float) -> bool:
        """Holds it at the second rejection in a row. One code may have been used elsewhere, or have come too late."""
        with self.memory.remembered(_STRIKES, now) as strikes:
            is_second = self._strike_key in strikes
            strikes[self._strike_key] = {"until": now + _STRIKE_LASTS_S}
        if is_second:
            self.hold(now)
        return is_second

    def forgive(self, now: float) -> None:
        with self.memory.remembered(_STRIKES, now) as strikes:
            strikes.pop(self._strike_key, None)

    def how_it_ends(self, left: str = format_duration(HELD_FOR_S)) -> str:
        if isinstance(self.memory, CodesOnly):
            return "Each run here tries it again, which may lock the account"
        retry = "pass --retry-rejected" if self.memory is USERS_OWN else "run the monitor now with `retry_rejected`"
        return f"No flow tries it for {left}, unless it changes or you {retry}"

    def _slow_hash(self, salt: str) -> str:
        """A rejected password is often one letter from the right one."""
        return hashlib.scrypt(self.password.encode(errors="replace"), salt=salt.encode(), n=2**14, r=8, p=1).hex()


def forget_rejections(memory: Memory = USERS_OWN) -> None:
    """It may wait for a lock, so a server calls it in a thread."""
    try:
        with memory.remembered(_HOLDS, time.time()) as holds:
            holds.clear()
    except Failure as failure:
        raise InputError(failure.message, code="invalid_file") from None
