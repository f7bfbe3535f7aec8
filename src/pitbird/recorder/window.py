"""Opens the window, and waits until the person closes it or a signal comes."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from playwright.async_api import BrowserContext, Error

from pitbird.browser.pool import BrowserPool
from pitbird.browser.visitor import visitor_options
from pitbird.egress.network import Network
from pitbird.egress.urls import parse_url
from pitbird.errors import CannotTellError
from pitbird.reasons import Failure, Reason
from pitbird.recorder.recording import Recording
from pitbird.recorder.session import Session
from pitbird.signals import ending_signals

_CLOSE_WITHIN_S = 15


async def record(url: str, *, insecure: bool, on_ready: Callable[[], None], keep: Callable[[Recording], None]) -> int:
    """Calls `keep` before the browser is closed, which may hang. Returns the signal that ended it, or 0."""
    stopped: asyncio.Future[int] = asyncio.get_running_loop().create_future()
    for number in ending_signals():
        stopped.get_loop().add_signal_handler(number, _note, stopped, number)
    pool, recording = BrowserPool(headed=True), Recording(url)
    try:
        async with pool.context(**visitor_options(parse_url(url), Network(), insecure=insecure)) as context:
            await _watch(context, recording, stopped, on_ready)
            keep(recording)
    except Failure as failure:
        message = failure.message.replace("set `insecure`", "pass --insecure")
        message = message if failure.reason is Reason.NO_BROWSER else f"Nothing was recorded: {message}."
        raise CannotTellError(message, code=failure.reason) from None
    except Error:
        raise CannotTellError("The browser ended before the first page.", code=Reason.NO_BROWSER) from None
    finally:
        with suppress(TimeoutError):
            await asyncio.wait_for(pool.close(), _CLOSE_WITHIN_S)
    return stopped.result() if stopped.done() else 0


def _note(stopped: asyncio.Future[int], number: int) -> None:
    if not stopped.done():
        stopped.set_result(number)


async def _watch(
    context: BrowserContext, recording: Recording, stopped: asyncio.Future[int], on_ready: Callable[[], None]
) -> None:
    session = Session(context, recording)

    async def until_closed() -> None:
        await session.open()
        on_ready()
        await session.ended.wait()

    watching = asyncio.create_task(until_closed())
    either: list[asyncio.Future[Any]] = [watching, stopped]
    await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
    if not watching.cancel():
        watching.result()
    await session.finish()
