"""Which server a command talks to, and with which token."""

import os
import re
from dataclasses import dataclass, field

from pitbird.errors import InputError, NotSignedInError

DEFAULT_URL = "http://127.0.0.1:8470"
URL_VARIABLE, TOKEN_VARIABLE = "PITBIRD_URL", "PITBIRD_TOKEN"


@dataclass(frozen=True, slots=True)
class Server:
    url: str
    """Without a slash at its end."""
    token: str | None = field(default=None, repr=False)


def server_at(url: str, token: str | None) -> Server:
    """Checks what a user typed. No message repeats it, as the two are easily swapped."""
    from pitbird.egress.urls import parse_url

    try:
        parsed = parse_url(url)
    except ValueError as error:
        raise InputError(f"The server's URL ({URL_VARIABLE}) is not usable: {error}.") from None
    if parsed.credentials or "?" in parsed.text:
        raise InputError(f"The server's URL ({URL_VARIABLE}) takes no password and no query.")
    if token and not re.fullmatch(r"[!-~]{1,4096}", token):
        raise NotSignedInError(f"The token ({TOKEN_VARIABLE}) is not one: it has spaces or other odd characters.")
    return Server(parsed.text.rstrip("/"), token)


def find_server() -> Server | None:
    """None without a token. An empty variable, as CI gives for a secret that is not set, counts as none."""
    token = os.environ.get(TOKEN_VARIABLE, "").strip()
    return server_at(os.environ.get(URL_VARIABLE, "").strip() or DEFAULT_URL, token) if token else None
