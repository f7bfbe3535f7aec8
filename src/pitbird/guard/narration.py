"""A watch's events in words, for the terminal and the report."""

from collections.abc import Callable, Collection

from pitbird.guard import record as events
from pitbird.guard.controller import MOST_NAMED, about
from pitbird.guard.judge import Block
from pitbird.guard.record import Event, Outcome, Record, Started
from pitbird.guard.state import State
from pitbird.units import format_duration, format_rate

Say = Callable[[str], None]

HEADLINES: dict[Outcome, str] = {
    "promoted": "Promoted",
    "rolled_back": "Rolled back",
    "rollback_failed": "Rollback failed",
    "frozen": "Frozen",
    "superseded": "Superseded",
    "inconclusive": "Inconclusive",
}

_PROGRESS_S = 30.0
_BASELINES = {
    "measured": "The baseline is what was measured before the deploy",
    "promoted": "The baseline is the last promoted watch",
    "assumed": "There is no baseline, so an error rate of 1% is assumed",
}


def sentence(reason: str) -> str:
    """A reason may begin with a check's id, whose letters must stay as they are."""
    starts_with_id = reason.partition(" ")[0].endswith(":")
    return (reason if starts_with_id else reason[:1].upper() + reason[1:]) + "."


def describe(event: Event, header: Started) -> str | None:
    match event:
        case events.Phase():
            return _phase(event, header)
        case events.Deployed():
            return f"The deploy command {event.detail}."
        case events.Baseline():
            blocks = [block for block in event.counts.values() if block.requests]
            return _BASELINES[event.origin] + (f": {_failed(blocks)}." if blocks else ".")
        case events.Missed():
            return f"The guard was away for {spell(event.seconds)}, which does not count as watched."
        case events.Arrived():
            return f"The release {event.release} has arrived, and is watched for {spell(header.duration_s)}."
        case events.Live():
            return f"The live release is {event.release}."
        case events.Crossed():
            rate = f", at {format_rate(event.error_rate)} in the last 30s" if event.error_rate else ""
            what = f"Errors are over the limit{rate}" if event.signal == "error_rate" else "Latency is over the limit"
            return f"{what}{_of(event.feed, header)}."
        case events.Cleared():
            return f"No longer over the limit{_of(event.feed, header)}."
        case events.Decided(by="person"):
            return f"Decided: {event.reason}."
        case events.Decided():
            return f"Decided: {event.decision}."
        case events.Acting():
            return f"Rolling back{f' to {event.to}' if event.to else ''}."
        case events.Acted():
            return f"{event.detail}."
        case events.Verified():
            return f"{event.reason}."
        case events.Paged():
            failed = f" It did not reach {', '.join(event.failed)}." if event.failed else ""
            return f"Paged {', '.join(event.delivered) or 'no channel'}: {event.message}{failed}"
        case events.Interrupted():
            return f"Ended by {event.signal}."
    return None


class Narrator:
    """Says what has happened since it last spoke."""

    def __init__(self, record: Record, say: Say) -> None:
        self._say, self._told = say, len(record.events)
        self._progress_at = record.events[-1].at
        self._blind: set[str] = set()

    def catch_up(self, record: Record, state: State) -> None:
        for event in record.events[self._told :]:
            if isinstance(event, events.Reading):
                self._progress(event, state)
            elif not isinstance(event, events.Paged) and (text := describe(event, record.header)):
                self._say(text)
        self._told = len(record.events)

    def _progress(self, reading: events.Reading, state: State) -> None:
        for name, sample in reading.samples.items():
            if sample.blind and name not in self._blind:
                self._say(f"No evidence{_of(name, state.header)}: {sample.blind}.")
                self._blind.add(name)
            elif not sample.blind and sample.canary and sample.canary.requests:
                self._blind.discard(name)
        if reading.at - self._progress_at >= _PROGRESS_S and reading.phase == state.phase:
            self._progress_at = reading.at
            self._say(_so_far(state))


def _so_far(state: State) -> str:
    totals = [(trail, trail.total()) for trail in state.trails.values()]
    if len(totals) > MOST_NAMED:
        counts = [_failed([each for _, each in totals])]
    else:
        counts = [about(state, trail, _failed([each])) for trail, each in totals]
    lead, seconds = str(state.phase).capitalize(), spell(round(state.observed_s))
    if state.phase == "watch" and state.awaits_release:
        lead = "Still waiting for the new release"
        if old := sum(sample.old for trail, _ in totals for sample in trail.samples):
            has_counts = any(each.requests for _, each in totals)
            counts = [f"{old:,} answers named the old one", *(counts if has_counts else ())]
    return f"{lead}, {seconds}: {'; '.join(counts)}."


def _failed(blocks: Collection[Block]) -> str:
    return f"{sum(each.errors for each in blocks):,.0f} of {sum(each.requests for each in blocks):,.0f} failed"


def _phase(event: events.Phase, header: Started) -> str:
    if event.phase == "baseline":
        return f"Measuring the baseline for {spell(header.baseline_s)}."
    if event.phase == "deploy":
        return "Deploying."
    limit = format_rate(header.policy.rollback_above)
    if event.awaits_release:
        return f"Waiting for the new release, and watching for errors above {limit} meanwhile."
    return f"Watching for {spell(header.duration_s)}, with a limit of {limit}."


def _of(feed: str, header: Started) -> str:
    return f" for {feed}" if len(header.feeds) > 1 else ""


def spell(seconds: float) -> str:
    return format_duration(round(max(seconds, 0), 1))
