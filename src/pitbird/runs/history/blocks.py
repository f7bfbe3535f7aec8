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

FORMAT = b"\x01"
LONGEST_MESSAGE = 500
NO_PHASE = -1.0

# From the name, so that a new reason moves no other.
CODES = {reason: zlib.crc32(reason.encode()) & 0xFFFF for reason in Reason}
REASONS = {code: reason for reason, code in CODES.items()}

READING = struct.Struct("<dH5f")
"""The time, the reason's code, the duration and the four phases."""
_SAMPLE = struct.Struct("<QdH5f")
_MONITOR_AND_READING = struct.Struct(f"<Q{READING.size}s")

Failure = tuple[float, str, str]
"""The time, reason and message."""


class Sample(NamedTuple):
    monitor: int
    at: float
    reason: Reason
    duration: float
    timings: Timings | None
    message: str
    """Kept only if the result is not up."""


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
            for monitor, reading in _MONITOR_AND_READING.iter_unpack(content(samples)):
                if only is None or monitor in only:
                    self.readings[monitor].append(reading)
            for monitor, at, reason, message in unpack_rows(failures):
                if only is None or monitor in only:
                    self.failures[monitor].append((at, reason, message))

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
    for monitor, at, reason, duration, timings, message in samples:
        phases = (timings.dns, timings.connect, timings.tls, timings.first_byte) if timings else (NO_PHASE,) * 4
        packed.append(_SAMPLE.pack(monitor, at, CODES[reason], duration, *phases))
        if reason.status is not Status.UP:
            failures.append((monitor, at, reason, shortened(message)))
    return Block(b"".join(packed), pack_rows(failures))


def shortened(message: str) -> str:
    """Also without what a database or an answer cannot hold: NUL, and halves of surrogate pairs."""
    if len(message) > LONGEST_MESSAGE:
        message = message[: LONGEST_MESSAGE - 1] + "…"
    return message.encode(errors="replace").decode().replace("\0", "?")


def unpack_readings(packed: Iterable[bytes]) -> Iterator[tuple[Any, ...]]:
    return READING.iter_unpack(b"".join(packed))


def pack_rows(rows: list[Any]) -> bytes:
    return FORMAT + json.dumps(rows, ensure_ascii=False, separators=(",", ":")).encode() if rows else FORMAT


def unpack_rows(blob: bytes) -> list[Any]:
    return [] if blob == FORMAT else list(json.loads(content(blob)))


def content(blob: bytes) -> bytes:
    if not blob.startswith(FORMAT):
        raise UnavailableError("This history was stored by a newer pitbird. Upgrade to read it.", code="newer_format")
    return blob[1:]
