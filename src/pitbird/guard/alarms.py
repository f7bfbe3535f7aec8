"""When people are paged, and with what words. Pure: both the guard and its watchdog ask after every change."""

from collections.abc import Iterator

from pitbird.guard.controller import about, finish, lasting_blindness
from pitbird.guard.record import Cause, PhaseName
from pitbird.guard.state import State
from pitbird.guard.trail import seconds_of
from pitbird.units import format_duration, format_rate

Alarm = tuple[Cause, str]

_FAILING_DEPLOY_S = 60.0
_UNJUDGED = "The release is live and unjudged"


def guard_alarms(state: State, now: float) -> Iterator[Alarm]:
    """Everything that calls for a page now, whether or not it was sent before."""
    if state.finished:
        return
    if state.interrupted and state.phase not in (None, "baseline"):
        yield Cause.INTERRUPTED, f"The guard was ended by {state.interrupted.signal}. {at_stake(state.phase)}"
    yield from _about_the_deploy(state)
    yield from _about_the_limits(state)
    if not (ending := finish(state, now)):
        return
    if ending.outcome == "frozen":
        yield Cause.FROZEN, f"The release is bad and still live: {ending.reason}."
    elif ending.outcome == "rollback_failed":
        yield Cause.ROLLBACK_FAILED, f"The rollback did not work: {ending.reason}."
    elif ending.outcome == "inconclusive" and (cause := _why_unjudged(state)):
        lead = "The watch ended" if cause is Cause.NOT_LIVE else _UNJUDGED
        yield cause, f"{lead}: {ending.reason}."


def watchdog_alarms(state: State, now: float, is_alive: bool) -> Iterator[Alarm]:
    """It trusts nothing but the record: no judgement of the guard's, and not that the guard is running."""
    if state.finished or state.phase in (None, "baseline") or Cause.INTERRUPTED in state.paged:
        return
    if not is_alive:
        yield Cause.DIED, f"The guard died. {at_stake(state.phase)}"
        return
    is_over = state.verified or (state.acted and state.acted.ok is False)
    if is_over or (state.decided and state.decided.decision != "rollback"):
        return  # All that is left is to wait for the channels.
    deadline_s = state.header.deadline_s
    if now - state.heard_at > deadline_s + state.header.step_s:
        yield Cause.STALLED, f"The guard has been silent for {_spell(now - state.heard_at)}. {at_stake(state.phase)}"
    if state.phase != "watch":
        return
    for name, crossed in state.crossed.items():
        if now - crossed.at > deadline_s and Cause.SHARED not in state.paged:
            text = f"the limit was crossed {_spell(now - crossed.at)} ago, and the guard has not rolled back"
            yield Cause.NO_ACTION, f"No action: {about(state, state.trails[name], text)}."
    for trail in state.trails.values():
        seconds, why = trail.blindness or (0.0, "")
        # A new instance's series appear only with its first scrape.
        is_metrics = trail.feed.kind == "metrics"
        if seconds > deadline_s * (2 if is_metrics else 1) and not (is_metrics and state.awaits_release):
            yield Cause.STALE_FEED, f"The guard has been blind for {_spell(seconds)}: {about(state, trail, why)}."


def _about_the_deploy(state: State) -> Iterator[Alarm]:
    if (failed := state.failed_deploy) and not (state.interrupted or state.acting):
        yield Cause.DEPLOY, f"The deploy command {failed.detail}. The guard watches what it left behind."
    for trail in state.trails.values() if state.phase == "deploy" else ():
        failing = trail.tail(lambda sample: sample.canary and sample.canary.errors * 2 >= sample.canary.requests)
        if seconds_of(failing) >= _FAILING_DEPLOY_S and any(each.canary and each.canary.errors for each in failing):
            text = about(state, trail, f"most requests have failed for {_spell(seconds_of(failing))}")
            yield Cause.DEPLOY, f"The deploy command is still running, and the guard waits for it: {text}."


def _about_the_limits(state: State) -> Iterator[Alarm]:
    header, decided = state.header, state.decided
    if decided and decided.decision == "rollback" and decided.by == "guard":
        is_over = (trail.judge.is_over(header.page_above) for trail in state.judged.values())
        if header.page_above <= header.policy.rollback_above or any(is_over):
            yield Cause.OVER_LIMIT, f"Rolling back: {decided.reason}."
    elif decided is None:
        for trail in state.judged.values():
            if trail.assessment.shared:
                text = about(state, trail, trail.assessment.reason)
                yield Cause.SHARED, f"Over a limit, and not rolled back: {text}."
            elif trail.judge.is_over(header.page_above) and not trail.assessment.rollback:
                rate = format_rate(trail.assessment.error_rate or 0)
                text = about(state, trail, f"{rate} of recent requests failed")
                yield Cause.OVER_LIMIT, f"Errors are above {format_rate(header.page_above)}: {text}."


def _why_unjudged(state: State) -> Cause | None:
    trails = state.judged.values()
    if state.failed_deploy:
        return None
    if any(trail.last and trail.last.refused for trail in trails):
        return Cause.REFUSED
    if any(lasting_blindness(state, trail) or not trail.requests for trail in trails) and not state.awaits_release:
        return Cause.STALE_FEED
    return Cause.NOT_LIVE if state.awaits_release else None


def at_stake(phase: PhaseName | None) -> str:
    if phase == "deploy":
        return "The deploy was under way, so the release may be live, and it is unjudged."
    if phase == "rollback":
        return "A rollback was begun, and nobody knows whether it ended."
    if phase == "verify":
        return "The rollback was run, but nobody has verified that the service recovered."
    return f"{_UNJUDGED}."


def _spell(seconds: float) -> str:
    return format_duration(round(seconds))
