"""Draws what a source would see of a world: a service's own traffic as metrics, or the guard's probes."""

import math
from dataclasses import dataclass

import numpy as np

from bench.judge.scenarios import WATCH_S, Service, World
from pitbird.guard.judge import PROBE_TIMEOUT_S, Block, Step

PROMETHEUS_BUCKETS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, math.inf)
HISTORY_S = 900
LATENCY_SIGMA = 0.5
_LOG_BOUNDS = np.log(PROMETHEUS_BUCKETS)
_NORMAL_X = np.linspace(-8, 8, 1601)
_NORMAL_CDF = np.array([(1 + math.erf(x / math.sqrt(2))) / 2 for x in _NORMAL_X])


@dataclass
class Counts:
    """One row for each step."""

    requests: np.ndarray
    errors: np.ndarray
    latency_sum_s: np.ndarray | None = None
    buckets: np.ndarray | None = None

    def blocks(self) -> list[Block]:
        columns = [self.requests.tolist(), self.errors.tolist()]
        if self.buckets is not None:
            buckets = [tuple(zip(PROMETHEUS_BUCKETS, row, strict=True)) for row in self.buckets.tolist()]
            columns += [self.latency_sum_s.tolist(), buckets]
        return list(map(Block, *columns))


@dataclass
class Recording:
    step_s: int
    history: Counts
    canary: Counts
    control: Counts | None
    seen: np.ndarray
    onset_s: float

    def steps(self) -> list[Step]:
        controls = self.control.blocks() if self.control else [None] * len(self.seen)
        return [
            Step(self.step_s, canary, control) if seen else Step(self.step_s, None)
            for canary, control, seen in zip(self.canary.blocks(), controls, self.seen, strict=True)
        ]


def record(
    world: World, rate: float, step_s: int, timed: bool, rng: np.random.Generator, even: bool = False
) -> Recording:
    """Requests arrive at random, or evenly as probes do."""

    def draw(service: Service, seen: np.ndarray, step_s: int) -> Counts:
        requests = (seen * rate).astype(int) if even else rng.poisson(seen * rate)
        errors = rng.binomial(requests, service.errors[: len(seen)])
        counts = Counts(_by_step(requests, step_s).sum(1), _by_step(errors, step_s).sum(1))
        if timed:
            _add_latency(counts, service, world.usual_latency_s, step_s, rng)
        return counts

    history = draw(Service(np.full(WATCH_S, world.usual_errors)), np.ones(HISTORY_S), HISTORY_S)
    control = draw(world.control, world.seen, step_s) if world.has_control else None
    seen = _by_step(world.seen, step_s).any(1)
    return Recording(step_s, history, draw(world.canary, world.seen, step_s), control, seen, world.onset_s)


def _by_step(values: np.ndarray, step_s: int) -> np.ndarray:
    return values[: len(values) // step_s * step_s].reshape(-1, step_s)


def _add_latency(counts: Counts, service: Service, usual_s: float, step_s: int, rng: np.random.Generator) -> None:
    """Latencies are lognormal. Their sum is drawn from the gamma distribution with the same mean and variance."""
    medians = usual_s * _by_step(service.slowdown, step_s).mean(1)
    slow = rng.binomial(counts.requests, _by_step(service.tail, step_s).mean(1))
    spread = math.expm1(LATENCY_SIGMA**2)
    counts.buckets, counts.latency_sum_s = 0, 0
    for requests, median in ((counts.requests - slow, medians), (slow, 10 * medians)):
        below = np.interp((_LOG_BOUNDS - np.log(median)[:, None]) / LATENCY_SIGMA, _NORMAL_X, _NORMAL_CDF)
        counts.buckets += rng.multinomial(requests, np.diff(below, prepend=0)).cumsum(1)
        counts.latency_sum_s += rng.gamma(requests / spread, spread * median * math.exp(LATENCY_SIGMA**2 / 2))


class Prober:
    """Sends evenly spaced probes. One that hangs is counted when its timeout ends."""

    def __init__(self, world: World, service: Service, timed: bool, rng: np.random.Generator) -> None:
        self._world, self._service, self._timed, self._rng = world, service, timed, rng
        self._timeouts = np.empty(0)

    def probe(self, start_s: int, step_s: int, rate: float) -> Block | None:
        rng, service = self._rng, self._service
        sent = start_s + np.arange(0, step_s, 1 / rate)
        second = sent.astype(int)
        if not self._world.seen[second].all():
            return None
        failed = rng.random(len(sent)) < service.errors[second]
        errors, answered = int(failed.sum()), second[~failed]
        if self._world.hangs:
            timeouts = np.append(self._timeouts, sent[failed] + PROBE_TIMEOUT_S)
            self._timeouts = timeouts[timeouts >= start_s + step_s]
            errors = len(timeouts) - len(self._timeouts)
        if not self._timed:
            return Block(len(answered) + errors, errors)
        medians = self._world.usual_latency_s * service.slowdown[answered]
        medians *= np.where(rng.random(len(answered)) < service.tail[answered], 10, 1)
        latencies = medians * rng.lognormal(0, LATENCY_SIGMA, len(answered))
        return Block.of_probes(len(answered) + errors, errors, latencies.tolist())


def probe_baseline(world: World, probes: int, timed: bool, rng: np.random.Generator) -> Block | None:
    if not probes:
        return None
    before = Service(np.full(WATCH_S, world.usual_errors))
    quiet = World(world.usual_errors, world.usual_latency_s, before, before, has_control=False)
    return Prober(quiet, before, timed, rng).probe(0, probes, 1)
