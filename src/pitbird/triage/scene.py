"""Which monitors fail, in what order, and whose failure another's accounts for."""

from collections import defaultdict
from collections.abc import Iterable, Set
from dataclasses import dataclass, field
from typing import NamedTuple

from pitbird.reasons import Reason, Status
from pitbird.triage import citing
from pitbird.triage.facts import Facts, Failure, Watched
from pitbird.triage.needs import Needs
from pitbird.triage.phases import NO_OUTAGE, phase_of
from pitbird.triage.views import Blamed, Evidence
from pitbird.triage.views import CauseKind as Kind
from pitbird.units import joined

SLACK_S = 2.0
"""Moments that are closer than this have no order."""

_CASCADE_S, _RECOVERS_WITHIN_S, _LONG_STANDING_S = 600.0, 60.0, 1800.0
# How well a failing dependency fits each phase: it can hardly make a name vanish or a certificate bad.
_PASSED_ON = {
    **dict.fromkeys((Kind.DNS, Kind.CERTIFICATE, Kind.OWN_NETWORK, Kind.CANNOT_CHECK), 0.0),
    **dict.fromkeys((Kind.TLS, Kind.DRIFT), 0.5),
}


class Failing(NamedTuple):
    monitor: Watched
    failure: Failure
    phase: Kind

    @property
    def evidence(self) -> Evidence:
        return citing.of_failure(self.monitor, self.failure)

    @property
    def is_local(self) -> bool:
        """It works from some of its locations."""
        return bool(self.monitor.failing_at and (self.monitor.working_at or self.phase is Kind.LOCATION))

    @property
    def is_mostly_failing(self) -> bool:
        """Where most locations fail, the odd one out is the one that works."""
        return len(self.monitor.failing_at) > len(self.monitor.working_at) > 0

    @property
    def passed_on(self) -> float:
        """From 0 to 1: how well a failing dependency would account for the way in which it fails."""
        if self.failure.reason is Reason.NOT_FAILING:
            return 0.0
        return 1.0 if self.failure.reason is Reason.NO_TOKEN else _PASSED_ON.get(self.phase, 1.0)

    def worked_after(self, at: float) -> float:
        """For how long it is known to have gone on working."""
        failure = self.failure
        return max((failure.began if failure.last_good is None else failure.last_good) - at, 0.0)

    def is_later_than(self, other: "Failing") -> bool:
        """Only if it was seen working after the other had failed. To be noticed later says nothing."""
        last_good = self.failure.last_good
        return last_good is not None and last_good > other.failure.began + other.failure.took + SLACK_S


class Link(NamedTuple):
    fit: float
    """From 0 to 1."""
    doubt: str | None = None


@dataclass(frozen=True, slots=True)
class Suspicion:
    kind: Kind
    subject: Blamed
    strength: float
    """From 0 to 1, before it is weighed by how much of the incident it explains."""
    summary: str
    explains: Set[str]
    evidence: list[Evidence]
    doubts: list[str] = field(default_factory=list)


def fading(seconds: float, halved_after: float) -> float:
    return halved_after / (halved_after + seconds)


class Scene:
    def __init__(self, facts: Facts) -> None:
        self.facts = facts
        in_trouble = ((one, one.failure) for one in facts.monitors.values() if one.failure)
        self.failing = {
            one.id: Failing(one, failure, phase_of(failure, one.type))
            for one, failure in sorted(in_trouble, key=lambda pair: (pair[1].began, pair[0].id))
        }
        alerted, needs = set(facts.alerted), Needs(facts.monitors)
        self.alerted = [one for id, one in self.failing.items() if id in alerted]
        self.gist = [one for one in self.alerted if not _is_beside(one, self.alerted)]
        """Those that a cause has to account for."""
        self.first = {one.monitor.id for one in self.gist if not any(map(one.is_later_than, self.gist))}
        """Those of the gist that may have failed first."""
        self.upstream = {id: needs.of([id]) for id in self.failing}
        self.links: dict[str, dict[str, Link]] = {}
        """For each failing monitor, the failing ones that it needs."""
        self._dependents: dict[str, set[str]] = defaultdict(set)
        outages = {id for id, one in self.failing.items() if _is_outage(one)}
        above = {id: dict.fromkeys(filter(self.failing.__contains__, ids)) for id, ids in self.upstream.items()}
        for id, one in self.failing.items():
            needed = (each for each in above[id] if each in outages)
            self.links[id] = {each: _link(one, self.failing[each], is_mutual=id in above[each]) for each in needed}
            for each in (each for each, link in self.links[id].items() if link.fit >= 0.5):
                self._dependents[each].add(id)
        near = {each for one in self.alerted for each in (one.monitor.id, *self.links[one.monitor.id])}
        self.suspects = [one for id, one in self.failing.items() if id in near]
        """The incident's monitors and the failing ones that they need, the earliest first."""

    def own_fault(self, one: Failing) -> float:
        """From 1, if nothing that it needs accounts for its failure, down to 0.3."""
        return 1 - 0.7 * max((link.fit for link in self.links[one.monitor.id].values()), default=0.0)

    def with_dependents(self, some: Iterable[Failing]) -> set[str]:
        return {id for one in some for id in (one.monitor.id, *self._dependents[one.monitor.id])}

    def owner_of(self, monitor: Watched) -> Blamed:
        """Its service, if it has just one."""
        if len(monitor.services) == 1:
            service = self.facts.services[monitor.services[0]]
            return Blamed(kind="service", id=service.id, name=service.name)
        return Blamed(kind="monitor", id=monitor.id, name=monitor.name)


def _link(one: Failing, needed: Failing, *, is_mutual: bool) -> Link:
    name, its_name, ended = one.monitor.name, needed.monitor.name, needed.failure.ended
    if needed.is_later_than(one) or (is_mutual and needed.failure.began > one.failure.began):
        return Link(0, f"{its_name} still worked when {name} was already failing.")
    if ended and one.worked_after(ended) > SLACK_S:
        return Link(0, f"{its_name} had recovered while {name} still worked.")
    if ended and one.failure.last_bad > ended + _RECOVERS_WITHIN_S:
        return Link(0.4, f"{name} went on failing after {its_name} had recovered.")
    if needed.is_local and not set(one.monitor.failing_at) & set(needed.monitor.failing_at):
        return Link(0.3, f"{its_name} fails only from {joined(needed.monitor.failing_at)}.")
    fit = 1.0 if needed.phase is one.phase and one.failure.reason != Reason.NOT_FAILING else one.passed_on
    if not fit:
        return Link(0, f"A failure of {its_name} would not cause the way in which {name} fails.")
    closeness = fading(one.worked_after(needed.failure.began), _CASCADE_S)
    return Link(fit * closeness, None if closeness > 0.7 else f"{name} worked for long while {its_name} failed.")


def _is_beside(one: Failing, alerted: list[Failing]) -> bool:
    """An incident may also hold a warning, a blip that was over, or a nuisance of long standing."""
    failure, outages = one.failure, (other for other in alerted if other is not one and _is_outage(other))
    if failure.reason in NO_OUTAGE:
        return any(outages)
    is_slight = failure.reason.status is Status.DEGRADED
    return bool(is_slight or failure.ended) and any(
        (is_slight and other.worked_after(failure.began) > _LONG_STANDING_S)
        or (failure.ended and other.worked_after(failure.ended) > SLACK_S)
        for other in outages
    )


def _is_outage(one: Failing) -> bool:
    return one.failure.reason.status is not Status.UNKNOWN and one.failure.reason not in NO_OUTAGE
