"""A record on the disk: one JSON object a line, only ever appended to."""

import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import from_json

from pitbird.errors import InputError
from pitbird.guard.record import FORMAT, KINDS, VERSION, Event, Reading, Record

_LARGEST = 500_000_000
_LONGEST_HEADER = 1_000_000
_NO_RECORD = "this is not a guard's record, which is UTF-8 with one event a line, the header first"
_READING = b'{"event": "reading"'


class RecordFile:
    """Appends to a record, and follows what others append. It takes no lock, so a stopped writer holds nobody up."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._events: list[Event] = []
        self._offset = self._lines = 0

    def append(self, *events: Event) -> None:
        """One write, which is on the disk when this returns."""
        text = b"".join(line_of(event) for event in events)
        with self.path.open("ab+", buffering=0) as file:
            size = file.seek(0, os.SEEK_END)
            is_torn = size and os.pread(file.fileno(), 1, size - 1) != b"\n"
            line = b"\n" + text if is_torn else text
            if file.write(line) < len(line):
                raise OSError(0, "the disk is full", str(self.path))
            os.fsync(file.fileno())

    def read(self) -> Record:
        """All events so far. A line that a kill cut short is skipped. Raises InputError for any other damage."""
        with self.path.open("rb") as file:
            file.seek(self._offset)
            return self._follow(file)

    def skim(self) -> Record:
        """Instead of `read`, and far quicker. It keeps only those readings that tell when the record ends."""
        with self.path.open("rb") as file:
            lines: list[bytes] = []
            for line in file:
                # Two are kept, as the last may be cut short. A blank line keeps the numbers right.
                if len(lines) > 1 and lines[-2].startswith(_READING):
                    lines[-2] = b"\n"
                lines.append(line)
        return self._follow(lines)

    def _follow(self, lines: Iterable[bytes]) -> Record:
        for line in lines:
            data = _parse(line)
            if data is None and not line.endswith(b"\n"):
                break  # It may still be being written.
            self._offset += len(line)
            if data is not None:
                self._take(data)
            self._lines += line.endswith(b"\n")
        if not self._events:
            raise InputError(f"{self.path}: {_NO_RECORD}.", code="invalid_file")
        return Record(tuple(self._events))

    def _take(self, data: dict[str, Any]) -> None:
        name = str(data.get("event"))
        if not self._events:
            if name != "started" or data.get("format") != FORMAT:
                raise self._refusal(_NO_RECORD)
            if data.get("version") != VERSION:
                raise self._refusal(f"this pitbird reads version {VERSION} of a guard's record; upgrade it")
        elif name == "started":
            raise self._refusal("a second watch begins here, and a record holds one")
        if name not in KINDS:
            raise self._refusal(f"unknown event {name!r:.40}")
        try:
            self._events.append(KINDS[name].model_validate(data))
        except ValidationError as error:
            problem = error.errors()[0]
            place = ".".join(map(str, problem["loc"]))
            raise self._refusal(f"{place}: {problem['msg'].removeprefix('Value error, ')}") from None

    def _refusal(self, problem: str) -> InputError:
        return InputError(f"{self.path}:{self._lines + 1}: {problem}.", code="invalid_file")


def read_record(path: Path) -> Record:
    """Raises InputError if the file is unreadable, no record, or of a newer version."""
    try:
        if path.stat().st_size > _LARGEST:
            raise InputError(f"{path} is larger than 500 MB.", code="invalid_file")
        return RecordFile(path).read()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.", code="invalid_file") from None


def is_record(path: Path) -> bool:
    """Whether a file begins as a guard's record of any version does."""
    try:
        with path.open("rb") as file:
            header = _parse(file.read(_LONGEST_HEADER).lstrip().partition(b"\n")[0])
    except OSError:
        return False
    return header is not None and header.get("format") == FORMAT


def _parse(line: bytes) -> dict[str, Any] | None:
    try:
        # Otherwise an accent that an editor saved in another encoding would make its line pass for a torn one.
        data = from_json(line.decode("utf-8-sig", "replace"))
    except ValueError:
        return None
    return data if isinstance(data, dict) else None


def line_of(event: Event) -> bytes:
    data = event.model_dump()
    if isinstance(event, Reading):
        data["samples"] = {name: sample.model_dump(exclude_defaults=True) for name, sample in event.samples.items()}
    # A target's text can hold half a surrogate pair, which is not valid JSON to a strict reader.
    return json.dumps(data, ensure_ascii=False).encode(errors="replace") + b"\n"
