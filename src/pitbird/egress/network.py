"""The one door to the network: a name becomes addresses here, and only those are dialled."""

import errno
import os
import re
from typing import Literal

from pitbird.egress.policy import AddressPolicy
from pitbird.egress.resolver import Lookup, Resolver, system_lookup
from pitbird.egress.stalls import stalled_within
from pitbird.egress.urls import Origin, Url, is_address, parse_proxy
from pitbird.reasons import Failure, Reason
from pitbird.units import format_duration

IpFamily = Literal["any", "ipv4", "ipv6"]

# What URL parsers read as an IPv4 address, such as 2130706433, 0x7f.1 or 0177.0.0.1.
_NUMBERS = re.compile(r"(?:(?:0x[0-9a-f]*|[0-9]+)(?:\.|$)){1,4}")
_OUR_ERRORS = {
    errno.ENETUNREACH,
    errno.ENETDOWN,
    errno.EADDRNOTAVAIL,
    errno.EAFNOSUPPORT,
    errno.EMFILE,
    errno.ENFILE,
    errno.ENOBUFS,
    errno.ENOMEM,
    errno.EPERM,
    errno.EACCES,
}


class Network:
    def __init__(self, policy: AddressPolicy | None = None, lookup: Lookup = system_lookup) -> None:
        """Without a policy, checks reach whatever their user can, through the user's own proxy settings."""
        self.policy = policy
        self._resolver = Resolver(lookup)
        self.has_proxies = policy is None and any(name.lower().endswith("_proxy") for name in os.environ)

    async def addresses(self, host: str, timeout: float, family: IpFamily = "any") -> list[str]:
        """The addresses of `host` that may be dialled; at least one."""
        found = [host] if is_address(host) else await self._resolve(host, timeout)
        if family != "any":
            found = [address for address in found if (":" in address) == (family == "ipv6")]
            if not found and is_address(host):
                raise Failure(Reason.INVALID, f"ip_family is {family}, but {host} is not such an address")
            if not found:
                raise Failure(Reason.DNS, f"{host} has no {family.replace('ip', 'IP')} address")
        if self.policy is None:
            return found
        allowed = [address for address in found if not self.policy.refusal(address)]
        if not allowed:
            raise Failure(Reason.ADDRESS_REFUSED, str(self.policy.refusal(found[0])))
        return allowed

    async def _resolve(self, name: str, timeout: float) -> list[str]:
        # libcurl would dial its own reading of such a name, which need not be the resolver's that we have checked.
        if self.policy and _NUMBERS.fullmatch(name):
            raise Failure(Reason.ADDRESS_REFUSED, f"{name} is refused: write an address as four decimal numbers")
        return await self._resolver.resolve(name, timeout)

    def proxy_for(self, origin: Origin) -> Url | None:
        """The proxy that the environment names. As in a browser, this machine itself is reached directly."""
        from urllib.request import getproxies, proxy_bypass

        proxies = getproxies()
        proxy = proxies.get(origin.scheme) or proxies.get("all")
        if not proxy or _is_this_machine(origin) or proxy_bypass(f"{origin.host}:{origin.port}"):
            return None
        try:
            return parse_proxy(proxy)
        except ValueError as error:
            raise Failure(Reason.PROXY, f"the proxy in the environment is not usable: {error}") from None


def _is_this_machine(origin: Origin) -> bool:
    if origin.is_address:
        return origin.host == "::1" or origin.host.startswith("127.")
    return origin.host.rpartition(".")[2] == "localhost"


def connect_failure(number: int, where: str) -> Failure:
    """Tells this machine's trouble from the target's, by the system's error number."""
    if number in _OUR_ERRORS:
        return Failure(Reason.LOCAL_NETWORK, f"this machine cannot dial {where}: {os.strerror(number).lower()}")
    return Failure(Reason.CONNECT, f"cannot connect to {where}: {os.strerror(number).lower() if number else 'refused'}")


def lateness(timeout: float, elapsed: float) -> Failure | None:
    """A process that was held up finds its deadline passed through no fault of the target."""
    held_up = max(stalled_within(elapsed), elapsed - timeout)
    if held_up <= min(2.0, max(0.5, timeout / 4)):
        return None
    return Failure(Reason.LATE, f"pitbird itself was held up for {held_up:.1f} s, and may have missed the answer")


def timeout_failure(what: str, timeout: float, elapsed: float) -> Failure:
    return lateness(timeout, elapsed) or Failure(Reason.TIMEOUT, f"{what} within {format_duration(round(timeout, 2))}")
