"""The HTTP engine: gets the answer that a new visitor's browser would get, within one deadline.

Redirects are followed here, since libcurl would take custom headers along to other origins.
"""

import re
from copy import copy
from time import monotonic
from types import TracebackType
from typing import Protocol, Self

import pycurl

from pitbird.egress.bundles import Bundles
from pitbird.egress.certificates import content_if_small
from pitbird.egress.grants import Tokens
from pitbird.egress.messages import Grant, Request, Response, basic_auth, header_in
from pitbird.egress.multi import Multi
from pitbird.egress.network import Network, timeout_failure
from pitbird.egress.stalls import StallMeter
from pitbird.egress.transfer import Transfer
from pitbird.egress.urls import Url, bracketed, follow, host_and_port
from pitbird.reasons import Failure, Reason

MAX_REDIRECTS = 20

Cookies = list[bytes]
"""A visitor's cookies, in libcurl's own format. Start with an empty list."""

_REDIRECTS = frozenset({301, 302, 303, 307, 308})
_HEADERS_FOR_ANY_ORIGIN = frozenset({"accept", "accept-encoding", "accept-language", "content-type", "user-agent"})


class Watcher(Protocol):
    """Either method may raise a Failure."""

    def leaving(self, url: Url) -> None:
        """Before each request, a redirect's too."""

    def arrived(self, response: Response) -> None:
        """The last answer, before anything judges it."""


class HttpClient:
    """Make one inside the event loop, and keep it: its handles and its parsed CA file are what make a check cheap."""

    _watcher: Watcher | None = None

    def __init__(self, network: Network) -> None:
        self._network = network
        self._multi, self._bundles = Multi(), Bundles()
        self._stall_meter = StallMeter()
        self._idle: list[Transfer] = []
        self._tokens = Tokens(self.fetch)

    def watched_by(self, watcher: Watcher) -> Self:
        """A view of this client, which shares its handles."""
        view = copy(self)
        view._watcher = watcher
        return view

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, traceback: TracebackType | None) -> None:
        self._stall_meter.close()
        self._multi.close()
        self._bundles.close()

    async def fetch(
        self, url: Url, request: Request, timeout: float, cookies: Cookies | None = None, started: float | None = None
    ) -> Response:
        """Raises a Failure if there is no complete answer. `cookies` are sent, and updated in place.

        The timeout counts from `started`, a `monotonic` time, where several requests share it.
        """
        started, home = started or monotonic(), url.origin
        if cookies is None:
            cookies = []
        if request.grant:
            return await self._with_token(url, request, request.grant, timeout, cookies, started)
        if url.credentials and not any(name.lower() == "authorization" for name, _ in request.headers):
            request = request._replace(headers=(*request.headers, basic_auth(*url.credentials)))
        response = await self._hop(url, request, cookies, started, timeout)
        redirects = 0
        while response.status in _REDIRECTS and request.follow_redirects and (target := _target_of(response)):
            url = target
            if (redirects := redirects + 1) > MAX_REDIRECTS:
                raise Failure(Reason.REDIRECT, f"more than {MAX_REDIRECTS} redirects, the last to {url.text}")
            earlier, request = response, _after_redirect(request, response.status)
            sent = request if url.origin == home else _for_another_origin(request, url)
            response = await self._hop(url, sent, cookies, started, timeout)
            response.timings.add(earlier.timings)
            response.certificates += earlier.certificates
            response.redirects = redirects
        if self._watcher:
            self._watcher.arrived(response)
        return response

    async def _with_token(
        self, url: Url, request: Request, grant: Grant, timeout: float, cookies: Cookies, started: float
    ) -> Response:
        """A token may have been withdrawn before its end, so a 401 is tried once more, with a new one."""
        began, rejected, response = monotonic(), None, None
        for _ in range(2):
            token = await self._tokens.of(grant, request, timeout, rejected=rejected)
            if token == rejected:
                break
            waited, headers = monotonic() - began, (*request.headers, ("Authorization", f"Bearer {token}"))
            response = await self.fetch(
                url, request._replace(headers=headers, grant=None), timeout, cookies, started + waited
            )
            response.token, response.waited, rejected = token, waited, token
            if response.status != 401:
                break
        assert response
        if self._watcher:  # Again, now that it names its token.
            self._watcher.arrived(response)
        return response

    async def _hop(self, url: Url, request: Request, cookies: Cookies, started: float, timeout: float) -> Response:
        if self._watcher:
            self._watcher.leaving(url)
        if self._network.has_proxies and not request.proxy:
            request = request._replace(proxy=self._network.proxy_for(url.origin))
        pinned, dns_s = [], 0.0
        if not url.origin.is_address or request.proxy or self._network.policy or request.ip_family != "any":
            asked_at = monotonic()
            pinned = await self._pin(url, request, started + timeout - asked_at)
            dns_s = monotonic() - asked_at
        bundle = self._bundles.get(ca) if (ca := request.ca_file) and not content_if_small(ca) else None
        multi, transfer = bundle.multi if bundle else self._multi, self._idle.pop() if self._idle else Transfer()
        try:
            transfer.aim(url, request, pinned, cookies, max(0.0, started + timeout - monotonic()))
            if bundle:
                transfer.trust(bundle.path)
            error, detail = await multi.start(transfer.handle)
            if request.proxy and (failure := transfer.proxy_failure(url, request.proxy, error)):
                raise failure
            if not error and not _has_all_headers(transfer.header_lines):
                raise Failure(
                    Reason.PROTOCOL, f"{host_and_port(url.origin.host, url.origin.port)} broke off within the headers"
                )
            if not error or transfer.is_cut:
                return transfer.response(url, dns_s)
            if error == pycurl.E_OPERATION_TIMEDOUT:
                raise timeout_failure(transfer.awaited(url), timeout, monotonic() - started)
            if _ended_without_goodbye(error, detail, transfer.header_lines):
                return transfer.response(url, dns_s)
            if error != pycurl.E_BAD_CONTENT_ENCODING or not _is_no_compression(transfer.header_lines):
                raise transfer.failure(url, error, detail)
            if request.method != "GET" or not request.decode:
                raise Failure(Reason.UNSUPPORTED, "cannot read the body, whose Content-Encoding names no compression")
        finally:
            multi.stop(transfer.handle)
            cookies[:] = transfer.clear()
            self._idle.append(transfer)
        return await self._hop(url, request._replace(decode=False), cookies, started, timeout)

    async def _pin(self, url: Url, request: Request, timeout: float) -> list[str]:
        if request.proxy and self._network.policy:
            await self._vet_behind_proxy(url, timeout)
        dialled = (request.proxy or url).origin
        try:
            addresses = await self._network.addresses(dialled.host, timeout, request.ip_family)
        except Failure as failure:
            if request.proxy and failure.reason is Reason.DNS:
                raise Failure(Reason.PROXY, f"the proxy is unreachable: {failure.message}") from None
            raise
        return [] if dialled.is_address else [f"{dialled.host}:{dialled.port}:{','.join(map(bracketed, addresses))}"]

    async def _vet_behind_proxy(self, url: Url, timeout: float) -> None:
        """A proxy inside an allowed range must not lead to a refused one. A name that only it knows is its affair."""
        try:
            await self._network.addresses(url.origin.host, timeout / 4)
        except Failure as failure:
            if failure.reason is Reason.ADDRESS_REFUSED:
                raise


