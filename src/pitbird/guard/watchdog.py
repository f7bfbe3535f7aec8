"""The process that watches the guard, and the guard's handle on it.

It has a session of its own, so that it outlives whatever kills the guard's process group. Its standard input is a
pipe from the guard: the channels and their secrets come through it, and its end means that the guard is gone.
"""

import asyncio
import json
import os
import select
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from pitbird.errors import InputError
from pitbird.guard.alarms import watchdog_alarms
from pitbird.guard.clock import Clock
from pitbird.guard.narration import Say
from pitbird.guard.pages import Pager
from pitbird.guard.store import Watch
from pitbird.notify.channels import Channel
from pitbird.references import References, names_in

_GLANCE_S = 0.25
_FAREWELL_S = 2.0


class Watchdog:
    def __init__(self, channels: Mapping[str, Channel], references: References, clock: Clock, say: Say) -> None:
        self._say = say
        self._process: subprocess.Popen[bytes] | None = None
        self._orders = {
            "channels": {name: each.model_dump(mode="json", exclude_unset=True) for name, each in channels.items()},
            "values": {name: references.values[name] for name in names_in(list(channels.values()))},
            "public": list(references.public),
            "folder": str(references.folder),
            "clock": clock.offset,
        }

    def attend(self, watch: Watch) -> None:
        """Starts it, unless it is running."""
        if self._process:
            if self._process.poll() is None:
                return
            self._say("The watchdog has ended, and is started again.")
            self.dismiss()
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            start_new_session=True,
        )
        assert self._process.stdin
        with suppress(BrokenPipeError):
            self._process.stdin.write(json.dumps(self._orders | {"watch": str(watch.folder)}).encode() + b"\n")
            self._process.stdin.flush()

    def dismiss(self) -> None:
        """It pages now, unless the record shows an orderly end."""
        if self._process and self._process.stdin:
            with suppress(BrokenPipeError):
                self._process.stdin.close()
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(_FAREWELL_S)


async def _attend(orders: dict[str, Any]) -> None:
    watch, clock = Watch(Path(orders["watch"])), Clock(orders["clock"])
    channels = {name: Channel.model_validate(each) for name, each in orders["channels"].items()}
    references = References(orders["values"], orders["public"], Path(orders["folder"]))
    pager, gone = Pager(watch, channels, references, clock, _say, "watchdog"), asyncio.Event()
    asyncio.get_running_loop().add_reader(sys.stdin.fileno(), gone.set)
    is_alive = True
    while is_alive and not watch.known.finished:
        with suppress(TimeoutError):
            await asyncio.wait_for(gone.wait(), _GLANCE_S)
        is_alive = not gone.is_set()
        with suppress(OSError, InputError):
            watch.state()
        pager.page(watchdog_alarms(watch.known, clock.now(), is_alive))
    asyncio.get_running_loop().remove_reader(sys.stdin.fileno())
    # Whoever started the guard waits for this pipe to close, and need not wait for a slow channel.
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())
    await pager.settle()


def _say(text: str) -> None:
    """Never waits: the guard may have stalled because nobody reads this very pipe."""
    if select.select([], [sys.stderr], [], 0)[1]:
        with suppress(OSError):
            os.write(sys.stderr.fileno(), f"Watchdog: {text}\n".encode(errors="replace"))


if __name__ == "__main__":
    if line := sys.stdin.buffer.readline():
        asyncio.run(_attend(json.loads(line)))
