"""A watch's HTML report and GitHub step summary, made from its record alone."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from markupsafe import Markup

from pitbird.guard import record as events
from pitbird.guard.judge import Block
from pitbird.guard.narration import HEADLINES, describe, sentence, spell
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


class _Counts(NamedTuple):
    """A block without its histogram, which is slow to add up."""

    requests: float = 0
    errors: float = 0
    timed: float = 0
    latency_s: float = 0

    @classmethod
    def of(cls, block: Block) -> "_Counts":
        return cls(block.requests, block.errors, block.timed if block.latency_sum_s else 0, block.latency_sum_s or 0)

    @classmethod
    def total(cls, counts: Iterable["_Counts"]) -> "_Counts":
        return cls(*map(sum, zip(*counts, strict=True)))


_Pools = dict[str, list[tuple[float, _Counts | None]]]


class Exhibits(NamedTuple):
    """What takes a whole record, with its readings."""

    facts: list[Fact]
    errors: Markup
    latency: Markup | None
    feeds: list[tuple[str, ...]]
    feed_heads: tuple[str, ...] = _FEED_HEADS


def exhibits_of(record: Record) -> Exhibits:
    readings, zero, pools = record.all(events.Reading), _zero(record), _Pools()
    for feed in record.header.feeds:
        pools[feed.name] = list(_pooled(readings, feed.name, "canary", zero))
        pools[f"{feed.name}, control"] = list(_pooled(readings, feed.name, "control", zero))
    markers = list(_markers(record))
    latencies = list(_series(pools, lambda pool: pool.latency_s / pool.timed if pool.timed else None))
    latency = time_plot("Mean latency", latencies, format_duration, markers=markers) if latencies else None
    return Exhibits(list(_facts(record)), _error_plot(record.header, pools, markers), latency, list(_feed_rows(record)))


def notes_of(record: Record) -> list[str]:
    regression = record.finished and record.finished.regression
    notes = [f"Worse than before, though under the limits: {regression}."] if regression else []
    return notes if record.header.has_control else [*notes, _NO_CONTROL]


def write_reports(watch: Watch, outcome: Outcome, reason: str) -> Path:
    record = watch.file.read()
    acted = record.last(events.Acted)
    page = render_page(
        _TEMPLATE,
        tone=_TONES[outcome],
        headline=_headline(record.header, outcome),
        subject=record.header.subject,
        reason=sentence(reason),
        notes=notes_of(record),
        started=spell_time(record.header.at),
        **exhibits_of(record)._asdict(),
        timeline=list(timeline_of(record)),
        output=acted.output if acted else "",
    )
    write_atomically(watch.report, page)
    write_step_summary(record, outcome, reason)
    return watch.report


def write_step_summary(record: Record, outcome: Outcome, reason: str) -> None:
    markdown.append_step_summary(
        [
            f"## pitbird guard: {_headline(record.header, outcome)}",
            markdown.escape(record.header.subject),
            markdown.escape(sentence(reason)),
            markdown.bullets(notes_of(record)),
            markdown.table(_FEED_HEADS, _feed_rows(record)),
            markdown.table(("Time", "By", "Event"), timeline_of(record)),
        ]
    )


def _headline(header: events.Started, outcome: Outcome) -> str:
    return HEADLINES[outcome] + (" (dry run)" if header.dry_run else "")


def _zero(record: Record) -> float:
    """Times count from the start of the phase "watch"."""
    return next((each.at for each in record.all(events.Phase) if each.phase == "watch"), record.header.at)


def _facts(record: Record) -> Iterator[Fact]:
    header, finished = record.header, record.finished
    if finished and finished.decided_after_s is not None:
        yield Fact("Decided after", spell(finished.decided_after_s), f"of a watch of {spell(header.duration_s)}")
    yield Fact(
        "Rollback limit", format_rate(header.policy.rollback_above), f"pages above {format_rate(header.page_above)}"
    )
    crossed, acting = record.first(events.Crossed), record.first(events.Acting)
    if crossed and acting:
        yield Fact("Crossing to action", spell(acting.at - crossed.at), f"deadline {spell(header.deadline_s)}")
    acted, verified = record.last(events.Acted), record.last(events.Verified)
    if acted and verified and verified.recovered:
        yield Fact("Recovered after", spell(verified.at - acted.at), f"within {spell(header.verify_s)}")
    yield Fact("Pages", str(len(record.all(events.Paged))), ", ".join(header.channels) or "no channel")


def _feed_rows(record: Record) -> Iterator[tuple[str, ...]]:
    baseline = record.last(events.Baseline)
    readings = [each for each in record.all(events.Reading) if each.phase == "watch"]
    for feed in record.header.feeds:
        samples = [each.samples[feed.name] for each in readings if feed.name in each.samples]
        canary = _Counts.total(_Counts.of(each.canary) for each in samples if each.canary)
        control = _Counts.total(_Counts.of(each.control) for each in samples if each.control)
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
            yield "−" * (seconds < 0) + spell(abs(seconds)), event.by, text


def _error_plot(header: events.Started, pools: _Pools, markers: list[Marker]) -> Markup:
    limit = header.policy.rollback_above
    thresholds = [Threshold(f"roll back above {format_rate(limit)}", limit)]
    if header.page_above != limit:
        thresholds.append(Threshold(f"page above {format_rate(header.page_above)}", header.page_above, "warn"))
    series = list(_series(pools, lambda pool: pool.errors / pool.requests))
    return time_plot("Error rate", series, format_rate, thresholds, markers)


def _series(pools: _Pools, measure: Callable[[_Counts], float | None]) -> Iterator[Series]:
    for name, pooled in pools.items():
        points = [(at_s, measure(pool) if pool else None) for at_s, pool in pooled]
        if any(value is not None for _, value in points):
            yield Series(name, points)


def _pooled(
    readings: list[events.Reading], name: str, side: str, zero: float
) -> Iterator[tuple[float, _Counts | None]]:
    """One error among a step's five probes is no rate of 20%, so a sparse step is pooled with those before it."""
    phase = None
    earlier: list[tuple[float, _Counts]] = []
    for reading in readings:
        if name not in reading.samples:
            continue
        at, block = reading.at, getattr(reading.samples[name], side)
        earlier, phase = earlier if reading.phase == phase else [], reading.phase
        if not (block and block.requests):
            yield at - zero, None
            continue
        pool, requests = [_Counts.of(block)], block.requests
        for then, before in reversed(earlier[-_POOLED_REQUESTS:]) if block.errors <= 1 else ():
            if requests >= _POOLED_REQUESTS or at - then >= _POOLED_S:
                break
            pool.append(before)
            requests += before.requests
        earlier.append((at, pool[0]))
        yield at - zero, _Counts.total(pool)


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


def _share(block: Block | _Counts) -> str:
    return f"{block.errors:,.0f} ({format_rate(block.errors / block.requests)})" if block.requests else "no data"
