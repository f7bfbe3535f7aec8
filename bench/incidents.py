"""Monitors in 200 services all fail at once: how long their grouping takes, and the pages that show it.

`python -m bench.incidents [MONITORS]`. The alerts are written directly, and no monitor is checked meanwhile.
"""

import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from bench.process import cpu_seconds
from pitbird.alerts import service as alerts
from pitbird.incidents.kind import SERVICE
from pitbird.monitors.kind import MONITOR
from pitbird.projects.changes import Change, apply
from tests.alerts.rig import inside, trouble
from tests.support.server import Server, eventually

SERVICES, REQUESTS = 200, 10
PATHS = (
    *(f"{under}/incidents{end}" for under in ("", "/api/sre") for end in ("", "/{id}")),
    "/api/sre/incidents/{id}/timeline",
    *(f"{under}/services{end}" for under in ("", "/api/sre") for end in ("", "/s0")),
)


def measure(server: Server, count: int) -> None:
    api, names = server.client(), [f"m{number}" for number in range(count)]
    changes = [Change(MONITOR, name, {"http": "http://127.0.0.1:9", "paused": True}) for name in names]
    for number in range(SERVICES):
        needs = [f"s{number // 2}"] if number else []
        changes.append(Change(SERVICE, f"s{number}", {"monitors": names[number::SERVICES], "depends_on": needs}))
    inside(server, api, apply, changes)
    inside(server, api, alerts.report, [trouble(name, since=time.time()) for name in names])
    began = time.monotonic()
    eventually(lambda: [one["alert_count"] for one in api.items("/api/sre/incidents")] == [count], within=120)
    print(f"{count:,} alerts were one incident after {time.monotonic() - began:.1f} s.\n")
    id = api.items("/api/sre/incidents")[0]["id"]
    print("| Path | Median | The server's CPU |\n|---|---|---|")
    for path in PATHS:
        api.get(path.format(id=id))
        before = cpu_seconds([server.process.pid])
        took = [api.get(path.format(id=id)).raise_for_status().elapsed.total_seconds() for _ in range(REQUESTS)]
        cpu = (cpu_seconds([server.process.pid]) - before) / REQUESTS
        print(f"| `{path}` | {median(took) * 1000:.0f} ms | {cpu * 1000:.0f} ms |", flush=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        server = Server(Path(folder)).start()
        try:
            measure(server, int(sys.argv[1]) if sys.argv[1:] else 5000)
        finally:
            server.close()


if __name__ == "__main__":
    main()
