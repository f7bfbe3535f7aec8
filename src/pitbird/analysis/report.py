"""The whole analysis of a description, and its form as JSON."""

from dataclasses import asdict, dataclass
from typing import Any

from pitbird.analysis.actions import classify_action
from pitbird.analysis.channels import classify_channel
from pitbird.analysis.description import Description, Threshold
from pitbird.analysis.design import DesignFinding, design_findings
from pitbird.analysis.findings import Class, Confidence, Finding
from pitbird.analysis.path import FailurePath, failure_path
from pitbird.analysis.questions import Question, open_questions
from pitbird.analysis.timeline import Timeline

NOTE = "This is a structural analysis for the responsible engineer to confirm, not a certified root cause."

_NO_EVENTS = Finding(Class.UNKNOWN, "There are no events.", 0, 0)


@dataclass(frozen=True, slots=True)
class Analysis:
    description: Description
    period: tuple[str, str] | None
    """The record's first and last moment. None if there are no events."""
    findings: dict[str, Finding]
    design: list[DesignFinding]
    path: FailurePath
    questions: list[Question]

    def claims(self, confidence: Confidence) -> list[str]:
        """Everything that is known with this confidence, in a line each."""
        claims = [
            f"The class of {name}." if finding.class_ is Class.UNKNOWN else f"{name} is {finding.class_}."
            for name, finding in self.findings.items()
            if finding.confidence is confidence
        ]
        claims += [
            f"The design finding {finding.kind} ({', '.join(finding.ids)})."
            for finding in self.design
            if finding.confidence is confidence
        ]
        if (origin := self.path.origin) and origin.confidence is confidence:
            claims.append(f"{origin.id} is the origin.")
        if confidence is Confidence.INFERRED:
            assumed = (name for name, one in self.description.controllers.items() if one.authority is None)
            claims += [f"The authority of {self.description.name_of(name)}, from its actions." for name in assumed]
        if confidence is Confidence.UNKNOWN:
            claims += [f"Why {name} was {one.class_}." for name, one in self.findings.items() if one.is_fault]
            if self.path.recovery and self.path.recovery.confidence is confidence:
                claims.append("Whether the process recovered.")
        return claims


def analyze(description: Description) -> Analysis:
    design = design_findings(description)
    if not description.events:
        findings = dict.fromkeys([*description.actions, *description.feedback], _NO_EVENTS)
        return Analysis(description, None, findings, design, FailurePath(None, [], None, None), [])
    timeline = Timeline(description)
    findings = {name: classify_action(name, timeline) for name in description.actions}
    findings |= {name: classify_channel(name, timeline) for name in description.feedback}
    path = failure_path(timeline, findings, design)
    period = timeline.clock.full(timeline.start), timeline.clock.full(timeline.end)
    return Analysis(description, period, findings, design, path, open_questions(timeline, findings, path))


def as_json(analysis: Analysis) -> dict[str, Any]:
    questions = [
        {"question": question.text, "logs": question.logs, "from": question.since, "to": question.until}
        for question in analysis.questions
    ]
    summary: dict[str, Any] = {confidence.lower(): analysis.claims(confidence) for confidence in Confidence}
    return {
        "map": _map(analysis.description),
        "classifications": [
            {
                "id": name,
                "kind": "action" if name in analysis.description.actions else "feedback",
                "class": finding.class_,
                "confidence": finding.confidence,
                "evidence": finding.evidence,
                "assumptions": finding.assumptions,
                "delay_s": finding.delay and round(finding.delay, 3),
            }
            for name, finding in analysis.findings.items()
        ],
        "design_findings": [asdict(finding) for finding in analysis.design],
        "failure_path": asdict(analysis.path),
        "confidence_summary": summary
        | {"next_question": next(iter(questions), None), "other_questions": questions[1:]},
        "note": NOTE,
    }


def _map(description: Description) -> dict[str, Any]:
    return {
        "process": description.process,
        "controllers": [
            {
                "id": name,
                "name": description.name_of(name),
                "kind": controller.kind,
                "authority": description.authority_of(name),
                "authority_basis": "assumed" if controller.authority is None else "stated",
                "watches": controller.watches,
            }
            for name, controller in description.controllers.items()
        ],
        "actions": [
            {"id": name, "by": one.by, "does": one.does, "to": one.to, "when": one.when and _threshold(one.when)}
            for name, one in description.actions.items()
        ],
        "feedback": [
            {"id": name, **_threshold(one), "to": one.to, "every_s": one.every, "via": one.via}
            for name, one in description.feedback.items()
        ],
        "coordination": description.coordination,
    }


def _threshold(threshold: Threshold) -> dict[str, str]:
    return {"signal": threshold.signal} | ({threshold.side: str(threshold.limit)} if threshold.limit else {})
