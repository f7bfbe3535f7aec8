"""What a lane measures: the share of requests that are bad in some way, or their mean latency."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol

from pitbird.guard.judge.blocks import Block
from pitbird.units import format_duration, format_rate

FEWEST_TIMED = 20
"""No latency is taken from fewer requests."""


class Tally(NamedTuple):
    """A number of requests, and their errors, slow answers or seconds in total."""

    requests: float = 0
    total: float = 0

    @property
    def value(self) -> float:
        return self.total / self.requests if self.requests else 0.0

    def plus(self, other: "Tally") -> "Tally":
        return Tally(self.requests + other.requests, self.total + other.total)

    def capped(self, requests: float) -> "Tally":
        return self if self.requests <= requests else Tally(requests, requests * self.value)

    def minus(self, other: "Tally") -> "Tally":
        return Tally(max(0, self.requests - other.requests), max(0, self.total - other.total))


class Measure(Protocol):
    @property
    def limit(self) -> float: ...

    @property
    def wander(self) -> float:
        """How far a healthy service strays from its usual value for a minute or so, on the scale of `position`."""

    @property
    def levels(self) -> Sequence[float]:
        """Rising values, on both sides of the limit, among which the lasting one is sought."""

    def read(self, block: Block) -> Tally: ...

    def misfit(self, tally: Tally, level: float) -> float:
        """The log of how much likelier the tally is at its own value than at `level`."""

    def misfits(self, tally: Tally) -> list[float]:
        """The misfit at each of `levels`."""

    def position(self, value: float) -> float:
        """The value on a scale where equal distances are equal factors."""

    def precision(self, tally: Tally) -> float:
        """One over the variance that sampling gives the tally's position."""

    def is_enough(self, tally: Tally) -> bool:
        """Whether there are enough requests in the tally to act on."""

    def spell(self, value: float) -> str: ...

    def describe(self, tally: Tally) -> str: ...


_ODDS_FACTORS = (
    0.02,
    0.07,
    0.16,
    0.28,
    0.42,
    0.58,
    0.75,
    0.92,
    1.08,
    1.25,
    1.55,
    2.1,
    3,
    4.5,
    7,
    12,
    20,
    40,
    120,
    2000,
)
_MEAN_FACTORS = (0.05, 0.15, 0.3, 0.45, 0.56, 0.67, 0.79, 0.92, 1.08, 1.2, 1.35, 1.6, 2, 2.6, 3.5, 5, 8, 14, 30, 100)
_TINY = 1e-9


@dataclass(frozen=True)
class Share:
    limit: float
    read: Callable[[Block], Tally]
    fault: str
    """What the bad requests did: "failed"."""
    wander: float
    fewest_bad: float

    @cached_property
    def levels(self) -> list[float]:
        odds = self.limit / (1 - self.limit)
        return [odds * factor / (1 + odds * factor) for factor in _ODDS_FACTORS]

    @cached_property
    def _logs(self) -> list[tuple[float, float]]:
        return [_log_chances(level) for level in self.levels]

    def misfit(self, tally: Tally, level: float) -> float:
        (own_bad, own_good), (bad, good) = _log_chances(tally.value), _log_chances(level)
        return tally.total * (own_bad - bad) + (tally.requests - tally.total) * (own_good - good)

    def misfits(self, tally: Tally) -> list[float]:
        failed, passed = tally.total, tally.requests - tally.total
        own_bad, own_good = _log_chances(tally.value)
        own = failed * own_bad + passed * own_good
        return [own - failed * bad - passed * good for bad, good in self._logs]

    def position(self, value: float) -> float:
        bad, good = _log_chances(min(max(value, 1e-5), 0.999))
        return bad - good

    def precision(self, tally: Tally) -> float:
        return max(tally.total * (1 - tally.value), 0.5)

    def is_enough(self, tally: Tally) -> bool:
        return tally.total >= self.fewest_bad

    def spell(self, value: float) -> str:
        return format_rate(value)

    def describe(self, tally: Tally) -> str:
        return f"{tally.total:,.0f} of {tally.requests:,.0f} requests ({format_rate(tally.value)}) {self.fault}"


@dataclass(frozen=True)
class MeanLatency:
    """Takes latencies to follow a gamma distribution."""

    limit: float
    spread: float
    """The variance of one latency over the square of the mean."""
    wander: float = 0.2

    @cached_property
    def levels(self) -> list[float]:
        return [self.limit * factor for factor in _MEAN_FACTORS]

    def read(self, block: Block) -> Tally:
        return Tally(block.timed, block.latency_sum_s) if block.latency_sum_s and block.timed else Tally()

    def misfit(self, tally: Tally, level: float) -> float:
        ratio = max(tally.value, _TINY) / max(level, _TINY)
        return self.precision(tally) * (ratio - 1 - math.log(ratio))

    def misfits(self, tally: Tally) -> list[float]:
        return [self.misfit(tally, level) for level in self.levels]

    def position(self, value: float) -> float:
        return math.log(max(value, _TINY))

    def precision(self, tally: Tally) -> float:
        return tally.requests / self.spread

    def is_enough(self, tally: Tally) -> bool:
        return tally.requests >= FEWEST_TIMED

    def spell(self, value: float) -> str:
        return format_duration(value)

    def describe(self, tally: Tally) -> str:
        return f"{tally.requests:,.0f} requests took {format_duration(tally.value)} on average"


def _log_chances(share: float) -> tuple[float, float]:
    share = min(max(share, _TINY), 1 - _TINY)
    return math.log(share), math.log1p(-share)
