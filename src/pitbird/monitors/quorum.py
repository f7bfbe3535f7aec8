"""The state of a monitor with several locations, as a pure function of theirs. Each confirms on its own."""

from collections.abc import Sequence
from typing import NamedTuple

from pitbird.checks.types import HEAVY_TYPES
from pitbird.monitors import quorum_words
from pitbird.monitors.results import Observation
from pitbird.monitors.state import (
    CATCH_UP_S,
    RETRY_AFTER_S,
    State,
    Step,
    accepts,
    advance,
    expired,
    is_late,
    side_of,
    turned,
)
from pitbird.monitors.votes import Placement, Tally, needed, tally
from pitbird.reasons import PASSING, Reason, Status

_TO_RECONNECT_S, _LONGEST_WAIT_S = 60.0, 600.0
_SHARED = Placement._fields[Placement._fields.index("fresh_until") :]


class Heard(NamedTuple):
    placement: Placement
    look_at: float | None
    """When that location should check again."""
    turned_at: float
    """Since when it has been as it is now, as far as that can date a turn of the monitor."""


def takes(state: State, placement: Placement, seen: Observation, now: float) -> bool:
    return accepts(_as_state(state, placement)._replace(since=0.0), seen, now)


def heard(state: State, placement: Placement, seen: Observation, now: float) -> Heard:
    """One location's result changes that location alone, by the rules of a monitor that has no other."""
    own, _ = advance(_as_state(state, placement), seen)
    awaited_until, turned_at = None, seen.at
    if is_late(seen, now):
        # The others have spoken for its time. And while its buffer drains, it may be about to say something else.
        turned_at, awaited_until = now, placement.awaited_until
        if now > placement.fresh_until:
            awaited_until = now + CATCH_UP_S if now <= own.fresh_until else None
    elif own.is_down != placement.is_down:
        turned_at = own.streak_since or seen.at
    shared = {name: getattr(own, name) for name in _SHARED}
    after = placement._replace(awaited_until=awaited_until, expiring=bool(seen.expiring), **shared)
    return Heard(after, own.look_at, turned_at)


def awaiting(state: State, placements: Sequence[Placement], now: float) -> list[Placement]:
    """A location without a result that counts is waited for, from when that is first noticed.

    So it needs no knowledge of why: a start, an edit, or a database that was away.
    """
    wait = min(_TO_RECONNECT_S + state.fail_after * (state.timeout + RETRY_AFTER_S), _LONGEST_WAIT_S)
    return [
        one._replace(awaited_until=now + wait) if now > one.fresh_until and one.awaited_until is None else one
        for one in placements
    ]


def after_a_gap(state: State, placements: Sequence[Placement], now: float) -> Sequence[Placement]:
    """If no location has been heard in time, the server may have been away, so a wait that ran out begins again."""
    if now <= state.fresh_until:
        return placements
    return [one._replace(awaited_until=None) if (one.awaited_until or now) < now else one for one in placements]


def decide(state: State, placements: Sequence[Placement], now: float, at: float) -> Step:
    """For placements that `awaiting` has seen. A turn is dated `at`, but never before the last one."""
    votes = tally(placements, now)
    speaking = [*votes.down, *votes.working] or [one for one in placements if now <= one.fresh_until]
    # A check that began while the last results still held leaves no gap.
    state, turns = expired(state, at if speaking else now)
    verdict, at = _verdict(state, votes), min(max(at, state.since), now)
    is_down = state.is_down if verdict in (None, Status.UNKNOWN) else verdict == Status.DOWN
    is_same_streak = verdict and state.verdict and side_of(Status(verdict)) is side_of(Status(state.verdict))
    after = state._replace(
        verdict=verdict,
        is_down=is_down,
        fresh_until=max((one.fresh_until for one in speaking), default=min(state.fresh_until, now)),
        bad=0,
        good=0,
        poor=max(_slow(state, votes), _regional(state, votes)),
        unsure=max(one.unsure for one in votes.unsure) if verdict == Status.UNKNOWN and votes.unsure else 0,
        streak_since=state.streak_since if is_same_streak else at,
        recovered_at=at if state.is_down and not is_down else state.recovered_at,
        review_at=_review_at(placements, votes, now),
        look_at=_unanswered(state.look_at, [*speaking, *votes.awaited]),
    )
    if speaking:
        reason, message = quorum_words.explained(verdict, votes, speaking)
        last = max(speaking, key=lambda one: one.checked_at or 0.0)
        after = after._replace(reason=reason.value, message=message, checked_at=last.checked_at, duration=last.duration)
    if after.reason == Reason.MINORITY != state.reason and state.type not in HEAVY_TYPES:
        # The others' word may be a day old. Flows are left to their schedule, or they would all sign in at once.
        after = after._replace(look_at=now + RETRY_AFTER_S)
    return turned(after, at, turns)


