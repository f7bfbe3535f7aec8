"""Runs other programs: with no input, a deadline and bounded output, each in a process group of its own."""

import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from pitbird.units import format_duration, format_size

SHELL = ("/bin/sh", "-c")
_MOST_WRITTEN = 100_000_000
_MOST_KEPT = 4000
_GRACE = 2.0
_POLL = 0.05
_NOT_INSTALLED, _NOT_STARTED = "is not installed", "could not start"


@dataclass(frozen=True, slots=True)
class Site:
    """Where a program runs, what is added to its environment, and what hides secrets in its output."""

    folder: Path = Path()
    env: Mapping[str, str] = field(default_factory=dict, repr=False)
    mask: Callable[[str], str] = str

    def with_env(self, env: Mapping[str, str]) -> "Site":
        return Site(self.folder, {**self.env, **env}, self.mask)

    def variable(self, name: str) -> str | None:
        return self.env.get(name) or os.environ.get(name) or None


@dataclass(frozen=True, slots=True)
class Finished:
    status: int | None
    """The exit status, or None if the program did not start or was stopped."""
    problem: str | None
    """None on success. Otherwise it completes "The command ...", as in "timed out after 5m"."""
    output: str
    """The end of what it wrote, masked. From `capture`, standard error only."""

    @property
    def started(self) -> bool:
        return not (self.problem or "").startswith((_NOT_INSTALLED, _NOT_STARTED))


def capture(arguments: Sequence[str], site: Site, timeout: float) -> tuple[Finished, str]:
    """Runs a program quietly. Also returns its standard output, whole and not masked."""
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        status, problem = _supervise(arguments, site, timeout, out, err, lambda: _too_much(out, err))
        return Finished(status, problem, tail(site.mask(_text(err)))), _text(out)


def run(arguments: Sequence[str], site: Site, timeout: float, cancel: threading.Event | None = None) -> Finished:
    """Runs a program, and copies all that it writes to standard error as it comes."""
    with tempfile.TemporaryFile() as log:
        # The reader of the pipe is a process, so that a server which a deploy command leaves running, or a
        # rollback that outlives a killed guard, does not die of SIGPIPE.
        relay = subprocess.Popen(
            [*SHELL, "command -p cat"], stdin=subprocess.PIPE, stdout=log, stderr=log, start_new_session=True
        )
        assert relay.stdin
        echo = _Echo(log, site.mask)

        def reason_to_stop() -> str | None:
            echo.whole_lines()
            return "was cancelled" if cancel and cancel.is_set() else _too_much(log)

        with relay.stdin as pipe:
            status, problem = _supervise(arguments, site, timeout, pipe, pipe, reason_to_stop)
        drained = threading.Thread(target=relay.wait, daemon=True)
        drained.start()
        drained.join(0.5)
        return Finished(status, problem, echo.finish())


def run_shell(command: str, site: Site, timeout: float, cancel: threading.Event | None = None) -> Finished:
    """Runs a user's own command. Values reach it through `site.env`, never through its text."""
    return run([*SHELL, command], site, timeout, cancel)


def tail(text: str) -> str:
    text = text.strip()
    return text if len(text) <= _MOST_KEPT else "…" + text[1 - _MOST_KEPT :]


def _supervise(
    arguments: Sequence[str],
    site: Site,
    timeout: float,
    out: IO[bytes],
    err: IO[bytes],
    reason_to_stop: Callable[[], str | None],
) -> tuple[int | None, str | None]:
    try:
        process = subprocess.Popen(
            arguments,
            cwd=site.folder,
            env={**os.environ, **site.env},
            stdin=subprocess.DEVNULL,
            stdout=out,
            stderr=err,
            start_new_session=True,
        )
    except (OSError, ValueError) as error:
        missing = isinstance(error, FileNotFoundError) and error.filename == arguments[0]
        return None, _NOT_INSTALLED if missing else f"{_NOT_STARTED} ({error})"
    deadline = time.monotonic() + timeout
    try:
        while True:
            with suppress(subprocess.TimeoutExpired):
                status = process.wait(_POLL)
                return status, _meaning(status)
            if reason := reason_to_stop():
                return None, reason
            if time.monotonic() >= deadline:
                return None, f"timed out after {format_duration(timeout)}"
    finally:
        if process.returncode is None:
            _stop_group(process)


def _meaning(status: int) -> str | None:
    if status < 0:
        return f"was ended by signal {-status}"
    return f"exited with status {status}" if status else None


def _stop_group(process: subprocess.Popen[bytes]) -> None:
    """Children get the grace too: a shell ends at once, while the tool that it ran still releases its lock."""
    deadline = time.monotonic() + _GRACE
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGTERM)
        while time.monotonic() < deadline:
            time.sleep(_POLL)
            process.poll()
            os.killpg(process.pid, 0)
        os.killpg(process.pid, signal.SIGKILL)
    with suppress(subprocess.TimeoutExpired):
        process.wait(_GRACE)


def _too_much(*files: IO[bytes]) -> str | None:
    if sum(os.fstat(file.fileno()).st_size for file in files) > _MOST_WRITTEN:
        return f"wrote more than {format_size(_MOST_WRITTEN)}"
    return None


def _read(file: IO[bytes], start: int) -> bytes:
    """`pread` leaves alone the offset that the file shares with its writer."""
    end = min(os.fstat(file.fileno()).st_size, _MOST_WRITTEN)
    return os.pread(file.fileno(), max(end - start, 0), start)


def _text(file: IO[bytes]) -> str:
    return _read(file, 0).decode(errors="replace")


class _Echo:
    """Copies a growing file to standard error. It waits for the end of a line, as half a secret is not masked."""

    def __init__(self, file: IO[bytes], mask: Callable[[str], str]) -> None:
        self._file, self._mask = file, mask
        self._copied = 0
        self._kept = ""

    def whole_lines(self) -> None:
        fresh = _read(self._file, self._copied)
        self._copy(fresh[: fresh.rfind(b"\n") + 1])

    def finish(self) -> str:
        self._copy(_read(self._file, self._copied))
        return tail(self._kept)

    def _copy(self, fresh: bytes) -> None:
        self._copied += len(fresh)
        text = self._mask(fresh.decode(errors="replace"))
        self._kept = (self._kept + text)[-2 * _MOST_KEPT :]
        # A closed terminal must not stop a rollback.
        with suppress(OSError):
            print(text, end="", file=sys.stderr, flush=True)
