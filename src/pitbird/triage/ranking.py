"""Ranks an incident's causes: a pure function of the facts."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

from pitbird.triage import changes, citing, deploys, faults, hosts
from pitbird.triage.facts import Facts
from pitbird.triage.phases import SYMPTOMS
from pitbird.triage.scene import Failing, Scene, Suspicion
from pitbird.triage.views import Cause, Confidence, Evidence, Report
from pitbird.triage.views import CauseKind as Kind
from pitbird.units import joined

_SOURCES = (
    changes.by_edit,
    deploys.by_deploy,
    changes.by_maintenance,
    faults.by_dependency,
    faults.by_location,
    hosts.by_shared_host,
    hosts.by_everything_failing,
    faults.by_alarm,
    faults.by_metric,
    faults.by_phase,
)
_WHYS = (Kind.DEPLOY, Kind.MAINTENANCE, Kind.METRIC)
# No dependency can be behind these.
_ROOTS = (Kind.CERTIFICATE, Kind.DNS, Kind.TLS, Kind.LOCATION, Kind.OWN_NETWORK, Kind.CONFIG_CHANGE)
_RULED_OUT_BELOW, _CONVINCING, _MOST_CAUSES, _MOST_MONITORS = 0.2, 0.58, 8, 20


def rank(facts: Facts) -> Report:
    scene = Scene(facts)
    found = [one for source in _SOURCES for one in source(scene)]
    scored = [(_score(scene, _behind_its_cause(one, found)), one) for one in found if not _is_said(one, found)]
    best: dict[tuple[str, str, str], tuple[float, Suspicion]] = {}
    for score, one in sorted(scored, key=lambda pair: -pair[0]):
        best.setdefault((one.kind, one.subject.kind, one.subject.id), (score, one))
    likely = [pair for pair in best.values() if pair[0] >= _RULED_OUT_BELOW][:_MOST_CAUSES]
    unlikely = [pair for pair in best.values() if pair[0] < _RULED_OUT_BELOW and pair[1].doubts][:_MOST_CAUSES]
    cited = [each for _, one in likely + unlikely for each in one.evidence]
    causes = [_cause(score, one, is_first=one is likely[0][1]) for score, one in likely]
    is_thin = not causes or causes[0].confidence == "low" or causes[0].kind in SYMPTOMS
    return Report(
        incident=facts.incident,
        at=facts.now,
        summary=_summary(causes, is_thin),
        is_thin=is_thin,
        causes=causes,
        ruled_out=[_cause(score, one, is_first=False) for score, one in unlikely],
        gaps=[*facts.gaps, *_gaps(scene, causes)],
        evidence=list({one.id: one for one in (citing.of_incident(facts), *cited, *_background(scene))}.values()),
    )


def _is_said(one: Suspicion, found: list[Suspicion]) -> bool:
    """How a dependency or a shared host fails is a part of that cause, and no rival to it."""
    return one.kind in SYMPTOMS and any(
        (each.kind is Kind.DEPENDENCY and each.explains == one.explains)
        or (each.kind is Kind.SHARED_HOST and each.explains >= one.explains)
        for each in found
        if each.strength > one.strength
    )


def _behind_its_cause(one: Suspicion, found: list[Suspicion]) -> Suspicion:
    """Why a dependency fails says more than that it does."""
    if one.kind is not Kind.DEPENDENCY:
        return one
    whys = (each.strength for each in found if each.kind in _WHYS and each.explains >= one.explains)
    strongest = max(whys, default=0.0)
    return replace(one, strength=min(one.strength, strongest - 0.01)) if strongest > _CONVINCING else one


def _score(scene: Scene, suspicion: Suspicion) -> float:
    """A cause should account for all of the incident, and above all for what failed first."""
    if not scene.gist:
        return suspicion.strength
    share = sum(one.monitor.id in suspicion.explains for one in scene.gist)
    is_first = not scene.first.isdisjoint(suspicion.explains)
    return suspicion.strength * (0.6 + 0.4 * share / len(scene.gist)) * (1 if is_first else 0.5)


def _cause(score: float, suspicion: Suspicion, *, is_first: bool) -> Cause:
    confidence: Confidence = "high" if is_first and score >= 0.74 else "medium" if score >= 0.5 else "low"
    return Cause(
        kind=suspicion.kind,
        subject=suspicion.subject,
        summary=suspicion.summary,
        doubts=suspicion.doubts,
        score=round(min(score, 1), 2),
        confidence=confidence,
        explains=sorted(suspicion.explains),
        evidence=list(dict.fromkeys(one.id for one in suspicion.evidence)),
    )


def _summary(causes: list[Cause], is_thin: bool) -> str:
    if not causes:
        return "The evidence is too thin to name a cause."
    if causes[0].kind in SYMPTOMS:
        return f"{causes[0].summary} The evidence is thin: nothing on record says why."
    return f"{causes[0].summary} The evidence for that is thin." if is_thin else causes[0].summary


def _background(scene: Scene) -> Iterator[Evidence]:
    """What no cause rests on, but a reader or a question may need."""
    for one in scene.suspects[:_MOST_MONITORS]:
        yield one.evidence
        yield from (citing.of_service(scene.facts.services[id]) for id in one.monitor.services[:3])
        if one.monitor.failing_at:
            yield citing.of_locations(one.monitor)
        if one.failure.timings:
            yield citing.of_timings(one.monitor, one.failure)
        if one.failure.earlier:
            yield citing.of_recurrence(one.monitor, one.failure)
    began = min((one.failure.began for one in scene.alerted), default=0.0)
    for id in _needed(scene, scene.alerted)[:_MOST_MONITORS]:
        if not (needed := scene.facts.monitors[id]).failure and (needed.works_at or 0) > began:
            yield citing.of_working(needed)
    yield from (citing.of_signal(signal, scene.facts.incident) for signal in scene.facts.signals)


def _needed(scene: Scene, some: list[Failing]) -> list[str]:
    return list(dict.fromkeys(chain.from_iterable(scene.upstream[one.monitor.id] for one in some)))


def _gaps(scene: Scene, causes: list[Cause]) -> Iterator[str]:
    facts = scene.facts
    if not scene.alerted:
        return
    settled = {id for one in causes if one.kind in _ROOTS and one.confidence == "high" for id in one.explains}
    in_doubt = [one for one in scene.alerted if one.passed_on > 0.5 and one.monitor.id not in settled]
    began, needed = scene.alerted[0].failure.began, [facts.monitors[id] for id in _needed(scene, in_doubt)]
    if unseen := [one.name for one in needed if not one.failure and (one.works_at or 0) < began]:
        yield f"There is no result of {joined(unseen)} since the failure began, so the cause may lie there."
    if not needed and in_doubt and in_doubt[0].phase in SYMPTOMS:
        yield "No dependency is declared for what fails. Name any with `depends_on`."
    if not facts.deploys:
        yield "No deploy was reported around then. pitbird knows only of those that a canary or a guard reports."
