"""What leaves a browser no way out but our proxy."""

import os

from pitbird.egress.proxy import LOOPBACK, USER, Proxy

SWITCHES = (
    # The proxy looks names up. So a prefetch hint asks nobody, and nor does the browser on its own account.
    f"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE {LOOPBACK}",
    "--disable-quic",
    # The headless shell knows the first spelling, and the full browser the second.
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
)

_KEPT = ("PATH", "HOME", "TMPDIR", "TZ", "LANG", "LC_", "XDG_", "FONTCONFIG_", "LD_LIBRARY_PATH")


def plain_environment() -> dict[str, str]:
    """A server's own holds its keys."""
    return {name: value for name, value in os.environ.items() if name.startswith(_KEPT)}


def proxy_settings(proxy: Proxy, port: int) -> dict[str, str]:
    # Unless it is told so, Chromium goes round a proxy for loopback and link-local addresses.
    return {
        "server": f"http://{LOOPBACK}:{port}",
        "bypass": "<-loopback>",
        "username": USER,
        "password": proxy.password,
    }
