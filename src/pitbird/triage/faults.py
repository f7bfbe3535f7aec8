"""Suspicions from how and where checks fail."""

from collections import defaultdict
from collections.abc import Iterator

from pitbird.reasons import Reason
from pitbird.triage import citing
from pitbird.triage.manners import manner_of, manners_of
from pitbird.triage.phases import SYMPTOMS
from pitbird.triage.scene import Failing, Scene, Suspicion, fading
from pitbird.triage.views import Blamed
from pitbird.triage.views import CauseKind as Kind
from pitbird.units import joined

PITBIRD = Blamed(kind="server", id="pitbird", name="pitbird")

# A phase that names its own cause outweighs a deploy that came just before. The others are only symptoms.
_PHASES = {
    Kind.CERTIFICATE: (0.9, "{name} {how}."),
    Kind.DNS: (0.9, "The name {name} does not resolve as it should."),
    Kind.OWN_NETWORK: (0.9, "{name}'s own network, resolver or proxy is failing. That says nothing of the targets."),
    Kind.CANNOT_CHECK: (0.8, "pitbird cannot run the check of {name}. {meaning}. That says nothing of the target."),
    Kind.CREDENTIALS: (0.8, "{name} {how}."),
    Kind.TLS: (0.77, "The TLS handshake with {name} fails."),
    Kind.DRIFT: (0.7, "A page of {name} has changed, and its flow expects it as it was."),
    Kind.MISSED_HEARTBEAT: (0.7, "The job behind {name} {how}."),
    Kind.JOB_FAILED: (0.7, "The job behind {name} {how}."),
    Kind.CONNECT: (0.55, "{name} {how}."),
    Kind.SLOWNESS: (0.55, "{name} {how}."),
    Kind.APPLICATION: (0.5, "{name} {how}."),
}
_DEPENDENCY = 0.75
_OF_A_HOST = (Kind.CERTIFICATE, Kind.DNS, Kind.TLS, Kind.CONNECT)
_ALARMS = {
    "server": (Kind.OWN_NETWORK, 0.95, "pitbird's own network is down. That says nothing of the targets."),
    "location": (Kind.LOCATION, 0.9, "The agents of the location {} have gone silent."),
    "job": (Kind.JOB_FAILED, 0.5, "The job {} failed."),
    "deployment": (Kind.DEPLOY, 0.6, "The guard of {} stopped reporting, so its release is unwatched."),
}
_MOST_CITED = 6
_METRIC_LAG_S, _METRIC_FADES_S = 75.0, 1800.0


def by_phase(scene: Scene) -> Iterator[Suspicion]:
    groups: dict[tuple[Kind, str, str], tuple[Blamed, list[Failing]]] = {}
    for one in (one for one in scene.suspects if one.phase in _PHASES):
        phase = Kind.DNS if _is_one_name_only(scene, one) else one.phase
        subject = _subject(scene, one, phase)
        groups.setdefault((phase, subject.kind, subject.id), (subject, []))[1].append(one)
    for (phase, _, _), (subject, group) in groups.items():
        strength, explains = _PHASES[phase][0], scene.with_dependents(group)
        if phase not in SYMPTOMS and len(explains) > len(group):
            strength = max(strength, _DEPENDENCY + 0.01)  # Why a dependency fails says more than that it does.
        fault, doubts = max(map(scene.own_fault, group)), []
        if fault < 0.65:
            doubts.append("Something that it depends on fails too, and may be why.")
        if all(one.is_local for one in group):
            fault *= 0.5
            doubts.append("It works from other locations.")
        if any(one.phase is not phase for one in group):
            fault *= 0.7
            doubts.append("pitbird's resolver gave no answer for it. Other names resolve, but the fault may be ours.")
        evidence = [one.evidence for one in group[:_MOST_CITED]]
        yield Suspicion(phase, subject, strength * fault, _said(phase, subject, group), explains, evidence, doubts)


