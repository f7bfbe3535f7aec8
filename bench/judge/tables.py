"""Runs every scenario and prints the tables that docs/judge.md sums up."""

import argparse
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import product
from statistics import geometric_mean

import numpy as np

from bench.judge import rivals
from bench.judge.scenarios import (
    BEYOND_SETTINGS,
    ERROR_FAULTS,
    HANGING_OUTAGE,
    HEALTHY,
    LATENCY_FAULTS,
    SLOW_FAULTS,
    UNDER_LIMIT,
    crash_loop,
)
from bench.judge.scoring import (
    Outcomes,
    generator,
    judge_metrics,
    judge_probes,
    record_many,
    tune_thresholds,
    typical_delay_s,
)

CALIBRATION_SEED = 2
"""Tunes the threshold rule. The judge's own settings were chosen on seeds 1 and 7."""
SCORE_SEED = 3
STEPS_S = (5, 15)
RATES = (1, 10, 100, 1000)
PROBE_BASELINES = (0, 30, 900)
BAD = ERROR_FAULTS | LATENCY_FAULTS | {"Crash loop": crash_loop}
TIMED = HEALTHY | LATENCY_FAULTS | BEYOND_SETTINGS
"""Latency is simulated only where it is at fault or could cause a false rollback, since it takes most of the time."""

OURS, TUNED, TUNED_FOR_ALL, FLAGGER = "pitbird", "Tuned threshold", "Threshold tuned on all five", "Flagger's tutorial"

Cell = dict[str, dict[str, Outcomes]]
"""By rule, then by scenario."""


