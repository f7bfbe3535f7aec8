"""What the operator decides."""

from dataclasses import dataclass, field
from ipaddress import IPv4Network, IPv6Network, ip_network
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from pitbird.egress.policy import AddressPolicy
from pitbird.egress.urls import Url, host_and_port, is_this_machine, parse_url
from pitbird.installation.roles import ALL_ROLES, Role
from pitbird.llm.access import ModelAccess


class AllowedRange(NamedTuple):
    network: IPv4Network | IPv6Network
    organisation: str | None
    """Its name, or None for every organisation."""


def parse_allowed_range(text: str) -> AllowedRange:
    organisation, _, network = text.rpartition("=")
    try:
        return AllowedRange(ip_network(network.strip(), strict=False), organisation.strip().casefold() or None)
    except ValueError:
        raise ValueError(f"expected a range such as 10.0.0.0/8, or ORG=10.0.0.0/8, got {text!r}") from None


def parse_name_server(text: str) -> str:
    try:
        origin = parse_url(f"http://{text}").origin
    except ValueError:
        raise ValueError(f"expected HOST or HOST:PORT, got {text!r}") from None
    return host_and_port(origin.host, origin.port if urlsplit(f"//{text.strip()}").port else 53)


def parse_provider_url(text: str) -> str:
    """Whoever can change an OIDC provider's answers can sign in as anybody."""
    origin = parse_url(text).origin
    if origin.scheme != "https" and not is_this_machine(origin.host):
        raise ValueError("expected an https:// URL; http:// is only for this machine")
    return text.strip()


@dataclass(frozen=True, slots=True)
class OidcClient:
    issuer: str
    id: str
    secret: str = field(repr=False)
    """Empty for a public client."""


@dataclass(frozen=True, slots=True)
class Settings:
    data: Path
    public_url: str
    """Where people and jobs reach the server, without a slash at the end."""
    allow_private: tuple[AllowedRange, ...] = ()
    rate_limit: int = 12_000
    """API requests a minute, for each caller."""
    key_file: Path | None = None
    """Where the keys of stored secrets are, if not in the data folder."""
    database: str | None = field(default=None, repr=False)
    """The URL of a PostgreSQL database, with its password. Without it, the database is in the data folder."""
    retention: float = 400 * 86400
    """Seconds for which history is kept."""
    max_running: int = 4
    """For each project: of its browser runs and of its others, and of the scheduled and those asked for."""
    max_queued: int = 100
    """For each project, of the runs that were asked for."""
    reference_targets: tuple[Url, ...] = ()
    """If these fail too, a failing monitor is the fault of this server's own network."""
    oidc: OidcClient | None = None
    models: ModelAccess | None = None
    domain_resolver: str | None = None
    """`HOST:PORT` of the name server that verifies status pages' domains, if not this machine's."""
    cookie_prefix: str = "pitbird"
    """A host's ports share their cookies, so a demo takes another, and signs nobody out of a real server."""
    nats: str | None = field(default=None, repr=False)
    """Its URLs, if this process is one of a cluster."""
    roles: frozenset[Role] = ALL_ROLES

    def adopt_public_url(self, url: str) -> None:
        """The one change that running loops may see: a scheduler's or worker's links must lead to the API."""
        object.__setattr__(self, "public_url", url)

    def page_url(self, path: str, project: str) -> str:
        """A link that opens in its project, whichever one the reader was in."""
        return f"{self.public_url}{path}?project={project}"

    def policy_for(self, organisation: str) -> AddressPolicy:
        whose = (None, organisation.casefold())
        return AddressPolicy(tuple(allowed.network for allowed in self.allow_private if allowed.organisation in whose))
