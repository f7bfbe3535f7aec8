"""What `--nats` says. No message here repeats it, since it may hold a password."""

import ssl
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import SplitResult, parse_qsl, unquote, urlsplit

from pitbird.egress.urls import host_and_port
from pitbird.errors import InputError

_PORT = 4222
_FILES = {"ca", "cert", "key"}
_EXPECTED = (
    "--nats takes nats://[USER:PASSWORD@]HOST[:PORT] or tls://…, or several of them with commas between. "
    "Percent-encode any of , / ? # in a password."
)


@dataclass(frozen=True, slots=True)
class Address:
    servers: list[str]
    """Without credentials, so fit for a log."""
    access: dict[str, Any] = field(repr=False)
    """Credentials and TLS, as the client takes them."""


def parse_address(text: str) -> Address:
    """Credentials and files that one of the URLs names count for them all."""
    try:
        urls = [urlsplit(one.strip()) for one in text.split(",")]
        servers = [_server(url) for url in urls]
        files = dict(pair for url in urls for pair in parse_qsl(url.query, strict_parsing=True))
        has_tls = files or any(url.scheme == "tls" for url in urls)
        return Address(servers, _credentials(urls) | ({"tls": _tls(files)} if has_tls else {}))
    except ValueError:
        raise InputError(_EXPECTED) from None


def _server(url: SplitResult) -> str:
    if url.scheme not in ("nats", "tls") or not url.hostname or url.path.strip("/") or url.fragment:
        raise ValueError
    return f"{url.scheme}://{host_and_port(url.hostname, url.port or _PORT)}"


def _credentials(urls: list[SplitResult]) -> dict[str, Any]:
    given = {(url.username, url.password) for url in urls if url.username}
    if len(given) > 1:
        raise InputError("The servers of --nats must share their credentials.")
    for user, password in given:
        return {"token": unquote(user)} if password is None else {"user": unquote(user), "password": unquote(password)}
    return {}


def _tls(files: dict[str, str]) -> ssl.SSLContext:
    if files.keys() - _FILES or ("key" in files and "cert" not in files):
        raise InputError("After its ?, --nats takes ca=FILE, and cert=FILE with key=FILE.")
    try:
        context = ssl.create_default_context(cafile=files.get("ca"))
        if "cert" in files:
            # Without a password of ours, OpenSSL would ask the terminal for that of an encrypted key.
            context.load_cert_chain(files["cert"], files.get("key"), password="")
    except OSError as error:
        raise InputError(f"A certificate or key that --nats names cannot be used: {error.strerror}.") from None
    return context
