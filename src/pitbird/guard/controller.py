"""The guard's decisions, as pure functions of the state and the time."""

from collections.abc import Iterator

from pitbird.guard.record import Cleared, Crossed, Decided, Event, Finished, Outcome, Started
from pitbird.guard.state import State
from pitbird.guard.trail import JudgedTrail, Trail, seconds_of
from pitbird.rollback.releases import Standing
from pitbird.units import format_duration

MOST_NAMED = 10
"""With more feeds, a sentence sums them up."""

_OVERTIME_S = 60.0
"""How much longer a watch goes on while its end is in doubt."""
_REFUSED_S = 60.0

_LONGEST_ARRIVAL_S = 300.0
_FEWEST_TO_LOOK_SLOW = 60
_ANSWERS_OF_A_NEWER_RELEASE = 10
_OUTCOMES: dict[str, Outcome] = {
    "promote": "promoted",
    "freeze": "frozen",
    "superseded": "superseded",
    "inconclusive": "inconclusive",
}


def arrival_s(header: Started) -> float:
    """How long the release may take to go live."""
    return min(_LONGEST_ARRIVAL_S, 3 * header.duration_s)


def crossings(state: State, now: float) -> Iterator[Event]:
    """What the latest reading changed about the limits."""
    for name, trail in state.judged.items():
        is_failing = trail.judge.is_over(state.header.policy.rollback_above)
        is_over = is_failing or trail.assessment.rollback or trail.assessment.shared
        if is_over and name not in state.crossed:
            rate = trail.assessment.error_rate
            yield Crossed(at=now, feed=name, signal="error_rate" if is_failing else "latency", error_rate=rate)
        elif name in state.crossed and not is_over:
            yield Cleared(at=now, feed=name)
        if trail.assessment.shared and not state.is_held:
            yield Decided(at=now, decision="hold", reason=about(state, trail, trail.assessment.reason))


def decide(state: State, now: float, bar: str | None) -> Decided | None:
    """The verdict, or None to go on watching. `bar` says why this release must not be rolled back, if so."""
    bad = next((trail for trail in state.judged.values() if trail.assessment.rollback), None)
    end = None if bad else _ending(state, now)
    if reason := _supersession(state, is_deciding=bool(bad or end)):
        return Decided(at=now, decision="superseded", reason=reason)
    if not bad:
        return end
    reason = about(state, bad, bad.assessment.reason) + (f" (last failure: {bad.failure})" if bad.failure else "")
    if bar:
        return Decided(at=now, decision="freeze", reason=f"{reason}. It was not rolled back, as {bar}")
    return Decided(at=now, decision="rollback", reason=reason)


def finish(state: State, now: float) -> Finished | None:
    """The outcome, once nothing is left to do."""
    decided = state.decided
    if decided is None or not (result := _outcome(state, decided)):
        return None
    began_at = state.watch_began_at
    regressions = (about(state, trail, text) for trail in state.judged.values() if (text := trail.judge.regression()))
    return Finished(
        at=now,
        outcome=result[0],
        reason=result[1],
        decided_after_s=None if began_at is None else round(max(decided.at - began_at, 0), 1),
        regression=None if state.acting else next(regressions, None),
    )


def about(state: State, trail: Trail, sentence: str) -> str:
    return f"{trail.feed.name}: {sentence}" if len(state.header.feeds) > 1 else sentence


def _outcome(state: State, decided: Decided) -> tuple[Outcome, str] | None:
    if decided.decision != "rollback":
        return _OUTCOMES[decided.decision], decided.reason
    if state.header.dry_run:
        return "rolled_back", f"{decided.reason}. This is a dry run, so nothing was rolled back"
    acted, verified = state.acted, state.verified
    if acted and acted.ok is False:
        return "rollback_failed", f"{decided.reason}. {acted.detail}"
    if acted and verified:
        unsure = "" if acted.ok else f" {acted.detail}."
        return (
            "rolled_back" if verified.recovered else "rollback_failed",
            f"{decided.reason}.{unsure} {verified.reason}",
        )
    return None


def _supersession(state: State, is_deciding: bool) -> str | None:
    live = state.live
    if live and state.suspect_was_live and live.standing is not Standing.SUSPECT:
        if live.standing is Standing.NEWER:
            return f"a newer release, {live.release}, went live"
        return f"somebody else rolled back, and {live.release} is live"
    for trail in () if state.awaits_release else state.judged.values():
        has_taken_over = (
            sum(each.newer for each in trail.tail(lambda each: not each.new)) >= _ANSWERS_OF_A_NEWER_RELEASE
        )
        if has_taken_over or (is_deciding and any(each.newer for each in trail.samples[-2:])):
            return "a newer release is answering"
    return None


