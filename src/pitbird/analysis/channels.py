"""The class of a feedback channel. It is judged on delivery alone, never on what its controller did next."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from pitbird.analysis.description import Action, Feedback
from pitbird.analysis.duties import ALL_LISTED, Allowance, Duty, Silence
from pitbird.analysis.findings import Class, Finding, overall
from pitbird.analysis.timeline import Happening, Timeline, latest, value_of
from pitbird.analysis.times import lasting

DEFAULT_GRACE = 60.0


def classify_channel(name: str, timeline: Timeline) -> Finding:
    channel = timeline.description.feedback[name]
    duty = Duty(timeline, "delivered", _allowance(channel), timeline.happenings("delivered", name))
    if channel.limit:
        timing = duty.judge(name)
    elif channel.every and timeline.description.complete:
        timing = _regularity(name, duty)
    elif duty.happenings:
        timing = _when_it_mattered(channel, duty)
    else:
        timing = _unrecorded(channel, timeline)
    return overall([timing, *_misreadings(channel, duty)])


def silences_of(name: str, timeline: Timeline) -> list[Silence]:
    """Only a complete record shows them."""
    if not timeline.description.complete or timeline.description.feedback[name].limit:
        return []
    return [Silence(name, since, until) for since, until, _ in _gaps(name, timeline)]


def _allowance(channel: Feedback) -> Allowance:
    return Allowance.of(channel.every, channel.grace, DEFAULT_GRACE)


def _gaps(name: str, timeline: Timeline) -> Iterator[tuple[float, float, Happening | None]]:
    """The overlong pauses of a regular channel while it was on, each with the event that ended it."""
    channel = timeline.description.feedback[name]
    deliveries = [delivery for delivery in timeline.happenings("delivered", name) if delivery.is_ok]
    marks = sorted([*deliveries, *timeline.happenings("ended", name)], key=lambda mark: mark.at)
    for before, after in pairwise([None, *marks, None]):
        since, until = before.at if before else timeline.start, after.at if after else timeline.end
        if channel.every and not (before and before.event.ended) and until - since > _allowance(channel).total:
            yield since, until, after


def _regularity(name: str, duty: Duty) -> Finding:
    timeline, allowance, findings = duty.timeline, duty.allowance, []
    last = duty.happenings[-1] if duty.happenings else None
    for since, until, closing in _gaps(name, timeline):
        resumed = closing is not None and closing.event.delivered is not None
        cause = closing or (last if last and not last.is_ok else None)
        evidence = (
            f"It delivered nothing for {lasting(until - since)}, from {timeline.time(since)} to {timeline.time(until)}"
            f"{'' if resumed else ', and did not resume'}{cause.aside if cause else ''}. It is due within {allowance}."
        )
        class_, delay = (Class.LATE, until - since) if resumed else (Class.MISSING, None)
        finding = Finding(class_, evidence, since, until, delay=delay, failed_at=since + allowance.total)
        findings.append(finding.assuming(allowance.premise_for(until - since)))
    if findings:
        return overall(findings)
    if last is None:
        return Finding(Class.UNKNOWN, "The record ends before a delivery was due.", timeline.start, timeline.end)
    was_ended = any(ending.at >= last.at for ending in timeline.happenings("ended", name))
    if last.is_ok or (was_ended and any(delivery.is_ok for delivery in duty.happenings)):
        return _in_time(duty)
    since = max((delivery.at for delivery in duty.happenings if delivery.is_ok), default=timeline.start)
    return duty.went_wrong(last, since)


def _in_time(duty: Duty) -> Finding:
    times, time = [delivery.at for delivery in duty.happenings if delivery.is_ok], duty.timeline.time
    longest = max((later - earlier for earlier, later in pairwise(times)), default=0)
    evidence = f"It delivered at {time(times[0])}."
    if longest:
        evidence = (
            f"It delivered {len(times):,} times from {time(times[0])} to {time(times[-1])}, "
            f"at most {lasting(longest)} apart."
        )
    return Finding(Class.CORRECT, evidence, times[0], times[-1]).assuming(duty.allowance.premise_for(longest))


def _when_it_mattered(channel: Feedback, duty: Duty) -> Finding:
    """Notes seldom list every poll, so a pause proves nothing. What counts is the delivery after a crossing."""
    timeline = duty.timeline
    crossings = [episodes for name in _served(channel, timeline) if (episodes := timeline.episodes(name))]
    if crossings:
        finding = overall([replace(duty, is_routine=True).answers(episodes) for episodes in crossings])
        return finding.assuming(ALL_LISTED if finding.class_ is Class.LATE else "")
    if not duty.happenings[-1].is_ok:
        return duty.went_wrong(duty.happenings[-1], timeline.start)
    return _in_time(duty).assuming("It also delivered at the times that the record does not list.")


def _unrecorded(channel: Feedback, timeline: Timeline) -> Finding:
    since, until = timeline.start, timeline.end
    for name in _served(channel, timeline):
        is_only_source = len(timeline.description.channels_for(timeline.description.actions[name])) == 1
        taken, episodes = timeline.happenings("action", name), timeline.episodes(name)
        if is_only_source and taken and episodes and episodes[0].start.at <= taken[0].at:
            evidence = (
                f"No delivery is recorded. Some reading must have arrived, since {name} was taken at "
                f"{timeline.time(taken[0].at)}, but nothing shows when."
            )
            return Finding(Class.UNKNOWN, evidence, episodes[0].start.at, taken[0].at)
    return Finding(Class.UNKNOWN, "No delivery is recorded, and nothing shows whether one was made.", since, until)


def _served(channel: Feedback, timeline: Timeline) -> dict[str, Action]:
    """The actions whose condition its controller learns of through it."""
    return {
        name: action
        for name, action in timeline.description.actions.items()
        if action.by == channel.to and action.when and action.when.signal == channel.signal
    }


def _misreadings(channel: Feedback, duty: Duty) -> Iterator[Finding]:
    """A delivered value is wrong if it is on the other side of a limit that matters than the signal was."""
    timeline, readings = duty.timeline, duty.timeline.happenings("signal", channel.signal)
    limits = [channel, *(action.when for action in _served(channel, timeline).values() if action.when)]
    for delivery in duty.happenings:
        now = latest(readings, delivery.at)
        if not (now and delivery.is_ok and (shown := delivery.event.value)):
            continue
        recent = [now]
        while recent[-1].at > delivery.at - duty.allowance.total and (older := latest(readings, recent[-1].at - 1e-3)):
            recent.append(older)  # It may still show an earlier reading.
        if any(all(limit.is_past(value_of(one)) != limit.is_past(shown) for one in recent) for limit in limits):
            evidence = (
                f"At {timeline.time(delivery.at)} it showed {shown}, "
                f"but at {timeline.time(now.at)} {channel.signal} was {value_of(now)}."
            )
            unchanged = f"{channel.signal} had not changed by {timeline.time(delivery.at)}."
            finding = Finding(Class.WRONG, evidence, now.at, delivery.at, failed_at=delivery.at)
            yield finding.assuming("" if now.at == delivery.at else unchanged)
