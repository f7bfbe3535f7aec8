"""Drives the services as the loops do, on a clock that the test sets."""

from pathlib import Path

from pitbird.accounts.organisations import ensure_project
from pitbird.alerts import desk, gathering, log, outbox, queues, service
from pitbird.alerts.channels import NOTIFICATION
from pitbird.alerts.troubles import Cause, Policy, Subject, Trouble
from pitbird.installation.settings import Settings
from pitbird.notify.attempts import DELIVERED
from pitbird.projects.changes import Change, apply
from pitbird.server.storage import open_database

SETTINGS = Settings(Path(), "https://bird.shop.example")
UNUSED_URL = "http://127.0.0.1:9/never-dialled"


def trouble(monitor="api", cause=Cause.DOWN, severity="critical", policy=None, message="no answer", **more):
    subject = Subject("monitor", monitor, monitor.upper(), policy or Policy(("ops",)))
    return Trouble(subject, cause, severity, "down", message, more.pop("since", 1_800_000_000), **more)


def inside(server, client, function, *arguments, **options):
    """Calls a service on a running server's database, as one of its loops would."""
    with open_database(server.data) as database, database.writing() as tx:
        return function(tx, ensure_project(tx, client.org), *arguments, **options)


class Rig:
    def __init__(self, db, scope, clock):
        self.db, self.scope, self.clock = db, scope, clock

    def do(self, function, *arguments, **options):
        with self.db.writing() as tx:
            return function(tx, self.scope, *arguments, **options)

    def globally(self, function, *arguments):
        with self.db.writing() as tx:
            return function(tx, *arguments)

    def with_channel(self, channel, **definition):
        self.do(apply, [Change(NOTIFICATION, channel, definition or {"webhook": UNUSED_URL})])
        return self

    def report(self, *troubles):
        self.do(service.report, troubles)

    def clear(self, *monitors, causes=None):
        self.do(service.clear, "monitor", monitors, causes, "recovered", status="up")

    def alerts(self, **filters):
        return self.do(desk.list_page, SETTINGS, desk.AlertFilters(**filters)).items

    def deliveries(self, **filters):
        """Oldest first."""
        return self.do(log.list_page, log.DeliveryFilters(limit=1000, **filters)).items[::-1]

    def wait(self, seconds):
        self.clock.now += seconds
        self.globally(service.remind_and_escalate)
        for project, channel in self.globally(gathering.agenda).ripe:
            self.globally(gathering.gather, SETTINGS, project, channel)

    def claim(self):
        return self.globally(queues.claim, self.globally(queues.due))

    def attempt(self, answer=lambda notification: DELIVERED):
        """Every attempt that is due, as pairs of a channel and a notification."""
        made = []
        while claims := self.claim():
            for claim in claims:
                made.append((claim.queue.channel, outbox.notification_of(claim.content)))
                self.globally(queues.settle, claim, answer(made[-1][1]))
        return made

    def sent(self):
        self.wait(5)
        return self.attempt()

    def heard(self):
        return [(to, said.event, [item["monitor"] for item in said.payload["alerts"]]) for to, said in self.sent()]
