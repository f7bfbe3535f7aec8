"""Fills a new server through its API, as a user would. Every result comes from a check of the running app."""

import time
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from string import Template
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from pitbird.client.connection import Connection, path
from pitbird.demo.app import EMAIL, PASSWORD, QUICK_TOTP
from pitbird.demo.switches import Switches
from pitbird.errors import PitbirdError
from pitbird.schema.bundling import bundle

_RUNS_AFTER_THE_BASELINE = 2
_PING_EVERY_S = 5


class Seeded(NamedTuple):
    status_page: str
    ping_url: str
    problem: str | None
    """Why the plan has no baseline."""


def seed(server: Connection, app_url: str, folder: Path, tell: Callable[[str], None]) -> Seeded:
    tell("Deploying its monitors, tests and status page…")
    server.post(path("manifests", "deploy"), bundle(_write_manifest(app_url, folder)).body)
    ping_url = server.get(path("monitors", "worker"))["ping_url"]
    _ping(server, ping_url)
    server.post(path("notifications", "ops", "test"))
    _ended(server, server.post(path("jobs", "smoke", "run")))
    tell("Signing in to the app with a browser, for the canary plan's baseline…")
    problem = _give_the_plan_a_baseline(server, tell)
    return Seeded(server.get(path("status-pages", "ledgerleaf"))["url"], ping_url, problem)


def keep_pinging(server: Connection, ping_url: str, switches: Switches) -> None:
    """The app's background worker, which a bad release stops."""
    while True:
        time.sleep(_PING_EVERY_S)
        if not switches.is_on("break"):
            with suppress(PitbirdError):  # A visitor may remove the monitor.
                _ping(server, ping_url)


def _write_manifest(app_url: str, folder: Path) -> Path:
    now, manifest = datetime.now(UTC), folder / "pitbird.yaml"
    app = {"url": app_url, "address": urlsplit(app_url).netloc, "email": EMAIL, "password": PASSWORD}
    template = Template(Path(__file__).with_name(manifest.name).read_text(encoding="utf-8"))
    manifest.write_text(template.safe_substitute(app, totp=QUICK_TOTP, hour=now.hour, minute=now.minute))
    return manifest


def _ping(server: Connection, ping_url: str) -> None:
    server.download(urlsplit(ping_url).path)


def _give_the_plan_a_baseline(server: Connection, tell: Callable[[str], None]) -> str | None:
    """What kept it from having one, if anything."""
    while not (runs := server.get(path("canary-plans", "login", "runs"))["items"]):  # A new plan runs by itself.
        time.sleep(0.05)
    first = _ended(server, runs[0])
    if first["status"] != "up":
        return str(first["message"])
    server.post(path("canary-plans", "login", "baseline"))
    tell("Running the plan against its baseline…")
    for _ in range(_RUNS_AFTER_THE_BASELINE):
        _ended(server, server.post(path("canary-plans", "login", "trigger")))
    return None


def _ended(server: Connection, run: dict[str, Any]) -> dict[str, Any]:
    while not run["status"]:
        run = server.get(path("runs", run["id"]), wait=30)
    return run
