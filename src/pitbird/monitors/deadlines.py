"""When a heartbeat is late, as pure functions of its pings and of the times when pitbird could not hear them."""

from typing import NamedTuple

from pitbird.monitors.state import State
from pitbird.runs.cron import NEVER

_LEAST_GRACE_S, _MOST_GRACE_S = 60.0, 3600.0
_CLOCKS_DIFFER_S = 5.0
_LONGER_THAN_A_RESTART_S = 60.0


class Wait(NamedTuple):
    """A row of `heartbeats`."""

    monitor: int
    project_id: str
    token_hash: str
    sealed_token: str
    grace: float | None = None
    longest_run: float | None = None
    """From a start to its end."""
    pinged_at: float | None = None
    started_at: float | None = None
    due_at: float = NEVER
    deadline: float = NEVER
    excused: bool = False
    """The deadline was put off, because the ping may have come while pitbird could not store it."""


def awaiting(wait: Wait, state: State, after: float) -> Wait:
    """For the first ping that is due after this time."""
    due = state.due_after(after)
    grace = wait.grace
    if grace is None:
        interval = state.due_after(due) - due if due < NEVER else 0.0
        grace = min(max(interval / 10, _LEAST_GRACE_S), _MOST_GRACE_S)
    return wait._replace(due_at=due, deadline=min(due + grace, NEVER), started_at=None, excused=False)


def pinged(wait: Wait, state: State, now: float) -> Wait:
    # A job whose clock is ahead of ours reports just before it is due.
    return awaiting(wait, state, now + _CLOCKS_DIFFER_S if state.cron else now)._replace(pinged_at=now)


def started(wait: Wait, now: float) -> Wait:
    """A start never puts the deadline off, so a job that keeps starting and dying is late too."""
    deadline = min(wait.deadline, now + wait.longest_run) if wait.longest_run else wait.deadline
    return wait._replace(started_at=now, deadline=deadline)


def after_absence(wait: Wait, state: State, left_at: float, back_at: float) -> Wait:
    """If the ping may have come meanwhile, the next one is awaited instead. Restarts do that only once in a row."""
    if back_at < left_at:  # The clock has stepped back.
        return min(wait, awaiting(wait, state, back_at), key=lambda one: one.deadline)
    absence, expected_from = back_at - left_at, wait.started_at or wait.due_at
    if wait.excused:
        is_excused = absence >= _LONGER_THAN_A_RESTART_S and left_at <= wait.deadline and back_at >= expected_from
    else:
        # A job with a period may be early, and the longer we were away, the likelier it is that we missed it.
        early = min(max(wait.deadline - wait.due_at, absence), state.every / 2) if state.every else _CLOCKS_DIFFER_S
        is_excused = left_at <= wait.deadline and back_at >= min(expected_from, wait.due_at - early)
    if not is_excused or state.is_down:
        return wait
    return awaiting(wait, state, back_at if wait.started_at else max(back_at, wait.due_at))._replace(excused=True)
