"""Loads the target in one page, waits for as long as it may still change for the worse or better, and takes stock."""

import asyncio
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from time import monotonic
from typing import Any, NamedTuple

from playwright.async_api import Error, Page, Response

from pitbird.canary.challenges import HTML_READ, challenger
from pitbird.canary.evidence import Message, Observation, is_page
from pitbird.canary.http_probe import HttpProbe, certificate_warning
from pitbird.canary.page.console import Console
from pitbird.canary.page.rendering import Look, caught_crash, named, why_blank
from pitbird.canary.page.traffic import Traffic
from pitbird.egress.certificates import Certificate
from pitbird.egress.network import lateness
from pitbird.egress.urls import parse_url
from pitbird.reasons import Failure, Reason

_LOOK = Path(__file__).with_name("look.js").read_text(encoding="utf-8")
_ROOTS = Path(__file__).with_name("roots.js")
_POLL_S = 0.1
_QUIET_S = 0.5
_ANSWER_S = 5.0
_SHORTEST_HIDDEN = 6
_REFRESHES = 3


class Patience(NamedTuple):
    """Seconds for which a page is watched once it has loaded."""

    idle_s: float = 2.5
    """It shows something and asks for nothing more, but may yet throw or redirect."""
    busy_s: float = 5.0
    """It shows something, and never stops asking."""
    blank_s: float = 10.0
    """It shows nothing yet, and nothing has gone wrong that would explain it."""


