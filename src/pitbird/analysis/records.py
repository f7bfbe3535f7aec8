"""Turns a guard's record into a description, so that one set of rules judges both.

The guard acts on a statistical verdict and not on a single reading, so its events state when each condition held.
"""

from collections.abc import Iterable, Iterator
from itertools import groupby, pairwise
from typing import Any

from pitbird.analysis.description import MOST_ELEMENTS, MOST_EVENTS, Description
from pitbird.analysis.times import lasting
from pitbird.errors import InputError
from pitbird.guard import record as events
from pitbird.guard.record import Cause, Record, spell_time
from pitbird.units import format_rate

Entry = dict[str, Any]

_AUTOMATIC, _FORCED, _WATCHDOG, _PAGE = "CA-1", "CA-2", "CA-3", "FC-page"
_SIGNAL = "error_rate"
_LONGEST_PAGE_S = 60


def describe(record: Record) -> Description:
    try:
        return _described(record)
    except (ValueError, OverflowError):
        raise InputError("This record holds a time or a limit that no guard writes.", code="invalid_file") from None


def _described(record: Record) -> Description:
    header = record.header
    if len(header.feeds) >= MOST_ELEMENTS:
        raise InputError(f"This record has more than the {MOST_ELEMENTS - 1} feeds that an analysis takes.")
    on_duty = list(_on_duty(record))
    feeds = {f"FC-{number}": feed for number, feed in enumerate(header.feeds, 1)}
    entries = [*_verdicts(record, on_duty), *_rollbacks(record), *_pages(record), *_watchdog(record, on_duty)]
    entries += [entry for channel, feed in feeds.items() for entry in _deliveries(record, on_duty, channel, feed.name)]
    if len(entries) > MOST_EVENTS:
        raise InputError(f"This record has more than the {MOST_EVENTS:,} events that an analysis takes.")
    end = max(event.at for event in record.events)
    return Description.model_validate(
        {
            "process": " ".join(filter(None, (header.guard, header.release, "(dry run)" * header.dry_run))) or "Guard",
            **_controllers_and_actions(record),
            "feedback": _feedback(header, feeds),
            "coordination": {"rollback": "a lock, so that only one of them acts"},
            "events": entries,
            "until": spell_time(end),
            "complete": True,
        }
    )


def _controllers_and_actions(record: Record) -> Entry:
    header = record.header
    is_frozen = header.rollback == "freeze" or any(one.decision == "freeze" for one in record.all(events.Decided))
    deed, limit = "freeze" if is_frozen else "rollback", format_rate(header.policy.rollback_above)
    controllers = {
        "guard": {"name": "Guard", "kind": "automated", "authority": [deed]},
        "person": {"name": "Person", "kind": "human", "authority": ["rollback"]},
    }
    actions: dict[str, Entry] = {
        _AUTOMATIC: {
            "by": "guard",
            "does": deed,
            "when": {"signal": _SIGNAL, "above": limit},
            "grace": header.deadline_s,
        },
        _FORCED: {"by": "person", "does": "rollback", "optional": True},
    }
    if header.watchdog:
        controllers["watchdog"] = {"name": "Watchdog", "kind": "automated", "authority": ["page"], "watches": ["guard"]}
        when = {"signal": "guard_idle", "above": lasting(header.deadline_s)}
        actions[_WATCHDOG] = {"by": "watchdog", "does": "page", "to": "person", "when": when, "grace": _LONGEST_PAGE_S}
    return {"controllers": controllers, "actions": actions}


def _feedback(header: events.Started, feeds: dict[str, events.Feed]) -> dict[str, Entry]:
    feedback: dict[str, Entry] = {
        channel: {
            "signal": _SIGNAL,
            "to": "guard",
            "via": f"{feed.kind}: {feed.name}",
            "every": header.step_s,
            "grace": header.deadline_s,
        }
        for channel, feed in feeds.items()
    }
    if header.channels:
        feedback[_PAGE] = {
            "signal": _SIGNAL,
            "above": format_rate(header.page_above),
            "to": "person",
            "via": ", ".join(header.channels),
            "grace": _LONGEST_PAGE_S,
        }
    return feedback


def _entry(at: float, note: str | None = None, **keys: Any) -> Entry:
    return {"at": spell_time(at), "note": (note or "").strip() or None, **keys}


