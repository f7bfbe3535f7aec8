"""URLs read as a browser reads them. What libcurl gets is rebuilt from the parts, so both mean the same host."""

import ipaddress
import re
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import quote, unquote, urljoin

from pitbird.masking import KEPT_IN_URLS

_DEFAULT_PORTS = {"http": 80, "https": 443}
_PROXY_PORTS = _DEFAULT_PORTS | {"socks5": 1080, "socks5h": 1080}
_URL = re.compile(r"([A-Za-z][A-Za-z0-9+.-]*)://([^/\\?#]*)([^#]*)(#.*)?", re.DOTALL)
_AUTHORITY = re.compile(r"(?:(.*)@)?(\[[^\]]*\]|[^:]*)(?::([0-9]{0,5}))?")
_HOST_NAME = re.compile(r"(?:[a-z0-9_-]{1,63}\.)*[a-z0-9_-]{1,63}\.?")
_NEEDS_ESCAPE = re.compile(r"""[^\x21-\x7e]|["<>\\]""")


class Origin(NamedTuple):
    scheme: str
    host: str
    """Lower-case ASCII, and an IPv6 address without brackets."""
    port: int
    is_address: bool
    text: str


class Url(NamedTuple):
    origin: Origin
    text: str
    """Without user name, password and fragment."""
    credentials: tuple[str, str] | None = None
    fragment: str = ""


def parse_url(text: str) -> Url:
    """Raises ValueError with a sentence for the user. It never repeats the URL, which may hold a password."""
    return _parse(text, is_proxy=False)


def parse_proxy(text: str) -> Url:
    return _parse(text if "://" in text else f"http://{text}", is_proxy=True)


def follow(base: Url, location: str) -> Url:
    return parse_url(urljoin(base.text, _with_forward_slashes(location.strip())))


def same_site(one: str, other: str) -> bool:
    """Whether two hosts are the same, `www` aside."""
    return one.removeprefix("www.").rstrip(".") == other.removeprefix("www.").rstrip(".")


def parse_host(text: str) -> str:
    """A host name or IP address in the form that goes on the wire."""
    host = text.strip().lower()
    if is_address(host.strip("[]")):
        return str(ipaddress.ip_address(host.strip("[]")))
    if not host.isascii():
        import idna  # Python's own codec is IDNA 2003, which turns faß.test into fass.test, another host.

        labels = idna.uts46_remap(text.strip(), std3_rules=False).split(".")
        host = ".".join(label if label.isascii() else idna.alabel(label).decode() for label in labels)
    if not _HOST_NAME.fullmatch(host) or len(host) > 254:
        raise ValueError("expected a host name or an IP address, with no scheme, port, path or spaces")
    return host


def is_address(host: str) -> bool:
    if not (host[-1:].isdigit() or ":" in host):
        return False
    try:
        ipaddress.ip_address(host)
    except ValueError:
        return False
    return True


def is_this_machine(host: str) -> bool:
    """Of a host as `parse_host` gives it. No name is looked up."""
    return ipaddress.ip_address(host).is_loopback if is_address(host) else host == "localhost"


def bracketed(host: str) -> str:
    return f"[{host}]" if ":" in host and host[0] != "[" else host


def host_and_port(host: str, port: int | str) -> str:
    return f"{bracketed(host)}:{port}"


def _parse(text: str, is_proxy: bool) -> Url:
    match = _URL.fullmatch(text.strip())
    if not match:
        raise ValueError("expected a URL that starts with http:// or https://")
    scheme, authority, target, fragment = match.groups("")
    origin, credentials = _parse_authority(scheme, authority, is_proxy)
    if _NEEDS_ESCAPE.search(target):
        target = quote(_with_forward_slashes(target), safe=KEPT_IN_URLS, errors="surrogateescape")
    return Url(origin, origin.text + (target if target[:1] == "/" else "/" + target), credentials, fragment)


@lru_cache(maxsize=8192)
def _parse_authority(scheme: str, authority: str, is_proxy: bool) -> tuple[Origin, tuple[str, str] | None]:
    scheme, ports = scheme.lower(), _PROXY_PORTS if is_proxy else _DEFAULT_PORTS
    if scheme not in ports:
        raise ValueError(f"expected a URL that starts with {' or '.join(f'{name}://' for name in ports)}")
    match = _AUTHORITY.fullmatch(authority)
    if not match or (match[3] and not 0 < int(match[3]) < 65536):
        raise ValueError("the URL's port must be a number from 1 to 65535")
    try:
        host = parse_host(match[2])
    except ValueError:
        raise ValueError("the URL has no valid host name") from None
    port = int(match[3] or ports[scheme])
    text = f"{scheme}://{bracketed(host)}" + ("" if port == ports[scheme] else f":{port}")
    user, _, password = (match[1] or "").partition(":")
    return Origin(scheme, host, port, is_address(host), text), (unquote(user), unquote(password)) if match[1] else None


def _with_forward_slashes(text: str) -> str:
    path, mark, query = text.partition("?")
    return path.replace("\\", "/") + mark + query
