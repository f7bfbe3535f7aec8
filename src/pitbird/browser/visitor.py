"""A context that reaches a site as an HTTP check would: through the same proxy or policy, with its password."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING, Any
from urllib.request import getproxies

from pitbird.browser.pool import BrowserPool
from pitbird.egress.network import Network
from pitbird.egress.proxy import Proxy
from pitbird.egress.urls import Url, bracketed, parse_url
from pitbird.reasons import Failure, Reason

if TYPE_CHECKING:
    from playwright.async_api import BrowserContext

_SCHEMES = ("https", "http")
_THIS_MACHINE = ("localhost", "*.localhost", "127.0.0.0/8", "[::1]")


@asynccontextmanager
async def visit(
    pool: BrowserPool, url: Url, network: Network, *, insecure: bool
) -> AsyncIterator[tuple["BrowserContext", Proxy | None]]:
    """A context, and under an address policy the proxy that is its only way out."""
    proxy = Proxy(network) if network.policy else None
    options = visitor_options(url, network, insecure=insecure)
    async with pool.context(through=proxy, **options, accept_downloads=False) as context:
        yield context, proxy


def visitor_options(url: Url, network: Network, *, insecure: bool = False) -> dict[str, Any]:
    """For `BrowserPool.context`. Raises a Failure if the environment's proxy is not usable."""
    options: dict[str, Any] = {"ignore_https_errors": insecure, "proxy": _proxy(url, network)}
    if url.credentials:
        options["http_credentials"] = _credentials(url) | {"origin": url.origin.text}
    return options


def _proxy(url: Url, network: Network) -> dict[str, str] | None:
    if network.policy:
        return None
    # Not the proxy for `url` itself: an app that is reached directly may send us on to a provider that is not.
    proxies = {scheme: network.proxy_for(parse_url(f"{scheme}://any.invalid").origin) for scheme in _SCHEMES}
    proxy = proxies[url.origin.scheme] or proxies["https"] or proxies["http"]
    if not proxy:
        return None
    direct = [*_THIS_MACHINE, *(f"{scheme}://*" for scheme in _SCHEMES if not proxies[scheme])]
    for entry in getproxies().get("no", "").replace(",", " ").split():
        if name := entry.lstrip("*."):
            direct += [name, f"*.{name}"]  # In no_proxy a name stands for its subdomains too. In Chromium it does not.
    scheme = proxy.origin.scheme.replace("socks5h", "socks5")
    server = f"{scheme}://{bracketed(proxy.origin.host)}:{proxy.origin.port}"
    if proxy.credentials and scheme == "socks5":
        raise Failure(Reason.PROXY, "a browser cannot give a password to a SOCKS proxy")
    return {"server": server, "bypass": ",".join(direct), **_credentials(proxy)}


def _credentials(url: Url) -> dict[str, str]:
    return dict(zip(("username", "password"), url.credentials or (), strict=False))
