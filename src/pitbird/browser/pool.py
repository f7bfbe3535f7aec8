"""A warm browser that gives each run a new context, and a bounded number of them at once."""

import asyncio
import os
from collections.abc import AsyncIterator, Awaitable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pitbird.browser.find import INSTALL_HINT, find_browser, missing_browser
from pitbird.reasons import Failure, Reason

if TYPE_CHECKING:
    from tempfile import TemporaryDirectory

    from playwright.async_api import Browser, BrowserContext, Playwright

_ANSWER_WITHIN_S = 10


async def is_alive(context: "BrowserContext") -> bool:
    """Asks the browser itself, not a page: `is_connected` stays true when Playwright's own process has died."""
    return await _completes(context.cookies())


async def _completes(call: Awaitable[object]) -> bool:
    try:
        await asyncio.wait_for(call, _ANSWER_WITHIN_S)
    except Exception:  # Playwright raises a bare Exception once its process is gone.
        return False
    return True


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
        async with self._slots:
            browser, context = await self._running_browser(), None
            try:
                context = await browser.new_context(**options)
                yield context
            except Exception:
                if context and await is_alive(context):
                    raise
                raise Failure(Reason.NO_BROWSER, "the browser ended during the run") from None
            finally:
                # A browser that cannot close a context would keep its processes for good. The next run replaces it.
                if not (context and await _completes(context.close())) and browser is self._browser:
                    self._browser = None

    async def close(self) -> None:
        """Stopping Playwright ends its browser too."""
        playwright, self._playwright, self._browser = self._playwright, None, None
        if playwright:
            await _completes(playwright.stop())
        if self._home:
            self._home.cleanup()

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
        try:
            make_home(Path(self._home.name), cas)
        except OSError:  # A Chromium that does not use NSS. Sites with public certificates must still work.
            return {**os.environ}
        return {"XAUTHORITY": str(Path.home() / ".Xauthority"), **os.environ, "HOME": self._home.name}
