"""The project's events as Server-Sent Events."""

from collections.abc import AsyncIterator
from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Header, Query, Request, Response
from fastapi.responses import StreamingResponse
from fastapi.sse import KEEPALIVE_COMMENT, format_sse_event

from pitbird.api.calls import Caller, authenticate
from pitbird.errors import NotAllowedError, NotFoundError, UnavailableError
from pitbird.projects import events
from pitbird.projects.events import Stored
from pitbird.projects.streams import Stream
from pitbird.runs import following

router = APIRouter(tags=["events"])

_MEDIA_TYPE = "text/event-stream"
_RESPONSES: dict[int | str, dict[str, Any]] = {
    200: {"content": {_MEDIA_TYPE: {}}},
    204: {"description": "The run is over, and nothing is left to send."},
}


async def _stream(request: Request, call: Caller) -> AsyncIterator[Stream]:
    """A dependency, so that it is closed however the response ends."""
    with request.app.state.streams.open(call.scope, await call.read(events.last_number)) as stream:
        yield stream


@router.get("/api/events", response_class=StreamingResponse, responses=_RESPONSES)
async def follow_events(
    request: Request,
    call: Caller,
    stream: Annotated[Stream, Depends(_stream)],
    run: Annotated[str | None, Query(max_length=100, description="Only this run's events, from its start.")] = None,
    last_event_id: Annotated[int | None, Header(ge=0, lt=2**62)] = None,
) -> Response:
    async def is_allowed() -> bool:
        try:
            scope = await authenticate(request)
        except (NotAllowedError, NotFoundError, UnavailableError):
            return False
        return scope.project == call.scope.project and scope.may("event:view")

    follow = partial(stream.follow, is_allowed=is_allowed)
    if run is None:
        batches = follow(last_event_id)
    else:
        past = await call.read(following.past_of, run, last_event_id or 0)
        if past.is_over and not past.events:
            return Response(status_code=204)
        batches = following.to_its_end(run, past, follow)
    # nginx would otherwise hold events back until its buffer is full.
    return StreamingResponse(_on_the_wire(batches), media_type=_MEDIA_TYPE, headers={"X-Accel-Buffering": "no"})


async def _on_the_wire(batches: AsyncIterator[list[Stored]]) -> AsyncIterator[bytes]:
    async for batch in batches:
        lines = (format_sse_event(id=str(event.number), event=event.type, data_str=event.data) for event in batch)
        yield b"".join(lines) or KEEPALIVE_COMMENT
