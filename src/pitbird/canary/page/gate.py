"""Gives the browser what the HTTP engine has: the target's headers, this machine's CAs and its proxy.

It speaks the DevTools protocol, since headers set through Playwright's routes follow redirects to any origin.
"""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from typing import Any
from urllib.parse import urlsplit
from urllib.request import getproxies

from playwright.async_api import Browser, CDPSession, ProxySettings

from pitbird.canary.http_probe import HttpProbe
from pitbird.egress.messages import Request
from pitbird.egress.network import Network
from pitbird.egress.urls import Origin, Url, bracketed, parse_url
from pitbird.reasons import Failure

Event = dict[str, Any]

_THIS_MACHINE = "localhost,*.localhost,127.0.0.0/8,[::1]"


def proxy_settings(proxy: Url | None) -> ProxySettings | None:
    """Without credentials, which Playwright would also offer to any site that asks for a password."""
    if not proxy:
        return None
    scheme = proxy.origin.scheme.replace("socks5h", "socks5")
    return {
        "server": f"{scheme}://{bracketed(proxy.origin.host)}:{proxy.origin.port}",
        "bypass": ",".join(filter(None, [_THIS_MACHINE, getproxies().get("no")])),
    }


@asynccontextmanager
async def open_gate(browser: Browser, http: HttpProbe, network: Network) -> AsyncIterator[Mapping[str, str]]:
    """On the whole browser, so that frames and workers pass through it too.

    Gives the hosts whose certificates it has refused, with the errors: the page is only told that it was cancelled.
    """
    session = await browser.new_browser_cdp_session()
    gate = _Gate(session, http, network)
    session.on("Security.certificateError", gate.on_certificate_error)
    session.on("Fetch.requestPaused", gate.on_request)
    session.on("Fetch.authRequired", gate.on_password_prompt)
    await session.send("Security.enable")
    await session.send("Security.setOverrideCertificateErrors", {"override": True})
    if http.target.headers or network.has_proxies:
        await session.send("Fetch.enable", {"handleAuthRequests": True})
    yield gate.refused
    await session.detach()


class _Gate:
    def __init__(self, session: CDPSession, http: HttpProbe, network: Network) -> None:
        self._session = session
        self._http = http
        self._network = network
        self._trust: dict[Origin, asyncio.Task[bool]] = {}
        self._asked_for_password: set[str] = set()
        self.refused: dict[str, str] = {}

    async def on_request(self, event: Event) -> None:
        target, answer = self._http.target, {"requestId": event["requestId"]}
        if target.headers and event["request"]["url"].startswith(target.url.origin.text + "/"):
            given = {name.lower() for name, _ in target.headers}
            own = {name.lower(): value for name, value in event["request"]["headers"].items()}
            jar = f"; {own['cookie']}" if "cookie" in own else ""
            headers = [header for header in event["request"]["headers"].items() if header[0].lower() not in given]
            headers += [(name, value + jar * (name.lower() == "cookie")) for name, value in target.headers]
            answer["headers"] = [{"name": name, "value": value} for name, value in headers]
        await self._answer("Fetch.continueRequest", answer)

    async def on_password_prompt(self, event: Event) -> None:
        answer, request = {"response": "CancelAuth"}, event["requestId"]
        if event["authChallenge"]["source"] == "Proxy" and request not in self._asked_for_password:
            self._asked_for_password.add(request)
            with suppress(Failure, ValueError):
                proxy = self._network.proxy_for(parse_url(event["request"]["url"]).origin)
                if proxy and proxy.credentials:
                    user, password = proxy.credentials
                    answer = {"response": "ProvideCredentials", "username": user, "password": password}
        await self._answer("Fetch.continueWithAuth", {"requestId": request, "authChallengeResponse": answer})

    async def on_certificate_error(self, event: Event) -> None:
        """Chromium has a CA store of its own. An issuer that it does not know passes if this machine trusts it."""
        is_trusted = False
        with suppress(ValueError):
            if event["errorType"] == "ERR_CERT_AUTHORITY_INVALID":
                origin = parse_url(event["requestURL"].replace("wss://", "https://", 1)).origin
                if origin not in self._trust:
                    self._trust[origin] = asyncio.create_task(self._is_trusted_here(origin))
                is_trusted = await self._trust[origin]
        if not is_trusted:
            self.refused[urlsplit(event["requestURL"]).netloc] = f"net::{event['errorType']}"
        action = "continue" if is_trusted else "cancel"
        await self._answer("Security.handleCertificateError", {"eventId": event["eventId"], "action": action})

    async def _is_trusted_here(self, origin: Origin) -> bool:
        request = Request("HEAD", follow_redirects=False)
        try:
            await self._http.client.fetch(parse_url(origin.text), request, self._http.timeout / 3)
        except Failure:
            return False
        return True

    async def _answer(self, method: str, answer: Event) -> None:
        # The request, the page or the driver may be gone, and the last of these raises a bare Exception.
        with suppress(Exception):
            await self._session.send(method, answer)
