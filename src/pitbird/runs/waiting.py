"""Waits for a run to end."""

import asyncio
from contextlib import suppress

from pitbird.accounts.scope import Scope
from pitbird.db.database import Database
from pitbird.projects import events
from pitbird.projects.streams import Streams
from pitbird.runs import service
from pitbird.runs.events import RunFinished
from pitbird.runs.views import ACTIVE, RunView


async def ended(db: Database, streams: Streams, scope: Scope, run_id: str, within: float) -> RunView:
    """The run as it stands after `within` seconds, or when the server stops, if it has not ended by then."""
    last = await db.read(events.last_number, scope)
    run = await db.read(service.get, scope, run_id)
    if run.state not in ACTIVE:
        return run
    with streams.open(scope, last) as stream, suppress(TimeoutError):
        async with asyncio.timeout(within):
            async for batch in stream.follow(last, _is_allowed):
                if any(event.run == run_id and event.type == RunFinished.type for event in batch):
                    break
    return await db.read(service.get, scope, run_id)


async def _is_allowed() -> bool:
    """It is one short request, which was authorised as it came."""
    return True
