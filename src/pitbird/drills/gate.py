"""Recall, and whether it is good enough for more parallel workers."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from pitbird.drills.defects import DefectClass
from pitbird.drills.ledger import Row

LEAST_DRILLS, LEAST_PERCENT, LEAST_PER_CLASS = 10, 80, 2
_Z = 1.959964


@dataclass(frozen=True, slots=True)
class Score:
    seeded: int
    caught: int
    recall: float | None
    interval: tuple[float, float]


def score(rows: Sequence[Row]) -> Score:
    caught = sum(row.by is not None for row in rows)
    return Score(len(rows), caught, caught / len(rows) if rows else None, wilson(caught, len(rows)))


def by_class(rows: Sequence[Row]) -> dict[DefectClass, Score]:
    return {kind: score([row for row in rows if row.kind is kind]) for kind in DefectClass}


def wilson(hits: int, total: int) -> tuple[float, float]:
    """The 95% score interval, which stays honest for few trials and at 0% or 100%."""
    if not total:
        return 0.0, 1.0
    centre = (hits + _Z**2 / 2) / (total + _Z**2)
    half = _Z * math.sqrt(hits * (total - hits) / total + _Z**2 / 4) / (total + _Z**2)
    return round(max(0.0, centre - half), 6), round(min(1.0, centre + half), 6)


def missing(rows: Sequence[Row]) -> list[str]:
    """Why the gate is closed. Nothing if it is open."""
    overall, reasons = score(rows), []
    if overall.seeded < LEAST_DRILLS:
        reasons.append(f"{overall.seeded} of at least {LEAST_DRILLS} drills are recorded.")
    if overall.caught * 100 < LEAST_PERCENT * overall.seeded:
        percent = overall.caught * 100 // overall.seeded
        reasons.append(f"Recall is {percent}%, and must be at least {LEAST_PERCENT}%.")
    for kind, each in by_class(rows).items():
        if each.seeded < LEAST_PER_CLASS:
            reasons.append(f"The class {kind} is seeded {each.seeded} of at least {LEAST_PER_CLASS} times.")
    return reasons
