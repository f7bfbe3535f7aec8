"""What a flow's browser asked for, reduced to hosts, statuses and times."""

import re
import time
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import urlsplit

from playwright.async_api import BrowserContext, Error, Request, Response, WebError, WebSocket

from pitbird.egress.proxy import Proxy
from pitbird.egress.proxy_messages import place_of
from pitbird.egress.urls import is_address
from pitbird.reasons import Failure, Reason, Status

# How long a request is waited for before it is taken for a long poll, or for a tracker that hangs.
_OWN_PATIENCE_S, _OTHERS_PATIENCE_S = 15, 5
_DATA = ("xhr", "fetch")
_WATCHED = (*_DATA, "document", "script", "stylesheet")
_NOT_NEEDED_TO_WORK = ("image", "media", "font", "texttrack", "manifest", "ping", "prefetch", "cspviolationreport")
_STANDARD_ERRORS = (
    "TypeError",
    "ReferenceError",
    "SyntaxError",
    "RangeError",
    "EvalError",
    "URIError",
    "ChunkLoadError",
)
_TRUST_HINT = "has a certificate from a CA that is not trusted here; name it in SSL_CERT_FILE, or set `insecure`"
_NETWORK_ERRORS = (
    ("NAME_NOT_RESOLVED", Reason.DNS, "could not be resolved"),
    ("NAME_RESOLUTION|DNS_", Reason.RESOLVER, "could not be looked up by this machine"),
    ("PROXY|TUNNEL|SOCKS", Reason.PROXY, "could not be reached through the proxy"),
    ("INTERNET_DISCONNECTED|NETWORK_|INSUFFICIENT", Reason.LOCAL_NETWORK, "could not be dialled by this machine"),
    ("UNSAFE_PORT", Reason.INVALID, "is on a port that browsers refuse"),
    ("CERT_DATE", Reason.CERTIFICATE, "has a certificate that has expired or is not valid yet"),
    ("CERT_COMMON_NAME", Reason.CERTIFICATE, "has a certificate for another name"),
    ("CERT_AUTHORITY", Reason.CERTIFICATE, _TRUST_HINT),
    ("ERR_CERT", Reason.CERTIFICATE, "has a certificate that the browser refuses"),
    ("SSL", Reason.TLS, "failed the TLS handshake"),
    ("REDIRECT", Reason.REDIRECT, "redirects in a loop, or to where a browser will not go"),
    ("TIMED_OUT", Reason.TIMEOUT, "did not answer"),
    ("REFUSED|UNREACHABLE|CONNECTION_FAILED", Reason.CONNECT, "refused the connection, or is unreachable"),
    ("AUTH_CREDENTIALS", Reason.STATUS, "answered 401"),
    ("", Reason.PROTOCOL, "gave an empty, cut or invalid answer"),
)


def host_of(url: str) -> str:
    return urlsplit(url).hostname or ""


def _domain(host: str) -> str:
    return host if is_address(host) else ".".join(host.split(".")[-2:])


@dataclass(slots=True, eq=False)
class Exchange:
    request: Request
    type: str
    host: str
    is_page: bool
    is_own: bool
    """Whether it goes to a host that the flow has visited or named, or to a sibling of one."""
    started: float
    position: int
    """For a script, which of its page's scripts it is."""
    status: int | None = None
    """0 if it failed without one."""

    def is_awaited(self, now: float) -> bool:
        with suppress(Error):  # A worker's request has no frame, and a pop-up's first has none yet.
            if self.request.frame.is_detached() or self.request.frame.page.is_closed():
                return False
        return self.is_page or now - self.started < (_OWN_PATIENCE_S if self.is_own else _OTHERS_PATIENCE_S)

    @property
    def is_submission(self) -> bool:
        return self.request.method != "GET"

    @property
    def failed(self) -> bool:
        return self.status is not None and not 0 < self.status < 400

    @property
    def answer(self) -> str:
        return f"answered {self.status}" if self.status else "could not be loaded"


