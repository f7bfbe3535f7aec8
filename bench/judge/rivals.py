"""Other rules, written from their documentation. Each gives the second of its rollback in each watch, or infinity."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bench.judge.traffic import PROMETHEUS_BUCKETS, Counts, Recording

WINDOWS_S = (5, 10, 15, 30, 45, 60, 90, 120, 180, 240, 360)
LIMITS = (0.02, 0.025, 0.03, 0.035, 0.04, 0.045, 0.05, 0.06, 0.07, 0.08, 0.1, 0.15)
FAILURE_COUNTS = (1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 14, 16, 20, 24, 28, 32, 40, 48)


class Watches:
    """Recordings with one step length, as arrays with a row for each."""

    def __init__(self, recordings: Sequence[Recording]) -> None:
        self._recordings = recordings
        self.step_s = recordings[0].step_s
        self.onsets_s = np.array([each.onset_s for each in recordings])
        nothing = Counts(*np.zeros((2, len(recordings[0].seen))))
        self.requests = np.array([each.canary.requests for each in recordings])
        self.errors = np.array([each.canary.errors for each in recordings])
        self.control_requests = np.array([(each.control or nothing).requests for each in recordings])
        self.control_errors = np.array([(each.control or nothing).errors for each in recordings])

    @cached_property
    def over_500_ms(self) -> np.ndarray:
        bucket = PROMETHEUS_BUCKETS.index(0.5)
        canaries = [each.canary for each in self._recordings]
        return np.array([c.requests * 0 if c.buckets is None else c.requests - c.buckets[:, bucket] for c in canaries])

    def share(self, bad: np.ndarray, requests: np.ndarray, window_s: int) -> np.ndarray:
        """Over the window that ends with each step. NaN without requests."""
        with np.errstate(invalid="ignore"):
            return _window_sums(bad, window_s // self.step_s) / _window_sums(requests, window_s // self.step_s)

    def polled(self, bad: np.ndarray, every_s: int) -> np.ndarray:
        steps = every_s // self.step_s
        return self.share(bad, self.requests, every_s)[:, steps - 1 :: steps]


def naive(watches: Watches) -> np.ndarray:
    return _first(watches.polled(watches.errors, 60) > 0.05, 60)


def argo(watches: Watches) -> np.ndarray:
    """The first measurement is taken after one step, and then one every five minutes."""
    steps = 300 // watches.step_s
    failed = watches.share(watches.errors, watches.requests, 300)[:, ::steps] > 0.05
    return _first(failed.cumsum(1) >= 4, 300) - 300 + watches.step_s


def flagger(watches: Watches) -> np.ndarray:
    passed = (watches.polled(watches.errors, 60) <= 0.01) & (watches.polled(watches.over_500_ms, 60) <= 0.01)
    return _first((~passed).cumsum(1)[:, :-1] >= 5, 60) + 60


@dataclass(frozen=True)
class Threshold:
    """Rolls back once the error rate over a window has been above a limit so many polls in a row.

    It polls after every step. A poll does not fail if a control has half the canary's error rate or more.
    """

    window_s: int
    limit: float
    failures: int

    def __call__(self, watches: Watches) -> np.ndarray:
        return _first(_failures_in_a_row(*_rates(watches, self.window_s), self.limit) >= self.failures, watches.step_s)


def all_thresholds(watches: Watches) -> Iterator[tuple[Threshold, np.ndarray]]:
    for window_s in (each for each in WINDOWS_S if each % watches.step_s == 0):
        rates = _rates(watches, window_s)
        for limit in LIMITS:
            longest = np.maximum.accumulate(_failures_in_a_row(*rates, limit), axis=1)
            for failures in FAILURE_COUNTS:
                yield Threshold(window_s, limit, failures), _first(longest >= failures, watches.step_s)


def _rates(watches: Watches, window_s: int) -> tuple[np.ndarray, np.ndarray]:
    return (
        watches.share(watches.errors, watches.requests, window_s),
        watches.share(watches.control_errors, watches.control_requests, window_s),
    )


def _failures_in_a_row(canary: np.ndarray, control: np.ndarray, limit: float) -> np.ndarray:
    failed = (canary > limit) & ~(control >= canary / 2)
    total = failed.cumsum(1, dtype=np.int16)
    return total - np.maximum.accumulate(np.where(failed, 0, total), axis=1)


def _window_sums(counts: np.ndarray, steps: int) -> np.ndarray:
    totals = counts.cumsum(1)
    return totals - np.pad(totals, ((0, 0), (steps, 0)))[:, :-steps]


def _first(fired: np.ndarray, every_s: int) -> np.ndarray:
    return np.where(fired.any(1), (fired.argmax(1) + 1.0) * every_s, np.inf)
