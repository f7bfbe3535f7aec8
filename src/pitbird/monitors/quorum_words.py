"""The reason and the message of a monitor with several locations."""

from collections.abc import Sequence

from pitbird.monitors.votes import Placement, Tally
from pitbird.reasons import Reason, Status
from pitbird.units import joined

_MOST_NAMED, _MOST_QUOTED = 8, 3


def explained(verdict: str | None, votes: Tally, speaking: Sequence[Placement]) -> tuple[Reason, str]:
    """`speaking` are the locations that vote, or else those that have a recent result."""
    failing = [one for one in votes.down if _has_just_failed(one)]
    if verdict == Status.DOWN and failing:
        return _reason_of(failing[0]), _sentence("fails", votes.down, votes, failing)
    if verdict == Status.DEGRADED and votes.down:
        return Reason.MINORITY, _sentence("fails", votes.down, votes, failing)
    if verdict == Status.DEGRADED and (slow := [one for one in votes.degraded if not _has_just_failed(one)]):
        return _reason_of(slow[0]), _sentence("degraded", slow, votes, slow)
    if verdict == Status.UNKNOWN and votes.unsure:
        return _reason_of(votes.unsure[0]), f"cannot be checked at {_names(votes.unsure)}: {_causes(votes.unsure)}"
    if verdict != Status.DOWN and (doubted := [one for one in speaking if _has_just_failed(one)]):
        return _reason_of(doubted[0]), at_location(doubted[0].name, doubted[0].message or "")
    last = max(votes.down or speaking, key=lambda one: one.checked_at or 0.0)
    return _reason_of(last), last.message or ""


def at_location(name: str, message: str) -> str:
    return f"at {name}: {message}"


def _sentence(verb: str, those: Sequence[Placement], votes: Tally, quoted: Sequence[Placement]) -> str:
    count = f"{len(those)} of {len(votes.down) + len(votes.working)} locations"
    if others := votes.awaited + votes.unsure + votes.absent:
        count += f"; unknown at {_names(others)}"
    return f"{verb} at {_names(those)} ({count})" + (f": {_causes(quoted)}" if quoted else "")


def _names(placements: Sequence[Placement]) -> str:
    """The count of the others takes the last place."""
    return joined(sorted(one.name for one in placements), _MOST_NAMED - (len(placements) > _MOST_NAMED))


def _causes(placements: Sequence[Placement]) -> str:
    if len({one.reason for one in placements}) == 1:
        return placements[0].message or ""
    return "; ".join(at_location(one.name, one.message or "") for one in placements[:_MOST_QUOTED])


def _reason_of(placement: Placement) -> Reason:
    return placement.last_reason or Reason.INTERNAL


def _has_just_failed(placement: Placement) -> bool:
    return _reason_of(placement).status is Status.DOWN
