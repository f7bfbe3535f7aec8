"""What a deploy's page tells, made by the code that makes the local reports."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from pitbird.analysis.records import describe
from pitbird.analysis.rendering import Entry, sections_of
from pitbird.analysis.report import NOTE, analyze
from pitbird.canary import report as canary_report
from pitbird.canary.evidence import Mode
from pitbird.canary.summary import FORMAT_VERSION, format_seconds
from pitbird.canary.verdict import Alert
from pitbird.deployments.records import Reported
from pitbird.guard import report as guard_report
from pitbird.guard.narration import sentence
from pitbird.guard.record import Record
from pitbird.guard.report import Fact
from pitbird.units import format_duration
from pitbird.web.formats import NOTHING

_MOST_CHECKS = 5000

_Texts = Annotated[list[str], Field(max_length=100)]
_Seconds = Annotated[float, Field(ge=0, le=1e7)]


class _Part(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, allow_inf_nan=False)


class _Sample(_Part):
    at: _Seconds
    response_time: _Seconds | None


class _Baseline(_Part):
    avg_response_time: _Seconds
    console_errors: int


class _Advice(_Part):
    command: str | None
    candidates_command: str | None
    notes: _Texts


class _Summary(_Part):
    mode: Mode
    duration: str
    avg_response_time: _Seconds | None
    p95_response_time: _Seconds | None
    console_errors: int
    reasons: _Texts
    alerts: Annotated[list[Alert], Field(max_length=100)]
    warnings: _Texts
    doubts: _Texts
    samples: list[_Sample]
    baseline: _Baseline | None
    rollback: _Advice | None


@dataclass(slots=True)
class Story:
    reasons: list[str]
    notes: list[str] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)
    """What is left out, and why."""
    facts: list[Fact] = field(default_factory=list)
    plots: dict[str, str | None] = field(default_factory=dict)
    timeline: Sequence[tuple[str, str, str]] = ()
    """When, by whom and what."""
    exhibits: guard_report.Exhibits | None = None
    analysis: dict[str, list[Entry]] = field(default_factory=dict)
    caution: str = NOTE
    summary: _Summary | None = None
    alerts: Sequence[tuple[str, str, str]] = ()


def story_of(reported: Reported) -> Story:
    deployment, record = reported.deployment, reported.record
    story = Story([sentence(deployment.reason)] if deployment.reason else [])
    if record:
        with _or_a_gap(story, "Its timeline is left out, since its record is damaged."):
            story.notes, story.timeline = guard_report.notes_of(record), list(guard_report.timeline_of(record))
        if reported.is_outline:
            story.gaps.append("Its record is too large for this page, which shows only the main events.")
        else:
            _add_readings(story, record, is_over=deployment.status != "running")
    elif reported.summary:
        with _or_a_gap(story, "Its details are left out, since its summary is damaged."):
            _add_summary(story, reported.summary)
    return story


@contextmanager
def _or_a_gap(story: Story, gap: str) -> Iterator[None]:
    """Events that are each valid can be absurd together, in ways that the reports were never written for."""
    try:
        yield
    except Exception:
        story.gaps.append(gap)


def _add_readings(story: Story, record: Record, *, is_over: bool) -> None:
    with _or_a_gap(story, "Its plots are left out, since its record is damaged."):
        story.exhibits = shown = guard_report.exhibits_of(record)
        story.facts, story.plots = shown.facts, {"Error rate": shown.errors, "Mean latency": shown.latency}
    if is_over:  # Before that, what is yet to happen would count as missing.
        with _or_a_gap(story, "Its analysis is left out, since its record is damaged or too unusual."):
            story.analysis = sections_of(analyze(describe(record)))


def _add_summary(story: Story, written: dict[str, Any]) -> None:
    if written["formatVersion"] > FORMAT_VERSION:
        story.gaps.append("A newer pitbird wrote its summary. Upgrade the server to see the details.")
        return
    if len(written["samples"]) > _MOST_CHECKS:
        story.gaps.append("Its summary is too large for this page.")
        return
    summary = _Summary.model_validate(written)
    times = [(sample.at, sample.response_time) for sample in summary.samples]
    baseline_s = summary.baseline.avg_response_time if summary.baseline else None
    if len(times) > 1:
        story.plots = {"Response time": canary_report.latency_plot(times, baseline_s, summary.alerts)}
    firsts = {alert.message: alert.check for alert in reversed(summary.alerts)}
    happenings = (
        [(1, "The first check."), *((check, sentence(text)) for text, check in firsts.items())] if times else []
    )
    happenings += [(len(times), "The last check.")] if len(times) > 1 else []
    story.timeline = [
        (format_duration(round(times[check - 1][0], 1)), "canary", text)
        for check, text in sorted(happenings, key=lambda happening: happening[0])
    ]
    story.reasons = [sentence(reason) for reason in summary.reasons[:5]]
    story.summary, story.facts, story.alerts = summary, _facts(summary), canary_report.grouped_alerts(summary.alerts)


def _facts(summary: _Summary) -> list[Fact]:
    before = summary.baseline
    errors = Fact("Console errors", str(summary.console_errors), f"baseline {before.console_errors}" if before else "")
    usual = f"baseline {format_seconds(before.avg_response_time)}" if before else "no baseline"
    return [
        Fact("Checks", f"{len(summary.samples):,}", summary.duration),
        Fact("Average time", format_seconds(summary.avg_response_time), usual),
        Fact("95th percentile", format_seconds(summary.p95_response_time)),
        errors if summary.mode is Mode.FULL else Fact("Console", NOTHING, "not observed without a browser"),
    ]
