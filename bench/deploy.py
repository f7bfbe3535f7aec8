"""How long `deploy`, `diff` and `pull` take, and how long the server keeps other callers waiting meanwhile.

The monitors are paused, so that only the commands are measured. `python -m bench.deploy [COUNT...]`.
"""

import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bench.process import PITBIRD, cpu_seconds, megabytes, run
from tests.support.server import Api, Server

COUNTS = (5000, 50_000)
COMMANDS = {
    "First deploy": ["deploy"],
    "Unchanged deploy": ["deploy"],
    "Diff": ["diff", "--check"],
    "Pull": ["pull", "-o", "pulled.yaml"],
}
HEAD = """name: bench
defaults: {every: 60s, timeout: 5s, notify: [ops]}
notifications:
  ops: {webhook: "http://127.0.0.1:9/hook"}
monitors:
"""
MONITOR = """  m{number}:
    tags: [team-{team}]
    http: http://127.0.0.1:9/{number}
    expect: {{status: 200, body: {{contains: ok}}}}
    paused: true
"""


@contextmanager
def timing_the_event_loop(url: str) -> Iterator[list[float]]:
    waits: list[float] = []
    done = threading.Event()

    def ask() -> None:
        with Api(url) as anonymous:
            while not done.wait(0.05):
                waits.append(anonymous.get("/livez").elapsed.total_seconds())

    thread = threading.Thread(target=ask)
    thread.start()
    try:
        yield waits
    finally:
        done.set()
        thread.join()


def measure(count: int, folder: Path) -> None:
    monitors = (MONITOR.format(number=number, team=number % 20) for number in range(count))
    (folder / "pitbird.yaml").write_text(HEAD + "".join(monitors))
    server = Server(folder / "server").start()
    try:
        api, pids = server.client(), [server.process.pid]
        for label, arguments in COMMANDS.items():
            cpu_before = cpu_seconds(pids)
            with timing_the_event_loop(server.url) as waits:
                cost = run([PITBIRD, *arguments], folder, api.env)
            cpu_s = cost.cpu_s + cpu_seconds(pids) - cpu_before
            figures = f"{cost.wall_s:.1f} s | {cpu_s:.1f} s | {max(waits):.2f} s | {megabytes(pids):.0f} MB"
            print(f"| {count:,} | {label} | {figures} |", flush=True)
            time.sleep(count / 10_000)  # The scheduler takes the new monitors in.
        run([PITBIRD, "diff", "--check", "-f", "pulled.yaml"], folder, api.env)
    finally:
        server.close()


def main() -> None:
    print(
        "| Monitors | Command | Time | CPU of both | Longest wait for `/livez` | Server's memory |\n" + "|---" * 6 + "|"
    )
    for count in map(int, sys.argv[1:] or COUNTS):
        with tempfile.TemporaryDirectory() as folder:
            measure(count, Path(folder))


if __name__ == "__main__":
    main()
