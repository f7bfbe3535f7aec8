"""A warm browser that gives each run a new context, and a bounded number of them at once."""

import asyncio
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pitbird.browser.find import INSTALL_HINT, find_browser, missing_browser
from pitbird.reasons import Failure, Reason

if TYPE_CHECKING:
    from tempfile import TemporaryDirectory

    from playwright.async_api import Browser, BrowserContext, Playwright

_CLOSE_TIMEOUT_S = 10


class BrowserPool:
    """Starts nothing, and does not even import Playwright, until the first context is asked for."""

    def __init__(self, *, size: int | None = None, headed: bool = False) -> None:
        self._headed = headed
        self._slots = asyncio.Semaphore(size or (1 if headed else min(os.cpu_count() or 1, 8)))
        self._starting = asyncio.Lock()
        self._playwright: Playwright | None = None
        self._browser: Browser | None = None
        self._home: TemporaryDirectory[str] | None = None

    @asynccontextmanager
    async def context(self, **options: Any) -> AsyncIterator["BrowserContext"]:
        """Waits for a free slot. Raises a `no_browser` Failure if there is no browser, or if it dies meanwhile."""
        from playwright.async_api import Error

        async with self._slots:
            browser, context = await self._running_browser(), None
            try:
                context = await browser.new_context(**options)
                yield context
            except (Error, Failure):
                if browser.is_connected():
                    raise
                raise Failure(Reason.NO_BROWSER, "the browser ended during the run") from None
            finally:
                if context:
                    await self._give_back(context, browser)

    async def close(self) -> None:
        """Stopping Playwright ends its browser too."""
        playwright, self._playwright, self._browser = self._playwright, None, None
        if playwright:
            await playwright.stop()
        if self._home:
            self._home.cleanup()

    async def _give_back(self, context: "BrowserContext", browser: "Browser") -> None:
        from playwright.async_api import Error

        try:
            await asyncio.wait_for(context.close(), _CLOSE_TIMEOUT_S)
        except Error:
            pass
        except TimeoutError:  # It would keep its processes for good, so the next run gets a new browser.
            if browser is self._browser:
                self._browser = None

    async def _running_browser(self) -> "Browser":
        async with self._starting:
            if not self._browser or not self._browser.is_connected():
                self._browser = await self._launch()
            return self._browser

    async def _launch(self) -> "Browser":
        from playwright.async_api import Error, async_playwright

        program = find_browser(headed=self._headed)
        if not program:
            raise Failure(Reason.NO_BROWSER, missing_browser())
        await self.close()
        self._playwright, environment = await asyncio.gather(
            async_playwright().start(), asyncio.to_thread(self._environment)
        )
        try:
            # pitbird handles signals itself, so that an interrupted run can still write its report.
            return await self._playwright.chromium.launch(
                executable_path=program,
                env=environment,
                headless=not self._headed,
                handle_sigint=False,
                handle_sigterm=False,
            )
        except Error:
            hint = "Showing it needs a display." if self._headed else INSTALL_HINT
            raise Failure(Reason.NO_BROWSER, f"The browser {program} did not start. {hint}") from None

    def _environment(self) -> dict[str, str | float | bool]:
        from tempfile import TemporaryDirectory

        from pitbird.browser.trust import make_home, private_cas

        if not (cas := private_cas()):
            return {**os.environ}
        self._home = TemporaryDirectory(prefix="pitbird-", ignore_cleanup_errors=True)
        make_home(Path(self._home.name), cas)
        return {"XAUTHORITY": str(Path.home() / ".Xauthority"), **os.environ, "HOME": self._home.name}
