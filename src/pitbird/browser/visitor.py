"""The options of a context that reaches a site as an HTTP check would: through the same proxy, with its password."""

from typing import Any
from urllib.request import getproxies

from pitbird.egress.network import Network
from pitbird.egress.urls import Url, bracketed, parse_url
from pitbird.reasons import Failure, Reason

_SCHEMES = ("https", "http")
_THIS_MACHINE = ("localhost", "*.localhost", "127.0.0.0/8", "[::1]")


def visitor_options(url: Url, network: Network, *, insecure: bool = False) -> dict[str, Any]:
    """For `BrowserPool.context`. Raises a Failure if the environment's proxy is not usable."""
    options: dict[str, Any] = {"ignore_https_errors": insecure, "proxy": _proxy(url, network)}
    if url.credentials:
        options["http_credentials"] = _credentials(url) | {"origin": url.origin.text}
    return options


def _proxy(url: Url, network: Network) -> dict[str, str] | None:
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
