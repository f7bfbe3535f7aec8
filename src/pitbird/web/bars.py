"""Rows of small bars. A bar's height tells its status as well as its colour does."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

SLOTS = 36

_PITCH, _HEIGHT = 6, 24
_LENGTHS = {"down": 20, "degraded": 14, "up": 8, "unknown": 3, "none": 0}


class Bars(NamedTuple):
    label: str
    paths: dict[str, str]
    """One for each status, so that a row is a few elements however many bars it has."""
    box: str = f"0 0 {SLOTS * _PITCH} {_HEIGHT}"


def bars_of(statuses: Sequence[str]) -> Bars:
    """Of the last results, oldest first."""
    paths: dict[str, str] = defaultdict(str)
    for slot, status in enumerate([*["none"] * (SLOTS - len(statuses)), *statuses]):
        paths[status] += f"M{slot * _PITCH + _PITCH // 2} {_HEIGHT - 2}v-{_LENGTHS[status]}"
    counts = Counter(statuses)
    told = ", ".join(f"{counts[status]} {status}" for status in _LENGTHS if counts[status])
    return Bars(f"Recent results: {told or 'none yet'}", paths)
