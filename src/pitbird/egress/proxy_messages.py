"""The little HTTP that the proxy reads. A connection is one tunnel, or one plain request and its answer."""

from asyncio import IncompleteReadError, StreamReader, StreamWriter
from typing import NamedTuple

from pitbird.egress.urls import parse_url

LONGEST_HEAD = 4 * 2**20
"""Chromium's URLs end at 2 MB."""

Place = tuple[str, int]
"""A host and a port."""


class Order(NamedTuple):
    place: Place
    authorization: bytes
    head: bytes
    """The request as its target should get it. Empty for a tunnel."""
    body_length: int


def place_of(url: str) -> Place:
    """Of an HTTP or WebSocket URL. Raises ValueError."""
    origin = parse_url("http" + url[2:] if url.startswith("ws") else url).origin
    return origin.host, origin.port


def parse_order(head: bytes) -> Order:
    """Raises ValueError for what is no request to a proxy."""
    first, *lines = head.removesuffix(b"\r\n\r\n").split(b"\r\n")
    method, target, version = first.split(b" ")
    named = [(line.partition(b":")[0].lower(), line) for line in lines]
    values = {name: line.partition(b":")[2].strip() for name, line in named}
    authorization = values.get(b"proxy-authorization", b"")
    if method == b"CONNECT":
        return Order(place_of(f"https://{target.decode()}"), authorization, b"", 0)
    length = values.get(b"content-length", b"0")
    if not target.startswith(b"http://") or b"transfer-encoding" in values or not length.isdigit():
        raise ValueError("expected an http:// URL, and a body of known length")
    authority, _, path = target.removeprefix(b"http://").partition(b"/")
    # Proxy-Connection is what the client would have sent to the target as Connection.
    passed = [
        line[6:] if name == b"proxy-connection" else line for name, line in named if name != b"proxy-authorization"
    ]
    request = b"\r\n".join((b"%b /%b %b" % (method, path, version), *passed, b"", b""))
    return Order(place_of(f"http://{authority.decode()}"), authorization, request, int(length))


async def pass_answer_head(target: StreamReader, client: StreamWriter) -> None:
    """Adds `Connection: close`, so that no second request follows. What is not HTTP is for the client to judge."""
    while True:
        try:
            start = await target.readexactly(5)
        except IncompleteReadError as error:
            client.write(error.partial)
            return
        if start.upper() != b"HTTP/":
            client.write(start)
            return
        client.write(start + (status_line := await target.readline()))
        if not status_line.partition(b" ")[2].startswith(b"1"):
            client.write(b"Connection: close\r\n" if status_line.endswith(b"\n") else b"")
            return
        while (line := await target.readline()).strip():  # An interim answer, such as 103.
            client.write(line)
            await client.drain()
        client.write(line)
        await client.drain()
