"""The `tcp` check: connect, optionally with TLS, and optionally hold a dialogue."""

import asyncio
import re
from contextlib import suppress
from time import monotonic
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, model_validator

from pitbird.assertions.expect import TextExpectation
from pitbird.assertions.judge import require
from pitbird.assertions.matchers import TEXT, Expectation
from pitbird.checks.context import Context, Prepared
from pitbird.checks.result import Result
from pitbird.egress.fields import Host
from pitbird.egress.messages import Timings
from pitbird.egress.network import IpFamily, timeout_failure
from pitbird.egress.streams import dial, secure
from pitbird.egress.urls import host_and_port, parse_host
from pitbird.fields import Model, Pem, Port, Text
from pitbird.masking import Masker
from pitbird.reasons import Failure, Reason

EXPECTS = frozenset({"duration", "cert_days"})

_MAX_REPLY = 65536


def _as_part(given: Any) -> Any:
    return {"contains": given} if isinstance(given, (str, int, float)) else given


class Turn(Model):
    """One turn of a dialogue. Its keys happen in the order `send`, `expect`, `starttls`."""

    send: Text | None = None
    """Sent as it is, so write the line ending: `"PING\\r\\n"`."""
    expect: Annotated[TextExpectation, BeforeValidator(_as_part)] | None = None
    """Read until what has come contains this text, or meets these matchers."""
    starttls: bool = False
    """Go on in TLS."""

    @model_validator(mode="after")
    def _does_something(self) -> Self:
        if not (self.send or self.expect or self.starttls):
            raise ValueError("needs send, expect or starttls")
        return self


class Endpoint(Model):
    host: Host
    """A name or an IP address."""
    server_name: Host | None = None
    """The name to ask for and verify in TLS, if it is not `host`."""
    ca_file: Pem | None = None
    """Certificates to trust instead of the system's: a PEM file, or the PEM text."""
    insecure: bool = False
    """Accept any certificate."""
    ip_family: IpFamily = "any"
    """Which of a name's addresses to use."""


class Tcp(Endpoint):
    """A TCP connection. `tcp: HOST:PORT` is short for `tcp: {host: HOST, port: PORT}`."""

    port: Port
    """From 1 to 65535."""
    tls: bool = False
    """Start with a TLS handshake."""
    dialogue: tuple[Turn, ...] = ()
    """What to send and expect, in order."""


def split_port(given: Any) -> Any:
    if not isinstance(given, str):
        return given
    given = re.sub("(?i)^(?:tcp|tls)://", "", given)
    host, colon, port = given.rpartition(":")
    has_port = colon and "/" not in given and (":" not in host or host.endswith("]"))
    return {"host": host, "port": port} if has_port else {"host": given}


TcpOrAddress = Annotated[Tcp, BeforeValidator(split_port, json_schema_input_type=Tcp | str)]


async def probe(check: Prepared[Tcp], context: Context) -> Result:
    tcp, started = check.spec, monotonic()
    if check.expect.cert_days and not (tcp.tls or any(turn.starttls for turn in tcp.dialogue)):
        raise Failure(Reason.INVALID, "expect.cert_days needs `tls: true`, or a turn with `starttls`")
    addresses = await context.network.addresses(parse_host(tcp.host), check.timeout, tcp.ip_family)
    conversation = _Conversation(tcp, Timings(dns=monotonic() - started), context.references.masker)
    try:
        async with asyncio.timeout(started + check.timeout - monotonic()):
            return await conversation.hold(addresses)
    except TimeoutError:
        raise timeout_failure(conversation.awaited, check.timeout, monotonic() - started) from None


class _Conversation:
    def __init__(self, tcp: Tcp, timings: Timings, masker: Masker) -> None:
        self._tcp, self._timings, self._masker = tcp, timings, masker
        self._where = host_and_port(tcp.host, tcp.port)
        self._result = Result(Reason.OK, "the dialogue went as expected" if tcp.dialogue else "connected", timings)
        self._unread = b""
        self.awaited = f"no connection to {self._where}"
        """What is missing if time runs out now."""

    async def hold(self, addresses: list[str]) -> Result:
        started = monotonic()
        reader, writer = await asyncio.open_connection(sock=await dial(addresses, int(self._tcp.port), self._where))
        self._timings.connect = monotonic() - started
        try:
            if self._tcp.tls:
                await self._secure(writer)
            for number, turn in enumerate(self._tcp.dialogue, 1):
                if turn.send:
                    await self._drop_what_has_come(reader)
                    writer.write(turn.send.encode(errors="replace"))
                    await writer.drain()
                if turn.expect:
                    await self._read_until(f"turn {number}", turn.expect, reader)
                if turn.starttls:
                    await self._secure(writer)
        except OSError as error:
            raise Failure(Reason.PROTOCOL, f"{self._where} broke off: {error.strerror or error}") from None
        finally:
            writer.transport.abort()
        return self._result

    async def _secure(self, writer: asyncio.StreamWriter) -> None:
        tcp, started = self._tcp, monotonic()
        self.awaited, self._unread = f"no TLS handshake with {self._where}", b""
        name = parse_host(tcp.server_name or tcp.host)
        self._result.certificates = await secure(writer, name, tcp.ca_file, tcp.insecure)
        self._timings.tls = monotonic() - started

    async def _drop_what_has_come(self, reader: asyncio.StreamReader) -> None:
        """The rest of an earlier reply must not pass for the next one."""
        self._unread = b""
        with suppress(TimeoutError):
            async with asyncio.timeout(0):
                await reader.read(_MAX_REPLY * 4)

    async def _read_until(self, label: str, expectation: Expectation, reader: asyncio.StreamReader) -> None:
        started, self.awaited = monotonic(), f"{label}: no reply"
        # Silence, or half a line, contains no error either.
        needs_a_line = any(name.startswith("not_") for matchers in expectation for name in matchers)
        while not (
            self._unread and (self._unread.endswith(b"\n") or not needs_a_line) and self._meets(label, expectation)
        ):
            if len(self._unread) >= _MAX_REPLY:
                raise Failure(Reason.ASSERTION, f"{label}: what was expected is not in the first {_MAX_REPLY} bytes")
            chunk = await reader.read(_MAX_REPLY)
            if not chunk and not self._unread:
                raise Failure(Reason.PROTOCOL, f"{label}: {self._where} closed the connection without a reply")
            if not chunk:
                return self._require(label, expectation)
            self._timings.first_byte = self._timings.first_byte or monotonic() - started
            self._unread, self.awaited = self._unread + chunk, f"{label}: the reply's line did not end"
        return None

    def _meets(self, label: str, expectation: Expectation) -> bool:
        try:
            self._require(label, expectation)
        except Failure as failure:
            self.awaited = f"{failure.message}, and nothing more"
            return False
        return True

    def _require(self, label: str, expectation: Expectation) -> None:
        require(label, TEXT, expectation, self._unread.decode(errors="replace"), self._masker)
