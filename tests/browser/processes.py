"""This process's descendants, read from /proc."""

from contextlib import suppress
from pathlib import Path


def descendants(pid="self"):
    """Their ids, and their command lines. Those that have ended have none, and are left out."""
    found = {}
    for task in Path(f"/proc/{pid}/task").glob("*"):
        with suppress(OSError):
            for child in (task / "children").read_text().split():
                if command := Path(f"/proc/{child}/cmdline").read_text():
                    found |= {int(child): command} | descendants(child)
    return found


def is_running(pid):
    try:
        return bool(Path(f"/proc/{pid}/cmdline").read_text())
    except OSError:
        return False
