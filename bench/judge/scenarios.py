"""What can happen during a watch, as the true state of a service in each second."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np

WATCH_S = 960
SECONDS = np.arange(WATCH_S)
USUAL_ERROR_RATES = (0.001, 0.005, 0.01, 0.02)


@dataclass
class Service:
    errors: np.ndarray
    """The chance that a request fails."""
    slowdown: np.ndarray = field(default_factory=lambda: np.ones(WATCH_S))
    tail: np.ndarray = field(default_factory=lambda: np.zeros(WATCH_S))
    """The chance that a request takes ten times as long."""


@dataclass
class World:
    usual_errors: float
    usual_latency_s: float
    canary: Service
    control: Service
    has_control: bool
    onset_s: float = 0.0
    seen: np.ndarray = field(default_factory=lambda: np.ones(WATCH_S, dtype=bool))
    hangs: bool = False


Scenario = Callable[[World, np.random.Generator], None]


def make_world(scenario: Scenario, number: int, rng: np.random.Generator) -> World:
    """Watches take turns at the usual rates, at having a control, and at a fault from the deploy or from later."""
    usual = USUAL_ERROR_RATES[number % 4]
    canary, control = Service(np.full(WATCH_S, usual)), Service(np.full(WATCH_S, usual))
    world = World(usual, rng.uniform(0.08, 0.12), canary, control, has_control=number // 4 % 2 == 0)
    world.onset_s = rng.uniform(120, 360) if number // 8 % 2 else 0.0
    scenario(world, rng)
    return world


def _during(start_s: float, length_s: float = WATCH_S) -> np.ndarray:
    """How much of each second lies in the stretch."""
    return np.clip(np.minimum(SECONDS + 1, start_s + length_s) - np.maximum(SECONDS, start_s), 0, 1)


def _raise_errors(service: Service, weight: np.ndarray, rate: float) -> None:
    service.errors += weight * (rate - service.errors)


def _wandering(rng: np.random.Generator, sigma: float, memory_s: float) -> np.ndarray:
    """A lognormal factor with a mean of 1, whose logarithm is autoregressive."""
    kernel = np.exp(-np.arange(int(5 * memory_s)) / memory_s)
    path = np.convolve(rng.standard_normal(WATCH_S + len(kernel) - 1), kernel / np.linalg.norm(kernel), "valid")
    return np.exp(sigma * path - sigma**2 / 2)


def clean(world: World, rng: np.random.Generator) -> None:
    """Nothing happens."""


def noise(world: World, rng: np.random.Generator, sigma: float = 0.5) -> None:
    memory_s = rng.uniform(10, 40)
    for service in (world.canary, world.control):
        service.errors = np.minimum(service.errors * _wandering(rng, sigma, memory_s), 1)
        service.slowdown *= _wandering(rng, sigma / 4, memory_s)


def blips(world: World, rng: np.random.Generator, lengths_s: tuple[float, float] = (5, 10)) -> None:
    starts = rng.uniform(0, WATCH_S - 30, rng.integers(1, 3))
    if rng.random() < 1 / 3:
        starts[0] = 0
    for start in starts:
        weight = _during(start, rng.uniform(*lengths_s))
        _raise_errors(world.canary, weight, min(1, rng.uniform(0.1, 1.2)))
        world.canary.slowdown *= 1 + weight * rng.uniform(0, 4)


def warm_up(world: World, rng: np.random.Generator) -> None:
    weight = np.exp(-SECONDS / rng.uniform(8, 20))
    _raise_errors(world.canary, weight, rng.uniform(0.03, 0.15))
    world.canary.slowdown *= 1 + weight * rng.uniform(0.5, 2)


def shared_fault(world: World, rng: np.random.Generator, has_control: bool = True) -> None:
    weight = _during(rng.uniform(0, 600), rng.uniform(60, 180))
    rate, slowdown = np.exp(rng.uniform(np.log(0.06), 0)), rng.uniform(0, 2)
    world.has_control = has_control
    for service in (world.canary, world.control):
        _raise_errors(service, weight, rate)
        service.slowdown *= 1 + weight * slowdown


def gaps(world: World, rng: np.random.Generator) -> None:
    """Three stretches without data, and a counter reset, which loses a few seconds of counts."""
    for length_s in (*rng.uniform(15, 60, 3), rng.uniform(1, 5)):
        world.seen &= _during(rng.uniform(0, WATCH_S - 120), length_s) == 0


def step(rate: float, world: World, rng: np.random.Generator, hangs: bool = False) -> None:
    _raise_errors(world.canary, _during(world.onset_s), rate)
    world.hangs = hangs


def steady(rate: float, world: World, rng: np.random.Generator) -> None:
    world.canary.errors[:] = rate


def ramp(world: World, rng: np.random.Generator) -> None:
    _raise_errors(world.canary, np.clip((SECONDS - world.onset_s) / 240, 0, 1), rng.uniform(0.06, 0.08))


def crash_loop(world: World, rng: np.random.Generator) -> None:
    _raise_errors(world.canary, _during(world.onset_s) * ((SECONDS - world.onset_s) % 40 < 8), 1)


def doubled_latency(world: World, rng: np.random.Generator) -> None:
    world.canary.slowdown *= 1 + _during(world.onset_s)


def slow_tail(world: World, rng: np.random.Generator) -> None:
    world.canary.tail = 0.05 * _during(world.onset_s)


HEALTHY: dict[str, Scenario] = {
    "Clean": clean,
    "Noise": noise,
    "Blips": blips,
    "Warm-up": warm_up,
    "Shared fault": shared_fault,
    "Gaps": gaps,
}
SLOW_FAULTS = ("6%", "10%", "Ramp")
ERROR_FAULTS: dict[str, Scenario] = {
    "6%": partial(step, 0.06),
    "10%": partial(step, 0.1),
    "Ramp": ramp,
    "50%": partial(step, 0.5),
    "Outage": partial(step, 1.0),
}
LATENCY_FAULTS: dict[str, Scenario] = {"Latency ×2": doubled_latency, "Slow tail": slow_tail}
HANGING_OUTAGE: Scenario = partial(step, 1.0, hangs=True)
UNDER_LIMIT: dict[str, Scenario] = {"Steady 3%": partial(steady, 0.03), "Steady 4%": partial(steady, 0.04)}
BEYOND_SETTINGS: dict[str, Scenario] = {
    "Blips of 15 to 30 s": partial(blips, lengths_s=(15, 30)),
    "Heavy noise": partial(noise, sigma=0.8),
    "Shared fault, no control": partial(shared_fault, has_control=False),
}
