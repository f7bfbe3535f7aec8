"""Pages and reports through HTTP, from a server that is checking 5,000 monitors and holds 90 days of their history.

The history is that of `bench.history`, at 10 s, with 200,000 alerts and as many deliveries.
While it is measured, the server checks each monitor once a minute.
"""

import tempfile
import time
from functools import partial
from pathlib import Path
from statistics import median, quantiles

from sqlalchemy import ColumnElement, Text, case, cast

from bench.checks import serve
from bench.crowds import add_alerts, add_surroundings
from bench.history import DAYS, MONITORS, Store, chance, seed_fleet, writing
from bench.process import cpu_seconds
from pitbird.accounts.organisations import ensure_project
from pitbird.db.views import iso_time
from pitbird.monitors.kind import MONITOR
from pitbird.projects import resources
from pitbird.projects.changes import Change, apply
from pitbird.runs.history.compaction import ROLL_UP_EVERY_S
from pitbird.runs.history.rollup import DAY
from pitbird.server.storage import open_database
from tests.support.server import Server, eventually

# `{monitor}` is another id in each request, `{flapping}` has 100 outages a day, and `{since}` is 90 days ago.
# Nothing has the tag `rare`, the cause `drift`, the severity `info` or the channel `spare`, so no search ends early.
PATHS = (
    *(f"/{query}" for query in ("", "?page=80", "?q=shop+12", "?tag=team-3&status=up", "?type=http", "?silent=true")),
    *(f"/monitors/{{monitor}}{end}" for end in ("", "?range=1h", "?range=7d", "?range=90d", "/edit")),
    "/monitors/{flapping}?range=90d",
    *(f"/alerts{end}" for end in ("", "/alr_1", "?monitor={monitor}", "?monitor={flapping}", "?tag=rare")),
    *(f"/alerts{end}" for end in ("?severity=info", "/deliveries", "/deliveries?channel=ops")),
    *(f"/settings/{tab}" for tab in ("channels", "tags", "maintenance", "maintenance/w1", "locations")),
    *(f"/new/{kind}" for kind in ("monitor", "maintenance", "service", "status-page")),
    *("/settings/locations/site-1", "/canaries", "/incidents", "/services", "/runs", "/metrics"),
    *(f"/api/monitors?{query}" for query in ("after={monitor}", "q=nowhere", "status=up", "status=down", "tag=team-3")),
    *(f"/api/monitors/{{flapping}}/{report}" for report in ("uptime", "outages", "results", "failures", "series")),
    *(f"/api/uptime?after={{monitor}}{more}" for more in ("", "&from={since}", "&from={since}&by=day&recent=50")),
    *(f"/api/alerts?{query}" for query in ("", "monitor={monitor}", "monitor={flapping}", "tag=team-3", "tag=rare")),
    *(f"/api/alerts?{query}" for query in ("state=open&state=acknowledged", "cause=drift", "severity=info")),
    *(f"/api/deliveries?{query}" for query in ("", "state=failed", "channel=ops", "channel=spare")),
    *(f"/api/{kind}" for kind in ("notifications", "maintenance", "locations", "tags", "canary-plans")),
)
ALERTS, SLOWEST = 200_000, 5
REQUESTS = 40


def seed(data: Path, url: str) -> dict[int, str]:
    """The monitors' ids, by key."""
    store = Store(data)
    store.now = time.time() - DAYS * DAY - ROLL_UP_EVERY_S - 1
    # In no order, so that a page is spread over the whole database.
    numbers = chance.sample(range(MONITORS), MONITORS)
    entries = {f"m{n}": {"name": f"Shop {n}", "http": f"{url}/{n}", "tags": [f"team-{n % 20}"]} for n in numbers}
    with open_database(data, clock=lambda: store.now) as store.db:
        with store.db.writing() as tx:
            scope = ensure_project(tx)
            apply(tx, scope, [Change(MONITOR, *entry) for entry in entries.items()])
            ids = {monitor.key: monitor.id for monitor in resources.active(tx, scope, MONITOR.name)}
        store.keys, store.now = sorted(ids), time.time() - ROLL_UP_EVERY_S
        seed_fleet(store)
        writing(store, ROLL_UP_EVERY_S)
        with store.db.writing() as tx:
            add_surroundings(tx, scope)
            add_alerts(tx, scope, store.settings, ALERTS, partial(_subject, ids[100]))
    return ids


def _subject(flapping: str, number: ColumnElement[int]) -> ColumnElement[str]:
    return case((number % 20 == 0, flapping), else_="m" + cast(number % MONITORS, Text))


def measure(server: Server, ids: dict[int, str]) -> None:
    api, ordered = server.client(), sorted(ids.values())
    eventually(lambda: not api.items("/api/monitors", status="unknown", limit=1), within=180)
    fixed = {"flapping": ids[100], "since": iso_time(time.time() - DAYS * DAY)[:10]}

    def get(path: str) -> tuple[float, int]:
        answer = api.get(path.format(monitor=chance.choice(ordered[:-100]), **fixed)).raise_for_status()
        return answer.elapsed.total_seconds() * 1000, len(answer.content)

    print("| Path | Median | p95 | The server's CPU, with its checks | Size |\n|---|---|---|---|---|")
    p95 = {}
    for path in PATHS:
        get(path)
        before = cpu_seconds([server.process.pid])
        took, sizes = zip(*(get(path) for _ in range(REQUESTS)), strict=True)
        times = median(took), quantiles(took, n=20)[-1], (cpu_seconds([server.process.pid]) - before) / REQUESTS * 1000
        print(f"| `{path}` |", *(f"{one:.0f} ms |" for one in times), f"{median(sizes) / 1000:.0f} kB |", flush=True)
        p95[path] = times[1]
    print("\nThe slowest, by p95:")
    for path in sorted(p95, key=p95.__getitem__, reverse=True)[:SLOWEST]:
        print(f"- `{path}`: {p95[path]:.0f} ms")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, serve(Path(folder), "http") as nginx:
        server = Server(Path(folder) / "pitbird")
        ids = seed(server.data, nginx.url)
        server.start()
        try:
            measure(server, ids)
        finally:
            server.close()


if __name__ == "__main__":
    main()
