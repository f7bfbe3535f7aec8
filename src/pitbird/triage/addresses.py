"""Where a monitor or a deploy points. Only plain variables are filled in, so no secret becomes a host's name."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any
from urllib.parse import urlsplit

from pitbird.egress.urls import parse_url
from pitbird.references import REFERENCE
from pitbird.triage.facts import Address

_PORTS = {"tcp": None, "tls": 443, "ping": None, "dns": None}


@lru_cache(maxsize=10_000)  # An incident's page asks for every monitor's, at each event.
def address_of_url(text: str) -> Address | None:
    try:
        url = parse_url(text)
    except ValueError:
        return None
    return Address(url.origin.host.rstrip("."), url.origin.port, urlsplit(url.text).path)


def address_of(definition: Mapping[str, Any], variables: Mapping[str, str]) -> Address | None:
    """From the stored spelling, since to validate thousands of monitors would take seconds."""

    def part(written: Any, key: str) -> str:
        text = str(written.get(key, "") if isinstance(written, dict) else written)
        return REFERENCE.sub(lambda found: variables.get(found[0][2:-1], found[0]), text)

    if request := definition.get("http") or definition.get("flow") or definition.get("steps", [{}])[0].get("http"):
        return address_of_url(part(request, "url"))
    for kind in _PORTS.keys() & definition.keys():
        written = definition[kind]
        host = part(written, "name" if kind == "dns" else "host")
        port = part(written, "port") if isinstance(written, dict) else ""
        if host.count(":") > 1 and not host.startswith("["):
            host = f"[{host}]"
        if address := address_of_url(f"http://{host}{':' if port else ''}{port}"):
            has_port = port or ":" in host.rpartition("]")[2]
            return address._replace(port=address.port if has_port else _PORTS[kind])
    return None
