"""A watch's HTML report and GitHub step summary, made from its record alone."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from markupsafe import Markup

from pitbird.guard import record as events
from pitbird.guard.judge import Block
from pitbird.guard.narration import HEADLINES, describe, sentence
from pitbird.guard.record import Outcome, Record, spell_time
from pitbird.guard.store import Watch
from pitbird.reports import markdown
from pitbird.reports.page import render_page
from pitbird.reports.plot import Marker, Series, Threshold, Tone, time_plot
from pitbird.units import format_duration, format_rate
from pitbird.workspace import write_atomically

_TEMPLATE = Path(__file__).parent / "templates" / "report.html"
_TONES: dict[Outcome, Tone] = {
    "promoted": "good",
    "rolled_back": "warn",
    "rollback_failed": "bad",
    "frozen": "bad",
    "superseded": "unsure",
    "inconclusive": "unsure",
}
_POOLED_REQUESTS = 40
_POOLED_S = 30.0
_FEED_HEADS = ("Feed", "Requests", "Errors", "Baseline", "Control", "Left out")
_NO_CONTROL = "There was no control, so a fault in something that both releases share looks like a bad release."


class Fact(NamedTuple):
    name: str
    value: str
    note: str = ""


class Exhibits(NamedTuple):
    """What takes a whole record, with its readings."""

    facts: list[Fact]
    errors: Markup
    latency: Markup | None
    feeds: list[tuple[str, ...]]
    feed_heads: tuple[str, ...] = _FEED_HEADS


def exhibits_of(record: Record) -> Exhibits:
    return Exhibits(list(_facts(record)), _error_plot(record), _latency_plot(record), list(_feed_rows(record)))


def notes_of(record: Record) -> list[str]:
    regression = record.finished and record.finished.regression
    notes = [f"Worse than before, though under the limits: {regression}."] if regression else []
    return notes if record.header.has_control else [*notes, _NO_CONTROL]


def write_reports(watch: Watch, outcome: Outcome, reason: str) -> Path:
    record = watch.file.read()
    header, acted, shown = record.header, record.last(events.Acted), exhibits_of(record)
    headline = HEADLINES[outcome] + (" (dry run)" if header.dry_run else "")
    subject = header.guard + (f", release {header.release}" if header.release else "")
    notes, timeline = notes_of(record), list(timeline_of(record))
    page = render_page(
        _TEMPLATE,
        tone=_TONES[outcome],
        headline=headline,
        subject=subject,
        reason=sentence(reason),
        notes=notes,
        started=spell_time(header.at),
        **shown._asdict(),
        timeline=timeline,
        output=acted.output if acted else "",
    )
    write_atomically(watch.report, page)
    markdown.append_step_summary(
        [
            f"## pitbird guard: {headline}",
            markdown.escape(subject),
            markdown.escape(sentence(reason)),
            markdown.bullets(notes),
            markdown.table(shown.feed_heads, shown.feeds),
            markdown.table(("Time", "By", "Event"), timeline),
        ]
    )
    return watch.report


def _zero(record: Record) -> float:
    """Times count from the start of the phase "watch"."""
    return next((each.at for each in record.all(events.Phase) if each.phase == "watch"), record.header.at)


def _facts(record: Record) -> Iterator[Fact]:
    header, finished = record.header, record.finished
    if finished and finished.decided_after_s is not None:
        yield Fact("Decided after", _spell(finished.decided_after_s), f"of a watch of {_spell(header.duration_s)}")
    yield Fact(
        "Rollback limit", format_rate(header.policy.rollback_above), f"pages above {format_rate(header.page_above)}"
    )
    crossed, acting = record.first(events.Crossed), record.first(events.Acting)
    if crossed and acting:
        yield Fact("Crossing to action", _spell(acting.at - crossed.at), f"deadline {_spell(header.deadline_s)}")
    acted, verified = record.last(events.Acted), record.last(events.Verified)
    if acted and verified and verified.recovered:
        yield Fact("Recovered after", _spell(verified.at - acted.at), f"within {_spell(header.verify_s)}")
    yield Fact("Pages", str(len(record.all(events.Paged))), ", ".join(header.channels) or "no channel")


def _feed_rows(record: Record) -> Iterator[tuple[str, ...]]:
    baseline = record.last(events.Baseline)
    readings = [each for each in record.all(events.Reading) if each.phase == "watch"]
    for feed in record.header.feeds:
        samples = [each.samples[feed.name] for each in readings if feed.name in each.samples]
        canary = sum((each.canary for each in samples if each.canary), Block())
        control = sum((each.control for each in samples if each.control), Block())
        usual = baseline.counts.get(feed.name) if baseline else None
        left_out = {
            "old release": sum(each.old for each in samples),
            "newer release": sum(each.newer for each in samples),
            "refused": sum(each.refused for each in samples),
        }
        yield (
            feed.name,
            f"{canary.requests:,.0f}",
            _share(canary),
            _share(usual) if usual else "1% assumed",
            _share(control) if feed.control else "none",
            ", ".join(f"{count} {why}" for why, count in left_out.items() if count) or "none",
        )


def timeline_of(record: Record) -> Iterator[tuple[str, str, str]]:
    zero = _zero(record)
    for event in record.events:
        if text := describe(event, record.header):
            seconds = round(event.at - zero, 1)
            yield "−" * (seconds < 0) + _spell(abs(seconds)), event.by, text


def _error_plot(record: Record) -> Markup:
    header = record.header
    limit = header.policy.rollback_above
    thresholds = [Threshold(f"roll back above {format_rate(limit)}", limit)]
    if header.page_above != limit:
        thresholds.append(Threshold(f"page above {format_rate(header.page_above)}", header.page_above, "warn"))
    series = list(_series(record, lambda block: block.errors / block.requests))
    return time_plot("Error rate", series, format_rate, thresholds, list(_markers(record)))


def _latency_plot(record: Record) -> Markup | None:
    series = list(_series(record, lambda block: block.latency_sum_s / block.timed if block.latency_sum_s else None))
    return time_plot("Mean latency", series, format_duration, markers=list(_markers(record))) if series else None


def _series(record: Record, measure: Callable[[Block], float | None]) -> Iterator[Series]:
    for feed in record.header.feeds:
        for side, name in (("canary", feed.name), ("control", f"{feed.name}, control")):
            points = [(at_s, measure(block) if block else None) for at_s, block in _pooled(record, feed.name, side)]
            if any(value is not None for _, value in points):
                yield Series(name, points)


def _pooled(record: Record, name: str, side: str) -> Iterator[tuple[float, Block | None]]:
    """One error among a step's five probes is no rate of 20%, so a sparse step is pooled with those before it."""
    zero, phase = _zero(record), None
    earlier: list[tuple[float, Block]] = []
    for reading in record.all(events.Reading):
        if name not in reading.samples:
            continue
        block: Block | None = getattr(reading.samples[name], side)
        earlier, phase = earlier if reading.phase == phase else [], reading.phase
        if not (block and block.requests):
            yield reading.at - zero, None
            continue
        pool = block
        for at, before in reversed(earlier[-_POOLED_REQUESTS:]):
            if pool.requests >= _POOLED_REQUESTS or reading.at - at >= _POOLED_S or block.errors > 1:
                break
            pool += before
        earlier.append((reading.at, block))
        yield reading.at - zero, pool


def _markers(record: Record) -> Iterator[Marker]:
    zero = _zero(record)
    deploy = next((each for each in record.all(events.Phase) if each.phase == "deploy"), None)
    crossed, acting, verified = record.first(events.Crossed), record.first(events.Acting), record.last(events.Verified)
    if deploy:
        yield Marker("deploy", deploy.at - zero)
    if crossed:
        yield Marker("crossed", crossed.at - zero, "warn")
    if acting:
        yield Marker("rollback", acting.at - zero, "bad")
    if verified and verified.recovered:
        yield Marker("recovered", verified.at - zero, "good")


def _share(block: Block) -> str:
    return f"{block.errors:,.0f} ({format_rate(block.errors / block.requests)})" if block.requests else "no data"


def _spell(seconds: float) -> str:
    return format_duration(round(max(seconds, 0), 1))
