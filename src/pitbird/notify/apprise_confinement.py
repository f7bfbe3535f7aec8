"""Holds Apprise's process to our proxy, in case a service does more in another version.

This stops honest code that a URL has led astray. It is no sandbox for code that wants to get out.
"""

import mimetypes
import os
import sys
import zoneinfo
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import certifi

_PROGRAMS = ("subprocess.Popen", "os.system", "os.exec", "os.posix_spawn", "os.spawn", "os.fork")
_NEVER = frozenset({*_PROGRAMS, "syslog.syslog", "socket.sendto", "socket.sendmsg", "socket.gethostbyaddr"})


def confine_to(proxy_url: str) -> None:
    """For the rest of this process's life."""
    os.environ.update(http_proxy=proxy_url, https_proxy=proxy_url)
    proxy = urlsplit(proxy_url)
    libraries = (*sys.path, *zoneinfo.TZPATH, *mimetypes.knownfiles, certifi.where(), os.devnull)
    readable = [os.path.realpath(path) for path in libraries if path]

    def is_allowed(event: str, arguments: tuple[Any, ...]) -> bool:
        if event == "socket.connect":
            return bool(arguments[1] == (proxy.hostname, proxy.port))
        if event in ("socket.getaddrinfo", "socket.gethostbyname"):
            return bool(arguments[0] == proxy.hostname)
        if event == "open" and not isinstance(arguments[0], int):
            return any(map(Path(os.fsdecode(arguments[0])).resolve().is_relative_to, readable))
        return event not in _NEVER

    def audit(event: str, arguments: tuple[Any, ...]) -> None:
        if not is_allowed(event, arguments):
            raise PermissionError(f"{event} is not allowed under an address policy")

    sys.addaudithook(audit)
