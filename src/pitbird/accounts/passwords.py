"""Argon2id on one thread, so that a flood of sign-ins takes one core and 46 MiB, and no check waits for it."""

import asyncio
import unicodedata
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from threading import BoundedSemaphore
from typing import TYPE_CHECKING, Annotated, TypeVar

from pydantic import Field

from pitbird.errors import TooManyError

if TYPE_CHECKING:
    from argon2 import PasswordHasher

Returned = TypeVar("Returned")

SHORTEST, LONGEST = 12, 1024
MOST_WAITING = 32

_thread = ThreadPoolExecutor(1, "password")
_places = BoundedSemaphore(MOST_WAITING)

Password = Annotated[str, Field(max_length=LONGEST)]
NewPassword = Annotated[str, Field(min_length=SHORTEST, max_length=LONGEST)]


async def hash_password(password: str) -> str:
    return await _in_turn(lambda: _hasher().hash(_as_bytes(password)))


async def is_right(password: str, stored: str | None) -> bool:
    """Takes as long when there is no account, or it has no password."""
    return await _in_turn(lambda: _verify(_as_bytes(password), stored))


async def _in_turn(work: Callable[[], Returned]) -> Returned:
    if not _places.acquire(blocking=False):
        raise TooManyError("Too many people are signing in. Try again in a moment.", retry_after=3)
    job = _thread.submit(work)
    job.add_done_callback(lambda _: _places.release())
    return await asyncio.wrap_future(job)


def _verify(password: bytes, stored: str | None) -> bool:
    from argon2.exceptions import VerifyMismatchError

    if stored is None:
        _hasher().hash(password)
        return False
    try:
        return _hasher().verify(stored, password)
    except VerifyMismatchError:
        return False


def _as_bytes(password: str) -> bytes:
    """Keyboards differ in how they spell an accent."""
    return unicodedata.normalize("NFKC", password).encode(errors="surrogatepass")


@cache
def _hasher() -> "PasswordHasher":
    from argon2 import PasswordHasher

    return PasswordHasher(time_cost=2, memory_cost=46 * 1024, parallelism=1)
