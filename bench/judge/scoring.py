"""Runs the judge and its rivals on the same kinds of watch, and tunes the fair rival."""

import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from statistics import geometric_mean

import numpy as np

from bench.judge.rivals import Threshold, Watches, all_thresholds
from bench.judge.scenarios import ERROR_FAULTS, HEALTHY, WATCH_S, Scenario, make_world
from bench.judge.traffic import Prober, Recording, probe_baseline, record
from pitbird.guard.judge import Conclusion, Judge, Policy, Step
from pitbird.guard.replay import Watch

FALSE_ROLLBACK_BUDGET = 0.01
POLICY = Policy()


@dataclass
class Outcomes:
    """One entry for each watch."""

    rolled_back_s: np.ndarray
    onsets_s: np.ndarray
    promoted: np.ndarray
    probe_rates: np.ndarray

    @classmethod
    def of_rule(cls, rolled_back_s: np.ndarray, onsets_s: np.ndarray) -> "Outcomes":
        """The other rules promote whatever they do not roll back."""
        return cls(rolled_back_s, onsets_s, np.isinf(rolled_back_s), np.ones(len(onsets_s)))

    @classmethod
    def of_judge(cls, conclusions: list[Conclusion], onsets_s: list[float], probe_rates: list[float]) -> "Outcomes":
        times = [each.at_s if each.decision == "rollback" else np.inf for each in conclusions]
        promoted = [each.decision == "promote" for each in conclusions]
        return cls(np.array(times), np.array(onsets_s), np.array(promoted), np.array(probe_rates))

    @classmethod
    def joined(cls, parts: Iterable["Outcomes"]) -> "Outcomes":
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    @property
    def rolled_back(self) -> float:
        return float(np.isfinite(self.rolled_back_s).mean())

    @property
    def delays_s(self) -> np.ndarray:
        """From the onset of the fault. A rollback before it earns nothing, and counts as a miss."""
        delays = self.rolled_back_s - self.onsets_s
        return np.where(delays > 0, delays, np.inf)

    @property
    def median_s(self) -> float:
        """A miss counts as the whole watch."""
        return float(np.median(np.minimum(self.delays_s, WATCH_S)))


def typical_delay_s(outcomes: Mapping[str, Outcomes], faults: Iterable[str]) -> float:
    return geometric_mean(outcomes[fault].median_s for fault in faults)


def generator(*key: object) -> np.random.Generator:
    """Each cell has a stream of its own, so that adding one leaves the others as they were."""
    return np.random.default_rng(zlib.crc32(repr(key).encode()))


def record_many(
    scenario: Scenario, count: int, rate: int, step_s: int, rng: np.random.Generator, timed: bool, even: bool = False
) -> list[Recording]:
    return [record(make_world(scenario, number, rng), rate, step_s, timed, rng, even) for number in range(count)]


def judge_metrics(recordings: list[Recording]) -> Outcomes:
    conclusions = [Watch("", tuple(each.steps()), each.history.blocks()[0]).judge(POLICY) for each in recordings]
    return Outcomes.of_judge(conclusions, [each.onset_s for each in recordings], [0.0] * len(recordings))


def judge_probes(
    scenario: Scenario, count: int, baseline: int, step_s: int, rng: np.random.Generator, timed: bool
) -> Outcomes:
    """One probe a second, and `max_rate` in any step after a suspicious one. A control is probed as often."""
    conclusions, onsets_s, probe_rates = [], [], []
    for number in range(count):
        world = make_world(scenario, number, rng)
        canary, control = Prober(world, world.canary, timed, rng), Prober(world, world.control, timed, rng)
        judge = Judge(POLICY, probe_baseline(world, baseline, timed, rng), "probes")
        rates = [1.0]
        for start_s in range(0, WATCH_S, step_s):
            probed = start_s, step_s, rates[-1]
            seen = judge.feed(
                Step(step_s, canary.probe(*probed), control.probe(*probed) if world.has_control else None)
            )
            rates.append(POLICY.max_rate if seen.suspicious else 1.0)
            if seen.rollback:
                break
        conclusions.append(judge.conclude())
        onsets_s.append(world.onset_s)
        probe_rates.append(float(np.mean(rates[:-1])))
    return Outcomes.of_judge(conclusions, onsets_s, probe_rates)


def tune_thresholds(
    fault_sets: Iterable[Iterable[str]], count: int, rate: int, step_s: int, seed: int, even: bool = False
) -> list[Threshold]:
    """For each set of faults, the quickest threshold on them that keeps within the false-rollback budget."""
    scenarios = HEALTHY | ERROR_FAULTS
    rng = generator(seed, rate, step_s, even)
    watches = Watches(
        [each for s in scenarios.values() for each in record_many(s, count, rate, step_s, rng, False, even)]
    )
    rows = {name: slice(index * count, (index + 1) * count) for index, name in enumerate(scenarios)}
    allowed = {}
    for threshold, times in all_thresholds(watches):
        if np.isfinite(times[: len(HEALTHY) * count]).mean() <= FALSE_ROLLBACK_BUDGET:
            allowed[threshold] = {
                name: Outcomes.of_rule(times[rows[name]], watches.onsets_s[rows[name]]) for name in ERROR_FAULTS
            }
    return [min(allowed, key=lambda each: typical_delay_s(allowed[each], faults)) for faults in fault_sets]
