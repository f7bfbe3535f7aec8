"""Monitors, alerts and deliveries: their lists, an outage of many at once, maintenance and an agent's sync."""

import os
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import httpx
from sqlalchemy import Text, cast, select

from bench.crowds import add_alerts, add_monitors, add_surroundings
from bench.growth.cases import Case, command, request
from bench.process import Cost, cpu_seconds, megabytes
from pitbird.accounts.organisations import ensure_project
from pitbird.db.database import Database, in_batches
from pitbird.garbage import collect_for_serving
from pitbird.installation.settings import Settings
from pitbird.monitors.recording import record
from pitbird.monitors.results import Observation
from pitbird.projects.tables import resources
from pitbird.reasons import Reason
from pitbird.server.storage import open_database
from tests.support.server import Api, Server, eventually


def cases(folder: Path, scale: int) -> Iterator[Case]:
    count, server = 5000 * scale, Server(folder)
    part = count // 10
    with open_database(server.data) as db, db.writing() as tx:
        scope = ensure_project(tx)
        add_surroundings(tx, scope)
        add_monitors(tx, scope, "m", count - 2 * part)
        add_monitors(tx, scope, "shop", part)
        add_monitors(tx, scope, "remote", part, locations=["site-1"])
        add_alerts(tx, scope, Settings(server.data, ""), 4 * count, lambda n: "m" + cast(n % part, Text))
    server.start()
    try:
        yield from _served(server, count, part)
    finally:
        server.close()
    collect_for_serving()
    with open_database(server.data) as db:
        for feature, reason in (("An outage", Reason.STATUS), ("Its end", Reason.OK)):
            yield Case(feature, "The ingest", f"{part:,} of {count:,} monitors", _recording(db, reason), rounds=1)


def _served(server: Server, count: int, part: int) -> Iterator[Case]:
    api, monitors, alerts = server.client(), f"{count:,} monitors", f"{4 * count:,} alerts"
    some = f"{part:,} of {monitors}"
    eventually(lambda: _is_idle(server), within=120)
    for feature, interface, size, path in (
        ("The overview", "Page", monitors, "/"),
        ("A search in it", "Page", monitors, "/?q=shop+m12"),
        ("A monitor", "Page", f"{monitors}, {alerts}", "/monitors/m7"),
        ("Alerts", "Page", alerts, "/alerts"),
        ("One monitor's alerts", "API", alerts, "/api/alerts?monitor=m7"),
        ("Failed deliveries", "API", f"{4 * count:,} deliveries", "/api/deliveries?state=failed"),
    ):
        yield Case(feature, interface, size, request(server, partial(api.get, path)))
    listing = command(server.folder, "monitors", "list", "--tag", "shop", env=api.env)
    yield Case("Listing monitors", "CLI", some, listing, rounds=1)
    with Api(server.url, api.ok("POST", "/api/locations/site-1/tokens")["token"]) as agent:

        def sync() -> httpx.Response:
            after = 0
            while after := (answer := agent.get("/api/agent/monitors", params={"after": after})).json().get("next"):
                pass
            return answer

        yield Case("An agent's first sync", "API", some, request(server, sync))
    window = {"cron": "* * * * *", "duration": "1h", "tags": ["remote"]}
    opening = request(server, partial(api.post, "/api/maintenance", json=window | {"id": "now"}), 201)
    yield Case("Starting maintenance", "API", some, opening, rounds=1)


def _is_idle(server: Server) -> bool:
    """After a start it loads its schedule."""
    before = cpu_seconds([server.process.pid])
    time.sleep(1)
    return cpu_seconds([server.process.pid]) - before < 0.05


def _recording(db: Database, reason: Reason) -> Callable[[], Cost]:
    """In this process, so that no target has to answer."""

    def once() -> Cost:
        with db.reading() as tx:
            shops = select(resources.c.key, resources.c.revision).filter_by(kind="monitor")
            found = tx.all(shops.where(resources.c.id.startswith("shop")))
        started, cpu_s = time.perf_counter(), time.process_time()
        for batch in in_batches(found, 2000):
            with db.writing() as tx:
                record(tx, [Observation(*row, tx.now, reason, "status 503", 0.1) for row in batch])
        return Cost(time.perf_counter() - started, time.process_time() - cpu_s, megabytes([os.getpid()]), "")

    return once
