"""The soak: `pitbird serve`, with its defaults, runs mixed monitors and is used meanwhile. `python -m bench.soak`.

Its process tree is sampled about every 2 s. A sixth of the run is summed up by the lower quartile of its samples,
which a leak raises and a burst does not. The first two sixths are warm-up. A measure is flat if the last sixth is
above the third by no more than its allowance. It exits 1 if one is not, or if the work was not done.
"""

import argparse
import os
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from statistics import quantiles
from typing import Any

from bench.process import (
    adopt_orphans,
    cpu_seconds,
    descriptors,
    megabytes,
    of_each,
    orphans,
    own_megabytes,
    threads,
    trees,
)
from bench.repeating import repeating
from bench.soak.targets import FLAPS_EVERY_S, FLOWS, SCRIPTS, TROUBLED, Targets, targets_in
from bench.soak.traffic import Traffic
from tests.support.server import Api, Server

PARTS, WARM_UP_PARTS, SAMPLE_EVERY_S = 6, 2, 2
ALLOWANCES = {
    "Server, MB": 5,
    "Server's descriptors": 10,
    "Server's threads": 2,
    "Browser and other children, MB": 30,
    "Children's descriptors": 20,
    "Children's threads": 10,
    "Processes": 1,
    "Write-ahead log, MB": 5,
    "Database, MB": None,  # History grows until `--retention`.
}
LEAST_SHARE_OF_CHECKS, LEAST_SHARE_OF_THE_REST = 0.99, 0.8
"""The rest are few, so one more or less at either end of the run counts."""


def sample(server: Server, targets: Targets) -> list[float]:
    """In the order of ALLOWANCES."""
    pid = server.process.pid
    _, *others = trees([pid, *orphans([pid, *targets.pids])])

    def counts(pids: list[int]) -> list[int]:
        return [sum(map(len, of_each(listing, pids))) for listing in (descriptors, threads)]

    sizes = [(server.data / name).stat().st_size / 1e6 for name in ("pitbird.db-wal", "pitbird.db")]
    of_others = sum(of_each(own_megabytes, others)), *counts(others)
    return [megabytes([pid]), *counts([pid]), *of_others, 1 + len(others), *sizes]


def watch(server: Server, targets: Targets, seconds: float) -> list[float]:
    samples: list[list[float]] = []
    with repeating(SAMPLE_EVERY_S, lambda: samples.append(sample(server, targets))):
        time.sleep(seconds)
    return [quantiles(series, n=4, method="inclusive")[0] for series in zip(*samples, strict=True)]


def growth(parts: list[list[float]]) -> Iterator[str]:
    for (name, allowance), early, late in zip(ALLOWANCES.items(), parts[WARM_UP_PARTS], parts[-1], strict=True):
        if allowance is not None and late - early > allowance:
            yield f"{name}: grew from {early:.0f} to {late:.0f}"


def work_so_far(api: Api, targets: Targets) -> Counter[str]:
    (checks,) = (line for line in api.get("/metrics").text.splitlines() if line.startswith("pitbird_checks_total "))
    runs = Counter(
        kind
        for kind, names in (("flows passed", FLOWS), ("scripts passed", SCRIPTS))
        for name in names
        for result in api.items(f"/api/monitors/{name}/results", limit=1000)
        if result["status"] in ("up", "degraded")
    )
    told = {
        f"`{event}` of flapping targets": sum(_kind(alert) == "flapping" for alert in targets.hook.alerts(event))
        for event in ("alert.opened", "alert.resolved")
    }
    return Counter({"checks": int(float(checks.split()[1])), **runs, **told})


def work_due(monitors: dict[str, dict[str, Any]], seconds: float) -> dict[str, float]:
    flaps = sum(name.startswith("flapping") for name in monitors) * seconds / (2 * FLAPS_EVERY_S)
    return {
        "checks": sum(seconds / int(one["every"][:-1]) for one in monitors.values() if "every" in one),
        "flows passed": len(FLOWS) * seconds / 60,
        "scripts passed": len(SCRIPTS) * seconds / 60,
        "`alert.opened` of flapping targets": flaps,
        "`alert.resolved` of flapping targets": flaps,
    }


def _kind(alert: dict[str, Any]) -> str:
    return alert["subject_id"].partition("-")[0]


def soak(server: Server, targets: Targets, count: int, seconds: float) -> list[str]:
    """What went wrong."""
    monitors, api, pids = targets.monitors(count), server.client(), [server.process.pid]
    traffic, parts = Traffic(server, targets, monitors), []
    print("| Minute |", " | ".join(ALLOWANCES), "|\n" + "|---" * (len(ALLOWANCES) + 1) + "|")
    with traffic.flowing():
        for part in range(1, PARTS + 1):
            parts.append(watch(server, targets, seconds / PARTS))
            print(f"| {part * seconds / PARTS / 60:.0f} |", *(f"{one:.0f} |" for one in parts[-1]), flush=True)
            if part == WARM_UP_PARTS:
                before, began, cpu = work_so_far(api, targets), time.monotonic(), cpu_seconds(pids)
        done, took = work_so_far(api, targets) - before, time.monotonic() - began
        cpu = cpu_seconds(pids) - cpu
    print("| Allowed to grow by |", *(f"{one or ''} |" for one in ALLOWANCES.values()))
    print(f"\nAfter the warm-up, on {cpu / took:.0%} of a core (without a browser that still runs):\n")
    print("| | Done | Due |\n|---|---|---|")
    found = [*growth(parts), *(f"{fault} ({times} times)" for fault, times in traffic.faults.items())]
    for name, due in work_due(monitors, took).items():
        print(f"| {name} | {done[name]:,} | {due:,.0f} |")
        if done[name] < due * (LEAST_SHARE_OF_CHECKS if name == "checks" else LEAST_SHARE_OF_THE_REST):
            found.append(f"{name}: too few")
    print("\nIn all:", ", ".join(f"{times:,} {what}" for what, times in sorted(traffic.done.items())))
    wrong = [one for one in targets.hook.alerts("alert.opened") if _kind(one) not in TROUBLED]
    return found + [f"{one['subject_id']}: healthy, but alerted: {one['message']}" for one in wrong[:10]]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument("--monitors", type=int, default=5000)
    asked = parser.parse_args()
    os.environ["OPENSSL_CONF"] = os.devnull  # As in `bench.scheduled`.
    adopt_orphans()
    with tempfile.TemporaryDirectory() as folder, targets_in(Path(folder)) as targets:
        server = Server(Path(folder) / "pitbird", env={"SSL_CERT_FILE": str(targets.ca_file)}).start()
        try:
            found = soak(server, targets, asked.monitors, asked.minutes * 60)
            print("\n".join(found) or "All stayed flat, the work was done, and no request failed.")
        finally:
            server.close()
    return int(bool(found))


if __name__ == "__main__":
    sys.exit(main())