def by_dependency(scene: Scene) -> Iterator[Suspicion]:
    """One for each service or monitor that is needed. The deepest is strongest, since nothing accounts for it."""
    best: dict[tuple[str, str], Suspicion] = {}
    for needed in scene.suspects:
        id, subject = needed.monitor.id, scene.owner_of(needed.monitor)
        users = [one for one in scene.failing.values() if id in scene.links[one.monitor.id]]
        if not users:
            continue
        links = {one.monitor.id: scene.links[one.monitor.id][id] for one in users}
        fit, doubt = max(links.values(), key=lambda link: link.fit)
        users = [one for one in users if links[one.monitor.id].fit >= min(fit, 0.5)]
        fault, doubts = scene.own_fault(needed), [doubt] if doubt else []
        if fault < 0.65:
            doubts.append("Something that it depends on fails too, and may be why.")
        evidence = [needed.evidence]
        if needed.is_local:
            fault *= 0.8 if needed.is_mostly_failing else 0.5
            doubts.append(f"It fails only from {joined(needed.monitor.failing_at)}.")
            evidence.append(citing.of_locations(needed.monitor))
        for one in users[: _MOST_CITED // 2]:
            evidence += [one.evidence, citing.of_dependency(one.monitor, needed.monitor, scene.facts.services)]
        summary = f"{subject.name} {manner_of(needed)}, and is needed by {joined([one.monitor.name for one in users])}."
        explains = scene.with_dependents([needed])
        found = Suspicion(Kind.DEPENDENCY, subject, _DEPENDENCY * fit * fault, summary, explains, evidence, doubts)
        key = (subject.kind, subject.id)
        best[key] = max(best.get(key, found), found, key=lambda each: each.strength)
    yield from best.values()


def by_location(scene: Scene) -> Iterator[Suspicion]:
    groups: dict[str, list[Failing]] = defaultdict(list)
    for one in scene.failing.values():
        for location in one.monitor.failing_at if one.is_local else ():
            groups[location].append(one)
    for location, group in groups.items():
        if not any(one in scene.suspects for one in group):
            continue
        doubts = ["More locations fail than work."] if all(one.is_mostly_failing for one in group) else []
        if not any(one.monitor.working_at for one in group):
            doubts.append("No other location has checked since the failure began.")
        summary = f"Checks fail from {location}, and pass from elsewhere."
        evidence = [each for one in group[:3] for each in (citing.of_locations(one.monitor), one.evidence)]
        subject, explains = Blamed(kind="location", id=location, name=location), scene.with_dependents(group)
        yield Suspicion(Kind.LOCATION, subject, 0.5 if doubts else 0.85, summary, explains, evidence, doubts)


def by_alarm(scene: Scene) -> Iterator[Suspicion]:
    for alarm in (alarm for alarm in scene.facts.alarms if alarm.subject_kind in _ALARMS):
        kind, strength, words = _ALARMS[alarm.subject_kind]
        about = {"kind": alarm.subject_kind, "id": alarm.subject_id, "name": alarm.name}
        subject = PITBIRD if kind is Kind.OWN_NETWORK else Blamed.model_validate(about)
        blind = {one.monitor.id for one in scene.alerted if one.phase in (Kind.OWN_NETWORK, Kind.CANNOT_CHECK)}
        explains = blind if kind in (Kind.OWN_NETWORK, Kind.LOCATION) else set()
        yield Suspicion(kind, subject, strength, words.format(alarm.name), explains, [citing.of_alarm(alarm)])


def by_metric(scene: Scene) -> Iterator[Suspicion]:
    for signal in scene.facts.signals:
        if signal.since is None:
            continue
        concerned = [one for one in scene.suspects if set(one.monitor.services) & set(signal.services)]
        concerned = concerned or scene.suspects
        strength, doubts = 0.68, []
        if not signal.limit:
            strength, doubts = 0.4, ["Its query has no limit, so the shift may be harmless, or an effect."]
        if first := next(iter(concerned), None):
            if signal.since > first.failure.began + _METRIC_LAG_S:
                strength, doubts = 0.1, ["It moved only after the failure had begun."]
            strength *= fading(first.worked_after(signal.since), _METRIC_FADES_S)
        name, cited = f"{signal.connector}/{signal.query}", citing.of_signal(signal, scene.facts.incident)
        subject, evidence = Blamed(kind="query", id=name, name=name), [cited, *(one.evidence for one in concerned[:1])]
        yield Suspicion(Kind.METRIC, subject, strength, cited.text, scene.with_dependents(concerned), evidence, doubts)


def _said(phase: Kind, subject: Blamed, group: list[Failing]) -> str:
    first = group[0]
    how, meaning = joined(manners_of(group)), first.failure.reason.meaning
    words = _PHASES[phase][1].format(name=subject.name, how=how, meaning=meaning)
    # Only a flow's message is sure to hold no words of the page.
    is_told = phase is Kind.DRIFT and first.monitor.type == "flow"
    return f"{words} {first.monitor.name}: {first.failure.message.rstrip('.')}." if is_told else words


def _subject(scene: Scene, one: Failing, phase: Kind) -> Blamed:
    address = one.monitor.address
    if phase is Kind.OWN_NETWORK:
        return PITBIRD
    if address and phase in _OF_A_HOST:
        host = address.host if phase is Kind.DNS else address.endpoint
        return Blamed(kind="host", id=host, name=host)
    return scene.owner_of(one.monitor)


def _is_one_name_only(scene: Scene, one: Failing) -> bool:
    """A zone whose servers fail looks like a failing resolver, except that other names still resolve."""
    if one.failure.reason is not Reason.RESOLVER or not one.monitor.address:
        return False
    working = (each for each in scene.facts.monitors.values() if (each.works_at or 0) > one.failure.began)
    names = {each.address.host for each in working if each.address and not each.failure}
    return any("." in name and name.rpartition(".")[2].isalpha() for name in names - {one.monitor.address.host})
