"""Tracks how likely it is that a measure's lasting level is above its limit.

A hidden Markov filter over a ladder of levels. The level stays, drifts to a neighbour or jumps. Any stretch of steps
that one blip could touch may instead be written off at a fixed price, however bad it looks. That price is lower than
the price of a jump, so no single blip can make a high level likely.
"""

import math
from dataclasses import dataclass
from operator import mul

from pitbird.guard.judge.measures import Measure, Tally

# Chances before any evidence.
CHANGED_BY_DEPLOY = 0.1
WARMS_UP = 0.2
JUMPS_PER_S = 2e-4
DRIFTS_PER_S = 1e-3
BLIPS_PER_S = 2e-4

PARTWAY = 0.3
"""How well a jump in the middle of a step explains that step's being below the new level."""
JITTER = 0.05
"""The variance that a steady level shows from one second to the next, on top of sampling, in `position` units."""

_WORST_MISFIT = 60.0
_STEPS_IN_A_BLIP = 5
"""A blip fits each of its steps perfectly. Given many short ones, a chain of blips would beat any steady level."""


@dataclass(slots=True)
class _Excuse:
    """A blip or warm-up that may be under way: the weight of each level if it is, and when it must be over."""

    weights: list[float]
    ends_s: float


class Levels:
    def __init__(self, measure: Measure, usual: float, blip_s: float, warmup_s: float) -> None:
        self._measure, self._blip_s = measure, blip_s
        self._first_over = sum(level <= measure.limit for level in measure.levels)
        self._weights = _expected_weights(measure, usual)
        self._excuses = [_Excuse([weight * WARMS_UP for weight in self._weights], max(warmup_s, blip_s))]
        self._now_s = self._pooled_s = 0.0
        self._pooled = Tally()
        self.chance_over = sum(self._weights[self._first_over :])

    def add(self, seconds: float, tally: Tally) -> None:
        self._pooled_s, self._pooled = self._pooled_s + seconds, self._pooled.plus(tally)
        if self._pooled_s >= self._blip_s / _STEPS_IN_A_BLIP:
            self._advance(self._pooled_s, self._pooled)
            self._pooled_s, self._pooled = 0.0, Tally()

    def _advance(self, seconds: float, tally: Tally) -> None:
        excuses = [excuse for excuse in self._excuses if excuse.ends_s > self._now_s + 1e-6]
        self._now_s += seconds
        jump = -math.expm1(-JUMPS_PER_S * seconds)
        weights = _moved(self._weights, seconds, jump)
        if tally.requests:
            # Up to `reach` steps can each end this blip, and together they should cost one blip's price.
            reach = math.ceil(self._blip_s / seconds) + 1
            chance = -math.expm1(-BLIPS_PER_S * seconds) / reach
            excuses.append(_Excuse([weight * chance for weight in weights], self._now_s + self._blip_s))
            weights = self._weighed(weights, excuses, seconds, tally, jump)
        self._weights, self._excuses = weights, excuses
        self.chance_over = sum(weights[self._first_over :])

    def _weighed(
        self, weights: list[float], excuses: list[_Excuse], seconds: float, tally: Tally, jump: float
    ) -> list[float]:
        measure, value = self._measure, tally.value
        typical = tally if value > measure.limit else Tally(tally.requests, tally.requests * measure.limit)
        trust = 1 / (1 + measure.precision(typical) * JITTER / seconds)
        # A level stands for all values that are nearest to it. Otherwise only blips could explain one off the ladder.
        misfits = measure.misfits(tally)
        nearest = min(misfits)
        fits = [math.exp(-min((misfit - nearest) * trust, _WORST_MISFIT)) for misfit in misfits]
        # A blip only makes things worse, so it cannot explain a step that is better than the level.
        excused_fits = [1.0 if level <= value else fit for level, fit in zip(measure.levels, fits, strict=True)]
        rows = [list(map(mul, excuse.weights, excused_fits)) for excuse in excuses]
        partway = [PARTWAY * jump / len(fits) if level > value else 0.0 for level in measure.levels]
        weights = list(map(sum, zip(map(mul, weights, fits), partway, *rows, strict=True)))
        scale = 1 / sum(weights)
        for excuse, row in zip(excuses, rows, strict=True):
            excuse.weights = [weight * scale for weight in row]
        return [weight * scale for weight in weights]


def _expected_weights(measure: Measure, usual: float) -> list[float]:
    """Most releases stay near the usual value."""
    centre = measure.position(min(max(usual, measure.levels[0]), measure.levels[-1]))
    near = [
        math.exp(-(((measure.position(level) - centre) / measure.wander) ** 2) / 2) + 1e-12 for level in measure.levels
    ]
    unchanged, changed = (1 - CHANGED_BY_DEPLOY) / sum(near), CHANGED_BY_DEPLOY / len(near)
    return [weight * unchanged + changed for weight in near]


def _moved(weights: list[float], seconds: float, jump: float) -> list[float]:
    drift = min(DRIFTS_PER_S * seconds, 0.25) * (1 - jump)
    stay, arriving = 1 - jump - 2 * drift, jump / len(weights)
    lower, higher = [weights[0], *weights[:-1]], [*weights[1:], weights[-1]]
    return [
        stay * weight + drift * (below + above) + arriving
        for below, weight, above in zip(lower, weights, higher, strict=True)
    ]
