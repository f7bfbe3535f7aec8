"""The signals on which a long command winds up in order."""

import signal


def ending_signals() -> list[signal.Signals]:
    """Under `nohup`, a closed terminal ends nothing."""
    hangs_up = signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN
    return [signal.SIGINT, signal.SIGTERM, *([signal.SIGHUP] if hangs_up else [])]
