"""What history costs to write, to keep and to read. The clock is simulated; the database is real."""

import random
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import astuple
from pathlib import Path
from statistics import median, quantiles

from sqlalchemy import func, select

from pitbird.accounts.organisations import ensure_project
from pitbird.db.database import Tx
from pitbird.db.views import iso_time
from pitbird.egress.messages import Timings
from pitbird.installation.settings import Settings
from pitbird.monitors import reports
from pitbird.monitors.state import State
from pitbird.monitors.tables import monitor_states
from pitbird.projects.tables import resources
from pitbird.reasons import Reason
from pitbird.runs.history import retention
from pitbird.runs.history.blocks import CODES, FORMAT, NO_LOCATION, READING
from pitbird.runs.history.ranges import RangeQuery
from pitbird.runs.history.recording import Sample, Transition, record_samples, record_transitions
from pitbird.runs.history.rollup import DAY, HOUR, Rollup
from pitbird.runs.history.tables import rollups, sample_windows, transitions
from pitbird.server.storage import open_database

MONITORS, DAYS, KEPT_DAYS = 5000, 90, 400
START = 1_800_000_000 // DAY * DAY
PHASES = Timings(0.001, 0.01, 0.02, 0.05)
MESSAGE = "status: expected 2xx, got 503 Service Unavailable"

chance = random.Random(1)


