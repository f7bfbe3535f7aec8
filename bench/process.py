"""Runs a command, and measures its whole process tree."""

import ctypes
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

PITBIRD = str(Path(sys.executable).with_name("pitbird"))
CORES = sorted(os.sched_getaffinity(0))

_PR_SET_CHILD_SUBREAPER = 36


@dataclass
class Cost:
    wall_s: float
    cpu_s: float
    peak_mb: float
    errors: str


def run(command: list[str], folder: Path, env: dict[str, str] | None = None, exits: int = 0) -> Cost:
    """Raises if the command ends otherwise, so that no figure comes from a run that did not do the work."""
    with tempfile.TemporaryFile("w+") as errors:
        metered = subprocess.check_output(
            [sys.executable, "-S", Path(__file__).with_name("meter.py"), *command],
            cwd=folder,
            env=os.environ | (env or {}),
            stdin=subprocess.DEVNULL,
            stderr=errors,
        )
        code, *figures = map(float, metered.split())
        errors.seek(0)
        if code != exits:
            raise RuntimeError(f"{command} exited {code:.0f}: {errors.read()[-2000:]}")
        return Cost(*figures, errors.read())


@contextmanager
def on_core(position: int) -> Iterator[None]:
    """Processes started inside stay on this one of our cores."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {CORES[position]})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def cpu_seconds(pids: list[int]) -> float:
    """With that of children which have ended."""
    fields = (Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:15] for pid in pids)
    return sum(int(ticks) for some in fields for ticks in some) / os.sysconf("SC_CLK_TCK")


def megabytes(pids: list[int]) -> float:
    pages = sum(int(Path(f"/proc/{pid}/statm").read_text().split()[1]) for pid in pids)
    return pages * os.sysconf("SC_PAGE_SIZE") / 1e6


def own_megabytes(pid: int) -> float:
    """Its share of what it has in common with others, which a sum of resident sizes would count many times."""
    return int(Path(f"/proc/{pid}/smaps_rollup").read_text().split("Pss:")[1].split()[0]) * 1024 / 1e6


def of_each(measure: Callable[[int], Any], pids: Iterable[int]) -> Iterator[Any]:
    for pid in pids:
        with suppress(OSError, IndexError):  # It has just ended.
            yield measure(pid)


def descriptors(pid: int) -> list[int]:
    return [int(path.name) for path in Path(f"/proc/{pid}/fd").iterdir()]


def threads(pid: int) -> list[int]:
    return [int(path.name) for path in Path(f"/proc/{pid}/task").iterdir()]


def children(pid: int) -> list[int]:
    listed = of_each(lambda thread: Path(f"/proc/{pid}/task/{thread}/children").read_text(), threads(pid))
    return [int(child) for some in listed for child in some.split()]


def trees(pids: list[int]) -> list[int]:
    """They, and all that they have started."""
    return [*pids, *(pid for some in of_each(children, pids) for pid in trees(some))]


def name_of(pid: int) -> str:
    return Path(f"/proc/{pid}/comm").read_text().strip()


def adopt_orphans() -> None:
    """A process whose parent ends becomes our child from now on, and so cannot slip out of a count."""
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def orphans(started: Iterable[int]) -> list[int]:
    """Our living children but those that we `started`."""
    return [pid for pid in set(children(os.getpid())).difference(started) if not os.waitpid(pid, os.WNOHANG)[0]]
