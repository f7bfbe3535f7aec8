"""Records written by hand, for decisions that are tested with no server and no time."""

from pitbird.guard.judge import Block, Policy
from pitbird.guard.record import FORMAT, VERSION, Feed, Phase, Reading, Record, Sample, Started
from pitbird.guard.state import State

PROBES, METRICS = (
    Feed(name="api", kind="probes", control=False),
    Feed(name="the metrics", kind="metrics", control=False),
)


def header(**changes):
    values = {
        "at": 0,
        "format": FORMAT,
        "version": VERSION,
        "guard": "shop",
        "release": "v2",
        "policy": Policy(),
        "page_above": 0.05,
        "step_s": 5,
        "deadline_s": 30,
        "baseline_s": 0,
        "duration_s": 100,
        "verify_s": 60,
        "feeds": [PROBES],
        "channels": [],
        "rollback": "command",
        "deploys": False,
        "watchdog": True,
        "dry_run": False,
    }
    return Started(**values | changes)


def probes(requests, errors=0, latency_s=0.1, **more):
    return Sample(seconds=5, canary=Block.of_probes(requests, errors, [latency_s] * (requests - errors)), **more)


def blind(why="Prometheus answered 503"):
    return Sample(seconds=5, blind=why)


class Timeline:
    def __init__(self, *first, phase="watch", **changes):
        self.now, self.events = 0.0, [header(**changes), *first, Phase(at=0, phase=phase)]
        self.state = State(Record(self.events))

    def add(self, kind, **values):
        self.events.append(kind(at=self.now, **values))
        self.state.catch_up(Record(self.events))
        return self

    def read(self, seconds, api=None, metrics=None):
        samples = {name: sample for name, sample in ((PROBES.name, api), (METRICS.name, metrics)) if sample}
        for _ in range(seconds // 5):
            self.now += 5
            self.add(Reading, phase=self.state.phase, seconds=5, samples=samples)
        return self