def _on_duty(record: Record) -> Iterator[events.Event]:
    """The events up to the one after which the guard has nothing more to look at."""
    for event in record.events:
        yield event
        match event:
            case events.Decided(decision="hold"):
                pass
            case events.Decided() if event.decision != "rollback" or event.by != "guard" or record.header.dry_run:
                return
            case events.Acting(by="person") | events.Acted(ok=False) | events.Verified() | events.Finished():
                return


def _absence(event: events.Event) -> str | None:
    """Why the guard was not there, if this event says so."""
    match event:
        case events.Missed():
            return f"the guard was dead, stopped or starved for {lasting(event.seconds)}"
        case events.Interrupted():
            return f"the guard was ended by {event.signal}"
        case events.Paged(cause=Cause.DIED):
            return "the guard died"
    return None


def _deliveries(record: Record, on_duty: list[events.Event], channel: str, feed: str) -> Iterator[Entry]:
    """A feed that waits for its next scrape is as well, or as blind, as it last was."""
    blind = trouble = None
    for event in on_duty:
        if isinstance(event, events.Reading) and event.by == "guard":
            blind = event.samples[feed].blind if feed in event.samples else blind
            if not blind:
                yield _entry(event.at, trouble, delivered=channel)
            trouble = blind
        elif absence := _absence(event):
            trouble = absence
    last = on_duty[-1]
    if trouble:
        yield _entry(last.at, trouble, delivered=channel, result="failed")
    if record.finished or len(on_duty) < len(record.events):
        yield _entry(last.at, trouble, ended=channel)


def _verdicts(record: Record, on_duty: list[events.Event]) -> Iterator[Entry]:
    """When the release was known to be bad, known to be fine, or not being judged."""

    def state(event: events.Event, holds: bool | str, note: str) -> Entry:
        return _entry(event.at, note, condition=_AUTOMATIC, holds=holds)

    crossed: set[str] = set()
    is_held = False
    yield state(record.header, "unknown", "the watch had not judged anything yet")
    for event in _telling(on_duty, record.header):
        match event:
            case events.Reading() if not crossed:
                yield state(event, False, "the errors were within the limit")
            case events.Crossed() if not is_held:
                crossed.add(event.feed)
                yield state(event, True, _crossing(event))
            case events.Cleared() if event.feed in crossed:
                crossed.remove(event.feed)
                if not crossed:
                    yield state(event, False, f"{event.feed} was no longer over the limit")
            case events.Decided(by="guard"):
                is_held |= event.decision == "hold"
                is_bad = event.decision in ("rollback", "freeze")
                holds = "unknown" if event.decision == "inconclusive" else is_bad
                yield state(event, holds, f"the guard's verdict was {event.decision} ({event.reason})")
                if event.decision != "hold":
                    break
            case _ if absence := _absence(event):
                yield state(event, "unknown", absence)
    else:
        if not record.first(events.Acting):
            yield state(record.events[-1], "unknown", _absence(record.events[-1]) or "the record stops with no verdict")
    for verified in record.all(events.Verified):
        still = True if not all(_is_a_persons(one, record) for one in record.all(events.Acting)) else "unknown"
        yield state(verified, False if verified.recovered else still, verified.reason[:1].lower() + verified.reason[1:])


def _telling(on_duty: Iterable[events.Event], header: events.Started) -> Iterator[events.Event]:
    """Of the readings only the clean ones, and of those in a row only the first and the last."""
    kept = (event for event in on_duty if not isinstance(event, events.Reading) or _is_clean(event, header))
    for kind, run in groupby(kept, type):
        first, *rest = run
        yield from (first, *(rest[-1:] if kind is events.Reading else rest))


def _is_clean(reading: events.Reading, header: events.Started) -> bool:
    if reading.phase != "watch":
        return False
    counts = [sample.canary for sample in reading.samples.values() if sample.canary and sample.canary.requests]
    is_hanging = any(sample.hanging for sample in reading.samples.values())
    limit = header.policy.rollback_above
    return bool(counts) and not is_hanging and all(one.errors <= limit * one.requests for one in counts)


def _crossing(crossed: events.Crossed) -> str:
    if crossed.signal == "latency" or crossed.error_rate is None:
        return f"the {crossed.signal} of {crossed.feed} was convincingly over its limit"
    return f"the error_rate of {crossed.feed}, {format_rate(crossed.error_rate)}, was convincingly over its limit"


