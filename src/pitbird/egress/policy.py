"""Which addresses may be dialled."""

from dataclasses import dataclass
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address

_NAT64 = IPv6Network("64:ff9b::/96")
_GLOBAL_UNICAST = IPv6Network("2000::/3")


@dataclass(frozen=True, slots=True)
class AddressPolicy:
    """Public addresses and the operator's private ranges, for checks that someone else has written."""

    allow_private: tuple[IPv4Network | IPv6Network, ...] = ()

    def refusal(self, address: str) -> str | None:
        """Why this address may not be dialled, or None if it may."""
        reached = _reached_through(ip_address(address))
        if reached.is_link_local:
            return f"{address} is a link-local address, which is always refused, even with --allow-private"
        if _is_public(reached) or any(reached in network for network in self.allow_private):
            return None
        return f"{address} is not a public address; the operator can allow its range with --allow-private"


def _reached_through(address: IPv4Address | IPv6Address) -> IPv4Address | IPv6Address:
    """Some IPv6 addresses only wrap an IPv4 one."""
    if isinstance(address, IPv4Address):
        return address
    if address in _NAT64:
        return IPv4Address(address.packed[-4:])
    return address.ipv4_mapped or address.sixtofour or address


def _is_public(address: IPv4Address | IPv6Address) -> bool:
    return address.is_global and not address.is_multicast and (address.version == 4 or address in _GLOBAL_UNICAST)