@dataclass(frozen=True)
class Size:
    seed: int
    watches: int

    def of(self, scenario: str) -> int:
        if scenario in BEYOND_SETTINGS:
            return max(16, self.watches // 4)
        return self.watches if scenario in TIMED else 2 * self.watches


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.judge", description=__doc__)
    parser.add_argument("--seed", type=int, default=SCORE_SEED)
    parser.add_argument("--watches", type=int, default=128, help="for each scenario, traffic level and step length")
    size = Size(**vars(parser.parse_args(arguments)))
    for step_s in STEPS_S:
        _print_metrics(step_s, {rate: _score_metrics(size, rate, step_s) for rate in RATES})
    _print_probes(
        {(step_s, probes): cell for step_s in STEPS_S for probes, cell in _score_probes(size, step_s).items()}
    )


def _score_metrics(size: Size, rate: int, step_s: int) -> Cell:
    tuned, tuned_for_all = tune_thresholds(
        [SLOW_FAULTS, ERROR_FAULTS], 2 * size.watches, rate, step_s, CALIBRATION_SEED
    )
    rules = {
        TUNED: tuned,
        TUNED_FOR_ALL: tuned_for_all,
        "Naive": rivals.naive,
        FLAGGER: rivals.flagger,
        "Argo's example": rivals.argo,
    }
    cell: Cell = {name: {} for name in (OURS, *rules)}
    for name, scenario in (HEALTHY | BAD | UNDER_LIMIT | BEYOND_SETTINGS).items():
        recordings = record_many(
            scenario, size.of(name), rate, step_s, generator(size.seed, name, rate, step_s), name in TIMED
        )
        cell[OURS][name] = judge_metrics(recordings)
        watches = rivals.Watches(recordings)
        for rule, decide in rules.items():
            cell[rule][name] = Outcomes.of_rule(decide(watches), watches.onsets_s)
    return cell


def _score_probes(size: Size, step_s: int) -> dict[int, Cell]:
    """The threshold probes once a second throughout, and has no use for a baseline."""
    (tuned,) = tune_thresholds([SLOW_FAULTS], 2 * size.watches, 1, step_s, CALIBRATION_SEED, even=True)
    scenarios, threshold = HEALTHY | BAD | UNDER_LIMIT, {}
    for name, scenario in scenarios.items():
        rng = generator(size.seed, name, step_s)
        watches = rivals.Watches(record_many(scenario, 4 * size.watches, 1, step_s, rng, timed=False, even=True))
        threshold[name] = Outcomes.of_rule(tuned(watches), watches.onsets_s)
    cells = {probes: {OURS: {}, TUNED: threshold} for probes in PROBE_BASELINES}
    for probes, (name, scenario) in product(cells, (scenarios | {"Hanging outage": HANGING_OUTAGE}).items()):
        rng = generator(size.seed, name, probes, step_s)
        cells[probes][OURS][name] = judge_probes(scenario, size.of(name) // 2, probes, step_s, rng, name in TIMED)
    return cells


def _print_metrics(step_s: int, cells: dict[int, Cell]) -> None:
    def pooled(rule: str, scenarios: Iterable[str]) -> Outcomes:
        return Outcomes.joined(cell[rule][name] for cell in cells.values() for name in scenarios)

    def delay_s(rule: str, faults: Iterable[str]) -> float:
        return geometric_mean(typical_delay_s(cell[rule], faults) for cell in cells.values())

    def speed(rule: str, faults: Iterable[str]) -> str:
        return f"{delay_s(rule, faults) / delay_s(OURS, faults):.2f}×"

    rules = list(cells[RATES[0]])
    summary: dict[str, Callable[[str], str]] = {
        "False rollbacks": lambda rule: _percent(pooled(rule, HEALTHY).rolled_back),
        "Healthy promoted": lambda rule: _percent(pooled(rule, HEALTHY).promoted.mean()),
        "Bad promoted": lambda rule: _percent(pooled(rule, BAD).promoted.mean()),
        "Seconds: 6%, 10%, ramp": lambda rule: f"{delay_s(rule, SLOW_FAULTS):.0f} ({speed(rule, SLOW_FAULTS)})",
        "Seconds: all five error faults": lambda rule: (
            f"{delay_s(rule, ERROR_FAULTS):.0f} ({speed(rule, ERROR_FAULTS)})"
        ),
    }
    rows = [[label, *map(figure, rules)] for label, figure in summary.items()]
    for name in HEALTHY | UNDER_LIMIT | BEYOND_SETTINGS:
        rows.append([f"Rolled back: {name}", *(_percent(pooled(rule, [name]).rolled_back) for rule in rules)])
    _print_table(f"Metrics, {step_s} s steps", ["", *rules], rows)
    _print_cells(
        f"Metrics, {step_s} s steps, by requests a second", {f"{rate:,}": cell for rate, cell in cells.items()}
    )


def _print_probes(cells: dict[tuple[int, int], Cell]) -> None:
    def probe_rate(scenarios: Iterable[str]) -> list[str]:
        return [
            f"{Outcomes.joined(c[OURS][name] for name in scenarios).probe_rates.mean():.2f}" for c in cells.values()
        ]

    hanging = [cell[OURS]["Hanging outage"] for cell in cells.values()]
    extra = [
        ["Probes a second when healthy", *probe_rate(HEALTHY)],
        ["Probes a second at a steady 3%", *probe_rate(["Steady 3%"])],
        ["Slowest hanging outage, seconds", *(f"{outcomes.delays_s.max():.0f}" for outcomes in hanging)],
    ]
    columns = {f"{step_s} s, {probes}": cell for (step_s, probes), cell in cells.items()}
    _print_cells("Probes, by step length and probes in the baseline", columns, extra)


def _print_cells(title: str, cells: dict[str, Cell], extra: Sequence[list[str]] = ()) -> None:
    """Ours, and the tuned threshold's in brackets."""

    def both(label: str, scenarios: Iterable[str], figure: Callable[[Outcomes], str]) -> list[str]:
        pairs = (
            [Outcomes.joined(cell[rule][name] for name in scenarios) for rule in (OURS, TUNED)]
            for cell in cells.values()
        )
        return [label, *(f"{figure(ours)} ({figure(tuned)})" for ours, tuned in pairs)]

    speeds = (typical_delay_s(c[TUNED], SLOW_FAULTS) / typical_delay_s(c[OURS], SLOW_FAULTS) for c in cells.values())
    rows = [
        both("False rollbacks", HEALTHY, _rolled_back),
        *(both(f"{name} rolled back", [name], _rolled_back) for name in UNDER_LIMIT),
        both("Healthy promoted", HEALTHY, _promoted),
        both("Bad promoted", BAD, _promoted),
        both("6% rolled back", ["6%"], _rolled_back),
        *(both(f"{name}, median seconds", [name], _median) for name in BAD),
        both("Slowest outage, seconds", ["Outage"], _slowest),
        ["Speed on 6%, 10% and ramp", *(f"{speed:.2f}×" for speed in speeds)],
    ]
    _print_table(title, ["", *cells], [*rows, *extra])


def _percent(share: float) -> str:
    return f"{100 * share:.2g}%" if share < 0.1 else f"{100 * share:.0f}%"


def _rolled_back(outcomes: Outcomes) -> str:
    return _percent(outcomes.rolled_back)


def _promoted(outcomes: Outcomes) -> str:
    return _percent(outcomes.promoted.mean())


def _median(outcomes: Outcomes) -> str:
    median = np.median(outcomes.delays_s)
    return f"{median:.0f}" if np.isfinite(median) else "missed"


def _slowest(outcomes: Outcomes) -> str:
    """Leaves out rollbacks that came before the outage."""
    return f"{(outcomes.rolled_back_s - outcomes.onsets_s).max():.0f}"


def _print_table(title: str, header: list[str], rows: list[list[str]]) -> None:
    lines = (f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))
    print(f"### {title}", "", *lines, "", sep="\n", flush=True)