def _is_a_persons(event: events.Event, record: Record) -> bool:
    """An order through a server is carried out by the guard, but is not its decision."""
    if not isinstance(event, events.Acting):
        return event.by == "person"
    decisions = [decided for decided in record.all(events.Decided) if decided.at <= event.at]
    return any(one.by == "person" for one in [event, *decisions[-1:]])


def _rollbacks(record: Record) -> Iterator[Entry]:
    for index, event in enumerate(record.events):
        action = _FORCED if _is_a_persons(event, record) else _AUTOMATIC
        match event:
            case events.Decided(decision="freeze"):
                yield _entry(event.at, action=action)
            case events.Decided(decision="rollback") if record.header.dry_run:
                yield _entry(event.at, "in a dry run, which changes nothing", action=action)
            case events.Acting() if not record.header.dry_run:
                rest = Record(record.events[index:])
                acted, verified = rest.first(events.Acted), rest.first(events.Verified)
                is_ok = acted and (acted.ok or (acted.ok is None and verified and verified.recovered))
                result = "ok" if is_ok else "failed" if acted and acted.ok is False else "unknown"
                yield _entry(event.at, acted.detail if acted else None, action=action, result=result)


def _pages(record: Record) -> Iterator[Entry]:
    """The guard's own. A rollback calls for one, unless pages have a higher limit."""
    header = record.header
    if not header.channels:
        return
    if header.dry_run:
        yield _entry(header.at, "this dry run began, which sends nothing", condition=_PAGE, holds="unknown")
        return
    yield _entry(header.at, "the guard began, and it raised no page", condition=_PAGE, holds=False)
    pages = [page for page in record.all(events.Paged) if page.by != "watchdog"]
    for page in pages:
        yield _entry(page.raised_at, f"a page was raised ({page.cause})", condition=_PAGE, holds=True)
        yield _entry(page.at, _failures(page), delivered=_PAGE, result="ok" if page.delivered else "failed")
        yield _entry(page.at, "the page was over", condition=_PAGE, holds=False)
    for decided in (
        record.all(events.Decided) if not pages and header.page_above <= header.policy.rollback_above else ()
    ):
        if decided.by == "guard" and decided.decision in ("rollback", "freeze"):
            yield _entry(decided.at, f"the guard's verdict was {decided.decision}", condition=_PAGE, holds=True)


def _failures(page: events.Paged) -> str:
    return "; ".join(f"{channel}: {why}" for channel, why in page.failed.items())


def _watchdog(record: Record, on_duty: list[events.Event]) -> Iterator[Entry]:
    header = record.header
    if not header.watchdog:
        return
    pages = [page for page in record.all(events.Paged) if page.by == "watchdog"]
    yield _entry(header.at, "the guard began, and it gave no cause for a page", condition=_WATCHDOG, holds=False)
    for page in pages:
        yield _entry(page.raised_at, f"the watchdog saw a fault ({page.cause})", condition=_WATCHDOG, holds=True)
        has_failed = page.failed and not page.delivered
        note = _failures(page) if page.failed or page.delivered else "only to standard error and the record"
        yield _entry(page.at, note, action=_WATCHDOG, result="failed" if has_failed else "ok")
    # Its own word cannot show that it slept, but the record can. After its first page, people know.
    known_at = min(
        (one.raised_at for one in record.all(events.Paged) if one in pages or one.cause is Cause.INTERRUPTED),
        default=None,
    )
    for since, until in _silences(header, on_duty):
        if known_at is None or since < known_at:
            yield _entry(since, "the guard had been silent for too long", condition=_WATCHDOG, holds=True)
            if until is not None:
                yield _entry(until, "the guard was back", condition=_WATCHDOG, holds=False)


def _silences(header: events.Started, on_duty: list[events.Event]) -> Iterator[tuple[float, float | None]]:
    """From when the guard was overdue until it was back. Nothing is at stake in the baseline."""
    overdue_s = header.deadline_s + header.step_s
    signs = [event for event in on_duty if event.by == "guard"]
    for before, after in pairwise([*signs, None]):
        is_early = before is header or getattr(before, "phase", None) == "baseline"
        if before and not is_early and (after or on_duty[-1]).at > before.at + overdue_s:
            yield before.at + overdue_s, after.at if after else None
