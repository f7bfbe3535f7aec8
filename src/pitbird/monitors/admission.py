"""Which waiting checks start next. Groups take turns, and none may hold more places than it leaves free."""

from collections import Counter, deque
from collections.abc import Hashable
from typing import Generic, TypeVar

Work = TypeVar("Work")


class Admission(Generic[Work]):
    def __init__(self, room: int) -> None:
        self._free = room
        self._waiting: dict[Hashable, deque[Work]] = {}
        self._running: Counter[Hashable] = Counter()

    def __bool__(self) -> bool:
        return bool(self._waiting)

    def add(self, group: Hashable, work: Work) -> None:
        if group not in self._waiting:
            self._waiting[group] = deque()
        self._waiting[group].append(work)

    def admit(self, most: int) -> list[tuple[Hashable, Work]]:
        """The caller calls `leave` for each."""
        admitted: list[tuple[Hashable, Work]] = []
        share = max(1, most // max(1, len(self._waiting)))
        for group in list(self._waiting):
            if len(admitted) >= most:
                break
            queue = self._waiting.pop(group)
            count = max(0, min(share, len(queue), (self._free - self._running[group] + 1) // 2))
            admitted += [(group, queue.popleft()) for _ in range(count)]
            self._running[group] += count
            self._free -= count
            if queue:
                self._waiting[group] = queue
        return admitted

    def leave(self, group: Hashable) -> None:
        self._running[group] -= 1
        self._free += 1
