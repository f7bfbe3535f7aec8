"""What monitors need, directly or not."""

from collections.abc import Collection, Mapping
from functools import cache
from itertools import chain

from pitbird.incidents.ties import distances
from pitbird.triage.facts import Watched


class Needs:
    """The monitors of a service all need the same, so it walks from one such list to the next."""

    def __init__(self, monitors: Mapping[str, Watched]) -> None:
        numbers: dict[tuple[str, ...], int] = {}
        number_of = self._number_of = {id: numbers.setdefault(one.needs, len(numbers)) for id, one in monitors.items()}
        lists = self._lists = [[id for id in needs if id in monitors] for needs in numbers]
        self._behind = cache(lambda number: list(dict.fromkeys(number_of[id] for id in lists[number])))
        self._reached = cache(self._walk)

    def of(self, monitors: Collection[str]) -> tuple[str, ...]:
        """Nearest first, and without those that were given."""
        found, given = self._reached(tuple(dict.fromkeys(self._number_of[id] for id in monitors))), set(monitors)
        return found if given.isdisjoint(found) else tuple(id for id in found if id not in given)

    def _walk(self, nearest: tuple[int, ...]) -> tuple[str, ...]:
        lists = (self._lists[number] for number in (*nearest, *distances(nearest, self._behind)))
        return tuple(dict.fromkeys(chain.from_iterable(lists)))