def _ending(state: State, now: float) -> Decided | None:
    def inconclusive(reason: str) -> Decided:
        return Decided(at=now, decision="inconclusive", reason=reason)

    header, trails = state.header, state.judged.values()
    for trail in trails:
        if seconds_of(trail.tail(lambda sample: sample.refused)) >= _REFUSED_S:
            return inconclusive(_refusal(state, trail))
    failed = state.failed_deploy
    due_s = arrival_s(header) if state.awaits_release else header.duration_s
    if failed:
        due_s = min(due_s, header.duration_s, _LONGEST_ARRIVAL_S)
    if state.observed_s < due_s or (
        state.observed_s < due_s + _OVERTIME_S and any(_is_in_doubt(state, each) for each in trails)
    ):
        return None
    if failed:
        return inconclusive(
            f"the deploy command {failed.detail}, and nothing called for a rollback. Run the guard again to deploy"
        )
    if state.awaits_release:
        return inconclusive(f"the new release was not seen live within {format_duration(due_s)}")
    if doubt := next(filter(None, (_doubt(state, trail) for trail in trails)), None):
        return inconclusive(doubt)
    if state.deployed and state.deployed.ok is None and not state.release_was_seen:
        return inconclusive(
            "the service is healthy, but the guard was killed during the deploy and cannot tell if it ended"
        )
    return Decided(at=now, decision="promote", reason=_praise_for_all(state))


def _praise_for_all(state: State) -> str:
    trails = state.judged.values()
    if len(trails) <= MOST_NAMED:
        return "; ".join(_praise(state, trail) for trail in trails)
    worst = max(trails, key=lambda trail: trail.total().errors / (trail.requests or 1))
    return f"all {len(trails)} feeds are under their limits. The highest error rate is that of {_praise(state, worst)}"


def _praise(state: State, trail: JudgedTrail) -> str:
    total = trail.total()
    had_blips = total.errors > state.header.policy.rollback_above * total.requests
    return about(state, trail, trail.judge.conclude().reason + ("; blips account for the excess" if had_blips else ""))


def _is_in_doubt(state: State, trail: JudgedTrail) -> bool:
    """Whether a little more time could change the verdict."""
    last = trail.last
    if last is None or last.hanging:
        return True
    if state.awaits_release:
        return (trail.assessment.error_rate or 0) > state.header.policy.rollback_above
    return is_unsettled(trail)


def is_unsettled(trail: JudgedTrail) -> bool:
    """It has seen trouble, and so far can neither promote the release nor roll it back."""
    # A judge that has seen next to nothing is suspicious too, and that is no reason to keep a pipeline waiting.
    looks_slow = trail.assessment.suspicious and trail.requests >= _FEWEST_TO_LOOK_SLOW
    is_troubled = (trail.total().errors > 0 or looks_slow) and not (trail.assessment.shared or trail.blindness)
    return is_troubled and trail.judge.conclude().decision != "promote"


def _doubt(state: State, trail: JudgedTrail) -> str | None:
    """What stands in the way of a promotion."""
    last, conclusion = trail.last, trail.judge.conclude()
    if last is None:
        return about(state, trail, "Prometheus has not scraped twice since the watch began; watch for longer")
    if blindness := lasting_blindness(state, trail):
        return about(state, trail, blindness)
    if last.hanging > max(1, trail.requests * state.header.policy.rollback_above / 2):
        return about(state, trail, f"{last.hanging} probes are still waiting for an answer")
    if conclusion.decision == "promote":
        return None
    if last.refused:
        return _refusal(state, trail)
    left_out = sum(sample.old for sample in trail.samples)
    hints = [f"{left_out} answers named the old release, and were left out"] if left_out else []
    if trail.requests < (needed := 3 / state.header.policy.rollback_above):
        hints.append(f"even without an error it takes about {needed:.0f} requests, so watch for longer")
    return about(state, trail, "; ".join([conclusion.reason, *hints]))


def lasting_blindness(state: State, trail: Trail) -> str | None:
    seconds, why = trail.blindness or (0.0, None)
    return why if seconds > min(state.header.policy.tolerate_s, seconds_of(trail.samples) / 2) else None


def _refusal(state: State, trail: Trail) -> str:
    return about(state, trail, "a rate limit or firewall keeps refusing the probes, so the release cannot be judged")
