"""An HTTP proxy that holds a program of ours, such as a browser, to a Network's address policy.

It serves one run and has a password of its own, so it is no relay for anyone else on this machine.
"""

import asyncio
import secrets
import socket
import struct
from asyncio import StreamReader, StreamWriter
from base64 import b64encode
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from pitbird.egress.network import Network, timeout_failure
from pitbird.egress.proxy_messages import LONGEST_HEAD, Order, Place, parse_order, pass_answer_head
from pitbird.egress.streams import dial
from pitbird.egress.urls import host_and_port
from pitbird.reasons import Failure, Reason

LOOPBACK = "127.0.0.1"
USER = "pitbird"

_HEAD_WITHIN_S = 30
# Less than the 30 s that Chromium waits for a tunnel, after which it would blame the target.
_RESOLVED_WITHIN_S = 25
_DIALLED_WITHIN_S = 120
_MOST_CONNECTIONS = 512
_MOST_FAILURES = 4096
_CHUNK = 65536

_END = b"Content-Length: 0\r\nConnection: close\r\n\r\n"
_WHO_ARE_YOU = b'HTTP/1.1 407 Proxy Authentication Required\r\nProxy-Authenticate: Basic realm="pitbird"\r\n' + _END
_NO_TUNNEL = b"HTTP/1.1 502 Bad Gateway\r\n" + _END
_TUNNEL = b"HTTP/1.1 200 OK\r\n\r\n"


class Proxy:
    """Serves connections, wherever they were accepted. `on_loopback` gives it a port."""

    def __init__(self, network: Network) -> None:
        self.password = secrets.token_hex(16)
        self.failures: dict[Place, Failure] = {}
        """Why the latest connection to a place was not made. A client sees no more than that it failed."""
        self._resolving: list[str] = []
        self._network = network
        self._authorization = b"Basic " + b64encode(f"{USER}:{self.password}".encode())
        self._serving: set[asyncio.Task[None]] = set()
        self._admitted = 0
        self._is_closed = False

    def accept(self, reader: StreamReader, writer: StreamWriter) -> None:
        """The callback for an asyncio server whose `limit` is LONGEST_HEAD."""
        if self._is_closed:
            writer.close()
            return
        task = asyncio.create_task(self._serve(reader, writer))
        self._serving.add(task)
        task.add_done_callback(self._serving.discard)
        task.add_done_callback(lambda _: writer.transport.abort())

    def stalled_lookup(self, host: str) -> Failure | None:
        """For a client whose time is up: whether it was waiting for our resolver, and not for the target."""
        if host not in self._resolving:
            return None
        return Failure(Reason.RESOLVER, f"this machine's resolver did not answer for {host}")

    async def close(self) -> None:
        self._is_closed = True
        for task in self._serving:
            task.cancel()
        await asyncio.gather(*self._serving, return_exceptions=True)

    async def _serve(self, reader: StreamReader, writer: StreamWriter) -> None:
        with suppress(OSError, EOFError, ValueError, asyncio.LimitOverrunError):
            if order := await asyncio.wait_for(self._admit(reader, writer), _HEAD_WITHIN_S):
                self._admitted += 1
                try:
                    await self._obey(order, reader, writer)
                finally:
                    self._admitted -= 1
            writer.close()
            await writer.wait_closed()

    async def _admit(self, reader: StreamReader, writer: StreamWriter) -> Order | None:
        order = parse_order(await reader.readuntil(b"\r\n\r\n"))
        if secrets.compare_digest(order.authorization, self._authorization):
            return order
        writer.write(_WHO_ARE_YOU)
        await _copy_body(reader, None, order.body_length)  # Closing on unread bytes would lose the answer.
        return None

    async def _obey(self, order: Order, reader: StreamReader, writer: StreamWriter) -> None:
        try:
            connection = await self._connect(order.place)
        except Failure as failure:
            self.failures[order.place] = failure
            if len(self.failures) > _MOST_FAILURES:
                del self.failures[next(iter(self.failures))]
            # Any answer to a plain request would pass for the target's own.
            writer.write(b"" if order.head else _NO_TUNNEL)
            return
        self.failures.pop(order.place, None)
        far_reader, far_writer = await asyncio.open_connection(sock=connection, limit=LONGEST_HEAD)
        asking = asyncio.create_task(_pass_request(order, reader, far_writer))
        answering = asyncio.create_task(_pass_answer(order, far_reader, writer))
        try:
            await asyncio.wait((asking, answering), return_when=asyncio.FIRST_COMPLETED)
        finally:
            asking.cancel()
            answering.cancel()
            far_writer.close()
            try:
                await asyncio.gather(asking, answering, return_exceptions=True)
            finally:
                far_writer.transport.abort()

    async def _connect(self, place: Place) -> socket.socket:
        host, port = place
        if self._admitted > _MOST_CONNECTIONS:
            raise Failure(Reason.LOCAL_NETWORK, f"one run may have no more than {_MOST_CONNECTIONS} connections")
        self._resolving.append(host)
        try:
            addresses = await self._network.addresses(host, _RESOLVED_WITHIN_S)
        finally:
            self._resolving.remove(host)
        where = host_and_port(host, port)
        try:
            return await asyncio.wait_for(dial(addresses, port, where), _DIALLED_WITHIN_S)
        except TimeoutError:
            raise timeout_failure(f"no connection to {where}", _DIALLED_WITHIN_S, _DIALLED_WITHIN_S) from None


@asynccontextmanager
async def on_loopback(proxy: Proxy) -> AsyncIterator[int]:
    """Gives the port. Leaving the block ends the proxy and all its connections."""
    try:
        server = await asyncio.start_server(proxy.accept, LOOPBACK, 0, limit=LONGEST_HEAD)
    except OSError as error:
        raise Failure(Reason.LOCAL_NETWORK, f"this machine cannot open a port: {error.strerror}") from None
    try:
        yield server.sockets[0].getsockname()[1]
    finally:
        server.close()
        await proxy.close()


async def _pass_request(order: Order, client: StreamReader, target: StreamWriter) -> None:
    """Ends when the client leaves."""
    if not order.head:
        return await _copy(client, target)
    target.write(order.head)
    with suppress(ConnectionError):  # A target may answer, and close, before it has read the body.
        await _copy_body(client, target, order.body_length)
    # A further request would be for another host, and carry our password.
    while await client.read(_CHUNK):
        pass
    return None


async def _pass_answer(order: Order, target: StreamReader, client: StreamWriter) -> None:
    try:
        if order.head:
            await pass_answer_head(target, client)
        else:
            client.write(_TUNNEL)
        await _copy(target, client)
    except OSError:
        # A reset stays a reset: after an orderly close, a body that was cut would look whole.
        client.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))


async def _copy(source: StreamReader, sink: StreamWriter) -> None:
    while chunk := await source.read(_CHUNK):
        sink.write(chunk)
        await sink.drain()


async def _copy_body(source: StreamReader, sink: StreamWriter | None, length: int) -> None:
    while length and (chunk := await source.read(min(length, _CHUNK))):
        length -= len(chunk)
        if sink and not sink.is_closing():
            sink.write(chunk)
            await sink.drain()