class Store:
    def __init__(self, folder: Path) -> None:
        self.now, self.settings = float(START), Settings(folder, "")

    @contextmanager
    def holding(self, monitors: int, url: str | None = None) -> Iterator[None]:
        with open_database(self.settings.data, clock=lambda: self.now, url=url) as self.db:
            self.keys = range(1, monitors + 1)
            with self.db.writing() as tx:
                self.scope = scope = ensure_project(tx)
                # In no order, so that a page of ids is spread over the whole database.
                rows = [{"key": key, "id": f"{chance.random()}", "name": str(key)} for key in self.keys]
                same = {"kind": "monitor", "definition": {}, "revision": 1, "created_at": 0, "updated_at": 0}
                tx.execute_many(scope.insert(resources).values(same), rows)
                state = State(0, scope.project, 1, "http", 10, None, "UTC", 10, 1, 1, status="up", fresh_until=4e9)
                tx.execute_many(monitor_states.insert(), [state._replace(monitor=key)._asdict() for key in self.keys])
            yield

    def tidy(self) -> list[float]:
        """The seconds that each batch took."""
        took = []
        for step in (retention.compact, retention.prune):
            more = True
            while more:
                began = time.perf_counter()
                with self.db.writing() as tx:
                    more = step(tx, self.settings)
                took.append(time.perf_counter() - began)
        return took

    def seed(self, every: int, days: int, outages_a_day: Callable[[int], float]) -> None:
        """As if the monitors had been checked until now."""
        now = int(self.now)
        packed = {span: _rollup(span // every) for span in (HOUR, DAY)}
        kept = ((HOUR, 14 * 24), (DAY, days))
        cells = sorted((span, (now // span - n) * span) for span, count in kept for n in range(1, count))
        for key in self.keys:
            with self.db.writing() as tx:
                rows = [{"monitor": key, "span": span, "start": start, "data": packed[span]} for span, start in cells]
                tx.execute_many(rollups.insert(), rows)
                turns = [Transition(key, now - days * DAY, "up", "ok", "")]
                for at in range(now - days * DAY + 10, now - 60, int(DAY / outages_a_day(key))):
                    turns += [Transition(key, at, "down", "status", MESSAGE), Transition(key, at + 30, "up", "ok", "")]
                record_transitions(tx, turns)


def seed_fleet(store: Store) -> None:
    """Every monitor each 10 s for 90 days, and one in a hundred flapping."""
    store.seed(10, DAYS, lambda key: 100 if key % 100 == 0 else 1 / 7)
    for number in range(1, 13):
        last_at = store.now - (12 - number) * 900
        readings = (
            READING.pack(last_at - ago, CODES[Reason.OK], _duration(), *astuple(PHASES), NO_LOCATION)
            for ago in range(890, -1, -10)
        )
        chunk = {"last_number": number * 90, "last_at": last_at, "samples": FORMAT + b"".join(readings)}
        with store.db.writing() as tx:
            tx.execute_many(sample_windows.insert().values(chunk), [{"monitor": key} for key in store.keys])


def _duration() -> float:
    return chance.lognormvariate(-2.3, 0.5)


def _rollup(results: int) -> bytes:
    rollup = Rollup()
    rollup.add((0, CODES[Reason.OK], _duration(), 0, 0, 0, 0, NO_LOCATION) for _ in range(results))
    return rollup.pack()


@contextmanager
def _store(monitors: int) -> Iterator[Store]:
    with tempfile.TemporaryDirectory() as folder:
        store = Store(Path(folder))
        with store.holding(monitors):
            yield store


def _written() -> int:
    return int(Path("/proc/self/io").read_text().split("wchar:")[1].split()[0])


def writing(store: Store, seconds: int) -> None:
    """Every monitor each 10 s, with one result in a hundred down, flushed once a second."""
    recording = tidying = 0.0
    batches, before = [], _written()
    for second in range(seconds):
        store.now += 1
        keys = store.keys[second % 10 :: 10]
        reasons = chance.choices((Reason.OK, Reason.STATUS), (99, 1), k=len(keys))
        samples = [Sample(k, store.now, r, _duration(), PHASES, MESSAGE) for k, r in zip(keys, reasons, strict=True)]
        began = time.process_time()
        with store.db.writing() as tx:
            record_samples(tx, samples)
        recorded = time.process_time()
        batches += store.tidy() if second % 30 == 0 else []
        recording, tidying = recording + recorded - began, tidying + time.process_time() - recorded
    count = seconds * MONITORS / 10
    print(f"CPU a sample: {recording / count * 1e6:.1f} µs to record, {tidying / count * 1e6:.1f} µs to tidy")
    print(f"Written a sample: {(_written() - before) / count:.0f} bytes")
    print(f"A batch: median {median(batches) * 1000:.0f} ms, p99 {quantiles(batches, n=100)[-1] * 1000:.0f} ms")


def reading(store: Store) -> None:
    since = {"from": iso_time(store.now - DAYS * DAY)[:10]}
    with store.db.reading() as tx:
        ids = tx.execute(select(resources.c.id).order_by(resources.c.id)).scalars().all()
        flapping = tx.scalar(select(resources.c.id).where(resources.c.key == 100))

    def page(**more: object) -> Callable[[Tx], object]:
        def ask(tx: Tx) -> object:
            query = reports.UptimeQuery.model_validate(since | more | {"after": chance.choice(ids[:-100])})
            return reports.uptimes(tx, store.scope, query).model_dump_json()

        return ask

    questions = {
        "100 monitors: uptime and latency": page(),
        "100 monitors: `by=day`": page(by="day"),
        "100 monitors: `by=day&recent=50`": page(by="day", recent=50),
        "100 monitors: last 50 statuses": lambda tx: reports.recent_statuses(
            tx, store.scope, chance.sample(store.keys, 100), 50
        ),
        "A flapping monitor: uptime": lambda tx: reports.uptime(tx, store.scope, flapping, RangeQuery(**since)),
        "A flapping monitor: outages": lambda tx: reports.outages(tx, store.scope, flapping, reports.ListQuery()),
    }
    for name, ask in questions.items():
        took = []
        for _ in range(40):
            began, cpu = time.perf_counter(), time.process_time()
            with store.db.reading() as tx:
                ask(tx)
            took.append((time.perf_counter() - began, time.process_time() - cpu))
        wall, used = (quantiles(times, n=20)[-1] * 1000 for times in zip(*took, strict=True))
        print(f"| {name} | p95 {wall:.0f} ms | {used:.0f} ms of CPU |")


def purging() -> None:
    with _store(1) as store:
        store.seed(1, KEPT_DAYS, lambda _: 720)
        with store.db.reading() as tx:
            count, name = tx.scalar(select(func.count()).select_from(transitions)), tx.scalar(select(resources.c.id))
        began = time.perf_counter()
        with store.db.writing() as tx:
            reports.purge(tx, store.scope, name)
        answered, batches = time.perf_counter() - began, store.tidy()
    print(f"Purge of {count} transitions: {answered * 1000:.0f} ms, then {len(batches)} batches", end=" ")
    print(f"of median {median(batches) * 1000:.0f} ms, and at most {max(batches) * 1000:.0f} ms")


def size(every: int, outages_a_day: float, monitors: int) -> None:
    """Old roll-ups and transitions are seeded, and the last four hours are really recorded."""
    with _store(monitors) as store:
        empty = _bytes(store)
        store.seed(every, KEPT_DAYS, lambda _: outages_a_day)
        for _ in range(16):
            times = [store.now + second for second in range(0, 900, every)]
            with store.db.writing() as tx:
                samples = [Sample(key, at, Reason.OK, _duration(), PHASES, "") for at in times for key in store.keys]
                record_samples(tx, samples)
            store.now += 900
            store.tidy()
        each = (_bytes(store) - empty) / monitors
        print(f"| {every} s | {round(outages_a_day, 2)} outages a day | {each / 1000:.0f} kB |")


def _bytes(store: Store) -> int:
    with store.db.reading() as tx:
        used = "SELECT page_size * page_count FROM pragma_page_size, pragma_page_count"
        return int(tx.connection.exec_driver_sql(used).scalar_one())


def main() -> None:
    with _store(MONITORS) as store:
        seed_fleet(store)
        print("While the first samples wait to be rolled up, and then in the steady state:")
        writing(store, 900)
        writing(store, 1815)
        reading(store)
    for every, outages_a_day, monitors in ((60, 1 / 7, 16), (10, 1 / 7, 16), (1, 1 / 7, 16), (10, 100, 2)):
        size(every, outages_a_day, monitors)
    purging()


if __name__ == "__main__":
    main()