def _has_all_headers(lines: list[bytes]) -> bool:
    return b"\r\n" in lines or b"\n" in lines


def _ended_without_goodbye(error: int, detail: str, lines: list[bytes]) -> bool:
    """Old servers end a body by closing the connection, with no TLS notice. Browsers accept that, and libcurl not."""
    if error != pycurl.E_RECV_ERROR or "eof" not in detail.lower() or not _has_all_headers(lines):
        return False
    is_framed = header_in(lines, "content-length") or header_in(lines, "transfer-encoding")
    return lines[0].startswith(b"HTTP/1") and not is_framed


def _is_no_compression(lines: list[bytes]) -> bool:
    """Browsers ignore `Content-Encoding: UTF-8` and the like. libcurl stops, so a GET is made again."""
    encoding = (header_in(lines, "content-encoding") or "").lower()
    return not re.search("gzip|deflate|br|zstd", encoding)


def _target_of(redirect: Response) -> Url | None:
    location = redirect.header("location")
    try:
        return follow(redirect.url, location) if location else None
    except ValueError as error:
        raise Failure(Reason.REDIRECT, f"cannot follow the redirect from {redirect.url.text}: {error}") from None


def _after_redirect(request: Request, status: int) -> Request:
    if (status == 303 and request.method != "HEAD") or (status in (301, 302) and request.method == "POST"):
        headers = tuple(header for header in request.headers if header[0].lower() != "content-type")
        return request._replace(method="GET", headers=headers, body=None, body_is_secret=False)
    return request


def _for_another_origin(request: Request, url: Url) -> Request:
    if request.body_is_secret:
        raise Failure(Reason.REDIRECT, f"a redirect would send the body, which holds a secret, to {url.origin.text}")
    headers = tuple(header for header in request.headers if header[0].lower() in _HEADERS_FOR_ANY_ORIGIN)
    return request._replace(headers=headers, client_cert=None, server_name=None)
