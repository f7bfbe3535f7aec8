"""A description's events in order, and the stretches of time in which a condition held."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from math import inf
from typing import TypeVar

from pitbird.analysis.allowance import Allowance
from pitbird.analysis.description import Description, Event, Threshold
from pitbird.analysis.quantities import Quantity
from pitbird.analysis.times import Clock, Moment, on_one_line


@dataclass(frozen=True, slots=True)
class Happening:
    at: float
    event: Event

    @property
    def is_ok(self) -> bool:
        return self.event.result == "ok"

    @property
    def aside(self) -> str:
        return f" ({self.event.note.removesuffix('.')})" if self.event.note else ""


@dataclass(frozen=True, slots=True)
class Observation:
    """What the record says of a condition at one moment."""

    at: float
    holds: bool | None
    text: str
    """A clause, such as "at 14:42 error_rate was 5.2%, above 5%"."""
    is_lasting: bool
    """It is stated to hold until the next one, where a reading speaks only of its own moment."""
    shown_by: Happening | None = None
    """The delivery whose value it is."""


@dataclass(frozen=True, slots=True)
class Episode:
    """A stretch in which something was called for."""

    start: Observation
    end: Observation | None
    known_until: float
    """The record shows that the condition held as late as this."""
    trouble_since: float
    """Before `start`, if that is a page about earlier trouble."""
    clear_at: float = -inf
    """When the condition was last seen not to hold, before it."""

    @property
    def over_at(self) -> float:
        return self.end.at if self.end else inf


Timed = TypeVar("Timed", Happening, Observation)


def latest(ordered: Sequence[Timed], at: float) -> Timed | None:
    index = bisect_right(ordered, at, key=lambda item: item.at)
    return ordered[index - 1] if index else None


def by_episode(happenings: Sequence[Happening], episodes: Sequence[Episode]) -> list[Sequence[Happening]]:
    """For each episode, those that came from its start until that of the next."""
    cuts = (bisect_left(happenings, episode.start.at, key=lambda happening: happening.at) for episode in episodes)
    return [happenings[first:last] for first, last in pairwise([*cuts, len(happenings)])]


class Timeline:
    def __init__(self, description: Description) -> None:
        self.description = description
        moments = description.moments or [Moment(0, "a time of day")]
        seconds = on_one_line(moments)
        self.start, self.end = min(seconds), max(seconds)
        self.clock = Clock(moments[seconds.index(self.start)], self.end - self.start)
        self._happenings: defaultdict[tuple[str, str], list[Happening]] = defaultdict(list)
        self._observations: dict[Hashable, list[Observation]] = {}
        self._episodes: dict[Hashable, list[Episode]] = {}
        for at, event in sorted(zip(seconds, description.events, strict=False), key=lambda pair: pair[0]):
            self._happenings[event.subject].append(Happening(at, event))

    def time(self, seconds: float) -> str:
        return self.clock.short(seconds)

    def happenings(self, kind: str, subject: str) -> list[Happening]:
        """`kind` is an event's key, such as `action`."""
        return self._happenings.get((kind, subject), [])

    def observations(self, element: str) -> list[Observation]:
        """Of an action's or a page's condition."""
        if (key := self._condition_of(element)) not in self._observations:
            self._observations[key] = self._observe(element)
        return self._observations[key]

    def episodes(self, element: str) -> list[Episode]:
        if (key := self._condition_of(element)) not in self._episodes:
            self._episodes[key] = self._divide(element)
        return self._episodes[key]

    def shown(self, channel: str, limit: Threshold) -> Iterator[tuple[Happening, Happening | None]]:
        """The deliveries that show a value, each with the reading that puts the signal on the limit's other side.

        Notes have few readings, and the signal moves between them. So a reading contradicts a value only if it is
        recent and the next does not bear the value out, or if the value is an all-clear between two bad readings.
        """
        readings = self.happenings("signal", limit.signal)
        near = Allowance.of_channel(self.description.feedback[channel]).total
        for delivery in self.happenings("delivered", channel):
            if not (delivery.is_ok and delivery.event.value):
                continue
            is_bad = limit.is_past(delivery.event.value)
            index = bisect_right(readings, delivery.at, key=lambda reading: reading.at)
            before, after = readings[index - 1] if index else None, readings[index] if index < len(readings) else None
            if before is None or limit.is_past(value_of(before)) == is_bad:
                is_contradicted = False
            elif after and limit.is_past(value_of(after)) == is_bad and after.at <= delivery.at + near:
                is_contradicted = before.at == delivery.at
            else:
                is_contradicted = before.at >= delivery.at - near or bool(
                    after and not is_bad and limit.is_past(value_of(after))
                )
            yield delivery, before if is_contradicted else None

    def _condition_of(self, element: str) -> Hashable:
        """The same for all elements that the same readings speak for."""
        threshold = self.description.threshold_of(element)
        if threshold is None or self.happenings("condition", element):
            return element
        return threshold.signal, threshold.side, threshold.limit

    def _divide(self, element: str) -> list[Episode]:
        episodes: list[Episode] = []
        clear_at = -inf
        for seen in self.observations(element):
            is_open = bool(episodes) and episodes[-1].end is None
            known_until = inf if seen.is_lasting else seen.at
            if seen.holds and is_open:
                episodes[-1] = replace(episodes[-1], known_until=known_until)
            elif seen.holds:
                episodes.append(Episode(seen, None, known_until, seen.at, clear_at))
            elif seen.holds is None and is_open:
                episodes[-1] = replace(episodes[-1], known_until=min(seen.at, episodes[-1].known_until))
            elif seen.holds is False:
                clear_at = seen.at
                if is_open:
                    episodes[-1] = replace(episodes[-1], end=seen)
        return episodes

    def _observe(self, element: str) -> list[Observation]:
        threshold = self.description.threshold_of(element)
        if threshold is None:
            return []
        if stated := self.happenings("condition", element):
            return [self._stated(happening, threshold.wording) for happening in stated]
        channels = (name for name, one in self.description.feedback.items() if one.signal == threshold.signal)
        believed = (delivery for name in channels for delivery, against in self.shown(name, threshold) if not against)
        readings = sorted([*self.happenings("signal", threshold.signal), *believed], key=lambda reading: reading.at)
        return [self._read(reading, threshold) for reading in readings]

    def _read(self, reading: Happening, threshold: Threshold) -> Observation:
        value, channel = value_of(reading), reading.event.delivered
        holds = threshold.is_past(value)
        seen = f"{channel} showed {threshold.signal} at {value}" if channel else f"{threshold.signal} was {value}"
        comparison = f"{'' if holds else 'not '}{threshold.side} {threshold.limit}"
        text = f"at {self.time(reading.at)} {seen}, {comparison}{reading.aside}"
        return Observation(reading.at, holds, text, is_lasting=False, shown_by=reading if channel else None)

    def _stated(self, happening: Happening, wording: str) -> Observation:
        holds = {"true": True, "false": False}.get(happening.event.holds or "")
        plainly = f"the condition ({wording}) {({True: 'held', False: 'did not hold', None: 'became unknown'})[holds]}"
        clause = (happening.event.note or plainly).removesuffix(".")
        return Observation(happening.at, holds, f"at {self.time(happening.at)} {clause}", is_lasting=True)


def value_of(happening: Happening) -> Quantity:
    assert happening.event.value
    return happening.event.value


def sentence(clause: str) -> str:
    return f"{clause[0].upper()}{clause[1:]}."
