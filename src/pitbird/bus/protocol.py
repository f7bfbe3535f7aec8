"""What every bus offers."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from typing import Generic, NoReturn, Protocol, TypeVar

Message = TypeVar("Message")


@dataclass(frozen=True, slots=True)
class Lane(Generic[Message]):
    """A queue of its own, so that no kind of work waits behind another."""

    name: str
    message: type[Message]
    """Plain data, which pydantic could turn into JSON and back."""
    capacity: int = 1000


class Bell:
    """Remembers a signal that came while its listener was busy."""

    def __init__(self) -> None:
        self._rung = asyncio.Event()

    def ring(self) -> None:
        self._rung.set()

    async def wait(self, at_most: float) -> bool:
        """Whether it rang. Signals can be lost, so a listener looks for itself after `at_most` seconds."""
        with suppress(TimeoutError):
            async with asyncio.timeout(at_most):
                await self._rung.wait()
        return self.has_rung()

    def has_rung(self) -> bool:
        """Since it was last asked."""
        has_rung = self._rung.is_set()
        self._rung.clear()
        return has_rung


class Bus(Protocol):
    async def publish(self, lane: Lane[Message], message: Message) -> None:
        """Waits while the lane is full."""

    async def consume(self, lane: Lane[Message], handle: Callable[[Message], Awaitable[None]]) -> NoReturn:
        """Takes messages one at a time; each goes to one consumer. If `handle` raises, its message comes again."""

    def signal(self, topic: str) -> None:
        """Rings every listener of the topic. Any thread may call it."""

    def listen(self, topic: str) -> AbstractContextManager[Bell]: ...
