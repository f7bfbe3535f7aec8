"""Samples, packed. A row and an index entry for each would cost more than the check did."""

import json
import struct
import zlib
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from typing import Any, NamedTuple

from pitbird.egress.messages import Timings
from pitbird.errors import UnavailableError
from pitbird.reasons import Reason, Status

FORMAT, _WITHOUT_LOCATIONS = b"\x02", b"\x01"
LONGEST_MESSAGE = 500
NO_PHASE, NO_LOCATION = -1.0, -1

# From the name, so that a new reason moves no other.
CODES = {reason: zlib.crc32(reason.encode()) & 0xFFFF for reason in Reason}
REASONS = {code: reason for reason, code in CODES.items()}

READING = struct.Struct("<dH5fi")
"""The time, the reason's code, the duration, the four phases and the location's key."""
_SAMPLE = struct.Struct("<QdH5fi")
_MONITOR_AND_READING = struct.Struct(f"<Q{READING.size}s")
_UNKNOWN_LOCATION = struct.pack("<i", NO_LOCATION)


class Failure(NamedTuple):
    at: float
    reason: str
    message: str
    location: int = NO_LOCATION


class Sample(NamedTuple):
    monitor: int
    at: float
    reason: Reason
    duration: float
    timings: Timings | None
    message: str
    """Kept only if the result is not up."""
    location: int = NO_LOCATION
    """Its key, unless the monitor runs on the server alone."""


class Block(NamedTuple):
    """Samples of several monitors, as a row holds them."""

    samples: bytes
    failures: bytes


class Pile:
    """What some blocks hold, by monitor and in the order of arrival."""

    def __init__(self, blocks: Iterable[Block], only: Container[int] | None = None) -> None:
        self.readings: dict[int, list[bytes]] = defaultdict(list)
        self.failures: dict[int, list[Failure]] = defaultdict(list)
        for samples, failures in blocks:
            for monitor, reading in _MONITOR_AND_READING.iter_unpack(_records(samples, _SAMPLE)):
                if only is None or monitor in only:
                    self.readings[monitor].append(reading)
            for monitor, *failure in unpack_rows(failures):
                if only is None or monitor in only:
                    self.failures[monitor].append(Failure(*failure))

    def block_of(self, monitors: Iterable[int]) -> Block:
        samples, failures = [FORMAT], []
        for monitor in monitors:
            key = monitor.to_bytes(8, "little")
            samples.append(key + key.join(self.readings[monitor]))
            for failure in self.failures.get(monitor, ()):
                failures.append((monitor, *failure))
        return Block(b"".join(samples), pack_rows(failures))


def pack(samples: Iterable[Sample]) -> Block:
    packed, failures = [FORMAT], []
    for monitor, at, reason, duration, timings, message, location in samples:
        phases = (timings.dns, timings.connect, timings.tls, timings.first_byte) if timings else (NO_PHASE,) * 4
        packed.append(_SAMPLE.pack(monitor, at, CODES[reason], duration, *phases, location))
        if reason.status is not Status.UP:
            failures.append((monitor, at, reason, shortened(message), location))
    return Block(b"".join(packed), pack_rows(failures))


def shortened(message: str) -> str:
    """Also without what a database or an answer cannot hold: NUL, and halves of surrogate pairs."""
    if len(message) > LONGEST_MESSAGE:
        message = message[: LONGEST_MESSAGE - 1] + "…"
    return message.encode(errors="replace").decode().replace("\0", "?")


def readings_in(window: bytes) -> bytes:
    return _records(window, READING)


def unpack_readings(packed: Iterable[bytes]) -> Iterator[tuple[Any, ...]]:
    return READING.iter_unpack(b"".join(packed))


def pack_rows(rows: list[Any]) -> bytes:
    return FORMAT + json.dumps(rows, ensure_ascii=False, separators=(",", ":")).encode() if rows else FORMAT


def unpack_rows(blob: bytes) -> list[Any]:
    return list(json.loads(rows)) if (rows := content(blob)) else []


def content(blob: bytes) -> bytes:
    if not blob.startswith((FORMAT, _WITHOUT_LOCATIONS)):
        raise UnavailableError("This history was stored by a newer pitbird. Upgrade to read it.", code="newer_format")
    return blob[1:]


def _records(blob: bytes, record: struct.Struct) -> bytes:
    """In the present format."""
    if not blob.startswith(_WITHOUT_LOCATIONS):
        return content(blob)
    size = record.size - len(_UNKNOWN_LOCATION)
    return b"".join(blob[start : start + size] + _UNKNOWN_LOCATION for start in range(1, len(blob), size))
