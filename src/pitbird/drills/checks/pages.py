"""A browser whose traffic is recorded in memory, and can be given to it again with no way out to the network.

It uses the DevTools protocol on the whole browser, since Playwright's own routes let a redirect's next request pass.
"""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

from playwright.async_api import BrowserContext, CDPSession, Error

from pitbird.browser.pool import BrowserPool
from pitbird.egress.proxy import Proxy

CALLS = ("XHR", "Fetch")
_STREAMS = ("EventSource", "Media")
_LOOK_WITHIN_S = 5
_LANDMARKS = """() => [...document.querySelectorAll('*')].filter(one => one.checkVisibility()).flatMap(one => {
    const roles = {H1: 'heading', H2: 'heading', H3: 'heading', BUTTON: 'button', A: 'link',
                   FORM: 'form', NAV: 'navigation', MAIN: 'main'};
    const role = one.getAttribute('role') || roles[one.tagName];
    const name = ['heading', 'button', 'link'].includes(role) && one.textContent.trim().slice(0, 80);
    return [['test_id', one.dataset?.testid], ['role', role], [role, name]].filter(pair => pair[1]);
})"""

Route = tuple[str, str]
"""A method, and a URL without its query."""


@dataclass(frozen=True, slots=True)
class Answer:
    route: Route
    url: str = field(repr=False)
    type: str
    status: int
    headers: list[dict[str, str]] = field(repr=False)
    body: str = field(repr=False)
    """In base64."""


@dataclass(slots=True)
class Recording:
    answers: list[Answer] = field(default_factory=list)

    async def handle(self, session: CDPSession, paused: dict[str, Any]) -> None:
        request, status = {"requestId": paused["requestId"]}, paused.get("responseStatusCode")
        headers = paused.get("responseHeaders", [])
        is_stream = paused["resourceType"] in _STREAMS or any("event-stream" in one["value"] for one in headers)
        if status and not is_stream:
            body = ""
            with suppress(Error):  # A redirect has none.
                body = (await session.send("Fetch.getResponseBody", request))["body"]
            url = paused["request"]["url"]
            self.answers.append(Answer(_route(paused), url, paused["resourceType"], status, headers, body))
        await session.send("Fetch.continueRequest", request)


@dataclass(slots=True)
class Replay:
    recording: Recording
    failing: dict[Route, int]
    """The status that each of these routes answers instead."""
    strays: set[Route] = field(default_factory=set)
    """Pages, scripts and data that were asked for, but never recorded."""
    landmarks: list[tuple[str, str]] = field(default_factory=list)
    """What the last page showed. It holds the page's own words."""
    _asked: Counter[object] = field(default_factory=Counter)

    async def handle(self, session: CDPSession, paused: dict[str, Any]) -> None:
        request, route, kind = {"requestId": paused["requestId"]}, _route(paused), paused["resourceType"]
        if not (answer := self._next_answer(route, paused["request"]["url"])):
            if kind == "Document" or (route[0] == "GET" and kind in ("Script", *CALLS)):
                self.strays.add(route)
            await session.send("Fetch.failRequest", request | {"errorReason": "Failed"})
            return
        status, body = (self.failing[route], "") if route in self.failing else (answer.status, answer.body)
        headers = [one for one in answer.headers if one["name"].lower() not in ("content-encoding", "content-length")]
        reply = {"responseCode": status, "responsePhrase": "Replayed", "responseHeaders": headers, "body": body}
        await session.send("Fetch.fulfillRequest", request | reply)

    def _next_answer(self, route: Route, url: str) -> Answer | None:
        """In the recorded order, and then the last again. A query may hold a time or a nonce."""
        alike = [answer for answer in self.recording.answers if answer.route == route]
        same = [answer for answer in alike if answer.url == url]
        key, answers = ((route, url), same) if same else (route, alike)
        self._asked[key] += 1
        return answers[min(self._asked[key], len(answers)) - 1] if answers else None


class TapedBrowsers(BrowserPool):
    """Lends the real pool's contexts. No other may be open meanwhile, as the whole browser's traffic is taken."""

    def __init__(self, real: BrowserPool, tape: Recording | Replay) -> None:
        self._real, self._tape = real, tape

    @asynccontextmanager
    async def context(self, through: Proxy | None = None, **options: Any) -> AsyncIterator[BrowserContext]:
        tape = self._tape
        async with AsyncExitStack() as stack:
            if isinstance(tape, Replay):  # For what cannot be intercepted, such as a WebSocket.
                wall = await asyncio.start_server(lambda _, writer: writer.close(), "127.0.0.1", 0)
                stack.callback(wall.close)
                address = f"http://127.0.0.1:{wall.sockets[0].getsockname()[1]}"
                options["proxy"] = {"server": address, "bypass": "<-loopback>"}
            context = await stack.enter_async_context(self._real.context(through, **options))
            await self._intercept(context, stack)
            yield context
            if isinstance(tape, Replay) and context.pages:
                with suppress(Error, TimeoutError):
                    seen = await asyncio.wait_for(context.pages[-1].evaluate(_LANDMARKS), _LOOK_WITHIN_S)
                    tape.landmarks = list(dict.fromkeys(map(tuple, seen)))

    async def _intercept(self, context: BrowserContext, stack: AsyncExitStack) -> None:
        assert context.browser
        session = await context.browser.new_browser_cdp_session()

        async def handle(paused: dict[str, Any]) -> None:
            with suppress(Error):  # The page may have gone on without it.
                await self._tape.handle(session, paused)

        async def detach() -> None:
            with suppress(Error):
                await session.detach()

        stack.push_async_callback(detach)
        session.on("Fetch.requestPaused", handle)
        stage = "Request" if isinstance(self._tape, Replay) else "Response"
        await session.send("Fetch.enable", {"patterns": [{"requestStage": stage}]})


def _route(paused: dict[str, Any]) -> Route:
    return paused["request"]["method"], paused["request"]["url"].partition("?")[0]