class Traffic:
    def __init__(self, context: BrowserContext, own_hosts: set[str], proxy: Proxy | None = None) -> None:
        self.hosts: list[str] = []
        """The chain of hosts that pages were loaded from."""
        self.documents = 0
        self.page: Exchange | None = None
        """The latest page that answered."""
        self.unreachable: Failure | None = None
        """Why the latest page did not load."""
        self.withheld: Failure | None = None
        """The first thing that a page may have needed, and that our proxy would not or could not fetch."""
        self.since_action: list[Exchange] = []
        self.waits: list[tuple[float, float]] = []
        """When servers kept a page waiting, in seconds since the epoch, as the browser's network process saw it."""
        self.own_hosts = own_hosts
        self._proxy = proxy
        self._pending: dict[Request, Exchange] = {}
        self._scripts: list[Exchange] = []
        self._thrown: str | None = None
        self._address = ""
        context.on("request", self._on_request)
        context.on("response", self._on_response)
        context.on("requestfinished", self._on_end)
        context.on("requestfailed", self._on_failure)
        context.on("weberror", self._on_error)
        if proxy:
            context.on("page", lambda page: page.on("websocket", self._on_websocket))

    def pending(self) -> list[Exchange]:
        now = time.monotonic()
        return [exchange for exchange in self._pending.values() if exchange.is_awaited(now)]

    def stalled_lookup(self) -> Failure | None:
        """Whether a page, or a script of its own, is waiting for our resolver and not for its server."""
        hosts = (one.host for one in self.pending() if one.is_page or (one.is_own and one.type == "script"))
        return next(filter(None, map(self._proxy.stalled_lookup, hosts)), None) if self._proxy else None

    def pass_through(self, host: str) -> None:
        if host and self.hosts[-1:] != [host]:
            self.hosts.append(host)
            self.own_hosts.add(host)

    def broken_script(self) -> str | None:
        """Names a script by its host and position, and an error by its standard type: paths and texts are private."""
        if failed := sorted((one for one in self._scripts if one.failed), key=lambda one: not one.is_own):
            return f"the page's script {failed[0].position}, from {failed[0].host}, {failed[0].answer}"
        return self._thrown and f"a script of the page threw {self._thrown}"

    def failed_call(self) -> str | None:
        failed = (one for one in self.since_action if one.type in _DATA and one.is_own and one.failed)
        return next((f"a request to {one.host} {one.answer}" for one in failed), None)

    def _on_request(self, request: Request) -> None:
        if request.resource_type not in _WATCHED or not request.url.startswith("http"):
            return
        # A worker's script, which is told by this, may never be reported as finished.
        if request.resource_type == "script" and "user-agent" not in request.headers:
            return
        host, is_page = host_of(request.url), _loads_a_page(request)
        if is_page:
            self.pass_through(host)
        is_own = self._is_own(host)
        position = len(self._scripts) + 1
        exchange = Exchange(request, request.resource_type, host, is_page, is_own, time.monotonic(), position)
        self._pending[request] = exchange
        self.since_action.append(exchange)
        if exchange.type == "script":
            self._scripts.append(exchange)

    def _on_response(self, response: Response) -> None:
        request = response.request
        if not (exchange := self._pending.get(request)):
            return
        exchange.status = response.status
        if not exchange.is_page:
            return
        timing = request.timing
        phases = (timing["domainLookupStart"], timing["connectStart"], timing["requestStart"])
        began = next((phase for phase in phases if phase >= 0), 0)
        start = timing["startTime"] + began
        self.waits.append((start / 1000, max(start, timing["startTime"] + timing["responseStart"]) / 1000))
        if not 300 <= response.status < 400 and response.status != 204:
            self._begin_page(request, exchange)

    def _begin_page(self, request: Request, exchange: Exchange) -> None:
        address = re.split("[?#;]", request.url)[0]
        self.documents += address != self._address  # A reload is not another page.
        self.page, self._address, self.unreachable, self._thrown = exchange, address, None, None
        # The browser does not report the end of every request of a page that it has left.
        self._pending, self._scripts = {request: exchange}, []

    def _on_end(self, request: Request) -> None:
        self._pending.pop(request, None)

    def _on_failure(self, request: Request) -> None:
        exchange, code = self._pending.pop(request, None), request.failure or ""
        if request.resource_type not in _NOT_NEEDED_TO_WORK and not (exchange and exchange.is_page):
            self._note_withheld(request.url)
        if not exchange or exchange.failed or "ERR_ABORTED" in code:
            return
        exchange.status = 0
        if exchange.is_page:
            reason, words = next(row[1:] for row in _NETWORK_ERRORS if re.search(row[0], code))
            self.unreachable = self._failure_at_proxy(request.url) or Failure(reason, f"{exchange.host} {words}")

    def _on_websocket(self, socket: WebSocket) -> None:
        socket.on("socketerror", lambda _: self._note_withheld(socket.url))

    def _note_withheld(self, url: str) -> None:
        failure, host = self._failure_at_proxy(url), host_of(url)
        if not failure or failure.reason.status is not Status.UNKNOWN:
            return
        # A tracker's broken DNS must not hide each of the app's own failures.
        if failure.reason is Reason.ADDRESS_REFUSED or self._is_own(host):
            self.withheld = self.withheld or Failure(failure.reason, f"{host}: {failure.message}")

    def _failure_at_proxy(self, url: str) -> Failure | None:
        with suppress(ValueError):
            return self._proxy.failures.get(place_of(url)) if self._proxy else None
        return None

    def _is_own(self, host: str) -> bool:
        return _domain(host) in map(_domain, self.own_hosts)

    def _on_error(self, error: WebError) -> None:
        name = error.error.name
        self._thrown = self._thrown or (f"a {name}" if name in _STANDARD_ERRORS else "an error")


def _loads_a_page(request: Request) -> bool:
    if not request.is_navigation_request():
        return False
    try:
        return request.frame.parent_frame is None
    except Error:  # A pop-up's first request comes before its frame.
        return True
