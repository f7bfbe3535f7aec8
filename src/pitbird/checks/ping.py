"""The `ping` check."""

import asyncio
from time import monotonic
from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from pitbird.checks.context import Context, Prepared
from pitbird.checks.result import Result
from pitbird.egress.fields import Host
from pitbird.egress.messages import Timings
from pitbird.egress.network import IpFamily, lateness
from pitbird.egress.urls import parse_host
from pitbird.fields import Model, short_for
from pitbird.reasons import Failure, Reason

if TYPE_CHECKING:
    from icmplib import AsyncSocket

EXPECTS = frozenset({"duration"})
PERMISSION_HINT = "on Linux, allow it with: sudo sysctl -w net.ipv4.ping_group_range='0 2147483647'"

_LONGEST_WAIT_S = 2.0


class Ping(Model):
    """ICMP echo requests. `ping: HOST` is short for `ping: {host: HOST}`. Its duration is the mean round trip."""

    host: Host
    """A name or an IP address."""
    count: Annotated[int, Field(ge=1, le=20)] = 3
    """How many requests to send."""
    ip_family: IpFamily = "any"
    """Which of a name's addresses to use."""


PingOrHost = Annotated[Ping, short_for(Ping, "host")]


def open_socket(address: str) -> "AsyncSocket":
    """A ping socket where this user may have one, or else a raw one, which root may."""
    from icmplib import AsyncSocket, ICMPSocketError, ICMPv4Socket, ICMPv6Socket, SocketPermissionError

    for privileged in (False, True):
        try:
            return AsyncSocket((ICMPv6Socket if ":" in address else ICMPv4Socket)(privileged=privileged))
        except SocketPermissionError:
            continue
        except ICMPSocketError as error:
            raise Failure(Reason.LOCAL_NETWORK, f"this machine cannot ping {address}: {error}") from None
    raise Failure(Reason.NO_PERMISSION, f"this user may not send pings; {PERMISSION_HINT}")


async def probe(check: Prepared[Ping], context: Context) -> Result:
    ping, started = check.spec, monotonic()
    addresses = await context.network.addresses(parse_host(ping.host), check.timeout, ping.ip_family)
    timings = Timings(dns=monotonic() - started)
    wait = min(_LONGEST_WAIT_S, (check.timeout - timings.dns) / ping.count)
    round_trips = await _best_of(addresses, ping.count, wait)
    if not round_trips:
        raise lateness(check.timeout, monotonic() - started) or Failure(Reason.NO_REPLY, f"no reply from {ping.host}")
    reason = Reason.OK if len(round_trips) == ping.count else Reason.PACKET_LOSS
    mean = sum(round_trips) / len(round_trips)
    return Result(reason, f"{len(round_trips)} of {ping.count} pings had a reply", timings, duration=mean)


async def _best_of(addresses: list[str], count: int, wait: float) -> list[float]:
    """A host is up if any of its addresses is."""
    attempts = [asyncio.create_task(_round_trips(address, count, wait)) for address in addresses]
    outcomes, failures = [], []
    try:
        for attempt in asyncio.as_completed(attempts):
            try:
                outcomes.append(await attempt)
            except Failure as failure:
                failures.append(failure)
            if any(len(round_trips) == count for round_trips in outcomes):
                break
    finally:
        for task in attempts:
            task.cancel()
        await asyncio.gather(*attempts, return_exceptions=True)
    if not outcomes:
        raise failures[0]
    return max(outcomes, key=len)


async def _round_trips(address: str, count: int, wait: float) -> list[float]:
    from icmplib import ICMPError, ICMPRequest, ICMPSocketError, TimeoutExceeded
    from icmplib.utils import unique_identifier

    round_trips, identifier = [], unique_identifier()
    with open_socket(address) as socket:
        for sequence in range(count):
            request = ICMPRequest(address, identifier, sequence)
            try:
                socket.send(request)
            except ICMPSocketError as error:
                raise Failure(Reason.LOCAL_NETWORK, f"this machine cannot ping {address}: {error}") from None
            try:
                reply = await socket.receive(request, wait)
                reply.raise_for_status()
            except (TimeoutExceeded, ICMPError, ICMPSocketError):
                continue
            round_trips.append(reply.time - request.time)
    return round_trips
