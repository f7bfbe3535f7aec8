"""What ends a process: a signal, on which a long command winds up in order, or the end of its parent."""

import os
import signal
from threading import Thread


def ending_signals() -> list[signal.Signals]:
    """Under `nohup`, a closed terminal ends nothing."""
    hangs_up = signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN
    return [signal.SIGINT, signal.SIGTERM, *([signal.SIGHUP] if hangs_up else [])]


def end_with_parent(pipe: int) -> None:
    """At once, as if this process had been killed too. The parent holds the pipe open, and writes no more to it."""

    def watch() -> None:
        os.read(pipe, 1)
        os._exit(1)

    Thread(target=watch, daemon=True).start()
