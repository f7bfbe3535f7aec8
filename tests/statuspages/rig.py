"""A page on a real database with a clock that tests set, and one on a real server."""

import struct
import time
import zlib
from contextlib import aclosing
from dataclasses import replace
from uuid import uuid4

import pytest

from pitbird.bus.local import LocalBus
from pitbird.installation.outlets import Outlets
from pitbird.installation.parts import Installation
from pitbird.installation.settings import parse_allowed_range
from pitbird.installation.vitals import Vitals
from pitbird.monitors.tables import monitor_states
from pitbird.projects import resources
from pitbird.runs.history.recording import Transition, record_transitions
from pitbird.statuspages import incidents, snapshots
from pitbird.statuspages.incidents import NewIncident, NewUpdate
from pitbird.statuspages.kind import STATUS_PAGE
from tests.alerts.rig import inside
from tests.monitors.world import SETTINGS, World
from tests.support.server import Api, eventually

DAY, HOUR = 86400, 3600
DOMAIN = "status.shop.test"


def png(size=64):
    """A ring, on nothing."""

    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    def pixel(x, y):
        return b"\x10\x20\x50\xff" if 0.22 < abs(complex(x + 0.5, y + 0.5) / size - 0.5 - 0.5j) < 0.42 else bytes(4)

    rows = b"".join(b"\0" + b"".join(pixel(x, y) for x in range(size)) for y in range(size))
    head = chunk(b"IHDR", struct.pack(">2I5B", size, size, 8, 6, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + head + chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b"")


def write_history(tx, scope, monitor, turns, fresh_until):
    """`turns` are pairs of a time and a status, of which the last still holds."""
    key = resources.get(tx, scope, "monitor", monitor).key
    record_transitions(tx, [Transition(key, at, status, None, "") for at, status in turns])
    present = {"status": turns[-1][1], "since": turns[-1][0], "fresh_until": fresh_until}
    tx.execute(monitor_states.update().where(monitor_states.c.monitor == key).values(present))


class Shop(World):
    """Its page is `shop`."""

    def page(self, **definition):
        self.save("shop", STATUS_PAGE, **definition)

    def lived(self, monitor, *turns, fresh_for=60, **definition):
        """Each turn is how many seconds ago it came, and its status."""
        self.save(monitor, **definition)
        timed = [(self.clock.now - ago, status) for ago, status in turns]
        self.do(write_history, self.scope, monitor, timed, self.clock.now + fresh_for)

    def snapshot(self):
        key = self.do(resources.get, self.scope, "status_page", "shop").key
        return self.do(snapshots.take, SETTINGS, key)[0]

    def component(self, name="Web"):
        return next(one for one in self.snapshot().summary.components if one.name == name)

    def report(self, **fields):
        new = NewIncident(**{"title": "Checkout fails", "message": "We are looking."} | fields)
        return self.do(incidents.create, self.scope, "shop", new)

    def update(self, incident, status, **fields):
        new = NewUpdate(**{"status": status, "message": "News."} | fields)
        return self.do(incidents.add_update, self.scope, "shop", incident.id, new)


class Served:
    """A page of `api`'s. `visitor` has no credentials, and an address of its own behind a proxy on loopback."""

    def __init__(self, server, api, **definition):
        self.server, self.api, self.id = server, api, definition.setdefault("id", f"p{uuid4().hex[:10]}")
        self.url = api.ok("POST", "/api/status-pages", {"public": True} | definition)["url"]
        self.path = f"/api/status-pages/{self.id}"
        self.visitor = Api(server.url)
        self.visitor.headers["X-Forwarded-For"] = f"2001:db8:{uuid4().hex[:4]}:{uuid4().hex[:4]}::1"

    def change(self, **changes):
        return self.api.ok("PATCH", self.path, changes)

    def get(self, file="", **headers):
        return self.visitor.get(self.url + file, headers=headers)

    def summary(self):
        return self.get("/status.json").json()

    def report(self, **fields):
        new = {"title": "Checkout fails", "message": "We are looking."} | fields
        return self.api.ok("POST", f"{self.path}/incidents", new)

    def update(self, incident, status, message):
        self.api.ok("POST", f"{self.path}/incidents/{incident['id']}/updates", {"status": status, "message": message})

    def lived(self, monitor, *turns):
        """A heartbeat that is not due for a day. Each turn is how many seconds ago it came, and its status."""
        self.api.ok("POST", "/api/monitors", {"id": monitor, "heartbeat": {"period": "1d"}})
        timed = [(time.time() - ago, status) for ago, status in turns]
        inside(self.server, self.api, write_history, monitor, timed, time.time() + DAY)

    def claim(self, nameserver, domain=DOMAIN):
        """Sets the domain, and publishes its TXT record beside any others."""
        record = self.change(domain=domain)["domain"]["records"][0]
        nameserver.records.setdefault((record["name"], "TXT"), []).append(f'"{record["value"]}"')

    def verify(self):
        return self.api.post(f"{self.path}/domain/verify")

    def shows(self, status):
        return eventually(lambda: self.summary()["status"] == status)


@pytest.fixture
def shop(db, scope, clock):
    return Shop(db, scope, clock)


@pytest.fixture
def make_page(server, api):
    made = []

    def make(server=server, api=api, **definition):
        made.append(Served(server, api, **definition))
        return made[-1]

    yield make
    for page in made:
        page.visitor.close()


@pytest.fixture
async def installation(db):
    """The shared parts of a server, in the test's own process, with loopback allowed to every organisation."""
    settings = replace(SETTINGS, allow_private=(parse_allowed_range("127.0.0.1/32"),))
    async with aclosing(Outlets(settings)) as outlets:
        yield Installation(settings, db, LocalBus(), outlets, Vitals())
