"""The `dns` check: one query, to this machine's name servers or to a named one."""

from time import monotonic
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import BeforeValidator

from pitbird.assertions.judge import require
from pitbird.assertions.matchers import MISSING
from pitbird.assertions.records import RECORDS, TEXT_RECORDS
from pitbird.checks.context import Context, Prepared
from pitbird.checks.result import Result
from pitbird.checks.tcp import split_port
from pitbird.egress.fields import Host
from pitbird.egress.messages import Timings
from pitbird.egress.network import connect_failure, timeout_failure
from pitbird.egress.urls import host_and_port, is_address, parse_host
from pitbird.fields import Model, Port, short_for
from pitbird.reasons import Failure, Reason

if TYPE_CHECKING:
    from dns.asyncresolver import Resolver

EXPECTS = frozenset({"answers", "duration"})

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


DnsOrName = Annotated[Dns, short_for(Dns, "name")]


async def probe(check: Prepared[Dns], context: Context) -> Result:
    import dns.asyncresolver  # noqa: F401 (before the clock starts)

    query, started = check.spec, monotonic()
    resolver = await _resolver_for(query.server, context, check.timeout)
    records, absence = await _ask(resolver, query, started, check.timeout)
    timings = Timings(dns=monotonic() - started)
    subject, expected = TEXT_RECORDS if query.type == "TXT" else RECORDS, check.expect.answers
    if not records:
        if expected and not subject.first_unmet(expected, MISSING):
            return Result(Reason.OK, f"{absence}, as expected", timings, duration=timings.dns)
        return Result(Reason.DNS, absence, timings)
    if expected:
        require("answers", subject, expected, records, context.references.masker)
    return Result(Reason.OK, context.references.masker.excerpt(", ".join(records), 120), timings, duration=timings.dns)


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


async def _ask(resolver: "Resolver", query: Dns, started: float, timeout: float) -> tuple[list[str], str]:
    """The records, and what to say if there are none."""
    from dns import reversename
    from dns.rdatatype import NS
    from dns.resolver import NXDOMAIN, LifetimeTimeout, NoAnswer, NoNameservers

    name = parse_host(query.name)
    asked = reversename.from_address(name) if is_address(name) else name.rstrip(".") + "."
    try:
        answer = await resolver.resolve(asked, query.type, lifetime=started + timeout - monotonic())
    except NXDOMAIN:
        return [], f"the name {name} does not exist"
    except NoAnswer as error:
        if {records.rdtype for records in error.response().authority} == {NS}:  # type: ignore[no-untyped-call]
            raise Failure(Reason.DNS, f"the server does not answer for {name}, but refers to others") from None
        return [], f"{name} has no {query.type} record"
    except LifetimeTimeout:
        if not query.server:
            raise Failure(Reason.RESOLVER, f"this machine's name servers did not answer for {name}") from None
        raise timeout_failure(f"no answer from {query.server.address}", timeout, monotonic() - started) from None
    except NoNameservers as error:
        raise _refusal(query, error.kwargs["errors"][-1][3]) from None
    return sorted(map(_as_text, answer)), ""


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