def is_routine(state: State, placement: Placement, seen: Observation, now: float) -> bool:
    """Whether only the last result and `fresh_until` would change, of the location and of the monitor."""
    return (
        seen.reason is Reason.OK
        and placement.reason == state.reason == Reason.OK
        and placement.verdict == state.status == Status.UP
        and placement.awaited_until is None
        and state.review_at is None
        and not state.alerting
        and state.look_at is None
        and seen.at <= min(placement.fresh_until, state.fresh_until)
        and not is_late(seen, now)
    )


def _as_state(state: State, placement: Placement) -> State:
    return state._replace(**{name: getattr(placement, name) for name in _SHARED})


def _verdict(state: State, votes: Tally) -> str | None:
    down, working, awaited = len(votes.down), len(votes.working), len(votes.awaited)
    if not down and not working:
        if votes.confirming:
            return state.verdict
        return Status.UNKNOWN if votes.unsure else None
    least = needed(state.quorum, down + working + awaited)
    is_down = down >= least
    if not is_down and down + awaited >= least:
        # Those that are awaited could tip it. What was known stands for as long as some location bears it out.
        if state.verdict == Status.DOWN and down:
            return Status.DOWN
        if not (state.verdict in PASSING and working):
            return None
    if is_down:
        return Status.DOWN
    return Status.DEGRADED if down or votes.degraded else Status.UP


def _slow(state: State, votes: Tally) -> int:
    """Being slow raises its alert by the same quorum."""
    counts = sorted((one.poor for one in votes.working), reverse=True)
    least = needed(state.quorum, len(counts) + len(votes.awaited))
    return counts[least - 1] if least <= len(counts) else 0


def _regional(state: State, votes: Tally) -> int:
    """The failures in a row at a location whose outage is shown to be its own. A 1 only keeps an alert open.

    A general outage is a minority too, while the locations notice its start or its end one by one.
    """
    voters = len(votes.down) + len(votes.working) + len(votes.awaited)
    counts = [int(one.is_down) for one in (*votes.down, *votes.awaited, *votes.unsure)]
    for one in votes.down:
        witnesses = sum(_worked_meanwhile(other, one) for other in votes.working)
        if voters - witnesses < needed(state.quorum, voters) and one.reason != Reason.CREDENTIALS:
            counts.append(one.bad)
    return max(counts, default=0)


def _worked_meanwhile(working: Placement, failing: Placement) -> bool:
    """Whether each was last seen so some time after the other began."""
    return not working.bad and all(
        (one.checked_at or 0.0) >= (other.streak_since or 0.0) + RETRY_AFTER_S
        for one, other in ((working, failing), (failing, working))
    )


def _unanswered(look_at: float | None, placements: Sequence[Placement]) -> float | None:
    """A wish for a check stands until every location has met it, or the quickest would take it from the others."""
    return look_at if look_at and any((one.checked_at or 0.0) < look_at for one in placements) else None


def _review_at(placements: Sequence[Placement], votes: Tally, now: float) -> float | None:
    """While all agree that it works, none can change that by dropping out."""
    if not (votes.down or votes.degraded or votes.awaited):
        return None
    times = (at for one in placements for at in (one.fresh_until, one.awaited_until) if at is not None and at >= now)
    return min(times, default=None)
