"""What goes on while `bench.kills` kills the server, and what must be left of it."""

import random
import sqlite3
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from itertools import count

import httpx

from bench.repeating import repeating
from bench.soak.targets import flow, script
from pitbird.db.vault import Vault
from pitbird.projects.tables import purpose_of
from tests.support.receivers import Hook
from tests.support.server import Api
from tests.support.site import Handler, Site

_DEPLOYED, _PADDING = 250, "x" * 400
"""Over 100 KB, so that a process of its own does it."""
_LASTING, _BRIEF = ([f"{kind}-{number}" for number in range(10)] for kind in ("lasting", "brief"))


class Writers:
    """Each remembers what the server has acknowledged."""

    def __init__(self, api: Api, site: Site) -> None:
        self.done: Counter[str] = Counter()
        self.refusals: Counter[str] = Counter()
        self._api, self._url, self._numbers = api, site.url, count(1)
        self._made: list[str] = []
        self._secrets: list[str] = []
        self._acknowledged: list[str] = []
        self._deploy_number, self._pinged_at = 0, 0.0
        self._ping_url = api.ok("POST", "/api/monitors", {"id": "job", "heartbeat": {"period": "1d"}})["ping_url"]
        for name, check in {"flow": flow(site), "script": script(site)}.items():
            api.ok("POST", "/api/tests", {"id": name, **check})

    @contextmanager
    def writing(self) -> Iterator[None]:
        habits = {self._make: 0.2, self._keep_secret: 0.5, self._deploy: 1, self._ping: 0.2, self._acknowledge: 0.5}
        habits |= {partial(self._post, "runs", f"/api/tests/{name}/run"): 10 for name in ("flow", "script")}
        with ExitStack() as threads:
            for habit, every_s in habits.items():
                threads.enter_context(repeating(every_s, partial(_unless_it_is_off, habit)))
            yield

    def _post(self, what: str, path: str, body: object = None, *, may_get: int = 200) -> bool:
        answer = self._api.post(path, json=body)
        if answer.is_success:
            self.done[what] += 1
        elif answer.status_code != may_get:
            self.refusals[f"{what}: {answer.status_code} {answer.text[:150]}"] += 1
        return answer.is_success

    def _make(self) -> None:
        name = f"made-{next(self._numbers)}"
        if self._post("monitors", "/api/monitors", {"id": name, "http": self._url, "paused": True}):
            self._made.append(name)

    def _keep_secret(self) -> None:
        name = f"SECRET_{next(self._numbers)}"
        if self._post("secrets", "/api/variables", {"id": name, "value": f"value-of-{name}"}):
            self._secrets.append(name)

    def _deploy(self) -> None:
        number = next(self._numbers)
        monitor = {"name": str(number), "http": f"{self._url}/{_PADDING}", "paused": True}
        resources = {"monitors": {f"deployed-{at}": monitor for at in range(_DEPLOYED)}}
        if self._post("deploys", "/api/manifests/deploy", {"name": "kills", "resources": resources}):
            self._deploy_number = number

    def _ping(self) -> None:
        sent_at = time.time()
        if self._post("pings", self._ping_url):
            self._pinged_at = sent_at

    def _acknowledge(self) -> None:
        for alert in self._api.items("/api/alerts", state="open", limit=1):
            if self._post("acks", f"/api/alerts/{alert['id']}/ack", may_get=409):  # It has just resolved.
                self._acknowledged.append(alert["id"])

    def losses(self, database: sqlite3.Connection, vault: Vault) -> Iterator[str]:
        """Call it while the server is off."""
        stored = {name: row for name, *row in database.execute("SELECT id, name, project_id, sealed FROM resources")}
        yield from (f"{name} is lost" for name in self._made + self._secrets if name not in stored)
        for name in stored.keys() & self._secrets:
            _, project, sealed = stored[name]
            if f"value-of-{name}".encode() not in vault.unseal(sealed, purpose_of(project, "variable", name)):
                yield f"the value of {name} is lost"
        deploys = Counter(int(row[0]) for name, row in stored.items() if name.startswith("deployed-"))
        if list(deploys.values()) not in ([], [_DEPLOYED]):
            yield f"a deploy is in part: {dict(deploys)}"
        if max(deploys, default=0) < self._deploy_number:
            yield f"deploy {self._deploy_number} is lost"
        if database.execute("SELECT coalesce(pinged_at, 0) FROM heartbeats").fetchone()[0] < self._pinged_at:
            yield "a ping is lost"
        unheeded = {name for (name,) in database.execute("SELECT id FROM alerts WHERE acknowledged_at IS NULL")}
        yield from (f"the ack of {name} is lost" for name in unheeded.intersection(self._acknowledged))


def _unless_it_is_off(habit: Callable[[], object]) -> None:
    with suppress(httpx.TransportError):
        habit()


class Outages:
    """A lasting one ends once the webhook has heard of it, so each is owed one alert. Brief ones come by chance."""

    def __init__(self, api: Api, site: Site) -> None:
        self.hook, self._site = Hook(site), site
        self.begun: Counter[str] = Counter()
        self._failing: set[str] = set()
        site.route("/hook", partial(_now_and_then_refusing, site.routes["/hook"]))
        api.ok("POST", "/api/notifications", {"id": "hook", **self.hook.channel})
        for name in _LASTING + _BRIEF:
            check = {"http": site.route(f"/{name}", self._answer), "every": "2s", "fail_after": 1}
            api.ok("POST", "/api/monitors", {"id": name, "notify": ["hook"], **check})

    def _answer(self, request: Handler) -> None:
        request.reply("", 503 if request.path[1:] in self._failing else 200)

    def _heard(self, event: str) -> Counter[str]:
        alerts = {one["id"]: one["monitor"] for one in self.hook.alerts(event) if one["cause"] == "down"}
        return Counter(alerts.values())

    def go_on(self) -> None:
        self._failing ^= {random.choice(_BRIEF)}
        self._end_those_heard_of()
        resolved = self._heard("alert.resolved")
        if quiet := [name for name in _LASTING if resolved[name] == self.begun[name]]:
            self.begun[quiet[0]] += 1
            self._failing.add(quiet[0])

    def _end_those_heard_of(self) -> None:
        opened = self._heard("alert.opened")
        self._failing -= {name for name in _LASTING if opened[name] >= self.begun[name]}

    def wind_up(self, database: sqlite3.Connection) -> list[str]:
        """What is lost or doubled so far. A delivery that comes again under its id counts once."""
        self._failing -= {*_BRIEF}
        self._end_those_heard_of()
        deliveries = {one["delivery_id"]: one for one in list(self.hook.received)}.values()
        told = Counter((one["event"], alert["id"]) for one in deliveries for alert in one["alerts"])
        alerts = database.execute("SELECT id, subject_id FROM alerts WHERE subject_id != 'job'").fetchall()
        found = [
            f"{monitor}: {event} of {alert} came {told[event, alert]} times"
            for alert, monitor in alerts
            for event in ("alert.opened", "alert.resolved")
            if told[event, alert] != 1
        ]
        opened = self._heard("alert.opened")
        return found + [
            f"{name}: {opened[name]} alerts for {n} outages" for name, n in self.begun.items() if opened[name] != n
        ]


def _now_and_then_refusing(take: Callable[[Handler], None], request: Handler) -> None:
    """And slow, so that kills meet attempts."""
    time.sleep(0.3)
    request.reply("", 503) if random.random() < 0.1 else take(request)
