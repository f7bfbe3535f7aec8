"""Judges a guard's own record again, under another policy."""

from pitbird.guard.controller import lasting_blindness
from pitbird.guard.judge import Conclusion, Policy
from pitbird.guard.record import Acting, Record
from pitbird.guard.replay import Watch
from pitbird.guard.state import State
from pitbird.guard.trail import widened


def rejudge(record: Record, policy: Policy) -> Conclusion:
    """The earliest rollback among its feeds. A watch that was cut short, by a rollback too, promotes nothing."""
    acting = record.first(Acting)
    state = State(Record(record.events[: record.events.index(acting)] if acting else record.events))
    conclusions = [
        Watch(name, tuple(trail.steps), trail.history, trail.feed.kind).judge(widened(policy, trail.smear_s))
        for name, trail in state.judged.items()
    ]
    if rollbacks := [each for each in conclusions if each.decision == "rollback"]:
        return min(rollbacks, key=lambda each: each.at_s)
    watched_s = state.observed_s if state.phase == "watch" else 0
    if state.awaits_release or watched_s < record.header.duration_s:
        return Conclusion("inconclusive", watched_s, "the record ends before the watch's full duration")
    doubt = next(filter(None, (lasting_blindness(state, trail) for trail in state.judged.values())), None)
    doubt = doubt or next((each.reason for each in conclusions if each.decision != "promote"), None)
    return Conclusion("inconclusive" if doubt else "promote", watched_s, doubt or conclusions[0].reason)
