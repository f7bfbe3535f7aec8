"""Which private ranges a manifest's checks need, that the server does not allow."""

import asyncio
from collections.abc import Collection, Iterable
from ipaddress import ip_network
from urllib.parse import urlsplit

from pitbird.accounts.scope import Scope
from pitbird.checks.types import Check
from pitbird.db.database import Tx
from pitbird.egress.policy import AddressPolicy
from pitbird.egress.resolver import Resolver
from pitbird.egress.urls import is_address
from pitbird.manifests.shapes import Outcome
from pitbird.manifests.vetting import Wanted
from pitbird.projects import resources
from pitbird.projects.variables import VARIABLE
from pitbird.reasons import Failure
from pitbird.references import References
from pitbird.schema.origins import origins_of

_MOST_NAMES, _LOOKUPS_TAKE_S = 100, 1.0
_MOST_RANGES = 8
_WIDER_AND_WIDER = ({4: 32, 6: 128}, {4: 24, 6: 64}, {4: 16, 6: 48})
_EVERYTHING = (ip_network("0.0.0.0/0"), ip_network("::/0"))


def hosts_of(tx: Tx, scope: Scope, wanted: Wanted) -> list[str]:
    """Without those that are made from a secret."""
    definitions = {one.id: one.definition for one in resources.active(tx, scope, VARIABLE.name)}
    definitions |= {one.link.id: one.definition for one in wanted.changes if one.kind is VARIABLE}
    values = {name: one["value"] for name, one in definitions.items() if "value" in one}
    references = References(values, values.keys(), None)
    origins: set[str] = set()
    for check in (one.model for one in wanted.changes if isinstance(one.model, Check)):
        if not check.dns:
            origins |= origins_of(check, references)
        elif server := check.dns.server:  # The name that is asked for is never dialled.
            asking_itself = check.dns.model_copy(update={"name": server.host})
            origins |= origins_of(check.model_copy(update={"dns": asking_itself}), references)
    return sorted({host for origin in origins if (host := urlsplit(origin).hostname)})


async def add_ranges(outcome: Outcome, hosts: list[str], policy: AddressPolicy) -> None:
    literal, names = await asyncio.to_thread(_apart, hosts)
    resolver = Resolver()
    answers = await asyncio.gather(*(_addresses_of(resolver, name) for name in names[:_MOST_NAMES]))
    ranges, never = await asyncio.to_thread(judge, [*([address] for address in literal), *answers], policy)
    outcome.allow_private = ranges
    outcome.notices += never
    if ranges:
        options = " ".join(f"--allow-private {one}" for one in ranges)
        outcome.notices.append(
            f"Some checks go to private addresses, and are unknown until the server is started with: {options}"
        )


def judge(hosts: Iterable[list[str]], policy: AddressPolicy) -> tuple[list[str], list[str]]:
    """From each host's addresses: the ranges to allow, and why no range would help others."""
    widest, needed, never = AddressPolicy(_EVERYTHING), set(), set()
    for addresses in hosts:
        if addresses and all(map(policy.refusal, addresses)):
            if usable := [address for address in addresses if not widest.refusal(address)]:
                needed.add(min(usable, key=lambda address: ":" in address))
            else:
                never.add(f"{widest.refusal(addresses[0])}.")
    return _few_ranges(needed), sorted(never)[:_MOST_RANGES]


def _few_ranges(addresses: Collection[str]) -> list[str]:
    for lengths in _WIDER_AND_WIDER:
        ranges = {ip_network((one, lengths[6 if ":" in one else 4]), strict=False) for one in addresses}
        if len(ranges) <= _MOST_RANGES:
            break
    return sorted(map(str, ranges))


def _apart(hosts: list[str]) -> tuple[list[str], list[str]]:
    return [host for host in hosts if is_address(host)], [host for host in hosts if not is_address(host)]


async def _addresses_of(resolver: Resolver, name: str) -> list[str]:
    try:
        return await resolver.resolve(name, _LOOKUPS_TAKE_S)
    except Failure:
        return []
