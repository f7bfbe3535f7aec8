"""The `tcp` check: connect, optionally with TLS, and optionally hold a dialogue."""

import asyncio
from time import monotonic
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, model_validator

from pitbird.assertions.expect import TextExpectation
from pitbird.assertions.judge import require
from pitbird.assertions.matchers import TEXT, Expectation
from pitbird.checks.context import Context, Prepared
from pitbird.checks.result import Result
from pitbird.egress.messages import Timings
from pitbird.egress.network import IpFamily, timeout_failure
from pitbird.egress.streams import dial, secure
from pitbird.egress.urls import bracketed, parse_host
from pitbird.fields import FilePath, Model, Port, Text, accepted_by
from pitbird.masking import Masker
from pitbird.reasons import Failure, Reason

EXPECTS = frozenset({"duration", "cert_days"})

_MAX_REPLY = 65536

Host = Annotated[str, accepted_by(parse_host)]


def _as_part(given: Any) -> Any:
    return {"contains": given} if isinstance(given, str) else given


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
    ca_file: FilePath | None = None
    """PEM certificates to trust instead of the system's."""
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
    host, colon, port = given.rpartition(":")
    has_port = colon and "/" not in given and (":" not in host or host.endswith("]"))
    return {"host": host, "port": port} if has_port else {"host": given}


TcpOrAddress = Annotated[Tcp, BeforeValidator(split_port, json_schema_input_type=Tcp | str)]


async def probe(check: Prepared[Tcp], context: Context) -> Result:
    tcp, started = check.spec, monotonic()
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
        self._where = f"{bracketed(tcp.host)}:{tcp.port}"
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
                    self._unread = b""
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

    async def _read_until(self, label: str, expectation: Expectation, reader: asyncio.StreamReader) -> None:
        """A reply is judged once something has come, so that `not_contains` cannot pass on silence."""
        started, self.awaited = monotonic(), f"{label}: no reply"
        while True:
            mismatch = Failure(Reason.PROTOCOL, f"{label}: {self._where} closed the connection without a reply")
            if self._unread:
                try:
                    return require(label, TEXT, expectation, self._unread.decode(errors="replace"), self._masker)
                except Failure as failure:
                    mismatch, self.awaited = failure, f"{failure.message}, and nothing more"
            chunk = await reader.read(_MAX_REPLY - len(self._unread))
            if not chunk:
                raise mismatch
            self._timings.first_byte = self._timings.first_byte or monotonic() - started
            self._unread += chunk
