"""One run's events, from its start to its end."""

from collections.abc import AsyncIterator, Callable
from typing import NamedTuple

from pitbird.accounts.scope import Scope
from pitbird.db.database import Tx
from pitbird.projects import events
from pitbird.projects.events import Reset, Stored
from pitbird.runs import service
from pitbird.runs.events import RunFinished
from pitbird.runs.views import ACTIVE


class Past(NamedTuple):
    events: list[Stored]
    until: int
    """The project's last event at the time."""
    is_over: bool


def past_of(tx: Tx, scope: Scope, run_id: str, after: int) -> Past:
    is_over = service.get(tx, scope, run_id).state not in ACTIVE
    return Past(events.of_run(tx, scope, run_id, after), events.last_number(tx, scope), is_over)


async def to_its_end(
    run_id: str, past: Past, follow: Callable[[int], AsyncIterator[list[Stored]]]
) -> AsyncIterator[list[Stored]]:
    yield past.events
    if past.is_over:
        return
    async for batch in follow(past.until):
        own = [event for event in batch if event.run == run_id or event.type == Reset.type]
        if own or not batch:
            yield own
        if any(event.type == RunFinished.type for event in own):
            return
