"""The failure path: structural origin, propagation, proximate trigger and recovery."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import inf

from pitbird.analysis.course import course_of
from pitbird.analysis.design import DesignFinding
from pitbird.analysis.findings import Class, Confidence, Finding, Statement, weakest
from pitbird.analysis.timeline import Timeline
from pitbird.analysis.times import lasting

_HIDING = ("no_page", "no_feedback", "unwatched_controller")


@dataclass(frozen=True, slots=True)
class FailurePath:
    origin: Statement | None
    propagation: list[Statement]
    proximate_trigger: Statement | None
    recovery: Statement | None


def failure_path(timeline: Timeline, findings: Mapping[str, Finding], design: Sequence[DesignFinding]) -> FailurePath:
    faults = sorted((name for name in findings if findings[name].is_fault), key=lambda name: findings[name].failed_at)
    if not faults:
        course = course_of(timeline, findings, None)
        return FailurePath(None, [], course.trigger(), course.recovery())
    origin = _first_cause(faults, timeline, findings)
    others = [name for name in faults if name != origin]
    propagation = [
        *_blindness(origin, timeline, findings[origin]),
        *(step for name in (origin, *others) for step in _let_through(name, timeline, findings[name], design)),
        *(_consequence(name, timeline, findings) for name in others),
    ]
    course = course_of(timeline, findings, origin)
    return FailurePath(
        _origin(origin, timeline, findings), list(dict.fromkeys(propagation)), course.trigger(), course.recovery()
    )


def _first_cause(faults: Sequence[str], timeline: Timeline, findings: Mapping[str, Finding]) -> str:
    """The earliest fault, or the channel that explains it.

    A page is the net under an action. If one crossing called for both and neither came, the action failed first, even
    where it had longer to come.
    """
    description, first = timeline.description, faults[0]
    if first in description.feedback and description.feedback[first].limit and findings[first].is_absence:
        actions = (name for name in faults if name in description.actions and findings[name].is_absence)
        first = next((name for name in actions if findings[name].since == findings[first].since), first)
    return _faulty_feedback(first, timeline, findings) or first


def _faulty_feedback(name: str, timeline: Timeline, findings: Mapping[str, Finding]) -> str | None:
    """The channel that explains an action's fault. One with no `when` is timed from its page, so none does."""
    action, fault = timeline.description.actions.get(name), findings[name]
    if action is None or action.when is None:
        return None
    channels = timeline.description.channels_for(action)
    was_told = any(one.tells_of(action.when) and findings[key].class_ is Class.CORRECT for key, one in channels.items())
    for channel in channels:
        upstream = findings[channel]
        if fault.is_absence:
            explains = not was_told and (upstream.is_absence or upstream.class_ is Class.WRONG)
        else:  # Silence does not explain an action that came and should not have.
            explains = upstream.is_fault and not upstream.is_absence
        if explains and upstream.since <= fault.failed_at and upstream.until >= fault.since:
            return channel
    return None


def _fault(name: str, timeline: Timeline, finding: Finding) -> str:
    fault = f"{timeline.description.label(name)} was {finding.class_}"
    return f"{fault}, after {lasting(finding.delay)}" if finding.delay else fault


def _origin(name: str, timeline: Timeline, findings: Mapping[str, Finding]) -> Statement:
    """That nothing went wrong before it is a premise, unless the record is complete and leaves no doubt."""
    finding, description = findings[name], timeline.description
    doubts = [other for other in findings.values() if other.class_ is Class.UNKNOWN and other.since < finding.failed_at]
    is_first = Confidence.VERIFIED if description.complete and not doubts else Confidence.INFERRED
    text = f"{_fault(name, timeline, finding)}. No other fault in the record explains it."
    action = description.actions.get(name)
    if action and any(findings[channel].class_ is Class.UNKNOWN for channel in description.channels_for(action)):
        text += " Whether the cause lay in the controller or in its feedback is open."
    return Statement(name, text, weakest([finding.confidence, is_first]))


def _blindness(name: str, timeline: Timeline, fault: Finding) -> Iterator[Statement]:
    if (channel := timeline.description.feedback.get(name)) and fault.is_absence:
        is_open = fault.class_ is Class.MISSING and fault.until == timeline.end
        text = (
            f"From {timeline.time(fault.since)} {'on' if is_open else f'to {timeline.time(fault.until)}'}, "
            f"{timeline.description.name_of(channel.to)} heard nothing through {name}."
        )
        yield Statement(name, text, fault.confidence)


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
        elif weakness.kind in _HIDING and weakness.ids[0] in (name, action.by):
            yield Statement(weakness.ids[0], weakness.text, confidence)


def _consequence(name: str, timeline: Timeline, findings: Mapping[str, Finding]) -> Statement:
    finding = findings[name]
    if channel := _faulty_feedback(name, timeline, findings):
        confidence = weakest([finding.confidence, findings[channel].confidence, Confidence.INFERRED])
        cause = "for want of" if findings[channel].is_absence else "misled by"
        return Statement(name, f"{_fault(name, timeline, finding)}, {cause} {channel}.", confidence)
    return Statement(name, f"Also, {_fault(name, timeline, finding)}.", finding.confidence)
