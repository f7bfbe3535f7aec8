"""A project on a real database and a fake clock, in which tests say how each target is doing."""

from datetime import datetime
from pathlib import Path

import pytest

from pitbird.alerts.tables import alerts
from pitbird.installation.settings import Settings
from pitbird.monitors import heartbeats, maintenance, store
from pitbird.monitors.kind import MONITOR
from pitbird.monitors.recording import record
from pitbird.monitors.results import Observation
from pitbird.projects import resources
from pitbird.projects.changes import Change, apply
from pitbird.reasons import Reason

SETTINGS = Settings(data=Path(), public_url="http://pitbird.test")


def at(text):
    return datetime.fromisoformat(text).timestamp()


class World:
    def __init__(self, db, scope, clock):
        self.db, self.scope, self.clock = db, scope, clock
        self.targets = {}

    def do(self, service, *arguments, **options):
        with self.db.writing() as tx:
            return service(tx, *arguments, **options)

    def save(self, name, kind=MONITOR, **definition):
        if kind is MONITOR and not definition.keys() & {"heartbeat", "flow"}:
            definition.setdefault("http", "https://shop.example/")
        self.do(apply, self.scope, [Change(kind, name, definition)])

    def archive(self, name, kind=MONITOR):
        self.do(apply, self.scope, [Change(kind, name, None)])

    def view(self, name):
        return self.do(resources.show, self.scope, SETTINGS, MONITOR, name)

    def status(self, name):
        return self.view(name).status

    def state(self, name):
        key = self.do(resources.get, self.scope, "monitor", name, archived_too=True).key
        return self.do(store.load, [key])[key]

    def observation(self, name, reason, **more):
        state = self.state(name)
        return Observation(state.monitor, state.revision, self.clock.now, Reason(reason), reason, **more)

    def see(self, name, reasons, every=10, **more):
        for reason in reasons.split():
            self.clock.now += every
            self.do(record, [self.observation(name, reason, **more)])

    def run(self, seconds, step=1):
        """Checks each of `targets` when its interval is over or a look is asked for, as a server's loops would."""
        for _ in range(0, seconds, step):
            self.clock.now += step
            self.do(maintenance.review_all)
            self.do(heartbeats.look, was_away=False)
            for name, reason in self.targets.items():
                state = self.state(name)
                if self.clock.now >= (state.look_at or state.checked_at + state.every):
                    self.do(record, [self.observation(name, reason)])

    def ping(self, name, signal="success"):
        self.clock.now += 0.001
        self.do(heartbeats.ping, self.view(name).ping_url.rpartition("/")[2], signal)

    def restart(self, off_for):
        self.clock.now += off_for
        self.do(heartbeats.look, was_away=True)

    def alert_rows(self):
        return self.do(lambda tx: tx.all(alerts.select().order_by(alerts.c.key)))

    def alerts(self):
        return [f"{row.subject_id} {row.cause} {row.state}" for row in self.alert_rows()]


@pytest.fixture
def world(db, scope, clock):
    return World(db, scope, clock)
