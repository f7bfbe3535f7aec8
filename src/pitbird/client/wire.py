"""One HTTP exchange at a time, over a connection that is kept alive."""

import os
import time
from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pycurl

from pitbird import __version__
from pitbird.client.server import Server
from pitbird.egress.urls import Url, parse_url
from pitbird.errors import UnavailableError

_CONNECT_S = 10.0
_LASTING = {pycurl.E_PEER_FAILED_VERIFICATION, pycurl.E_SSL_CACERT_BADFILE}


@dataclass(frozen=True, slots=True)
class Request:
    method: str
    target: str
    """The path and the query, escaped."""
    is_idempotent: bool
    silence_s: float
    """How long the server may send nothing."""
    headers: Mapping[str, str] = field(default_factory=dict)
    body: bytes | None = None


@dataclass(slots=True)
class Answer:
    status: int = 0
    headers: dict[str, str] = field(default_factory=dict)
    body: bytes = b""

    def take_header(self, line: bytes) -> None:
        text = line.decode("latin-1").strip()
        if text.startswith("HTTP/"):
            self.status, self.headers = int(text.split()[1]), {}
        else:
            name, _, value = text.partition(":")
            self.headers[name.lower()] = value.strip()


class BrokenOff(Exception):
    def __init__(self, why: str, *, may_have_arrived: bool, is_lasting: bool = False) -> None:
        self.why, self.may_have_arrived, self.is_lasting = why, may_have_arrived, is_lasting


class Wire:
    def __init__(self, server: Server) -> None:
        self._server = server
        self._multi = pycurl.CurlMulti()
        self._route = _route_to(parse_url(server.url))

    def close(self) -> None:
        self._multi.close()

    def exchange(self, request: Request, answer: Answer) -> Generator[bytes, None, None]:
        """Fills in `answer`, and yields the body as it comes. Python does the waiting, so a signal is heard at once."""
        handle = pycurl.Curl()
        chunks: list[bytes] = []
        options = {pycurl.HEADERFUNCTION: answer.take_header, pycurl.WRITEFUNCTION: chunks.append}
        for option, value in (self._route | self._options_for(request) | options).items():
            handle.setopt(option, value)
        self._multi.add_handle(handle)
        try:
            yield from self._pump(handle, chunks, request.silence_s)
        finally:
            self._multi.remove_handle(handle)
            handle.close()

    def _pump(self, handle: pycurl.Curl, chunks: list[bytes], silence_s: float) -> Generator[bytes, None, None]:
        heard_at, uploaded = time.monotonic(), 0
        while self._multi.perform()[1]:
            if chunks or uploaded != handle.getinfo(pycurl.SIZE_UPLOAD_T):
                yield from _drained(chunks)
                heard_at, uploaded = time.monotonic(), handle.getinfo(pycurl.SIZE_UPLOAD_T)
            elif time.monotonic() - heard_at > silence_s:
                raise BrokenOff(f"no answer within {silence_s:g} s", may_have_arrived=_was_sent(handle))
            due_ms = self._multi.timeout()
            self._multi.select(0.1 if due_ms < 0 else min(due_ms / 1000, 0.1))
        failures = self._multi.info_read()[2]
        yield from _drained(chunks)
        for _, code, why in failures:
            raise BrokenOff(why, may_have_arrived=_was_sent(handle), is_lasting=code in _LASTING)

    def _options_for(self, request: Request) -> dict[int, Any]:
        token = self._server.token
        headers = {**request.headers, **({"Authorization": f"Bearer {token}"} if token else {})}
        options: dict[int, Any] = {
            pycurl.URL: self._server.url + request.target,
            pycurl.CUSTOMREQUEST: request.method,
            pycurl.HTTPHEADER: ["Expect:", *(f"{name}: {value}".encode() for name, value in headers.items())],
            pycurl.USERAGENT: f"pitbird/{__version__}",
            pycurl.NOSIGNAL: 1,
            pycurl.PATH_AS_IS: 1,
            pycurl.CONNECTTIMEOUT_MS: int(_CONNECT_S * 1000),
            # When a reused connection dies without an answer, libcurl sends the request again by itself.
            pycurl.FRESH_CONNECT: not request.is_idempotent,
        }
        if request.method not in ("GET", "DELETE") or request.body is not None:
            options[pycurl.POSTFIELDS] = request.body or b""
        return options


def multipart(fields: Mapping[str, str | Sequence[str]], files: Mapping[str, tuple[str, bytes]]) -> tuple[str, bytes]:
    """The content type and the body of a form. A file is its name and its content."""
    boundary = os.urandom(16).hex()
    parts: Sequence[tuple[str, bytes]] = [
        *(
            (f'name="{_escaped(name)}"', value.encode(errors="replace"))
            for name, values in fields.items()
            for value in ([values] if isinstance(values, str) else values)
        ),
        *((f'name="{_escaped(name)}"; filename="{_escaped(file[0])}"', file[1]) for name, file in files.items()),
    ]
    body = b"".join(
        f"--{boundary}\r\nContent-Disposition: form-data; {names}\r\n\r\n".encode(errors="replace") + content + b"\r\n"
        for names, content in parts
    )
    return f"multipart/form-data; boundary={boundary}", body + f"--{boundary}--\r\n".encode()


def _escaped(name: str) -> str:
    return name.replace('"', "%22").replace("\r", "%0D").replace("\n", "%0A")


def _drained(chunks: list[bytes]) -> list[bytes]:
    taken, chunks[:] = chunks[:], []
    return taken


def _was_sent(handle: pycurl.Curl) -> bool:
    return bool(handle.getinfo(pycurl.REQUEST_SIZE))


def _route_to(url: Url) -> dict[int, Any]:
    proxy = _proxy_for(url)
    options: dict[int, Any] = {pycurl.PROXY: "", pycurl.NOPROXY: ""}
    if proxy:
        # socks5h: the proxy looks the name up, as an HTTP proxy does.
        options[pycurl.PROXY] = proxy.origin.text.replace("socks5:", "socks5h:")
        options[pycurl.PROXYPORT] = proxy.origin.port
        if proxy.credentials:
            options[pycurl.PROXYUSERNAME], options[pycurl.PROXYPASSWORD] = (part.encode() for part in proxy.credentials)
    if any(each and each.origin.scheme == "https" for each in (url, proxy)):
        from pitbird.egress.certificates import system_ca_file

        options[pycurl.CAINFO] = options[pycurl.PROXY_CAINFO] = os.fsencode(system_ca_file())
    return options


def _proxy_for(url: Url) -> Url | None:
    if not any(name.lower().endswith("_proxy") for name in os.environ):
        return None
    from pitbird.egress.network import Network
    from pitbird.reasons import Failure

    try:
        return Network().proxy_for(url.origin)
    except Failure as failure:
        raise UnavailableError(f"Cannot reach the server: {failure.message}.", code="unreachable") from None
