"""The failure path: structural origin, propagation, proximate trigger and recovery."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import inf

from pitbird.analysis.design import DesignFinding
from pitbird.analysis.findings import Class, Confidence, Finding, Statement, weakest
from pitbird.analysis.timeline import Episode, Happening, Timeline, sentence
from pitbird.analysis.times import lasting


@dataclass(frozen=True, slots=True)
class FailurePath:
    origin: Statement | None
    propagation: list[Statement]
    proximate_trigger: Statement | None
    recovery: Statement | None


def failure_path(timeline: Timeline, findings: Mapping[str, Finding], design: Sequence[DesignFinding]) -> FailurePath:
    faults = _faults_in_order(timeline, findings)
    crossings = _crossings(timeline)
    remedies = _remedies(timeline, crossings[0][1].start.at if crossings else timeline.start)
    propagation = [step for name in faults for step in _let_through(name, timeline, findings[name], design)]
    propagation += [_consequence(name, timeline, findings) for name in faults[1:]]
    return FailurePath(
        _origin(faults[0], timeline, findings) if faults else None,
        list(dict.fromkeys([*_blindness(faults[:1], timeline, findings), *propagation])),
        _trigger(crossings, remedies, timeline),
        _recovery(crossings, remedies, timeline),
    )


def _faults_in_order(timeline: Timeline, findings: Mapping[str, Finding]) -> list[str]:
    """The earliest comes first, unless a channel that it depended on was at fault meanwhile."""
    faults = sorted((name for name in findings if findings[name].is_fault), key=lambda name: findings[name].failed_at)
    if faults and (upstream := _faulty_feedback(faults[0], timeline, findings)):
        faults.insert(0, faults.pop(faults.index(upstream)))
    return faults


def _faulty_feedback(name: str, timeline: Timeline, findings: Mapping[str, Finding]) -> str | None:
    action, fault = timeline.description.actions.get(name), findings[name]
    for channel in timeline.description.channels_for(action) if action else ():
        upstream = findings[channel]
        # A silent channel explains an action that did not come, but not one that came and should not have.
        explains = upstream.is_fault and (fault.is_absence or not upstream.is_absence)
        if explains and upstream.since <= fault.failed_at and upstream.until >= fault.since:
            return channel
    return None


def _label(name: str, timeline: Timeline) -> str:
    description = timeline.description
    if action := description.actions.get(name):
        return f"{name} ({action.does} by {description.name_of(action.by)})"
    channel = description.feedback[name]
    return f"{name} ({channel.signal} to {description.name_of(channel.to)})"


def _fault(name: str, timeline: Timeline, finding: Finding) -> str:
    fault = f"{_label(name, timeline)} was {finding.class_}"
    return f"{fault}, after {lasting(finding.delay)}" if finding.delay else fault


def _origin(name: str, timeline: Timeline, findings: Mapping[str, Finding]) -> Statement:
    """That nothing went wrong before it is a premise, unless the record is complete and leaves no doubt."""
    finding, description = findings[name], timeline.description
    doubts = [other for other in findings.values() if other.class_ is Class.UNKNOWN and other.since < finding.failed_at]
    is_first = Confidence.VERIFIED if description.complete and not doubts else Confidence.INFERRED
    text = f"{_fault(name, timeline, finding)}. It is the first fault that the record shows."
    action = description.actions.get(name)
    if action and any(findings[channel].class_ is Class.UNKNOWN for channel in description.channels_for(action)):
        text += " Whether the cause lay in the controller or in its feedback is open."
    return Statement(name, text, weakest([finding.confidence, is_first]))


def _blindness(names: Sequence[str], timeline: Timeline, findings: Mapping[str, Finding]) -> Iterator[Statement]:
    for name in names:
        finding, channel = findings[name], timeline.description.feedback.get(name)
        if channel and finding.is_absence:
            until = "on" if finding.until == timeline.end else f"to {timeline.time(finding.until)}"
            text = (
                f"From {timeline.time(finding.since)} {until}, "
                f"{timeline.description.name_of(channel.to)} heard nothing through {name}."
            )
            yield Statement(name, text, finding.confidence)


def _let_through(name: str, timeline: Timeline, fault: Finding, design: Sequence[DesignFinding]) -> Iterator[Statement]:
    """The weaknesses of the design that let an action's absence go unnoticed."""
    action = timeline.description.actions.get(name)
    if action is None or not fault.is_absence:
        return
    for weakness in design:
        confidence = weakest([fault.confidence, weakness.confidence])
        if weakness.kind == "unwatched_band" and weakness.ids[0] == name:
            page = weakness.ids[1]
            reached = (one.start.at for one in timeline.episodes(page) if one.over_at > fault.since)
            if (until := min(next(reached, inf), fault.until)) > fault.since:
                limit = timeline.description.feedback[page].limit
                text = (
                    f"For {lasting(until - fault.since)}, from {timeline.time(fault.since)} to {timeline.time(until)}, "
                    f"the trouble stayed short of {limit}, so {page} had nobody to page."
                )
                yield Statement(page, text, weakest([confidence, Confidence.INFERRED]))
        elif weakness.kind in ("no_page", "no_feedback", "unwatched_controller") and weakness.ids[0] in (
            name,
            action.by,
        ):
            yield Statement(weakness.ids[0], weakness.text, confidence)


