"""A service's health, as a pure function of its monitors' statuses and of the services that it needs."""

from collections.abc import Mapping, Sequence
from graphlib import TopologicalSorter
from typing import Literal, NamedTuple

from pitbird.units import joined

Level = Literal["down", "degraded", "unknown", "maintenance", "healthy"]
WORST_FIRST: tuple[Level, ...] = ("down", "degraded", "unknown", "maintenance", "healthy")

_FAILING = ("down", "degraded")
_MOST_NAMED = 3
# A monitor's status, worst first, with what it makes of its service.
_MEANINGS: dict[str, tuple[Level, str]] = {
    "down": ("down", "down"),
    "degraded": ("degraded", "degraded"),
    "unknown": ("unknown", "without a recent verdict"),
    "paused": ("unknown", "paused"),
    "maintenance": ("maintenance", "in maintenance"),
    "up": ("healthy", "up"),
}
STATUSES = tuple(_MEANINGS)


class Service(NamedTuple):
    id: str
    name: str
    owners: tuple[str, ...] = ()
    monitors: tuple[str, ...] = ()
    depends_on: tuple[str, ...] = ()
    deploys: tuple[str, ...] = ()


class Health(NamedTuple):
    level: Level
    own: Level
    """By its monitors alone."""
    reason: str
    impaired_by: tuple[str, ...] = ()
    """The failing services that it needs, directly or not, and that need no failing one themselves."""


def health_of(services: Mapping[str, Service], statuses: Mapping[str, str]) -> dict[str, Health]:
    """`statuses` are by monitor. One that is missing is unknown."""
    found: dict[str, Health] = {}
    for id in TopologicalSorter({one.id: one.depends_on for one in services.values()}).static_order():
        service = services[id]
        own, reason = _by_monitors(service.monitors, statuses)
        failing = [needed for needed in service.depends_on if found[needed].level in _FAILING]
        roots = tuple(sorted({root for needed in failing for root in found[needed].impaired_by or [needed]}))
        if roots:
            worst = "down" if all(found[root].level == "down" for root in roots) else "failing"
            reason = f"Impaired by a dependency: {_are([services[root].name for root in roots], worst)} {reason}"
        found[id] = Health("degraded" if roots and own != "down" else own, own, reason, roots)
    return found


def _by_monitors(monitors: Sequence[str], statuses: Mapping[str, str]) -> tuple[Level, str]:
    if not monitors:
        return "unknown", "It has no monitors."
    own = {monitor: statuses.get(monitor, "unknown") for monitor in monitors}
    worst = min(set(own.values()), key=STATUSES.index)
    level, words = _MEANINGS[worst]
    if level == "healthy":
        return level, "Its monitor is up." if len(own) == 1 else f"Its {len(own):,} monitors are up."
    named = [monitor for monitor, status in own.items() if status == worst]
    return level, f"Its monitor{'s' * (len(named) > 1)} {_are(named, words)}"


def _are(names: Sequence[str], what: str) -> str:
    return f"{joined(names, _MOST_NAMED)} {'is' if len(names) == 1 else 'are'} {what}."
