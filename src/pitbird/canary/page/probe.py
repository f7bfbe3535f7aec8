"""Keeps a browser for the length of a watch, and never blames the target for what happens to it."""

import asyncio
from contextlib import suppress
from dataclasses import replace
from typing import Any

from pitbird.browser.pool import BrowserPool
from pitbird.browser.visitor import visitor_options
from pitbird.canary.evidence import Observation
from pitbird.canary.http_probe import HttpProbe
from pitbird.canary.page.gate import open_gate
from pitbird.canary.page.visit import Patience, Visit
from pitbird.egress.network import Network
from pitbird.errors import InputError
from pitbird.reasons import Failure, Reason

_START_S = 60.0
_CLOSE_S = 3.0
_BROWSERS_OWN_HEADERS = ("host", "content-length", "transfer-encoding", "te", "trailer", "upgrade", "keep-alive")


class BrowserProbe:
    def __init__(self, http: HttpProbe, network: Network, patience: Patience | None = None) -> None:
        for name, _ in http.target.headers:
            if name.lower() in _BROWSERS_OWN_HEADERS or name.lower().startswith("proxy-"):
                raise InputError(f"A browser cannot send --header {name}. Add --no-browser.")
        self._http, self._network, self._patience = http, network, patience or Patience()
        self._pool = BrowserPool(size=1)

    async def start(self) -> None:
        """Raises a `no_browser` Failure."""
        asyncio.get_running_loop().set_exception_handler(_report_unless_abandoned)
        launch = asyncio.create_task(self._launch())
        try:
            await asyncio.shield(launch)
        except asyncio.CancelledError:
            # A driver that is abandoned while it starts cannot be stopped, and ends in a traceback.
            await asyncio.wait([launch], timeout=_CLOSE_S)
            raise
        except Exception as error:
            raise _as_failure(error) from None

    async def observe(self) -> Observation:
        """A browser that dies gets a second try. After that, HTTP says what it can."""
        if self._http.target.expects_redirect:
            return await self._http.observe()
        for _ in range(2):
            try:
                return await self._visit()
            except Exception as error:
                failure = _as_failure(error)
                await self.close()
        seen = await self._http.observe()
        return replace(seen, obstacle=seen.obstacle or failure.message)

    async def close(self) -> None:
        pool, self._pool = self._pool, BrowserPool(size=1)
        with suppress(Exception):
            await asyncio.wait_for(pool.close(), _CLOSE_S)

    async def _launch(self) -> None:
        async with asyncio.timeout(_START_S), self._pool.context():
            pass

    async def _visit(self) -> Observation:
        target = self._http.target
        async with (
            asyncio.timeout(_START_S + 2 * self._http.timeout),
            self._pool.context(**visitor_options(target.url, self._network), accept_downloads=False) as context,
        ):
            assert context.browser
            async with open_gate(context.browser, target, self._network):
                return await Visit(await context.new_page(), self._http, self._patience).observe()


def _report_unless_abandoned(loop: asyncio.AbstractEventLoop, problem: dict[str, Any]) -> None:
    """A cancelled check leaves calls to Playwright behind, whose failure asyncio would print as a traceback."""
    if "future" not in problem and "task" not in problem:
        loop.default_exception_handler(problem)


def _as_failure(error: Exception) -> Failure:
    """Playwright raises a bare Exception when its driver dies. Its texts may hold secrets, so none is repeated."""
    if isinstance(error, Failure):
        return error
    return Failure(Reason.NO_BROWSER, f"the browser stopped working ({type(error).__name__})")
