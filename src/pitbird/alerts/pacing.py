"""Which channels are served next, and how long a failing one waits. Pure."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

from pitbird.notify.attempts import Attempt

GIVE_UP_AFTER_S = 86400
OVERTAKE_AFTER_S = 300
"""A delivery that has been refused for this long may be at fault itself, so a later one is tried."""
SUBSCRIBER = "subscriber"
"""The type of a queue that is no channel's, but that of one of a status page's many subscribers."""

_SHORTEST_PAUSE_S, _LONGEST_PAUSE_S = 1.0, 60.0
# The most attempts at once, in all and for one organisation. Each of Apprise's is a process.
_CONNECTIONS, _ROOMS_APART = (256, 32), {"apprise": (8, 4), SUBSCRIBER: (32, 8)}


class Queue(NamedTuple):
    organisation: str
    project: str
    channel: str
    type: str
    is_failing: bool


def pause_after(result: Attempt, failing_for: float) -> float:
    """Half as long as the channel has been failing, so the pauses grow by half each time."""
    return max(min(max(failing_for / 2, _SHORTEST_PAUSE_S), _LONGEST_PAUSE_S), result.retry_after or 0)


def next_to_serve(due: Sequence[Queue], busy: Collection[Queue]) -> list[Queue]:
    """`due` has the longest waiting first. Organisations take turns, the least busy one first."""
    taken = {(queue.project, queue.channel) for queue in busy}
    used = Counter(room for queue in busy for room, _ in _rooms_of(queue))
    places, turns = Counter(queue.organisation for queue in busy), {}
    for queue in sorted(due, key=lambda queue: queue.is_failing):
        if (queue.project, queue.channel) not in taken:
            turns[queue] = places[queue.organisation]
            places[queue.organisation] += 1
    chosen = []
    for queue in sorted(turns, key=turns.__getitem__):
        rooms = _rooms_of(queue)
        if all(used[room] < size for room, size in rooms):
            used.update(room for room, _ in rooms)
            chosen.append(queue)
    return chosen


def _rooms_of(queue: Queue) -> list[tuple[tuple[object, ...], int]]:
    """Channels that are known to fail get half of each limit, so that those which work never wait for them."""
    sizes = _ROOMS_APART.get(queue.type, _CONNECTIONS)
    rooms: list[tuple[tuple[object, ...], int]] = [((sizes,), sizes[0]), ((sizes, queue.organisation), sizes[1])]
    return rooms + [(("failing", room), size // 2) for room, size in rooms if queue.is_failing]
