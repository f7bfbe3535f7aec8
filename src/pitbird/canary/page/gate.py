"""Adds the target's headers to the browser's requests.

It speaks the DevTools protocol, since headers set through Playwright's routes follow redirects to any origin.
"""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

from playwright.async_api import Browser, CDPSession

from pitbird.canary.target import Target
from pitbird.egress.network import Network
from pitbird.egress.urls import parse_url
from pitbird.reasons import Failure

Event = dict[str, Any]


@asynccontextmanager
async def open_gate(browser: Browser, target: Target, network: Network) -> AsyncIterator[None]:
    """On the whole browser, so that frames and workers pass through it too."""
    session = await browser.new_browser_cdp_session()
    gate = _Gate(session, target, network)
    session.on("Fetch.requestPaused", gate.on_request)
    session.on("Fetch.authRequired", gate.on_password_prompt)
    if target.headers:
        await session.send("Fetch.enable", {"handleAuthRequests": True})
    yield
    await session.detach()  # This raises if the browser has died meanwhile, so that nothing seen is believed.


class _Gate:
    def __init__(self, session: CDPSession, target: Target, network: Network) -> None:
        self._session = session
        self._target = target
        self._network = network
        self._asked_for_password: set[str] = set()

    async def on_request(self, event: Event) -> None:
        target, answer = self._target, {"requestId": event["requestId"]}
        if event["request"]["url"].startswith(target.url.origin.text + "/"):
            given = {name.lower() for name, _ in target.headers}
            own = {name.lower(): value for name, value in event["request"]["headers"].items()}
            jar = f"; {own['cookie']}" if "cookie" in own else ""
            headers = [header for header in event["request"]["headers"].items() if header[0].lower() not in given]
            headers += [(name, value + jar * (name.lower() == "cookie")) for name, value in target.headers]
            answer["headers"] = [{"name": name, "value": value} for name, value in headers]
        await self._answer("Fetch.continueRequest", answer)

    async def on_password_prompt(self, event: Event) -> None:
        """Chromium gives a prompt to one listener only, and while this gate is open that is not Playwright."""
        answer, request = {"response": "CancelAuth"}, event["requestId"]
        if event["authChallenge"]["source"] == "Proxy" and request not in self._asked_for_password:
            self._asked_for_password.add(request)
            with suppress(Failure, ValueError):
                proxy = self._network.proxy_for(parse_url(event["request"]["url"]).origin)
                if proxy and proxy.credentials:
                    user, password = proxy.credentials
                    answer = {"response": "ProvideCredentials", "username": user, "password": password}
        await self._answer("Fetch.continueWithAuth", {"requestId": request, "authChallengeResponse": answer})

    async def _answer(self, method: str, answer: Event) -> None:
        # The request, the page or the driver may be gone, and the last of these raises a bare Exception.
        with suppress(Exception):
            await self._session.send(method, answer)
