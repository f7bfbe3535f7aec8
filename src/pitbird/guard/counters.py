"""Turns Prometheus' raw samples into counts of requests. Pure.

`increase()` would extrapolate, and would miss the first errors, whose series is born with a value above zero.
"""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from statistics import median
from typing import Literal, NamedTuple

from pitbird.guard.judge import Block
from pitbird.guard.judge.blocks import Buckets

Role = Literal["requests", "errors", "bucket", "sum"]
Labels = frozenset[tuple[str, str]]
Target = tuple[str | None, str | None]

_SAME_SCRAPE_S = 0.5


class Series(NamedTuple):
    labels: Mapping[str, str]
    points: Sequence[tuple[float, float]]
    """Times on Prometheus' clock, rising, and values."""

    @property
    def key(self) -> Labels:
        return frozenset(self.labels.items())

    @property
    def target(self) -> Target:
        return self.labels.get("job"), self.labels.get("instance")


Scrapes = Mapping[Role, Sequence[Series]]


@dataclass(frozen=True, slots=True)
class Counted:
    block: Block
    seconds: float
    smear_s: float


def interval_of(scrapes: Scrapes) -> float | None:
    """The seconds from one scrape to the next."""
    pairs = (pair for series in scrapes.get("requests", ()) for pair in pairwise(series.points[-4:]))
    gaps = [later - earlier for (earlier, _), (later, _) in pairs]
    return median(gaps) if gaps else None


class Counters:
    """Counts what happened after `since`. The scrape that straddles it is left out, as part of it is older."""

    def __init__(self, since: float, existing: Scrapes) -> None:
        self._since = since
        self._last = {(role, each.key): (-math.inf, 0.0) for role, found in existing.items() for each in found}
        self._first_scrape: dict[Target, float] = {}
        self._totals: defaultdict[Role, float] = defaultdict(float)
        self._buckets: dict[Labels, dict[float, float]] = {}
        self._spans: dict[Target, tuple[float, float]] = {}
        self._errors_ahead = 0.0
        self.interval_s: float | None = None
        self.newest = -math.inf

    def add(self, scrapes: Scrapes) -> None:
        """Takes each sample once, however often it is shown."""
        horizons = self._survey(scrapes)
        for role, found in scrapes.items():
            for series in found:
                # Queries follow each other, so a later one may see a scrape that the requests did not.
                self._count(role, series, horizons.get(series.target, math.inf) + _SAME_SCRAPE_S)

    def take(self) -> Counted | None:
        """The counts since the last call. None until there has been another scrape."""
        if not self._spans:
            return None
        requests, errors = self._totals["requests"], self._totals["errors"] + self._errors_ahead
        # Errors that are counted apart from their requests can run ahead of them, by one scrape.
        self._errors_ahead = min(max(errors - requests, 0), self._totals["errors"])
        buckets = self._common_buckets()
        block = Block(requests, min(errors, requests), self._totals.get("sum") if buckets else None, buckets)
        seconds = max(end - start for start, end in self._spans.values())
        smear_s = (self.interval_s or 0) * (1 - 1 / len(self._spans))
        self._totals, self._buckets, self._spans = defaultdict(float), {}, {}
        return Counted(block, max(round(seconds, 3), 0.001), round(smear_s, 1))

    def _survey(self, scrapes: Scrapes) -> dict[Target, float]:
        for series in (series for found in scrapes.values() for series in found):
            if first := next((at for at, _ in series.points if at >= self._since), None):
                self._first_scrape[series.target] = min(first, self._first_scrape.get(series.target, first))
        horizons: dict[Target, float] = {}
        for series in scrapes.get("requests", ()):
            horizons[series.target] = max(series.points[-1][0], horizons.get(series.target, 0))
        self.newest = max([self.newest, *horizons.values()])
        self.interval_s = interval_of(scrapes) or self.interval_s
        return horizons

    def _count(self, role: Role, series: Series, horizon: float) -> None:
        key = role, series.key
        for at, value in series.points:
            last = self._last.get(key)
            if (last and at <= last[0]) or at > horizon or not 0 <= value < math.inf:
                continue
            self._last[key] = at, value
            if last and last[0] >= self._since:
                self._increase(role, series, value - last[1] if value >= last[1] else value, last[0], at)
            # Born since its target's last scrape, it counts from zero. A new target's counters may be of any age.
            elif not last and self._first_scrape.get(series.target, at) < at - _SAME_SCRAPE_S:
                self._increase(role, series, value, at - (self.interval_s or 0), at)

    def _increase(self, role: Role, series: Series, amount: float, start: float, end: float) -> None:
        if role == "bucket":
            histogram = frozenset(label for label in series.key if label[0] != "le")
            counts, bound = self._buckets.setdefault(histogram, {}), float(series.labels["le"])
            counts[bound] = counts.get(bound, 0) + amount
            return
        self._totals[role] += amount
        if role == "requests":
            known = self._spans.get(series.target, (start, end))
            self._spans[series.target] = min(known[0], start), max(known[1], end)

    def _common_buckets(self) -> Buckets:
        """A release may change its buckets, and only a bound that all histograms have can be added up."""
        histograms = list(self._buckets.values())
        bounds = (
            sorted(bound for bound in histograms[0] if all(bound in each for each in histograms)) if histograms else []
        )
        if math.inf not in bounds:
            return ()
        counts = accumulate((sum(each[bound] for each in histograms) for bound in bounds), max)
        return tuple(zip(bounds, counts, strict=True))
