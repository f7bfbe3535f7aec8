"""Where a recorded monitor goes: into the manifest if that is safe, and otherwise beside it."""

import os
import re
import shutil
import tempfile
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

import yaml

from pitbird.errors import InputError
from pitbird.fields import as_json
from pitbird.recorder.insertion import new_manifest, with_monitors
from pitbird.schema.document import Document
from pitbird.schema.manifest import load_manifest
from pitbird.schema.sources import Sources

_CHECKS = ("monitors", "tests")


@dataclass(frozen=True, slots=True)
class Saved:
    path: Path
    refusal: str | None = None
    """Why it is not in the manifest."""


def require_writable(path: Path, flow_id: str | None) -> None:
    """Before the browser opens, so that a bad path costs no recording."""
    try:
        tempfile.TemporaryFile(dir=Path(os.path.realpath(path)).parent).close()
        if os.path.lexists(path):
            path.open("r+b").close()
            if not path.is_file():
                raise InputError(f"Cannot write {path}: it is not a regular file.")
        else:
            path.touch(exist_ok=False)
            path.unlink()
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None
    if flow_id in ids_in(path):
        raise InputError(f"{path} has a check {flow_id!r} already. Choose another --id, or remove it.", code="exists")


def ids_in(path: Path) -> set[str]:
    try:
        data = Sources(path, _CHECKS).data
    except InputError:
        return set()
    return {key for section in _CHECKS for key in data[section]}


def words_in(path: Path) -> set[str]:
    """Whatever may be the name of a variable, even in a file that does not parse."""
    try:
        return set(re.findall(r"\w+", path.read_text(encoding="utf-8", errors="replace")))
    except OSError:
        return set()


def save(path: Path, flow_id: str, monitor: dict[str, Any], under: str = "monitors") -> Saved:
    """Raises OSError if the folder takes no file at all."""
    monitors = {flow_id: monitor}
    try:
        if not path.exists():
            _create(path, new_manifest(monitors, under, as_json=path.suffix.lower() == ".json"))
        elif flow_id in ids_in(path):
            return _beside(path, monitors, under, f"it has a check {flow_id!r} by now")
        else:
            _extend(path, monitors, under)
    except InputError as error:
        return _beside(path, monitors, under, f"it is not valid ({error.message.splitlines()[0]})")
    except (ValueError, yaml.YAMLError):
        return _beside(path, monitors, under, "the flow cannot be added without changing what is there")
    except OSError as error:
        return _beside(path, monitors, under, f"it cannot be written ({error.strerror})")
    return Saved(path)


def _create(path: Path, text: str) -> None:
    with path.open("x", encoding="utf-8") as file:
        file.write(text)


def _beside(path: Path, monitors: dict[str, Any], under: str, refusal: str) -> Saved:
    stem = f"{path.stem}.{next(iter(monitors))}"
    paths = (path.with_name(f"{stem}{f'-{number}' if number > 1 else ''}.yaml") for number in count(1))
    free = next(one for one in paths if not one.exists())
    _create(free, new_manifest(monitors, under))
    return Saved(free, refusal)


def _extend(path: Path, monitors: dict[str, Any], under: str) -> None:
    """The new text replaces the old only once it has been read back as the old with the monitor added."""
    old = Document(path).data
    if old is not None:
        load_manifest(path)
    text = with_monitors(path.read_bytes().decode(), monitors, under)
    real = path.resolve()
    with tempfile.TemporaryDirectory(dir=real.parent, prefix=".pitbird-") as folder:
        trial = Path(folder, path.name)
        with trial.open("wb") as file:
            file.write(text.encode())
            file.flush()
            os.fsync(file.fileno())
        old = {"version": 1} if old is None else as_json(old)
        if _read_back(trial) != old | {under: (old.get(under) or {}) | monitors}:
            raise ValueError("reads back as something else")
        shutil.copymode(real, trial)
        trial.replace(real)


def _read_back(path: Path) -> Any:
    try:
        document = Document(path)
        document.raise_problems()
    except InputError:
        return None
    return as_json(document.data)
