"""Counts of requests, and their spelling in recorded watches."""

import math
from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from functools import lru_cache
from itertools import pairwise
from typing import Any

PROBE_BUCKETS = tuple(float(f"{0.005 * 1.12**power:.3g}") for power in range(69))
"""Bounds in seconds for probe latencies: 5 ms to 11 s, each 12% above the last."""

Buckets = tuple[tuple[float, float], ...]

_LARGEST = 1e15
_KEYS = ("requests", "errors", "latency_sum_s", "latency_buckets")


@dataclass(frozen=True, slots=True)
class Block:
    """What one source saw in one step. Counts may be fractions, as Prometheus gives them.

    Blocks add up: `sum(blocks, Block())`. A gap, in which the source gave no answer, is None and not an empty block.
    Counts that are NaN, negative or contradict each other raise ValueError.
    """

    requests: float = 0
    errors: float = 0
    latency_sum_s: float | None = None
    latency_buckets: Buckets = ()
    """Rising pairs of an upper bound in seconds and a cumulative count. `math.inf` may be the last bound."""

    def __post_init__(self) -> None:
        if not (0 <= self.requests < math.inf and self.errors >= 0 and 0 <= (self.latency_sum_s or 0) < math.inf):
            raise ValueError("counts must be finite and not negative")
        if self.errors > self.requests:
            raise ValueError(f"errors ({self.errors:g}) is above requests ({self.requests:g})")
        for (lower, below), (upper, count) in pairwise(self.latency_buckets):
            if upper <= lower:
                raise ValueError(f"latency_buckets has the bound {upper:g} twice, or out of order")
            if not 0 <= below <= count:
                raise ValueError(f"latency_buckets must be cumulative, but {upper:g} holds fewer than {lower:g}")
        if self.latency_buckets and self.latency_buckets[-1][1] > self.timed:
            raise ValueError("latency_buckets holds more than requests; give its total under +Inf")

    @classmethod
    def of_probes(cls, requests: int, errors: int, latencies_s: Iterable[float]) -> "Block":
        """Pass the latencies of the probes that succeeded: a refusal is quick, and a timeout is an error already."""
        times = sorted(latencies_s)
        buckets = tuple((bound, bisect_right(times, bound)) for bound in (*PROBE_BUCKETS, math.inf))
        return cls(requests, errors, round(sum(times), 6), buckets)

    @property
    def timed(self) -> float:
        """How many requests the latency figures cover: the +Inf bucket if there is one, or else all."""
        if self.latency_buckets and self.latency_buckets[-1][0] == math.inf:
            return self.latency_buckets[-1][1]
        return self.requests if self.latency_buckets or self.latency_sum_s is not None else 0

    def __add__(self, other: "Block") -> "Block":
        """Of the latency figures, keeps those that every timed request is part of."""
        requests, errors = self.requests + other.requests, self.errors + other.errors
        timed = [block for block in (self, other) if block.timed]
        if not timed:
            return Block(requests, errors)
        sums = [block.latency_sum_s for block in timed if block.latency_sum_s is not None]
        counts, *others = (dict(block.latency_buckets) | {math.inf: block.timed} for block in timed)
        for more in others:
            counts = {bound: count + more[bound] for bound, count in counts.items() if bound in more}
        return Block(requests, errors, sum(sums) if len(sums) == len(timed) else None, tuple(counts.items()))

    def to_json(self) -> dict[str, Any]:
        data: dict[str, Any] = {"requests": self.requests, "errors": self.errors}
        if self.latency_sum_s is not None:
            data["latency_sum_s"] = self.latency_sum_s
        if self.latency_buckets:
            data["latency_buckets"] = {
                "+Inf" if bound == math.inf else repr(bound): count for bound, count in self.latency_buckets
            }
        return data

    @classmethod
    def from_json(cls, data: object) -> "Block":
        """Reads what `to_json` wrote. Raises ValueError with a sentence for the user."""
        if not isinstance(data, dict):
            raise ValueError('expected counts such as {"requests": 50, "errors": 0}')
        refuse_misspelled(data, _KEYS)
        total, buckets = data.get("latency_sum_s"), data.get("latency_buckets")
        return cls(
            read_amount(data.get("requests"), "requests"),
            read_amount(data.get("errors"), "errors"),
            None if total is None else read_amount(total, "latency_sum_s"),
            () if buckets is None else _read_buckets(buckets),
        )


@dataclass(frozen=True, slots=True)
class Step:
    """A stretch of the watch. Steps may differ in length; time that the guard missed is one step with no blocks."""

    seconds: float
    canary: Block | None
    control: Block | None = None

    def __post_init__(self) -> None:
        if not 0 < self.seconds < math.inf:
            raise ValueError("a step must be longer than 0 seconds")


def refuse_misspelled(keys: Iterable[str], known: tuple[str, ...]) -> None:
    """Other keys are let through, so that people can label their records."""
    for key in keys:
        if key not in known and (meant := get_close_matches(key[:40].lower(), known, n=1, cutoff=0.75)):
            raise ValueError(f"unknown key {key!r:.40}; did you mean {meant[0]!r}?")


def read_amount(value: object, name: str) -> float:
    if value is None:
        raise ValueError(f"{name} is missing")
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value <= _LARGEST:
        raise ValueError(f"{name} must be a number from 0 to {_LARGEST:g}, got {value!r:.40}")
    return value


def _read_buckets(data: object) -> Buckets:
    if not isinstance(data, dict):
        raise ValueError('latency_buckets must map bounds to counts, such as {"0.1": 45, "+Inf": 50}')
    try:
        return tuple(sorted(map(_read_bucket, data, data.values())))
    except TypeError:
        raise ValueError("a bucket's count must be a number") from None


# A long record has millions of buckets, but few that differ. Shared, they take a tenth of the memory.
@lru_cache(4096, typed=True)
def _read_bucket(text: str, count: object) -> tuple[float, float]:
    try:
        bound = float(text)
    except ValueError:
        bound = math.nan
    if not bound >= 0:
        raise ValueError(f"a bucket's bound must be a number of seconds or +Inf, got {text!r:.40}")
    return bound, read_amount(count, "a bucket's count")