def _consequence(name: str, timeline: Timeline, findings: Mapping[str, Finding]) -> Statement:
    finding = findings[name]
    if channel := _faulty_feedback(name, timeline, findings):
        confidence = weakest([finding.confidence, findings[channel].confidence, Confidence.INFERRED])
        return Statement(name, f"{_fault(name, timeline, finding)}, for want of {channel}.", confidence)
    return Statement(name, f"{_fault(name, timeline, finding)} too.", finding.confidence)


def _crossings(timeline: Timeline) -> list[tuple[str, Episode]]:
    """Of the conditions that concern the process."""
    description = timeline.description
    elements = [*(name for name, action in description.actions.items() if action.to is None), *description.feedback]
    found = [(name, episode) for name in elements for episode in timeline.episodes(name)]
    return sorted(found, key=lambda pair: pair[1].start.at)


def _remedies(timeline: Timeline, since: float) -> list[Happening]:
    names = (name for name, action in timeline.description.actions.items() if action.to is None)
    found = (one for name in names for one in timeline.happenings("action", name) if one.is_ok and one.at >= since)
    return sorted(found, key=lambda happening: happening.at)


def _trigger(
    crossings: Sequence[tuple[str, Episode]], remedies: Sequence[Happening], timeline: Timeline
) -> Statement | None:
    """The last limit to be crossed before anybody acted."""
    if not crossings:
        return None
    acted_at = remedies[0].at if remedies else inf
    read = [pair for pair in crossings if pair[1].start.at <= acted_at and not pair[1].start.is_lasting]
    name, episode = max(read, key=lambda pair: pair[1].start.at, default=crossings[0])
    first = crossings[0][1].start
    began = f" The trouble had begun earlier: {first.text}." if first.at < episode.start.at else ""
    text = f"{sentence(episode.start.text)} That called for {_label(name, timeline)}.{began}"
    return Statement(name, text, Confidence.VERIFIED)


def _recovery(
    crossings: Sequence[tuple[str, Episode]], remedies: Sequence[Happening], timeline: Timeline
) -> Statement | None:
    if not crossings and not remedies:
        return None
    firsts = {str(one.event.action): one for one in reversed(remedies)}
    done = [f"{_label(name, timeline)} at {timeline.time(one.at)}" for name, one in reversed(firsts.items())]
    text = f"{'; '.join(done)}." if done else "No action took effect."
    if len(done) > 1:
        text += " The record does not show which of them counted."
    outcome, confidence = _outcome(crossings, timeline, remedies[0].at if remedies else -inf)
    return Statement(remedies[0].event.action if remedies else None, f"{text} {outcome}", confidence)


def _outcome(crossings: Sequence[tuple[str, Episode]], timeline: Timeline, acted_at: float) -> tuple[str, Confidence]:
    """By the last word on each condition that an action depends on or, if none was crossed, on all of them."""
    crossed = dict.fromkeys(name for name, _ in crossings)
    actions = [name for name, action in timeline.description.actions.items() if action.when and action.to is None]
    names = [name for name in crossed if name in actions] or [*actions, *crossed]
    last_words = [seen[-1] for name in names if (seen := timeline.observations(name))]
    if bad := [word for word in last_words if word.holds and word.at > acted_at > -inf]:
        return f"It had not recovered: {bad[0].text}.", Confidence.VERIFIED
    if last_words and all(word.holds is False and word.at >= acted_at for word in last_words):
        return (
            f"Nothing called for action any more: {max(last_words, key=lambda word: word.at).text}.",
            Confidence.VERIFIED,
        )
    return "Nothing shows whether the process recovered.", Confidence.UNKNOWN
