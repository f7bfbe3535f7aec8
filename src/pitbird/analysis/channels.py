"""The class of a feedback channel. It is judged on delivery alone, never on what its controller did next."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from pitbird.analysis.allowance import Allowance
from pitbird.analysis.description import Feedback
from pitbird.analysis.duties import ALL_LISTED, Duty, Silence
from pitbird.analysis.findings import Class, Finding, overall
from pitbird.analysis.timeline import Episode, Happening, Timeline, by_episode, value_of
from pitbird.analysis.times import lasting


def classify_channel(name: str, timeline: Timeline) -> Finding:
    channel = timeline.description.feedback[name]
    duty = Duty(timeline, "delivered", Allowance.of_channel(channel), timeline.happenings("delivered", name))
    if channel.limit:
        timing = duty.judge(name)
    elif channel.every and timeline.description.complete:
        timing = _regularity(name, duty)
    elif duty.happenings:
        timing = _when_it_mattered(channel, duty)
    else:
        timing = _unrecorded(channel, timeline)
    return overall([timing, *_misreadings(name, duty)])


def silences_of(name: str, timeline: Timeline) -> list[Silence]:
    """Only a complete record shows them."""
    if not timeline.description.complete or timeline.description.feedback[name].limit:
        return []
    return [Silence(name, since, until) for since, until, _ in _gaps(name, timeline)]


def _gaps(name: str, timeline: Timeline) -> Iterator[tuple[float, float, Happening | None]]:
    """The overlong pauses of a regular channel while it was on, each with the event that ended it."""
    channel = timeline.description.feedback[name]
    longest = Allowance.of_channel(channel).total
    deliveries = [delivery for delivery in timeline.happenings("delivered", name) if delivery.is_ok]
    marks = sorted([*deliveries, *timeline.happenings("ended", name)], key=lambda mark: mark.at)
    for before, after in pairwise([None, *marks, None]):
        since, until = before.at if before else timeline.start, after.at if after else timeline.end
        if channel.every and not (before and before.event.ended) and until - since > longest:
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
    timeline, routine, findings = duty.timeline, replace(duty, is_routine=True), []
    for name in timeline.description.served_by(channel):
        episodes = timeline.episodes(name)
        occasions = zip(episodes, by_episode(duty.happenings, episodes), _informed(name, timeline), strict=True)
        for episode, deliveries, taken in occasions:
            if taken and not (deliveries and deliveries[0].at <= taken.at):
                findings.append(_left_out(episode, taken, timeline))
            else:
                findings += routine.answer(episode, deliveries)
    if findings:
        finding = overall(findings)
        return finding.assuming(
            ALL_LISTED if finding.class_ is Class.LATE and not timeline.description.complete else ""
        )
    if not duty.happenings[-1].is_ok:
        return duty.went_wrong(duty.happenings[-1], timeline.start)
    return _in_time(duty).assuming("It also delivered at the times that the record does not list.")


def _unrecorded(channel: Feedback, timeline: Timeline) -> Finding:
    for name in timeline.description.served_by(channel):
        for episode, taken in zip(timeline.episodes(name), _informed(name, timeline), strict=True):
            if taken:
                return _left_out(episode, taken, timeline)
    evidence = "No delivery is recorded, and nothing shows whether one was made."
    return Finding(Class.UNKNOWN, evidence, timeline.start, timeline.end)


def _informed(action: str, timeline: Timeline) -> list[Happening | None]:
    """For each of an action's episodes, the answer that shows that its only channel had delivered."""
    has_one_channel = len(timeline.description.channels_for(timeline.description.actions[action])) == 1
    answers = by_episode(timeline.happenings("action", action), timeline.episodes(action))
    return [taken[0] if taken and has_one_channel else None for taken in answers]


def _left_out(episode: Episode, taken: Happening, timeline: Timeline) -> Finding:
    evidence = (
        f"No delivery is recorded between the crossing at {timeline.time(episode.start.at)} and {taken.event.action} "
        f"at {timeline.time(taken.at)}. Some reading must have arrived, but nothing shows when."
    )
    return Finding(Class.UNKNOWN, evidence, episode.start.at, taken.at)


def _misreadings(name: str, duty: Duty) -> list[Finding]:
    """A delivered value is wrong if a reading puts the signal on the other side of a limit that matters."""
    timeline, channel = duty.timeline, duty.timeline.description.feedback[name]
    readings, wrong = timeline.happenings("signal", channel.signal), {}
    for limit in (channel, *timeline.description.served_by(channel).values()):
        if not (contradicted := [(one, reading) for one, reading in timeline.shown(name, limit) if reading]):
            continue
        turns = [b.at for a, b in pairwise(readings) if limit.is_past(value_of(a)) != limit.is_past(value_of(b))]
        for delivery, reading in contradicted:
            # Just after the signal has turned, it may still show an earlier reading.
            lags = bisect_right(turns, delivery.at) > bisect_right(turns, delivery.at - duty.allowance.total)
            if not lags:
                wrong[delivery.at] = _misreading(delivery, reading, timeline)
    return list(wrong.values())


def _misreading(delivery: Happening, reading: Happening, timeline: Timeline) -> Finding:
    signal, at = reading.event.signal, timeline.time(delivery.at)
    evidence = (
        f"At {at} it showed {value_of(delivery)}, but at {timeline.time(reading.at)} {signal} was {value_of(reading)}."
    )
    finding = Finding(Class.WRONG, evidence, reading.at, delivery.at, failed_at=delivery.at)
    return finding.assuming("" if reading.at == delivery.at else f"{signal} had not changed by {at}.")
