"""The control structure as a Mermaid flowchart."""

import re

from pitbird.analysis.findings import Class
from pitbird.analysis.report import Analysis

_UNSAFE = re.compile(r"[^\w ,.()%-]|_(?![^\W_])|(?<![^\W_])_")
_FAULT_STYLE = "stroke:#c62828,stroke-width:3px"


def mermaid(analysis: Analysis) -> str:
    """Actions are solid arrows and feedback is dotted. A fault is red."""
    description = analysis.description
    nodes = {name: f"c{number}" for number, name in enumerate(description.controllers)}
    lines = [f"process([{_label(description.process)}])"]
    for name, controller in description.controllers.items():
        lines.append(f"{nodes[name]}[{_label(description.name_of(name), controller.kind)}]")
    for name, action in description.actions.items():
        target = nodes[action.to] if action.to else "process"
        lines.append(f"{nodes[action.by]} -->|{_label(f'{name} {action.does}', _class(name, analysis))}| {target}")
    for name, channel in description.feedback.items():
        lines.append(f"process -.->|{_label(f'{name} {channel.wording}', _class(name, analysis))}| {nodes[channel.to]}")
    for name, controller in description.controllers.items():
        lines += [f"{nodes[watched]} -.->|watched by| {nodes[name]}" for watched in controller.watches]
    if faults := [str(number) for number, finding in enumerate(analysis.findings.values()) if finding.is_fault]:
        lines.append(f"linkStyle {','.join(faults)} {_FAULT_STYLE}")
    return "\n  ".join(["flowchart TB", *lines])


def _class(name: str, analysis: Analysis) -> Class | None:
    return analysis.findings[name].class_ if analysis.period else None


def _label(*lines: str | None) -> str:
    """Anything that Mermaid could read as syntax, HTML or Markdown becomes a character code."""
    escaped = (_UNSAFE.sub(lambda match: f"#{ord(match[0])};", line) for line in lines if line)
    return '"' + "<br>".join(escaped) + '"'
