"""What is still open, and where to look."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from pitbird.analysis.findings import Class, Confidence, Finding
from pitbird.analysis.path import FailurePath
from pitbird.analysis.timeline import Timeline

_AFTERMATH_S = 900
_WHY = {
    Class.LATE: "Why was {} late?",
    Class.EARLY: "What set off {} before its condition held?",
    Class.MISSING: "Why did {} not come?",
    Class.WRONG: "Why did {} go wrong?",
}


@dataclass(frozen=True, slots=True)
class Question:
    text: str
    logs: list[str]
    since: str
    until: str


def open_questions(timeline: Timeline, findings: Mapping[str, Finding], path: FailurePath) -> list[Question]:
    """The most useful first: the origin's cause, then other faults, then gaps in the record."""
    origin = path.origin.id if path.origin else None
    doubtful = (name for name, finding in findings.items() if finding.class_ is not Class.CORRECT)
    names = sorted(doubtful, key=lambda name: (name != origin, not findings[name].is_fault))
    questions = [_about(name, timeline, findings) for name in names]
    if path.recovery and path.recovery.confidence is Confidence.UNKNOWN:
        since, until = timeline.clock.full(timeline.end), timeline.clock.full(timeline.end + _AFTERMATH_S)
        logs = [f"the metrics of {timeline.description.process}"]
        questions.append(Question("Did the process recover, and when?", logs, since, until))
    return questions


def _about(name: str, timeline: Timeline, findings: Mapping[str, Finding]) -> Question:
    finding, description = findings[name], timeline.description
    action = description.actions.get(name)
    if finding.is_fault:
        text = _WHY[finding.class_].format(name)
    else:
        text = f"Was {name} due, and what came of it?" if action else f"When did {name} deliver, and what?"
    unsure = (
        [key for key in description.channels_for(action) if findings[key].class_ is Class.UNKNOWN] if action else []
    )
    if action and unsure and finding.is_absence:
        who = description.name_of(action.by)
        text += f" Did {' or '.join(unsure)} not deliver, or did {who} get the readings and not act?"
    # Rounded outwards, since a time is spelled in whole seconds.
    since, until = finding.since // 1, -(-max(finding.until, finding.since + 1) // 1)
    return Question(text, list(_logs(name, timeline)), timeline.clock.full(since), timeline.clock.full(until))


def _logs(name: str, timeline: Timeline) -> Iterator[str]:
    description = timeline.description
    if action := description.actions.get(name):
        is_human = description.controllers[action.by].kind == "human"
        yield f"the {'notes and commands' if is_human else 'decision log'} of {description.name_of(action.by)}"
    for key, channel in (description.channels_for(action) if action else {name: description.feedback[name]}).items():
        yield f"the delivery log of {key}" + (f" ({channel.via})" if channel.via else "")
    if threshold := description.threshold_of(name):
        yield f"the history of {threshold.signal}"
