"""Looking after an installation that has grown, and its event streams."""

import resource
import socket
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import islice
from pathlib import Path

import httpx

from bench.growth.cases import Case, command, request
from pitbird.accounts.organisations import ensure_project
from pitbird.monitors.kind import MONITOR
from pitbird.projects.changes import Change, apply
from pitbird.projects.events import ResourcesChanged, emit
from pitbird.server.storage import open_database
from tests.support.postgres import Postgres
from tests.support.server import Api, Server


def seed(data: Path, monitors: int, events: int) -> None:
    """Each monitor has a sealed password."""
    entry = {"http": {"url": "http://127.0.0.1:9/", "auth": {"bearer": "a long password"}}, "paused": True}
    with open_database(data) as db, db.writing() as tx:
        scope = ensure_project(tx)
        apply(tx, scope, [Change(MONITOR, f"m{number}", entry) for number in range(monitors)])
        emit(tx, scope, events * [ResourcesChanged(kind="monitor", count=1, ids=["m0"])])


def resume(api: Api, events: int) -> httpx.Response:
    with api.stream("GET", "/api/events", headers={"Last-Event-ID": "0"}) as answer:
        next(islice((line for line in answer.iter_lines() if line.startswith("id:")), events - 1, None))
    return answer


def await_text(streams: list[socket.socket], text: bytes) -> None:
    for stream in streams:
        heard = b""
        while text not in heard:
            heard += (more := stream.recv(65536))
            assert more, heard


def stream_cases(server: Server, count: int) -> Iterator[Case]:
    api, streams = server.client(), []
    head = f"GET /api/events HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Bearer {api.token}\r\n\r\n".encode()

    def open_all() -> httpx.Response:
        for _ in range(count):
            streams.append(held.enter_context(socket.create_connection(("127.0.0.1", server.port), 120)))
            streams[-1].sendall(head)
        await_text(streams, b"stream.ready")
        return api.get("/livez")

    def tell_all() -> httpx.Response:
        answer = api.post("/api/tags", json={"name": "web"})
        await_text(streams, b"resources.changed")
        return answer

    with ExitStack() as held:
        yield Case("Opening event streams", "API", f"{count:,} at once", request(server, open_all), rounds=1)
        yield Case("One event to all", "API", f"{count:,} streams", request(server, tell_all, 201), rounds=1)


def cases(folder: Path, scale: int) -> Iterator[Case]:
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    monitors, events, server = 500 * scale, 10_000 * scale, Server(folder)
    size = f"{monitors:,} monitors with secrets, {events:,} events"
    seed(server.data, monitors, events)
    try:
        api = server.start().client()
        yield Case("`/metrics`", "API", f"{monitors:,} monitors", request(server, lambda: api.get("/metrics")))
        yield from stream_cases(server, 200 * scale)
        yield Case("Resuming a stream", "API", f"{events:,} events", request(server, lambda: resume(api, events)), 1)
    finally:
        server.close()
    with Postgres() as postgres:
        for name, *arguments in (
            ("backup", "backup.zip"),
            ("restore", "backup.zip", "--force"),
            ("rotate-key",),
            ("copy", "--database", postgres.new_database()),
        ):
            admin = command(folder, "admin", name, *arguments, "--data", "data")
            yield Case(f"`admin {name}`", "CLI", size, admin, rounds=1)