class Visit:
    def __init__(self, page: Page, http: HttpProbe, patience: Patience) -> None:
        self._page, self._http, self._target, self._patience = page, http, http.target, patience
        self._traffic = Traffic(page, self._target)
        self._console = Console(page, self._traffic, self._target)
        self._look = Look()
        self._loads: dict[str, dict[Response, float]] = {}
        self._synchronous_url: str | None = None
        self._has_looked = self._has_crashed = False
        self._started = self._answered_at = self._empty_at = self._document_at = monotonic()
        page.on("crash", self._on_crash)

    async def observe(self) -> Observation:
        """Raises a Failure if the page's process dies, or if pitbird itself is held up."""
        self._session = await self._page.context.new_cdp_session(self._page)
        await self._console.listen(self._session)
        self._session.on("Network.requestWillBeSent", self._on_request)
        await self._session.send("Network.enable", {"maxTotalBufferSize": 0})
        await self._page.add_init_script(path=_ROOTS)
        self._started, timeout = monotonic(), self._http.timeout
        with suppress(TimeoutError):
            async with asyncio.timeout(timeout):
                with suppress(Error):  # What went wrong is in the traffic.
                    await self._page.goto(self._target.url.text + self._target.url.fragment, wait_until="commit")
                await self._settle()
        if late := lateness(timeout, monotonic() - self._started):
            raise late
        if self._has_crashed or self._page.is_closed():
            raise Failure(Reason.NO_BROWSER, "the browser ended during the check")
        traffic = self._traffic
        if traffic.document and not traffic.failed_navigation and not traffic.navigation:
            seen = await self._take_stock(traffic.document)
        else:
            seen = await self._over_http()
        return replace(seen, picture=await self._picture()) if traffic.document and not self._hangs else seen

    @property
    def _hangs(self) -> bool:
        return monotonic() - self._answered_at > self._http.timeout / 2

    def _on_crash(self, page: Page) -> None:
        self._has_crashed = True

    def _on_request(self, event: dict[str, Any]) -> None:
        """Chromium gives its highest priority to an XHR only if that is synchronous."""
        if event.get("type") == "XHR" and event["request"]["initialPriority"] == "VeryHigh":
            self._synchronous_url = event["request"]["url"]

    async def _settle(self) -> None:
        traffic, document = self._traffic, None
        while traffic.document and not (traffic.failed_navigation or self._has_crashed or self._page.is_closed()):
            if document is not traffic.document:
                document, self._has_looked = traffic.document, False
                self._document_at = self._answered_at = monotonic()
            with suppress(Error):  # It is between two documents, or has broken what `look.js` needs.
                look = Look(**await self._page.evaluate(_LOOK))
                if document is traffic.document:
                    self._note(look, document)
                    if self._has_settled(document):
                        return
            self._answered_at = monotonic()
            await asyncio.sleep(_POLL_S)

    def _note(self, look: Look, document: Response) -> None:
        self._look, self._has_looked, self._answered_at = look, True, monotonic()
        if not look.has_content and self._must_show(document):
            self._empty_at = self._answered_at
        elif self._traffic.loaded_at:
            self._loads.setdefault(document.url, {}).setdefault(document, self._seconds())

    def _first_of_many_loads(self, document: Response) -> float | None:
        """The time of a page that keeps refreshing itself, and so would never be seen at rest."""
        loads = list(self._loads.get(document.url, {}).values())
        return loads[0] if len(loads) >= _REFRESHES else None

    def _must_show(self, document: Response) -> bool:
        return document.status == 200 and is_page(parse_url(document.url), document.headers.get("content-type", ""))

    def _has_settled(self, document: Response) -> bool:
        traffic, patience, now = self._traffic, self._patience, monotonic()
        if traffic.navigation or (traffic.awaits_own_assets and not traffic.loaded_at):
            return False
        if self._first_of_many_loads(document):
            return True
        is_quiet = traffic.is_idle and now - traffic.active_at >= min(_QUIET_S, patience.idle_s)
        since_load = now - (traffic.loaded_at or max(self._document_at, traffic.own_asset_at))
        # Beside a header or a cookie banner, an app that has logged an error gets a blank page's time to appear.
        is_in_doubt = self._look.is_unmounted and caught_crash(self._console.errors, self._target)
        if (self._look.has_content and not is_in_doubt) or not self._must_show(document):
            awaited = patience.idle_s if is_quiet else patience.busy_s
            return min(since_load, now - self._empty_at) >= awaited
        is_explained = self._console.has_exception or any(
            loss.kind == "script" and self._target.owns(loss.url) for loss in traffic.losses
        )
        return is_quiet and since_load >= (patience.idle_s if is_explained else patience.blank_s)

    def _seconds(self) -> float:
        """Until the page had loaded and showed something. Another host's asset that hangs is not waited for."""
        traffic = self._traffic
        loaded_at = traffic.loaded_at or (monotonic() if traffic.awaits_own_assets else traffic.own_asset_at)
        return max(loaded_at, self._empty_at if self._look.has_content else 0) - self._started

    async def _take_stock(self, document: Response) -> Observation:
        traffic, target, look = self._traffic, self._target, self._look
        url = parse_url(self._page.url if self._page.url.startswith("http") else document.url)
        seen = Observation(document.status, url, self._first_of_many_loads(document) or self._seconds())
        if self._hangs and (cause := await self._why_frozen()):
            return replace(seen, blank=f"the page hangs: {cause}", messages=self._messages())
        if self._hangs:
            return replace(seen, obstacle="the browser was too busy to say what it shows", messages=self._messages())
        if not self._has_looked:
            return replace(seen, obstacle="what the page shows could not be read", messages=self._messages())
        # A script that is still awaited is to blame only if there is nothing to see without it.
        losses = traffic.losses + ([] if look.has_content and traffic.loaded_at else traffic.unanswered())
        # An exception explains a blank page better than, say, the 401 that every new visitor gets.
        suspects = [loss for loss in losses if loss.kind == "script" or not self._console.has_exception]
        blank = why_blank(look, suspects, self._console.errors, target) if self._must_show(document) else None
        kept_out = [loss for loss in losses if loss.is_our_fault]
        if not (blank or self._console.has_exception or look.is_loading):
            kept_out = [loss for loss in kept_out if loss.kind in ("script", "stylesheet") and target.owns(loss.url)]
        if kept_out:
            return replace(seen, obstacle=f"the browser was kept from a part of the page: {named(kept_out, target)}")
        still_loading = "the page shows only that it is loading" if look.is_loading and not blank else None
        return replace(
            seen,
            blank=blank,
            messages=self._messages(),
            challenger=challenger(document.status, document.headers.get, await self._html()),
            caveat=still_loading or certificate_warning(await _certificates(document)),
        )

    async def _why_frozen(self) -> str | None:
        """Asking for metrics interrupts a script, but waits behind other work, such as decoding on a busy machine."""
        with suppress(Error, TimeoutError):
            await asyncio.wait_for(self._session.send("Performance.getMetrics"), _ANSWER_S)
            try:
                await asyncio.wait_for(self._page.evaluate("0"), _QUIET_S)
            except TimeoutError:
                return "a script of it never ends"
            return None
        awaited = [loss for loss in self._traffic.unanswered() if loss.url == self._synchronous_url]
        return f"it waits for a synchronous request: {named(awaited[:1], self._target)}" if awaited else None

    async def _html(self) -> str:
        with suppress(Error, TimeoutError):
            async with asyncio.timeout(_ANSWER_S):
                return str(await self._page.evaluate(f"document.documentElement.outerHTML.slice(0, {HTML_READ})"))
        return ""

    def _messages(self) -> tuple[Message, ...]:
        return tuple(self._console.messages(self._look.icons))

    async def _over_http(self) -> Observation:
        """The browser has no document: a download, an answer with no content, or a failure for HTTP to explain."""
        traffic = self._traffic
        failed = traffic.failed_navigation or traffic.navigation
        went_on = failed.url if failed and traffic.document and failed.url.startswith("http") else None
        seen = await self._http.observe(parse_url(went_on) if went_on else None)
        if seen.is_page:
            cause = traffic.failed_navigation.cause if traffic.failed_navigation else "no answer"
            return replace(seen, obstacle=f"the browser could not load the page ({cause}), although HTTP could")
        return seen

    async def _picture(self) -> bytes | None:
        secrets = [secret for secret in self._target.secrets if len(secret) >= _SHORTEST_HIDDEN]
        with suppress(Error, TimeoutError):
            async with asyncio.timeout(_ANSWER_S):
                frames = self._page.frames if secrets else []
                hidden = [frame.get_by_text(secret) for frame in frames for secret in secrets]
                hidden += [frame.locator("input, textarea") for frame in frames]  # A field's value is not its text.
                return await self._page.screenshot(mask=hidden, mask_color="#444", caret="initial")
        return None


async def _certificates(document: Response) -> list[Certificate]:
    details = await document.security_details()
    if not details or not (starts_at := details.get("validFrom")) or not (ends_at := details.get("validTo")):
        return []
    return [Certificate(parse_url(document.url).origin.host, starts_at, ends_at)]
