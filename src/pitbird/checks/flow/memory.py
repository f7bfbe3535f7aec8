"""What flows remember between processes, in a project's folder on a server, or else in the user's state folder."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock

from pitbird.reasons import Failure, Reason
from pitbird.workspace import user_folder, write_atomically

FORMAT = 1


def state_file(folder: Path | None, name: str) -> Path:
    if folder is None:
        return user_folder("flows") / name
    (folder / "flows").mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder / "flows" / name


@contextmanager
def remembered(folder: Path | None, name: str, now: float) -> Iterator[dict[str, Any]]:
    """Entries that the block may change, while no other process can. Each is dropped at its `until`. It blocks."""
    path = state_file(folder, name)
    with FileLock(path.with_suffix(".lock"), timeout=30):
        entries = _read(path, now)
        before = dict(entries)
        yield entries
        if entries != before:
            write_atomically(path, json.dumps({"version": FORMAT, "entries": entries}))


def _read(path: Path, now: float) -> dict[str, Any]:
    if not path.exists():
        return {}
    try:
        content = json.loads(path.read_bytes())
        if content["version"] > FORMAT:
            raise Failure(Reason.INVALID, f"{path} was written by a newer pitbird; upgrade this one")
        return {key: entry for key, entry in content["entries"].items() if entry["until"] > now}
    except (ValueError, KeyError, TypeError, AttributeError):
        raise Failure(Reason.INVALID, f"{path} is damaged; delete it") from None
