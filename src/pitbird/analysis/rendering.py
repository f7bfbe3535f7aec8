"""An analysis for people, as text or as Markdown. Both have the same sections."""

from collections.abc import Iterator
from dataclasses import dataclass
from textwrap import fill

from pitbird.analysis.description import Description
from pitbird.analysis.diagram import mermaid
from pitbird.analysis.findings import Confidence, Statement
from pitbird.analysis.report import NOTE, Analysis
from pitbird.reports.markdown import escape
from pitbird.units import format_duration

_WIDTH = 110


@dataclass(frozen=True, slots=True)
class Entry:
    label: str
    text: str = ""
    details: tuple[str, ...] = ()


def as_text(analysis: Analysis) -> str:
    lines = [_title(analysis)]
    for heading, entries in sections_of(analysis).items():
        lines += ["", heading]
        for entry in entries:
            lines.append(_wrapped(f"{entry.label}: {entry.text}" if entry.text else entry.label, 2))
            lines += [_wrapped(detail, 6) for detail in entry.details]
    return "\n".join([*lines, "", NOTE])


def as_markdown(analysis: Analysis) -> str:
    blocks = [f"# {escape(_title(analysis))}", f"```mermaid\n{mermaid(analysis)}\n```"]
    for heading, entries in sections_of(analysis).items():
        lines = []
        for entry in entries:
            lines.append(f"- **{escape(entry.label)}**" + (f": {escape(entry.text)}" if entry.text else ""))
            lines += [f"  - {escape(detail)}" for detail in entry.details]
        blocks += [f"## {heading}", "\n".join(lines)]
    return "\n\n".join([*blocks, f"> {NOTE}"])


def _wrapped(text: str, indent: int) -> str:
    margins = {"initial_indent": " " * indent, "subsequent_indent": " " * max(indent, 4)}
    return fill(text, _WIDTH, break_long_words=False, break_on_hyphens=False, **margins)  # type: ignore[arg-type]


def _title(analysis: Analysis) -> str:
    period = f"from {analysis.period[0]} to {analysis.period[1]}" if analysis.period else "design only: no events"
    return f"{analysis.description.process}, {period}"


def sections_of(analysis: Analysis) -> dict[str, list[Entry]]:
    structure = {"Control structure": list(_structure(analysis.description))}
    weaknesses = [Entry(f"{one.kind} ({one.confidence})", one.text) for one in analysis.design]
    design = {"Design findings": weaknesses or [Entry("None")]}
    if not analysis.period:
        return structure | design
    return {
        **structure,
        "Classification": list(_classes(analysis)) or [Entry("There are no actions or channels")],
        **design,
        "Failure path": list(_path(analysis)),
        "What is known": list(_knowledge(analysis)),
    }


def _structure(description: Description) -> Iterator[Entry]:
    yield Entry("Process", description.process)
    for name, controller in description.controllers.items():
        basis = "assumed from its actions, not stated" if controller.authority is None else "stated"
        text = f"{controller.kind}. Authority: {', '.join(description.authority_of(name)) or 'none'} ({basis})."
        if controller.watches:
            text += f" It watches {' and '.join(map(description.name_of, controller.watches))}."
        yield Entry(description.name_of(name), text, tuple(_elements_of(name, description)))
    for deed, means in description.coordination.items():
        yield Entry(f"Coordination of {deed}", means)


def _elements_of(controller: str, description: Description) -> Iterator[str]:
    for name, action in description.actions.items():
        if action.by == controller:
            to = f" to {description.name_of(action.to)}" if action.to else ""
            when = f"at {action.when.wording}" if action.when else "at will" if action.optional else "when paged"
            yield f"Action {name}: {action.does}{to}, {when}"
    for name, channel in description.feedback.items():
        if channel.to == controller:
            every = f", every {format_duration(channel.every)}" if channel.every else ""
            yield f"Feedback {name}: {channel.wording}{every}" + (f", via {channel.via}" if channel.via else "")


def _classes(analysis: Analysis) -> Iterator[Entry]:
    for name, finding in analysis.findings.items():
        details = (finding.evidence, *(f"Assumed: {assumption}" for assumption in finding.assumptions))
        yield Entry(name, f"{finding.class_} (confidence: {finding.confidence})", details)


def _path(analysis: Analysis) -> Iterator[Entry]:
    path = analysis.path
    yield Entry("Structural origin", _said(path.origin, "None: the record shows no fault."))
    if path.propagation:
        yield Entry("Propagation", details=tuple(map(_said, path.propagation)))
    yield Entry("Proximate trigger", _said(path.proximate_trigger, "None: the record shows no limit crossed."))
    yield Entry("Recovery", _said(path.recovery, "None is recorded."))


def _said(statement: Statement | None, otherwise: str = "") -> str:
    return f"{statement.text} ({statement.confidence})" if statement else otherwise


def _knowledge(analysis: Analysis) -> Iterator[Entry]:
    for confidence in Confidence:
        yield Entry(confidence.capitalize(), " ".join(analysis.claims(confidence)) or "Nothing.")
    for number, question in enumerate(analysis.questions):
        where = f"From {question.since} to {question.until}, see {'; '.join(question.logs)}."
        yield Entry("Also open" if number else "Next question", question.text, (where,))
