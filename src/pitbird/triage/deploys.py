"""Suspicions of deploys. One has to be of the right thing, at the right time, and able to cause what is seen."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from pitbird.reasons import Reason
from pitbird.triage import citing
from pitbird.triage.addresses import address_of_url
from pitbird.triage.facts import Address, Deploy, Watched
from pitbird.triage.phases import is_by_the_calendar
from pitbird.triage.scene import SLACK_S, Failing, Link, Scene, Suspicion, fading
from pitbird.triage.views import Blamed
from pitbird.triage.views import CauseKind as Kind
from pitbird.units import joined, span

_STRENGTH, _CURED = 0.88, 0.98
_FADES_S, _REPORTED_WITHIN_S, _PIPELINE_S, _ROLLS_BACK_WITHIN_S = 1200.0, 5.0, 120.0, 120.0
_AT_ONCE_S = 0.3
_BAD = ("rolled_back", "rollback_failed", "frozen", "BROKEN", "DEGRADED")
_GOOD = ("promoted", "HEALTHY")
_UNLIKELY = {
    Kind.DNS: Link(0.15, "A release seldom changes DNS."),
    Kind.CERTIFICATE: Link(0.5, "A release seldom changes a certificate."),
    Kind.TLS: Link(0.8, "A release seldom changes how TLS is spoken."),
    Kind.CREDENTIALS: Link(0.7, "Rejected credentials more often mean a changed or expired secret."),
    **dict.fromkeys((Kind.OWN_NETWORK, Kind.CANNOT_CHECK), Link(0, "The trouble is on pitbird's side.")),
}


class _Targets(NamedTuple):
    """What was deployed."""

    monitors: dict[str, Watched]
    services: set[str]
    endpoints: set[str]


def by_deploy(scene: Scene) -> Iterator[Suspicion]:
    for deploy in scene.facts.deploys if scene.suspects else ():
        targets = _targets(scene, deploy)
        weighed = [(one, *_weigh(scene, deploy, targets, one)) for one in scene.suspects]
        first, strength, doubts = max(weighed, key=lambda each: each[1])
        hit = [one for one, its_strength, _ in weighed if its_strength >= 0.85 * strength]
        url = None
        if address_of_url(deploy.name) and len(targets.services) == 1:
            url, deploy = deploy.name, replace(deploy, name=scene.facts.services[min(targets.services)].name)
        evidence = [citing.of_deploy(deploy, url), *(one.evidence for one in hit[:3])]
        lead = first.failure.began - deploy.at
        order = f"came {span(max(lead, 1))} before" if lead > 0 else f"was reported {span(max(-lead, 1))} after"
        summary = f"The deploy of {citing.title_of(deploy)} {order} {first.monitor.name} failed."
        if deploy.rolled_back:
            evidence.append(citing.of_rollback(deploy))
            summary += _after_the_cure(scene, first) if _is_cured(deploy, first) else ""
        subject = Blamed(kind="deployment", id=deploy.id, name=citing.title_of(deploy))
        yield Suspicion(Kind.DEPLOY, subject, strength, summary, scene.with_dependents(hit), evidence, doubts)


def _after_the_cure(scene: Scene, cured: Failing) -> str:
    """Nobody must stand down on this sentence while a part of the incident goes on."""
    if still := [one.monitor.name for one in scene.suspects if one.failure.ended is None]:
        return f" Rolling it back ended the failure of {cured.monitor.name}, but not of {joined(still)}."
    return " Rolling it back ended the failure."


def _weigh(scene: Scene, deploy: Deploy, targets: _Targets, one: Failing) -> tuple[float, list[str]]:
    relation, timing = _relation(scene, deploy, targets, one), _timing(deploy, one)
    if _is_cured(deploy, one) and timing.fit and relation.fit >= 0.4 and not is_by_the_calendar(one.failure):
        return _CURED * max(relation.fit, 0.9), []
    links = [relation, timing, _phase(one), _verdict(deploy, one), _rollback(deploy, one)]
    if (fault := scene.own_fault(one)) < 1:
        links.append(Link(fault, f"Something that {one.monitor.name} depends on fails too, and may be why."))
    if one.is_local:
        links.append(Link(0.6, f"{one.monitor.name} works from other locations."))
    strength = _STRENGTH
    for link in links:
        strength *= link.fit
    return strength, [link.doubt for link in sorted(links, key=lambda link: link.fit) if link.doubt]


def _targets(scene: Scene, deploy: Deploy) -> _Targets:
    """By the closest of the ways in which any monitor matches."""
    names = {deploy.name, *deploy.watches}
    addresses = [address for name in names if (address := address_of_url(name))]
    words = set() if address_of_url(deploy.name) else set(re.split(r"[\W_]+", deploy.name.lower()))

    declared = {
        service.id
        for service in scene.facts.services.values()
        if any(each in names or address_of_url(each) in addresses for each in service.deploys)
    }

    def closeness(monitor: Watched) -> int:
        if declared:
            return bool(declared & set(monitor.services))
        by_address = max((_closeness(address, monitor.address) for address in addresses), default=0)
        if by_address == 3 or names & {monitor.id, *monitor.services}:
            return 3
        is_hinted = deploy.name in monitor.tags or (not addresses and words & {monitor.id, *monitor.services})
        return max(by_address, 1 if is_hinted else 0)

    ranked = [(closeness(one), one) for one in scene.facts.monitors.values()]
    best = max(each for each, _ in ranked)
    found = {one.id: one for each, one in ranked if each == best > 0}
    services = {service for one in found.values() for service in one.services}
    return _Targets(found, services, {one.address.endpoint for one in found.values() if one.address})


def _closeness(watched: Address, monitored: Address | None) -> int:
    if not monitored or watched.endpoint != monitored.endpoint:
        return 0
    ours, theirs = (address.path.strip("/").split("/") for address in (watched, monitored))
    return 3 if ours == theirs else 2 if ours[0] == theirs[0] else 1


def _relation(scene: Scene, deploy: Deploy, targets: _Targets, one: Failing) -> Link:
    monitor = one.monitor
    if monitor.id in targets.monitors or targets.services & set(monitor.services):
        return Link(1)
    if not targets.monitors:
        fit = 0.65 if _was_caught(deploy, one) else 0.4
        return Link(fit, f"Nothing ties {deploy.name} to a monitor or a service. Name it in a service's `deploys`.")
    if needed := next((targets.monitors[id] for id in scene.upstream[monitor.id] if id in targets.monitors), None):
        return Link(0.7, f"It was a deploy of {scene.owner_of(needed).name}, which {monitor.name} only needs.")
    is_there = monitor.address and monitor.address.endpoint in targets.endpoints
    if is_there and not (targets.services and monitor.services):
        return Link(0.9)
    other = scene.owner_of(next(iter(targets.monitors.values())))
    return Link(0.15, f"It was a deploy of {other.name}, and not of {monitor.name}.")


def _timing(deploy: Deploy, one: Failing) -> Link:
    late = deploy.at - one.failure.began - one.failure.took
    if late > _AT_ONCE_S:
        return _reported_late(deploy, one, late)
    worked = 0.0 if _was_caught(deploy, one) else one.worked_after(deploy.at)
    doubt = f"{one.monitor.name} worked for {span(worked)} after it."
    return Link(fading(worked, _FADES_S), doubt if worked > 60 else None)


def _reported_late(deploy: Deploy, one: Failing, late: float) -> Link:
    """A watch that did not run the deploy began after it, by however long the pipeline took."""
    between_checks = one.failure.began - (one.failure.last_good or one.failure.began)
    doubt = "The failure had begun before it was reported, though the deploy itself came somewhat earlier."
    if not deploy.is_exact and late <= _PIPELINE_S:
        if deploy.outcome in _BAD:
            return Link(0.9 if late <= max(_REPORTED_WITHIN_S, 2 * between_checks) else 0.45, doubt)
        if deploy.outcome is None and late <= between_checks:
            return Link(0.8, doubt)
    return Link(0, "The failure had begun before it.")


def _was_caught(deploy: Deploy, one: Failing) -> bool:
    """Its own watch saw trouble, at the time when the monitor did."""
    return deploy.outcome in _BAD and one.worked_after(deploy.finished or deploy.at) <= SLACK_S


def _phase(one: Failing) -> Link:
    if is_by_the_calendar(one.failure):
        return Link(0.1, "A certificate runs out by itself.")
    if one.failure.reason is Reason.NO_TOKEN:
        return Link(0.3, "It is the OAuth2 provider that gives no token.")
    return _UNLIKELY.get(one.phase, Link(1))


def _verdict(deploy: Deploy, one: Failing) -> Link:
    if deploy.outcome in _GOOD:
        return Link(0.92, f"Its {deploy.kind} found it healthy.")
    return Link(1.05 if deploy.outcome in _BAD else 1)


def _is_cured(deploy: Deploy, one: Failing) -> bool:
    back, failure = deploy.rolled_back, one.failure
    if back is None or failure.ended is None or failure.began > back or deploy.outcome == "rollback_failed":
        return False
    # The rollback's command may run for a while after traffic has moved.
    return failure.ended >= back - _ROLLS_BACK_WITHIN_S and not _outlasts(deploy, one)


def _outlasts(deploy: Deploy, one: Failing) -> bool:
    assert deploy.rolled_back is not None
    settled = deploy.finished or deploy.rolled_back + _ROLLS_BACK_WITHIN_S
    is_verified_bad = deploy.outcome == "rollback_failed" and one.failure.ended is None
    return is_verified_bad or one.failure.last_bad > max(settled, deploy.rolled_back) + SLACK_S


def _rollback(deploy: Deploy, one: Failing) -> Link:
    if deploy.rolled_back is None:
        return Link(1)
    if one.worked_after(deploy.rolled_back) > SLACK_S:
        return Link(0.1, "It had been rolled back before the failure began.")
    if _outlasts(deploy, one):
        return Link(0.3, "The failure outlasted its rollback. Unless it changed data or settings, it is not the cause.")
    return Link(1)
