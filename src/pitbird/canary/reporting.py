"""Tells a server of a canary's start and verdict, if there is a token. Nothing that goes wrong here changes either."""

import os
import re
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from pitbird.canary.run import Settings
from pitbird.canary.summary import Run
from pitbird.client.server import Server, find_server
from pitbird.errors import PitbirdError

_SILENCE_S = 3.0
_MOST_LISTED = 100
_LONGEST_TEXT = 1000
# The canary shows a URL's query on the user's own screen, but others read the server.
_QUERY = re.compile(r"(?<=\S)\?[^\s\"']+")
# A path on this machine, and what a platform's own program printed.
_NOT_SENT = ("report", "platformHealth")


@contextmanager
def reporting(settings: Settings, notice: Callable[[str], None]) -> Iterator[Callable[[Run], None]]:
    """Yields what takes the finished run. That is sent at the end, when the verdict has been shown."""
    runs: list[Run] = []
    try:
        server = find_server()
    except PitbirdError as error:
        server = None
        notice(f"This canary is not reported. {error.message}")
    if server is None:
        yield runs.append
        return
    settings.target.masker.add(server.token or "")
    report = _Report(server, settings)
    start = threading.Thread(target=report.send, args=(False, None), daemon=True)
    start.start()
    try:
        yield runs.append
    finally:
        if problem := report.send(True, runs[0] if runs else None):
            notice(f"This canary's verdict was not reported. {problem}")
        else:
            start.join(_SILENCE_S)


class _Report:
    def __init__(self, server: Server, settings: Settings) -> None:
        self._server, self._settings = server, settings
        self._id, self._began = f"dep_{os.urandom(10).hex()}", time.monotonic()

    def send(self, is_over: bool, run: Run | None) -> str | None:
        """What went wrong, if anything."""
        from pitbird.client.connection import Connection, path

        settings = self._settings
        summary = run and {key: value for key, value in run.summary().items() if key not in _NOT_SENT}
        body = {
            "url": settings.target.name,
            "release": settings.release,
            "duration_s": settings.schedule.duration_s,
            "age_s": time.monotonic() - self._began,
            "is_over": is_over,
            "verdict": run and run.judgement.verdict,
            "summary": summary,
        }
        try:
            with Connection(self._server, timeout=_SILENCE_S, pauses=() if run and run.signal else (0.5,)) as server:
                server.put(path("deployments", self._id, "canary"), self._fit(body))
        except PitbirdError as error:
            return error.message
        return None

    def _fit(self, value: Any, key: str = "") -> Any:
        if isinstance(value, dict):
            return {name: self._fit(each, name) for name, each in value.items()}
        if isinstance(value, list | tuple):
            return [self._fit(each) for each in (value if key == "samples" else value[:_MOST_LISTED])]
        if isinstance(value, str):
            text = self._settings.target.masker.excerpt(_QUERY.sub("", value), _LONGEST_TEXT)
            return text.encode(errors="replace").decode().replace("\0", "\ufffd")
        return value
