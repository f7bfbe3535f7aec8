"""A summary of samples that can be merged with others, without losing more than its buckets already have."""

import math
import struct
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable
from itertools import accumulate
from typing import Any

from pitbird.reasons import PASSING, Reason
from pitbird.runs.history.blocks import CODES, FORMAT, NO_PHASE, content

HOUR, DAY = 3600, 86400

# Each bucket ends 4% above the one before, so its middle is within 2% of all that it holds.
_GROWTH = 1.04
_PER_LOG = 1 / math.log(_GROWTH)
_HEADER = struct.Struct("<3Qd6fc")

# The target gave a whole answer. How long it took to time out or to be refused is no latency.
ANSWERED = frozenset(
    code for reason, code in CODES.items() if reason.status in PASSING or reason in (Reason.STATUS, Reason.ASSERTION)
)


class Rollup:
    __slots__ = ("buckets", "count", "greatest", "least", "phases", "results", "total", "with_phases")

    def __init__(self) -> None:
        self.results = 0
        self.count = 0
        """The results that have a latency. The rest is about these."""
        self.with_phases = 0
        self.total, self.least, self.greatest = 0.0, math.inf, 0.0
        self.phases = [0.0] * 4
        self.buckets: dict[int, int] = defaultdict(int)

    def add(self, readings: Iterable[tuple[Any, ...]]) -> None:
        buckets, phases = self.buckets, self.phases
        durations = []
        for _, code, duration, dns, connect, tls, first_byte, _ in readings:
            self.results += 1
            if code in ANSWERED and 0 < duration < math.inf:
                durations.append(duration)
                buckets[math.ceil(math.log(duration) * _PER_LOG)] += 1
                if dns != NO_PHASE:
                    self.with_phases += 1
                    phases[0] += dns
                    phases[1] += connect
                    phases[2] += tls
                    phases[3] += first_byte
        if durations:
            self._extend(len(durations), sum(durations), min(durations), max(durations))

    def merge(self, *packed: bytes) -> None:
        """Many in one call cost less than a call for each."""
        blobs = list(map(content, packed))
        headers = zip(*map(_HEADER.unpack_from, blobs), strict=True)
        results, count, with_phases, total, least, greatest, *phases, widths = headers
        self.results += sum(results)
        self.with_phases += sum(with_phases)
        self.phases = list(map(sum, phases, self.phases))
        self._extend(sum(count), sum(total), min(least), max(greatest))
        buckets = self.buckets
        for data, width in zip(blobs, widths, strict=True):
            used = (len(data) - _HEADER.size) // (2 + struct.calcsize(width))
            numbers = struct.unpack_from(b"<%dh%d%b" % (used, used, width), data, _HEADER.size)
            for bucket, held in zip(numbers[:used], numbers[used:], strict=True):
                buckets[bucket] += held

    def pack(self) -> bytes:
        """Only the buckets that hold something, with counts no wider than they need to be."""
        used, fullest = len(self.buckets), max(self.buckets.values(), default=0)
        width = b"B" if fullest < 1 << 8 else b"H" if fullest < 1 << 16 else b"Q"
        counts = (self.results, self.count, self.with_phases)
        header = _HEADER.pack(*counts, self.total, self.least, self.greatest, *self.phases, width)
        return FORMAT + header + struct.pack(b"<%dh%d%b" % (used, used, width), *self.buckets, *self.buckets.values())

    def percentiles(self, *percents: int) -> list[float]:
        """By nearest rank. It needs a count above 0."""
        ordered = sorted(self.buckets)
        ranks = list(accumulate(map(self.buckets.__getitem__, ordered)))
        found = (ordered[bisect_left(ranks, math.ceil(percent * self.count / 100))] for percent in percents)
        return [min(max(2 * _GROWTH**bucket / (_GROWTH + 1), self.least), self.greatest) for bucket in found]

    def _extend(self, count: int, total: float, least: float, greatest: float) -> None:
        self.count += count
        self.total += total
        self.least, self.greatest = min(self.least, least), max(self.greatest, greatest)
