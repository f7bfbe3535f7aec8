"""The `dns` check: one query, to this machine's name servers or to a named one."""

from time import monotonic
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple

from pydantic import BeforeValidator

from pitbird.assertions.expect import Expect
from pitbird.assertions.judge import require
from pitbird.assertions.matchers import MISSING, TEXT
from pitbird.assertions.records import RECORDS, TEXT_RECORDS
from pitbird.checks.context import Context, Prepared
from pitbird.checks.result import Result
from pitbird.checks.tcp import split_port
from pitbird.egress.fields import Host
from pitbird.egress.messages import Timings
from pitbird.egress.network import connect_failure, timeout_failure
from pitbird.egress.urls import host_and_port, is_address, parse_host
from pitbird.fields import Model, Port, short_for
from pitbird.masking import Masker
from pitbird.reasons import Failure, Reason

if TYPE_CHECKING:
    from dns.asyncresolver import Resolver
    from dns.message import Message

EXPECTS = frozenset({"answers", "rcode", "records", "duration"})

_RecordType = Literal["A", "AAAA", "CAA", "CNAME", "DNSKEY", "DS", "HTTPS", "MX", "NS", "PTR", "SOA", "SRV", "TXT"]


class Server(Model):
    host: Host
    """A name or an IP address."""
    port: Port = 53
    """From 1 to 65535."""

    @property
    def address(self) -> str:
        return host_and_port(self.host, self.port)


class Dns(Model):
    """A DNS query. `dns: NAME` asks for its A records."""

    name: Host
    """The name to ask about, or an IP address for PTR."""
    type: Annotated[_RecordType, BeforeValidator(lambda given: str(given).upper())] = "A"
    """The type of record."""
    server: Annotated[Server, BeforeValidator(split_port, json_schema_input_type=Server | str)] | None = None
    """`HOST` or `HOST:PORT` of the server to ask, instead of this machine's."""
    tcp: bool = False
    """Ask over TCP at once, and not only after a reply that was cut short."""
    recursion: bool = True
    """Whether the server is asked to look further, if it does not know."""


DnsOrName = Annotated[Dns, short_for(Dns, "name")]


class _Reply(NamedTuple):
    message: "Message"
    records: list[str]
    absence: str = ""
    """What to say if there are none."""
    refusal: Failure | None = None
    """It neither answers nor denies."""


async def probe(check: Prepared[Dns], context: Context) -> Result:
    import dns.asyncresolver  # noqa: F401 (before the clock starts)

    query, started = check.spec, monotonic()
    resolver = await _resolver_for(query.server, context, check.timeout)
    reply, records, absence, refusal = await _ask(resolver, query, started, check.timeout)
    timings = Timings(dns=monotonic() - started)
    _judge_reply(check.expect, reply, refusal, context.references.masker)
    subject, expected = TEXT_RECORDS if query.type == "TXT" else RECORDS, check.expect.answers
    if not records:
        may_be_empty = not subject.first_unmet(expected, MISSING) if expected else check.expect.rcode
        if may_be_empty:
            return Result(Reason.OK, f"{absence}, as expected", timings, duration=timings.dns)
        return Result(Reason.DNS, absence, timings)
    if expected:
        require("answers", subject, expected, records, context.references.masker)
    return Result(Reason.OK, context.references.masker.excerpt(", ".join(records), 120), timings, duration=timings.dns)


def _judge_reply(expect: Expect, reply: "Message", refusal: Failure | None, masker: Masker) -> None:
    rcode = reply.rcode().name
    if refusal and (not expect.rcode or TEXT.first_unmet(expect.rcode, rcode)):
        raise refusal
    if expect.rcode:
        require("rcode", TEXT, expect.rcode, rcode, masker)
    for section, expectation in (expect.records or {}).items():
        lines = [
            "\t".join((str(records.name), str(records.ttl), records.rdclass.name, records.rdtype.name, str(record)))
            for records in getattr(reply, section)
            for record in records
        ]
        require(f"records.{section}", TEXT_RECORDS, expectation, lines, masker)


async def _resolver_for(server: Server | None, context: Context, timeout: float) -> "Resolver":
    from dns.asyncresolver import Resolver
    from dns.resolver import NoResolverConfiguration

    try:
        resolver = Resolver(configure=server is None)
    except NoResolverConfiguration:
        raise Failure(Reason.RESOLVER, "this machine has no name server; name one with `server`") from None
    if server:
        resolver.port = int(server.port)
        resolver.nameservers = await context.network.addresses(parse_host(server.host), timeout)
    return resolver


async def _ask(resolver: "Resolver", query: Dns, started: float, timeout: float) -> _Reply:
    from dns import reversename
    from dns.rdatatype import NS
    from dns.resolver import NXDOMAIN, LifetimeTimeout, NoAnswer, NoNameservers

    name = parse_host(query.name)
    asked = reversename.from_address(name) if is_address(name) else name.rstrip(".") + "."
    resolver.flags = None if query.recursion else 0
    try:
        answer = await resolver.resolve(asked, query.type, tcp=query.tcp, lifetime=started + timeout - monotonic())
    except NXDOMAIN as error:
        return _Reply(next(iter(error.kwargs["responses"].values())), [], f"the name {name} does not exist")
    except NoAnswer as error:
        reply = error.kwargs["response"]
        referral = Failure(Reason.DNS, f"the server does not answer for {name}, but refers to others")
        refers = {records.rdtype for records in reply.authority} == {NS}
        return _Reply(reply, [], f"{name} has no {query.type} record", referral if refers else None)
    except LifetimeTimeout:
        if not query.server:
            raise Failure(Reason.RESOLVER, f"this machine's name servers did not answer for {name}") from None
        raise timeout_failure(f"no answer from {query.server.address}", timeout, monotonic() - started) from None
    except NoNameservers as error:
        *_, cause, reply = error.kwargs["errors"][-1]
        if not isinstance(cause, str):
            raise _refusal(query, cause) from None
        return _Reply(reply, [], f"the server answered {cause}", _refusal(query, cause))
    return _Reply(answer.response, sorted(map(_as_text, answer)))


def _refusal(query: Dns, cause: str | Exception) -> Failure:
    if query.server and isinstance(cause, OSError):
        return connect_failure(cause.errno or 0, query.server.address)
    if query.server:
        return Failure(Reason.DNS, f"{query.server.host} answered {cause} for {query.name}")
    # A resolver that is cut off answers SERVFAIL, just as it does for a broken zone.
    return Failure(Reason.RESOLVER, f"this machine's name servers failed for {query.name}: {cause}")


def _as_text(record: Any) -> str:
    if hasattr(record, "strings"):  # A long TXT record comes in pieces.
        return b"".join(record.strings).decode(errors="replace")
    return " ".join(field.rstrip(".") or field for field in record.to_text().split())
