"""Monitors whose results go through the server's own recording, at times that the test sets."""

from datetime import datetime

from sqlalchemy import func, select

from pitbird.installation.settings import Settings
from pitbird.monitors import reports
from pitbird.monitors.kind import MONITOR
from pitbird.monitors.recording import record
from pitbird.monitors.results import Observation
from pitbird.projects import editing, resources
from pitbird.reasons import Reason
from pitbird.runs.history import retention, tables
from pitbird.runs.history.ranges import RangeQuery
from pitbird.runs.history.recording import Sample, Transition, record_samples, record_transitions

HOUR, DAY = 3600, 86400
TABLES = ("transitions", "sample_inbox", "sample_shards", "sample_windows", "rollups", "failure_evidence")
QUERIES = {"uptime": RangeQuery, "series": reports.SeriesQuery, "uptimes": reports.UptimeQuery}


def moment(text):
    return datetime.fromisoformat(text).timestamp()


class History:
    def __init__(self, db, scope, clock):
        self.db, self.scope, self.clock = db, scope, clock
        self.settings = Settings(db.path.parent, "http://127.0.0.1")
        self.monitors = {}

    def add(self, name="api", **definition):
        with self.db.writing() as tx:
            body = {"id": name, "http": "http://127.0.0.1:9/", "every": "60s", "fail_after": 1} | definition
            editing.create(tx, self.scope, self.settings, MONITOR, body)
            self.monitors[name] = resources.get(tx, self.scope, "monitor", name)
        return self.monitors[name].key

    def archive(self, name="api"):
        with self.db.writing() as tx:
            editing.remove(tx, self.scope, MONITOR, name)

    def check(self, reason=Reason.OK, *, times=1, every=60, duration=0.1, message="", timings=None, name="api"):
        """The clock moves on after each result."""
        key, revision = self.monitors[name].key, self.monitors[name].revision
        with self.db.writing() as tx:
            for _ in range(times):
                tx.now = self.clock.now
                record(tx, [Observation(key, revision, tx.now, reason, message, duration, timings)])
                self.clock.now += every

    def samples(self, *rows, name="api"):
        """Each row is a time, a reason and a duration."""
        key = self.monitors[name].key
        with self.db.writing() as tx:
            record_samples(tx, [Sample(key, *row, None, f"{row[1]} at {row[0]}") for row in rows])

    def turns(self, *rows, name="api"):
        """Each row is a time and a status."""
        with self.db.writing() as tx:
            record_transitions(tx, [Transition(self.monitors[name].key, *row, None, "") for row in rows])

    def tidy(self):
        """What a round of the server's pruning does."""
        with self.db.writing() as tx:
            for step in (retention.compact, retention.prune):
                while step(tx, self.settings):
                    pass

    def roll_up(self):
        self.tidy()
        self.clock.now += 900
        self.tidy()

    def report(self, what, name="api", start=None, **query):
        query = QUERIES.get(what, reports.ListQuery).model_validate(query | {"from": start})
        with self.db.reading() as tx:
            return getattr(reports, what)(tx, self.scope, *(() if what == "uptimes" else (name,)), query)

    def purge(self, name="api"):
        with self.db.writing() as tx:
            reports.purge(tx, self.scope, name)

    def rows(self):
        with self.db.reading() as tx:
            return {name: tx.scalar(select(func.count()).select_from(getattr(tables, name))) for name in TABLES}
