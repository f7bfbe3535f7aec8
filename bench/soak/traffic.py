"""What people, jobs and programs ask of the server during the soak."""

import random
import socket
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import count, cycle
from typing import Any

import httpx

from bench.repeating import repeating
from bench.soak.targets import FLOWS, Targets
from tests.runs.flows import first_run, triggered
from tests.support.server import Api, Server
from tests.support.streams import listening

_READ = (
    *("/", "/?q={monitor}", "/monitors/{monitor}", "/monitors/{monitor}?range=7d", "/alerts", "/alerts/deliveries"),
    *("/incidents", "/runs", "/canaries/flow-0", "/jobs/smoke", "/settings/audit", "/healthz", "/metrics"),
    *("/api/monitors?after={monitor}", "/api/monitors/{monitor}", "/api/monitors/{monitor}/results", "/api/alerts"),
    *("/api/uptime?after={monitor}", "/api/monitors/{monitor}/series"),
)
_STAYING, _STALLED, _REPLACED_BY_A_DEPLOY = 5, 5, 20


class Traffic:
    """`done` counts what succeeded, and `faults` what did not."""

    def __init__(self, server: Server, targets: Targets, monitors: dict[str, dict[str, Any]]) -> None:
        self.done: Counter[str] = Counter()
        self.faults: Counter[str] = Counter()
        self._server, self._api, self._targets, self._monitors = server, server.client(), targets, monitors
        self._plain = [name for name in monitors if name.startswith("http-")]
        self._paths, self._numbers, self._last_event, self._is_over = cycle(_READ), count(), 0, False
        self._stalled: list[socket.socket] = []
        self._pings = self._set_up()

    def _set_up(self) -> list[str]:
        api, tests = self._api, {kind: self._targets.check(kind, 0) for kind in ("http", "https", "steps")}
        resources = {"monitors": self._monitors, "tests": tests, "jobs": {"smoke": {"tests": list(tests)}}}
        resources["notifications"] = {"hook": self._targets.hook.channel}
        api.ok("POST", "/api/manifests/deploy", {"name": "soak", "resources": resources})
        for plan in FLOWS:
            if first_run(api, plan)["status"] != "up":  # It met every other monitor's first check.
                triggered(api, plan)
            api.ok("POST", f"/api/canary-plans/{plan}/baseline")
        heartbeats = (name for name in self._monitors if name.startswith("heartbeat-"))
        return [api.ok("GET", f"/api/monitors/{name}")["ping_url"] for name in heartbeats]

    @contextmanager
    def flowing(self) -> Iterator[None]:
        pings = cycle(self._pings)
        habits: list[tuple[float, Callable[[], object]]] = [
            (40 / len(self._pings), lambda: self._ask("pings", "POST", next(pings))),
            (1, self._read),
            (3, self._edit),
            (5, self._acknowledge),
            (10, lambda: self._ask("job runs", "POST", "/api/jobs/smoke/run")),
            (60, self._deploy),
            (1, self._visit_the_stream),
            (10, self._stall),
            *_STAYING * [(0.1, self._stay)],
        ]
        with ExitStack() as threads:
            threads.callback(lambda: [one.close() for one in self._stalled])
            for every_s, habit in habits:
                threads.enter_context(repeating(every_s, self._noting_faults(habit)))
            try:
                yield
            finally:
                self._is_over = True

    def _noting_faults(self, habit: Callable[[], object]) -> Callable[[], None]:
        def attempt() -> None:
            try:
                habit()
            except (httpx.TransportError, OSError, AssertionError) as error:
                self.faults[f"{habit.__name__} ended in {error!r:.150}"] += 1

        return attempt

    def _ask(self, what: str, method: str, path: str, body: object = None, *, may_get: int = 200) -> None:
        answer = self._api.request(method, path, json=body)
        if answer.is_success:
            self.done[what] += 1
        elif answer.status_code != may_get:
            self.faults[f"{what}: {answer.status_code} {answer.text[:150]}"] += 1

    def _read(self) -> None:
        self._ask("pages and reads", "GET", next(self._paths).format(monitor=random.choice(self._plain)))

    def _edit(self) -> None:
        change = {"name": f"Edit {next(self._numbers)}"}
        self._ask("edits", "PATCH", f"/api/monitors/{random.choice(self._plain)}", change)

    def _acknowledge(self) -> None:
        for alert in self._api.items("/api/alerts", state="open", limit=1):
            self._ask("acks", "POST", f"/api/alerts/{alert['id']}/ack", may_get=409)  # It has just resolved.

    def _deploy(self) -> None:
        """New ids each time, so that whatever is kept for a monitor that has gone piles up."""
        numbers = [next(self._numbers) for _ in range(_REPLACED_BY_A_DEPLOY)]
        monitors = {f"passing-{number}": self._targets.check("https", number) for number in numbers}
        bundle = {"name": "passing", "resources": {"monitors": monitors}}
        self._ask("deploys", "POST", "/api/manifests/deploy?force=true&allow_mass_removal=true", bundle)

    def _stay(self) -> None:
        if self._is_over:
            return
        with Api(self._server.url, self._api.token) as api, listening(api) as events:
            last = next(events).id
            for event in events:
                assert event.id == last + 1, "a stream has a gap"
                self._last_event = last = event.id
                self.done["events heard"] += 1
                if self._is_over:
                    return
        self.faults["a stream was ended"] += 1

    def _visit_the_stream(self) -> None:
        with listening(self._api, max(0, self._last_event - 20)) as events:
            next(events)
            time.sleep(random.uniform(0, 2))
        self.done["streams that came and went"] += 1

    def _stall(self) -> None:
        """Asks for every event so far, and reads none."""
        self._stalled.append(client := socket.socket())
        client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
        client.connect(("127.0.0.1", self._server.port))
        head = ("GET /api/events HTTP/1.1", "Host: 127.0.0.1", f"Authorization: Bearer {self._api.token}")
        client.sendall("\r\n".join([*head, "Last-Event-ID: 0", "", ""]).encode())
        self.done["streams that stalled"] += 1
        if len(self._stalled) > _STALLED:
            self._stalled.pop(0).close()
