"""A project on a database with a clock, whose runs each test finishes by hand."""

from pitbird.alerts.tables import alerts
from pitbird.checks.result import Result
from pitbird.installation.settings import Settings
from pitbird.jobs import running
from pitbird.jobs.kinds import JOB, TEST
from pitbird.projects import editing, resources
from pitbird.reasons import Reason
from pitbird.runs import service
from pitbird.runs.ending import Entry
from pitbird.runs.leases import Leases
from pitbird.runs.service import RunFilters, RunRequest

NEVER_DIALLED = "http://127.0.0.1:1/"


class Office:
    def __init__(self, db, scope, folder, **settings):
        self.db, self.scope, self.settings = db, scope, Settings(folder, "http://pitbird.invalid", **settings)
        self.leases = Leases("one", running.HANDLERS, cap=self.settings.max_running)

    def do(self, function, *arguments):
        with self.db.writing() as tx:
            return function(tx, *arguments)

    def call(self, function, *arguments):
        return self.do(function, self.scope, *arguments)

    def create(self, kind, id, **definition):
        return self.call(editing.create, self.settings, kind, {"id": id, **definition})

    def patch(self, kind, id, **changes):
        return self.call(editing.patch, self.settings, kind, id, changes)

    def remove(self, kind, id):
        self.call(editing.remove, kind, id)

    def show(self, kind, id):
        return self.call(resources.show, self.settings, kind, id)

    def add_tests(self, *ids):
        for id in ids:
            self.create(TEST, id, http=NEVER_DIALLED)

    def add_job(self, id, tests="a", **more):
        return self.create(JOB, id, tests=tests, **more)

    def ask(self, kind, id):
        return self.call(running.run_now, self.settings, kind.name, id, RunRequest())

    def claim(self):
        return self.do(self.leases.claim, {True: 10, False: 10})

    def begin(self, kind, id):
        """Returns a function that finishes the run with a reason for each test."""
        self.ask(kind, id)
        (claim,) = self.claim()
        loaded = self.do(running._load, claim)

        def finish(*reasons):
            *earlier, last = (
                Entry(test.id, Result(Reason[reason.upper()], reason), loaded.definitions[test.key])
                for test, reason in zip(loaded.tests, reasons, strict=False)
            )
            for entry in earlier:
                self.do(self.leases.report, claim, entry)
            self.do(self.leases.finish, claim, last)
            return claim.run.id

        return finish

    def run(self, kind, id, *reasons):
        return self.begin(kind, id)(*reasons)

    def runs(self, **filters):
        return self.call(service.list_page, RunFilters(limit=1000, **filters)).items

    def alerts(self):
        rows = self.do(lambda tx: tx.all(alerts.select().order_by(alerts.c.key)))
        return [(row.cause, row.state) for row in rows]


def ended(api, run):
    run = api.ok("GET", f"/api/runs/{run['id']}", wait=55)
    assert run["finished_at"], run
    return run


def run_of(api, section, id):
    return ended(api, api.ok("POST", f"/api/{section}/{id}/run"))


def reasons(run):
    return [(result["id"], result["reason"]) for result in run["results"]]


def add_job(api, tests, id="smoke", **more):
    """`tests` are URLs by their ids."""
    for test, url in tests.items():
        api.ok("POST", "/api/tests", {"id": test, "http": url, "timeout": "2m"})
    return api.ok("POST", "/api/jobs", {"id": id, "tests": list(tests), **more})
