"""What an area's `cases(folder, scale)` yields. `scale` is 1 for the usual size, and then 10."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import httpx

from bench.process import PITBIRD, Cost, cpu_seconds, megabytes, run
from tests.support.server import Server


@dataclass
class Case:
    feature: str
    interface: str
    size: str
    once: Callable[[], Cost]
    # One, for what cannot be repeated or takes long.
    rounds: int = 3


def command(folder: Path, *arguments: str, env: dict[str, str] | None = None, exits: int = 0) -> Callable[[], Cost]:
    return lambda: run([PITBIRD, *arguments], folder, env, exits)


def request(server: Server, send: Callable[[], httpx.Response], status: int = 200) -> Callable[[], Cost]:
    """CPU and memory are the server's."""

    def once() -> Cost:
        pids = [server.process.pid]
        cpu_s, started = cpu_seconds(pids), time.perf_counter()
        answer = send()
        wall_s = time.perf_counter() - started
        assert answer.status_code == status, f"{answer.url}: {answer.status_code} {answer.text[:500]}"
        return Cost(wall_s, cpu_seconds(pids) - cpu_s, megabytes(pids), "")

    return once
