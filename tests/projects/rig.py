"""A project with kinds of the tests' own, so that the engine is tried without the folders above it."""

from dataclasses import replace

import pytest

from pitbird.accounts.roles import Role, permissions_of
from pitbird.accounts.scope import Actor
from pitbird.accounts.tables import audit_log
from pitbird.installation.settings import Settings
from pitbird.notify.channels import Channel
from pitbird.projects import changes, resources
from pitbird.projects.changes import Change
from pitbird.projects.kinds import Kind, Link
from pitbird.projects.problems import ProblemsError
from pitbird.projects.shared_steps import SHARED_STEPS
from pitbird.projects.supplies import Supplies
from pitbird.projects.tags import TAG
from pitbird.projects.variables import VARIABLE
from pitbird.schema.monitors import Monitor

SECRET = "marker-4f9a1c77e2"
SHOP, OTHER = "https://shop.example", "https://other.example"


def _links(model):
    return [*(Link("notification", one) for one in model.notify), *(Link("monitor", one) for one in model.depends_on)]


MONITOR = Kind("monitor", "monitors", Monitor, links=_links)
CHANNEL = Kind("notification", "notifications", Channel)


def monitor(its_id, http=SHOP, **more):
    return Change(MONITOR, its_id, {"http": http, **more})


def bearer(its_id, url=SHOP, token="${TOKEN}", **more):
    return monitor(its_id, {"url": url, "auth": {"bearer": token}, **more})


def flow(its_id, *steps, url=SHOP, outcome=None):
    return Change(MONITOR, its_id, {"flow": {"url": url, "steps": list(steps), "outcomes": outcome or {"text": "Hi"}}})


def channel(its_id, **definition):
    return Change(CHANNEL, its_id, definition)


def variable(name, **definition):
    return Change(VARIABLE, name, definition)


def shared(its_id, *steps):
    return Change(SHARED_STEPS, its_id, {"steps": list(steps)})


def tag(its_id, **definition):
    return Change(TAG, its_id, definition)


def removal(change):
    return change._replace(definition=None)


class Person:
    def __init__(self, db, scope, role, name):
        self.db, self.settings = db, Settings(db.path.parent, "http://127.0.0.1")
        self.scope = replace(scope, permissions=permissions_of(Role(role)), actor=Actor("token", name, name))

    def apply(self, *wanted, manifest=None):
        with self.db.writing() as tx:
            return changes.apply(tx, self.scope, wanted, manifest)

    def plan(self, *wanted, manifest=None):
        with self.db.reading() as tx:
            return changes.plan(tx, self.scope, changes.validate(wanted), manifest)

    def refused(self, *wanted, manifest=None):
        with pytest.raises(ProblemsError) as caught:
            self.apply(*wanted, manifest=manifest)
        return caught.value

    def row(self, change):
        with self.db.reading() as tx:
            return resources.find(tx, self.scope, change.kind.name, [change.id]).get(change.id)

    def view(self, change):
        with self.db.reading() as tx:
            return resources.show(tx, self.scope, self.settings, change.kind, change.id)

    def stored(self, change):
        return change._replace(definition=self.row(change).definition)

    def supplies(self):
        with self.db.reading() as tx:
            return Supplies(tx, self.scope)

    def ready(self, change, supplies=None):
        row = self.row(change)
        return (supplies or self.supplies()).check(row, Monitor.model_validate(row.definition))

    def audit(self):
        with self.db.reading() as tx:
            return [(row.action, row.target, row.detail) for row in tx.all(self.scope.select(audit_log))]
