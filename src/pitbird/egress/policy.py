"""Which addresses may be dialled."""

from dataclasses import dataclass, field
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network

_NAT64 = IPv6Network("64:ff9b::/96")
_GLOBAL_UNICAST = IPv6Network("2000::/3")
# Most clouds hand out a machine's credentials at a link-local address. These are the ones that are not.
_METADATA = tuple(
    ip_network(network)
    for network in (
        "fd00:ec2::/32",  # AWS
        "fd20:ce::254",  # Google Cloud
        "168.63.129.16",  # Azure
        "100.100.100.200",  # Alibaba Cloud
        "fd00:c1::a9fe:a9fe",  # Oracle Cloud
        "fd00:a9fe:a9fe::1",  # Akamai
        "fd00:42::42",  # Scaleway
    )
)
# Older Pythons take most of it for public.
_PROTOCOL_ASSIGNMENTS = IPv4Network("192.0.0.0/24")
_MOST_REMEMBERED = 16384


@dataclass(frozen=True, slots=True)
class AddressPolicy:
    """Public addresses and the operator's private ranges, for checks that someone else has written."""

    allow_private: tuple[IPv4Network | IPv6Network, ...] = ()
    _refusals: dict[str, str | None] = field(default_factory=dict, init=False, repr=False, compare=False)

    def refusal(self, address: str) -> str | None:
        """Why this address may not be dialled, or None if it may."""
        if address not in self._refusals:
            if len(self._refusals) >= _MOST_REMEMBERED:
                self._refusals.clear()
            self._refusals[address] = self._judge(address)
        return self._refusals[address]

    def _judge(self, address: str) -> str | None:
        reached = _reached_through(ip_address(address))
        if reached.is_link_local:
            return f"{address} is a link-local address, which is always refused, even with --allow-private"
        if any(reached in network for network in _METADATA):
            return f"{address} is a cloud's metadata service, which is always refused, even with --allow-private"
        if "%" in address:
            return f"{address} names one of this machine's interfaces, which is always refused"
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
    is_routed = address not in _PROTOCOL_ASSIGNMENTS if address.version == 4 else address in _GLOBAL_UNICAST
    return is_routed and address.is_global and not address.is_multicast
