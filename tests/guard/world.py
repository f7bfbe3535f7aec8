"""A service with releases, a pager's inbox and a clock that skips ahead, for guards that probe real servers."""

import asyncio
import json
import time
from dataclasses import dataclass
from pathlib import Path

from pitbird.guard.forced import force
from pitbird.guard.forced_plan import plan_rollback
from pitbird.guard.options import Options
from pitbird.guard.plan import make_plan
from pitbird.guard.record import Paged
from pitbird.guard.record_file import read_record
from pitbird.guard.session import Ending, guard

DEPLOY = "echo v2 > live; echo deployed >> deploys"
ROLLBACK = 'echo v1 > live; echo "$PITBIRD_RELEASE>${PITBIRD_ROLLBACK_TO:-}" >> rollbacks'


class KilledError(Exception):
    """Ends a guard between two ticks, without a word in its record."""


class FakeClock:
    """Sleeping lets the real work that is in flight end, and then skips the rest."""

    def __init__(self):
        self._start, self.elapsed, self._plans = time.time(), 0.0, []
        self.patience = 60

    def now(self):
        return self._start + self.elapsed

    def at(self, seconds, action):
        self._plans.append((self.elapsed + seconds, action))

    def kill_at(self, seconds):
        def kill():
            raise KilledError

        self.at(seconds, kill)

    async def sleep(self, seconds):
        if others := asyncio.all_tasks() - {asyncio.current_task()}:
            await asyncio.wait(others, timeout=self.patience)
        self.elapsed += seconds
        for plan in [plan for plan in self._plans if plan[0] <= self.elapsed]:
            self._plans.remove(plan)
            plan[1]()


def every(nth, status=500):
    """Fails each nth request."""
    count = iter(range(1, 10**9))
    return lambda: status if next(count) % nth == 0 else 200


class Shop:
    """Answers as the release named in the file `live` does. A behaviour is a status, or a function that gives one."""

    def __init__(self, site, live="v1"):
        self.site, self.behaviours, self.unnamed = site, {}, set()
        self._file = Path("live").absolute()
        self.put_live(live)
        self.url = site.route("/", self.answer)

    def put_live(self, release):
        self._file.write_text(release + "\n")

    @property
    def live(self):
        return self._file.read_text().strip()

    def answer(self, request, release=None):
        release = release or self.live
        behaviour = self.behaviours.get(release, 200)
        status = behaviour() if callable(behaviour) else behaviour
        if status == "hang":
            return request.hang()
        return request.reply("hello", status, {} if status in self.unnamed else {"X-Release": release})


class Inbox:
    def __init__(self, site):
        self.site = site
        self.url, self.pagerduty_url = site.serve("/hook"), site.serve("/pagerduty", status=202)

    def _bodies(self, path):
        return [json.loads(seen.body) for seen in self.site.seen if seen.path == path]

    @property
    def events(self):
        return self._bodies("/hook")

    @property
    def causes(self):
        return [event["guard"]["cause"] for event in self.events if event["event"] == "guard.page"]

    @property
    def incidents(self):
        return self._bodies("/pagerduty")

    @property
    def channels(self):
        return {
            "hook": {"webhook": self.url},
            "oncall": {"pagerduty": {"routing_key": "routing-key", "url": self.pagerduty_url}},
        }


def write_manifest(**sections):
    Path("pitbird.yaml").write_text(json.dumps(sections))


def lines(name):
    return Path(name).read_text().splitlines() if Path(name).exists() else []


@dataclass
class Watched:
    ending: Ending
    said: list

    def __post_init__(self):
        self.outcome, self.reason, self.after_s = self.ending.outcome, self.ending.reason, self.ending.decided_after_s
        self.record = read_record(self.ending.record)
        self.causes = [paged.cause for paged in self.record.all(Paged)]
        self.text = "\n".join(self.said)


async def roll_back(clock, target="", *, again=False, **settings):
    """As a person does it."""
    said = []
    forcing = plan_rollback(Options(target, settings=settings), said.append)
    return Watched(await force(forcing, clock, said.append, again), said)


async def watch(clock, target, *, dry_run=False, file=None, **settings):
    # Latencies are real ones, which a loaded machine stretches.
    settings["latency_above"] = 2000
    # Each probe is a real request, and they take most of a test's time.
    settings = {"max_rate": 3, "verify": 15} | settings
    if "://" in target:
        settings = {"rollback": ROLLBACK, "duration": 40} | settings
    plan, said = make_plan(Options(target, file and Path(file), dry_run=dry_run, settings=settings)), []
    plan.raise_problems()
    return Watched(await guard(plan, clock, said.append, None), said)
