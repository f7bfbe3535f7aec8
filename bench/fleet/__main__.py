"""Whether a cluster on loopback keeps 100,000 monitors on schedule, and what each part costs. Exits 1 if it does not.

`python -m bench.fleet --help` has the options. docs/speed.md has the method.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import psycopg

from bench.checks import serve
from bench.fleet.agents import FAILING, FLAPPING, HEALTHY
from bench.fleet.meters import Meter, Window
from bench.fleet.report import EVERY_S, Load, misses, show, show_sizing
from bench.process import PITBIRD, run
from pitbird.monitors.state import SLACK_S
from tests.support.cluster import Cluster
from tests.support.nats import Nats
from tests.support.postgres import Postgres
from tests.support.receivers import Hook
from tests.support.server import Api
from tests.support.site import Site

AGENTS, FIRST_RESULTS_WITHIN_S = 10, 300
SETTLING_S = 15
"""A poll that is under way may still ask for a first check, which then stands in for a turn up to 5 s later."""
DURABLE = {"fsync": "on", "full_page_writes": "on", "track_commit_timestamp": "on"}

_WAITING = """SELECT (SELECT count(*) FROM monitor_states WHERE checked_at IS NULL)
    + (SELECT count(*) FROM placements JOIN monitor_states USING (monitor)
       WHERE quorum IS NOT NULL AND placements.checked_at IS NULL)"""


def manifest_of(load: Load, target: str, hook: Hook) -> dict:
    monitors = {}
    for number in range(load.monitors):
        # Primes, so that every agent has some. nginx does not flap.
        kind = FAILING if number % 997 == 0 else FLAPPING if number % 199 == 0 and load.locations else HEALTHY
        expect = {"status": 204 if kind == FAILING else 200, "body": {"contains": '"ok"'}}
        monitor = {"http": f"{target}/{number}", "expect": expect, "tags": [f"team-{number % 20}"]}
        locations = [f"site-{(number + step) % AGENTS}" for step in range(load.locations)]
        monitors[f"{kind}-{number}"] = monitor | ({"locations": locations} if locations else {})
    defaults = {"every": f"{load.every}s", "notify": ["ops"]}
    return {"name": "bench", "defaults": defaults, "notifications": {"ops": hook.channel}, "monitors": monitors}


@contextmanager
def agents(api: Api, url: str, count: int) -> Iterator[dict[str, int]]:
    """Their process's id, by name, if there are any."""
    tokens = []
    for number in range(count):
        api.ok("POST", "/api/locations", {"id": f"site-{number}"})
        tokens.append(api.ok("POST", f"/api/locations/site-{number}/tokens")["token"])
    with subprocess.Popen([sys.executable, "-m", "bench.fleet.agents", url], stdin=subprocess.PIPE, text=True) as child:
        try:
            child.stdin.write("\n".join(tokens))
            child.stdin.close()
            yield {"The simulated agents": child.pid} if tokens else {}
        finally:
            child.kill()


def await_first_results(sql: psycopg.Connection) -> float:
    began = time.monotonic()
    while waiting := sql.execute(_WAITING).fetchone()[0]:
        if time.monotonic() - began > FIRST_RESULTS_WITHIN_S:
            sys.exit(f"MISSED: {waiting:,} first results had not come after {FIRST_RESULTS_WITHIN_S} s.")
        time.sleep(2)
    return time.monotonic() - began


def measure(load: Load, folder: Path) -> Window:
    print(f"\n## {load}\n", flush=True)
    with (
        Postgres(**DURABLE) as postgres,
        Nats(folder / "nats") as nats,
        serve(folder, "http") as nginx,
        closing(Site()) as site,
        Cluster(folder, postgres, nats) as cluster,
        psycopg.connect(cluster.database, autocommit=True) as sql,
    ):
        server, *_ = cluster.add("api", "scheduler", "worker")
        api, hook = server.client(), Hook(site)
        (folder / "pitbird.json").write_text(json.dumps(manifest_of(load, nginx.url, hook)))
        with agents(api, server.url, AGENTS if load.locations else 0) as simulators:
            deploy = run([PITBIRD, "deploy", "-f", "pitbird.json"], folder, api.env)
            waited_s = await_first_results(sql)
            print(f"Deployed in {deploy.wall_s:.0f} s. All had a result {waited_s:.0f} s later.", flush=True)
            meter = Meter(cluster, api, sql, load.every, max(load.locations, 1))
            time.sleep(SETTLING_S)
            window = meter.watch(load.seconds, SLACK_S, simulators)
        show(load, window, len(hook.received))
        return window


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("--monitors", type=int, default=100_000, help="of the first load; the others are in proportion")
    parser.add_argument("--seconds", type=int, default=150, help="of the first load; the others are in proportion")
    parser.add_argument("--only", choices=("agents", "quorum", "server"), help="one of the three loads")
    options = parser.parse_args()
    loads = {
        "agents": Load(options.monitors, EVERY_S, 1, options.seconds),
        "quorum": Load(options.monitors // 5, EVERY_S, 3, options.seconds * 2 // 5),
        "server": Load(options.monitors // 10, 10, 0, options.seconds // 5),
    }
    measured = {}
    for load in [loads[options.only]] if options.only else loads.values():
        with tempfile.TemporaryDirectory() as folder:
            measured[load] = measure(load, Path(folder))
    show_sizing(measured)
    return int(any(map(misses, measured.values())))


if __name__ == "__main__":
    sys.exit(main())
