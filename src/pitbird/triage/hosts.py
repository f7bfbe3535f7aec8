"""Suspicions from what failing monitors have in common, though nobody has declared it."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from operator import attrgetter

from pitbird.triage import citing
from pitbird.triage.facts import Address, Watched
from pitbird.triage.faults import PITBIRD
from pitbird.triage.manners import manners_of
from pitbird.triage.scene import Failing, Scene, Suspicion
from pitbird.triage.views import Blamed
from pitbird.triage.views import CauseKind as Kind
from pitbird.units import joined

_SILENT = (Kind.CONNECT, Kind.SLOWNESS)
_TOGETHER_S, _MOST_CITED, _LEAST_HOSTS = 30.0, 6, 3


def by_shared_host(scene: Scene) -> Iterator[Suspicion]:
    """A whole machine if several of its ports fail, and else one port, such as a proxy's."""
    done: set[frozenset[str]] = set()
    for place_of in (attrgetter("endpoint"), attrgetter("host")):
        places = {place_of(one.monitor.address): one for one in reversed(scene.suspects) if one.monitor.address}
        monitors_at = _by_place(scene, place_of)
        for place, first in places.items():
            there = monitors_at[place]
            group = _failing_with(scene, first, there)
            if len(_parties(group)) > 1 and (ids := frozenset(one.monitor.id for one in group)) not in done:
                done.add(ids)
                yield _shared(scene, place, group, there)


def by_everything_failing(scene: Scene) -> Iterator[Suspicion]:
    """Without reference targets, pitbird learns of its own outage only from this."""
    cut_off = [one for one in scene.failing.values() if one.phase in (Kind.CONNECT, Kind.DNS) and not one.is_local]
    first = next((one for one in cut_off if one in scene.alerted), None)
    if not first or _working(scene, [one for one in scene.facts.monitors.values() if one.address], first):
        return
    group = [one for one in cut_off if _are_together(first, one) and scene.own_fault(one) > 0.65]
    sites = {_site(one.monitor.address.host) for one in group if one.monitor.address}
    if len(sites) >= _LEAST_HOSTS:
        summary = f"{len(sites)} unrelated hosts became unreachable at once, and nothing else can be reached."
        doubts = ["They may share a network that has failed, and not pitbird's."]
        evidence = [one.evidence for one in group[:_MOST_CITED]]
        yield Suspicion(Kind.OWN_NETWORK, PITBIRD, 0.8, summary, scene.with_dependents(group), evidence, doubts)


def _site(host: str) -> str:
    return ".".join(host.split(".")[-2:]) if host.rpartition(".")[2].isalpha() else host


def _by_place(scene: Scene, place_of: Callable[[Address], str]) -> dict[str, list[Watched]]:
    found = defaultdict(list)
    for one in scene.facts.monitors.values():
        if one.address:
            found[place_of(one.address)].append(one)
    return found


def _failing_with(scene: Scene, first: Failing, there: list[Watched]) -> list[Failing]:
    """In a like way, and at the same time."""
    if first.phase not in (*_SILENT, Kind.APPLICATION):
        return []
    alike = _SILENT if first.phase in _SILENT else (Kind.APPLICATION,)
    failing = (scene.failing[one.id] for one in there if one.id in scene.failing)
    return [one for one in failing if one.phase in alike and not one.is_local and _are_together(first, one)]


def _are_together(one: Failing, other: Failing) -> bool:
    if one.phase is other.phase is Kind.CONNECT:  # A machine that shuts down closes its ports one by one.
        return max(one.worked_after(other.failure.began), other.worked_after(one.failure.began)) <= _TOGETHER_S
    return not (one.is_later_than(other) or other.is_later_than(one))


def _parties(group: list[Failing]) -> set[object]:
    """Two paths of one port may be one application, unless they are in different services or the port is shut."""

    def party(one: Failing) -> object:
        address = one.monitor.address
        return one.monitor.services or (address if one.phase is Kind.CONNECT else address and address.endpoint)

    return set(map(party, group))


def _working(scene: Scene, monitors: list[Watched], first: Failing) -> list[Watched]:
    return [one for one in monitors if not one.failure and (one.works_at or 0) > first.failure.began]


def _shared(scene: Scene, place: str, group: list[Failing], there: list[Watched]) -> Suspicion:
    working, doubts = _working(scene, there, group[0]), []
    ports = {one.monitor.address and one.monitor.address.port for one in group}
    strength = 0.78 if group[0].phase in _SILENT or len(ports) == 1 else 0.6
    if working:
        strength = 0.45
        doubts.append(f"Other monitors of {place} work.")
    if len(_parties([one for one in group if scene.own_fault(one) > 0.65])) < 2:
        # What a dependency does to its users is to fail their answers. It does not shut their very port.
        is_one_shut_port = len(ports) == 1 and all(one.phase is Kind.CONNECT for one in group)
        strength = strength if is_one_shut_port else min(strength, 0.3)
        doubts.append("A declared dependency accounts for these failures too.")
    summary = f"{joined([one.monitor.name for one in group])} failed together, and share {place}."
    manners = manners_of(group)
    summary += f" Each {' or '.join(manners)}."
    evidence = [*(one.evidence for one in group[:_MOST_CITED]), *map(citing.of_working, working[:2])]
    subject = Blamed(kind="host", id=place, name=place)
    return Suspicion(Kind.SHARED_HOST, subject, strength, summary, scene.with_dependents(group), evidence, doubts)
