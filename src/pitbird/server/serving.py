"""Starts what this process is to do, and winds it up on a signal."""

import asyncio
import logging
import os
import socket
import time
from collections.abc import Callable, Iterator
from contextlib import aclosing, contextmanager
from threading import Timer

import uvicorn
from starlette.types import ASGIApp

from pitbird.accounts import setup
from pitbird.api.app import create_app
from pitbird.api.backstage import backstage_app
from pitbird.bus.local import LocalBus
from pitbird.garbage import collect_for_serving
from pitbird.installation.outlets import Outlets
from pitbird.installation.parts import Installation
from pitbird.installation.roles import Role
from pitbird.installation.settings import Settings
from pitbird.installation.vitals import Vitals
from pitbird.projects.streams import Streams
from pitbird.server.connections import Connection
from pitbird.server.loops import LOOPS, run_all
from pitbird.server.storage import database_for_serving
from pitbird.signals import ending_signals
from pitbird.web.entry import Pages

_REQUESTS_END_WITHIN_S, _STOPS_WITHIN_S = 3, 25

log = logging.getLogger(__name__)


class _WebServer(uvicorn.Server):
    def __init__(self, installation: Installation) -> None:
        self._streams = Streams(installation.db, installation.bus)
        has_api = Role.API in installation.settings.roles
        app = create_app(installation, self._streams, Pages()) if has_api else backstage_app(installation)
        super().__init__(_web_config(app))

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """uvicorn would raise the signal again before our loops have written what they hold."""
        for number in ending_signals():
            asyncio.get_running_loop().add_signal_handler(number, setattr, self, "should_exit", True)
        yield

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        deadline = Timer(_STOPS_WITHIN_S, _end_by_force)
        deadline.daemon = True
        deadline.start()
        self._streams.end_all()
        await super().shutdown(sockets)


def _end_by_force() -> None:
    """A thread that waits for the database cannot be cancelled. Whatever was acknowledged is stored, as at a kill."""
    log.error("The server has not stopped within %d s, and ends now", _STOPS_WITHIN_S)
    os._exit(1)


async def serve(settings: Settings, listener: socket.socket, ready: Callable[[str | None], None]) -> None:
    """`ready` is given what the operator should be told, if anything."""
    cluster = None
    if settings.nats:
        from pitbird.server.cluster import Cluster

        cluster = Cluster(settings.nats)
    bus, clock = (cluster.bus, cluster.standing.now) if cluster else (LocalBus(), time.time)
    with database_for_serving(settings, bus.signal, clock) as database:
        database.vault.open()
        async with aclosing(Outlets(settings)) as outlets:
            installation = Installation(
                settings, database, bus, outlets, Vitals(), cluster.standing if cluster else None
            )
            web = _WebServer(installation)
            collect_for_serving()
            ready(await database.write(setup.renew_link, settings.public_url) if Role.API in settings.roles else None)
            async with asyncio.TaskGroup() as tasks:
                loops = tasks.create_task(cluster.run(installation) if cluster else run_all(LOOPS, installation))
                await web.serve([listener])
                loops.cancel()


def _web_config(app: ASGIApp) -> uvicorn.Config:
    # No access log, since a heartbeat's URL is its secret.
    return uvicorn.Config(
        app,
        http=Connection,
        ws="none",
        lifespan="off",
        log_config=None,
        log_level="warning",
        access_log=False,
        server_header=False,
        headers=[("X-Content-Type-Options", "nosniff")],
        timeout_graceful_shutdown=_REQUESTS_END_WITHIN_S,
    )
