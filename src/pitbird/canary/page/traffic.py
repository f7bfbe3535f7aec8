"""Follows a page's requests: which document it ended on, what is still awaited, and what did not arrive."""

import re
from time import monotonic
from typing import NamedTuple

from playwright.async_api import Frame, Page, Request, Response

from pitbird.canary.challenges import challenger
from pitbird.canary.target import Target

_CANCELLED = "net::ERR_ABORTED"
_OUR_NETWORK = re.compile(
    "ERR_(NETWORK_CHANGED|INTERNET_DISCONNECTED|INSUFFICIENT_RESOURCES|PROXY_|TUNNEL_|UNSAFE_PORT)"
)
# What holds up the load event, and what a page may go on to need. Streams and beacons are neither.
_ASSETS = frozenset({"document", "script", "stylesheet", "image", "font"})
_AWAITED = _ASSETS | {"xhr", "fetch"}


class Loss(NamedTuple):
    url: str
    kind: str
    cause: str
    is_our_fault: bool = False
    """A rate limit, a bot filter or this machine's network stood in the way."""


class Traffic:
    """Times are on the monotonic clock. Most fields start afresh when the page moves on to another document."""

    def __init__(self, page: Page, target: Target) -> None:
        self._page, self._target = page, target
        self._arriving: Response | None = None
        self._pending: set[Request] = set()
        self.document: Response | None = None
        self.navigation: Request | None = None
        """One that has been asked for and has not been answered."""
        self.failed_navigation: Loss | None = None
        self.losses: list[Loss] = []
        self.frame_urls: set[str] = set()
        self.loaded_at: float | None = None
        self.active_at = self.own_asset_at = monotonic()
        page.on("request", self._on_request)
        page.on("response", self._on_response)
        page.on("requestfinished", self._on_end)
        page.on("requestfailed", self._on_failure)
        page.on("framenavigated", self._on_commit)
        page.on("load", self._on_load)

    @property
    def is_idle(self) -> bool:
        return not self._pending

    @property
    def awaits_own_assets(self) -> bool:
        return any(map(self._is_own_asset, self._pending))

    def unanswered(self) -> list[Loss]:
        return [Loss(request.url, request.resource_type, "no answer") for request in self._pending]

    def _is_own_asset(self, request: Request) -> bool:
        return request.resource_type in _ASSETS and self._target.owns(request.url)

    def _is_main(self, request: Request) -> bool:
        return request.is_navigation_request() and request.frame == self._page.main_frame

    def _on_request(self, request: Request) -> None:
        if self._is_main(request):
            self.navigation = request
        # Chromium never reports the end of a worker's script that is held in a blob.
        if request.resource_type in _AWAITED and request.url.startswith("http"):
            self._pending.add(request)
            self.active_at = monotonic()

    def _on_response(self, response: Response) -> None:
        request, status = response.request, response.status
        if self._is_main(request):
            self._arriving = response
        elif status == 429 or challenger(status, response.headers.get):
            self.losses.append(Loss(request.url, request.resource_type, f"status {status}", is_our_fault=True))
        elif status >= 400:
            self.losses.append(Loss(request.url, request.resource_type, f"status {status}"))
        elif request.resource_type == "script" and status == 200 and "html" in response.headers.get("content-type", ""):
            self.losses.append(Loss(request.url, "script", "it is an HTML page, not a script"))

    def _on_end(self, request: Request) -> None:
        if request in self._pending:
            self._pending.remove(request)
            self.active_at = monotonic()
            if self._is_own_asset(request):
                self.own_asset_at = self.active_at

    def _on_failure(self, request: Request) -> None:
        self._on_end(request)
        cause = request.failure or "failed"
        if request == self.navigation:
            self.navigation = self._arriving = None
        if cause == _CANCELLED:
            return
        loss = Loss(request.url, request.resource_type, cause, bool(_OUR_NETWORK.search(cause)))
        if self._is_main(request):
            self.failed_navigation = loss
        else:
            self.losses.append(loss)

    def _on_commit(self, frame: Frame) -> None:
        if frame != self._page.main_frame:
            self.frame_urls.add(frame.url)
        elif self._arriving:
            self.document, self._arriving, self.navigation, self.loaded_at = self._arriving, None, None, None
            self._pending &= {self.document.request}
            self.losses.clear()

    def _on_load(self, page: Page) -> None:
        self.loaded_at = monotonic()
