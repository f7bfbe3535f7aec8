"""A monitor's state, as a pure function of its results."""

from typing import NamedTuple, Protocol

from pitbird.monitors import readings
from pitbird.monitors.results import Observation
from pitbird.reasons import Reason, Status
from pitbird.runs.cron import NEVER, next_cron

PAUSED, MAINTENANCE, NO_DATA = "paused", "maintenance", "no_data"
RETRY_AFTER_S = 5.0
SLACK_S = 10.0
"""How much longer than its schedule and timeout a result may take to be stored."""
CATCH_UP_S = 10.0
"""How long an agent has, after a late result, to hand in the newer ones."""

_LATE_AFTER_S, _AHEAD_AT_MOST_S = 15.0, 5.0
_RETRY_OFFLINE_AFTER_S, _RETRY_FLOW_AFTER_S = 30.0, 300.0
# A held flow types no password, and one that is late has waited behind others that share its one-time codes.
_NOT_TRIED = frozenset({Reason.CREDENTIALS, Reason.ACCOUNT_HELD, Reason.LATE})
_WITH_AN_ALERT_OF_THEIR_OWN = frozenset({Reason.CERT_EXPIRING, Reason.DRIFT})


class State(NamedTuple):
    """A row of `monitor_states`."""

    monitor: int
    project_id: str
    revision: int
    type: str
    every: float | None
    cron: str | None
    timezone: str
    timeout: float
    fail_after: int
    recover_after: int
    paused: bool = False
    """Also once it is archived."""
    in_maintenance: bool = False
    status: str = NO_DATA
    """As history has it. It holds from `since` until `fresh_until`."""
    since: float = 0.0
    fresh_until: float = 0.0
    look_at: float | None = None
    """When to check outside the schedule. For a heartbeat, when to look whether it is late."""
    reason: str | None = None
    message: str | None = None
    checked_at: float | None = None
    duration: float | None = None
    verdict: str | None = None
    """What the results say, whatever pause or maintenance hides. None is no data."""
    is_down: bool = False
    """An outage was confirmed, and its end was not. It outlasts unknown results and gaps."""
    bad: int = 0
    """Down results in a row. An unknown one neither adds to this count and the next two, nor ends them."""
    good: int = 0
    """Up or degraded results in a row, during an outage."""
    poor: int = 0
    """Degraded results in a row."""
    unsure: int = 0
    """Unknown results in a row."""
    streak_since: float | None = None
    """The first of the unbroken run of results that are all down, all unknown or all working."""
    recovered_at: float | None = None
    alerting: str = ""
    """The causes that were reported and not yet cleared, separated by spaces."""
    on_server: bool = True
    """Whether the server's own workers check it."""
    location: int | None = None
    """The key of its only location, if that is an agent's."""
    quorum: str | None = None
    """None unless it has several locations. Then the counts above are each location's own."""
    review_at: float | None = None
    """When to judge it again without a new result: a wait for a location ends, or an alert was put off."""
    reading: bytes | None = None
    """What else the last result measured, for metrics. With several locations, each has its own."""

    @property
    def last_reason(self) -> Reason | None:
        return Reason[self.reason.upper()] if self.reason else None

    @property
    def has_just_failed(self) -> bool:
        return self.last_reason is not None and self.last_reason.status is Status.DOWN

    def due_after(self, at: float) -> float:
        """The latest time at which its next check or ping is due."""
        return next_cron(self.cron, self.timezone, at) if self.cron else at + (self.every or 0.0)

    def shown(self, now: float) -> str:
        is_stale = now > self.fresh_until and self.status not in (PAUSED, MAINTENANCE)
        return Status.UNKNOWN if is_stale or self.status == NO_DATA else self.status


class Turn(NamedTuple):
    at: float
    status: str


Step = tuple[State, list[Turn]]


class Checked(Protocol):
    """A monitor, or one of its locations."""

    @property
    def monitor(self) -> int: ...
    @property
    def revision(self) -> int: ...
    @property
    def last_reason(self) -> Reason | None: ...
    @property
    def message(self) -> str | None: ...
    @property
    def checked_at(self) -> float | None: ...
    @property
    def duration(self) -> float | None: ...


def last_observation(checked: Checked) -> Observation:
    """Of one that has had a result."""
    last = checked.checked_at or 0.0, checked.last_reason or Reason.INTERNAL, checked.message or ""
    return Observation(checked.monitor, checked.revision, *last, checked.duration or 0.0)


def accepts(state: State, seen: Observation, now: float) -> bool:
    """Not a result of an older definition, nor one that comes twice or was overtaken."""
    if state.paused or seen.revision < state.revision:
        return False
    if state.status == NO_DATA and seen.at < state.since <= now and seen.reason.status is Status.DOWN:
        return False  # It began during a maintenance window that has ended since.
    if seen.location:
        now += _AHEAD_AT_MOST_S
        if seen.at > now:
            return False  # It would stay fresh for too long, and shut out the results after it.
    last = state.checked_at
    return last is None or seen.at > last or (last > now and seen.at != last)  # Or the clock has stepped back.


def is_late(seen: Observation, now: float) -> bool:
    """Whether an agent has held it back, and so may have newer ones."""
    return seen.location is not None and now - seen.at - seen.duration > _LATE_AFTER_S


def fresh_until(state: State, seen: Observation) -> float:
    due = seen.deadline or state.due_after(seen.at + seen.duration) + state.timeout
    return min(due + SLACK_S, NEVER)


def is_routine(state: State, seen: Observation) -> bool:
    """Whether `advance` would change only the last result and `fresh_until`. Nearly every result is."""
    return (
        seen.reason is Reason.OK
        and state.reason == Reason.OK
        and state.status == Status.UP
        and state.look_at is None
        and seen.deadline is None
        and seen.at <= state.fresh_until
        and not state.alerting
    )


def advance(state: State, seen: Observation) -> Step:
    state, turns = expired(state, seen.at)
    same_streak = state.last_reason is not None and side_of(state.last_reason.status) is side_of(seen.reason.status)
    streak_since = min(state.streak_since, seen.at) if same_streak and state.streak_since else seen.at
    after = _counted(state._replace(streak_since=streak_since), seen.reason)._replace(
        reason=seen.reason.value,
        message=seen.message,
        checked_at=seen.at,
        duration=seen.duration,
        reading=readings.packed(seen),
        fresh_until=fresh_until(state, seen),
    )
    after = after._replace(look_at=seen.deadline or _retry_at(after, seen))
    # An outage is dated from its first bad result to its first good one, not from when each was confirmed.
    began = min(max(streak_since, state.since), seen.at) if after.is_down != state.is_down else seen.at
    return turned(after, began, turns)


def advance_at_agent(state: State, seen: Observation, now: float, is_past: bool) -> Step:
    """For a monitor's only location. A result that `is_past` makes history, and its alerts wait for a review."""
    if is_past and seen.at < state.since and fresh_until(state, seen) < now:
        # History has moved on, through a maintenance window.
        last = {"message": seen.message, "checked_at": seen.at, "duration": seen.duration}
        return state._replace(reason=seen.reason.value, **last), []  # type: ignore[arg-type]
    after, turns = advance(state, seen)
    review_at = (state.review_at or now + CATCH_UP_S) if is_past and now <= after.fresh_until else None
    return after._replace(look_at=None, review_at=review_at), turns  # An agent tries again by itself.


def with_pause(state: State, paused: bool, now: float) -> Step:
    """Either way, what was known of the target no longer counts."""
    state, turns = expired(state, now)
    blank = _without_data(state)._replace(is_down=False, bad=0, good=0, poor=0, unsure=0, alerting="")
    blank = blank._replace(review_at=None)
    after = blank._replace(paused=paused, look_at=None if paused else now, fresh_until=NEVER if paused else now)
    return turned(after, now, turns)


def with_maintenance(state: State, in_maintenance: bool, now: float) -> Step:
    state, turns = expired(state, now)
    if not in_maintenance and not state.paused:
        if state.verdict != Status.UP:
            # What was wrong during the window says nothing of the time after it, so look again.
            state = _without_data(state)._replace(look_at=now)
        elif state.every:
            # The work may have broken it since its last check. One with a cron need only work at its own times.
            state = state._replace(look_at=now)
    return turned(state._replace(in_maintenance=in_maintenance), now, turns)


def side_of(status: Status) -> Status:
    return Status.UP if status is Status.DEGRADED else status


def _counted(state: State, reason: Reason) -> State:
    """A result that confirms nothing leaves the verdict as it is."""
    if reason.status is Status.UNKNOWN:
        return state._replace(verdict=Status.UNKNOWN, unsure=state.unsure + 1)
    if reason.status is Status.DOWN:
        state = state._replace(bad=state.bad + 1, good=0, poor=0, unsure=0)
        # A rejected password is not tried again, so no second result could confirm it.
        is_confirmed = state.is_down or state.bad >= state.fail_after or reason is Reason.CREDENTIALS
        return state._replace(verdict=Status.DOWN, is_down=True) if is_confirmed else state
    is_poor = reason.status is Status.DEGRADED and reason not in _WITH_AN_ALERT_OF_THEIR_OWN
    state = state._replace(bad=0, poor=state.poor + 1 if is_poor else 0, unsure=0)
    if not state.is_down:
        return state._replace(verdict=reason.status)
    if state.good + 1 < state.recover_after:
        return state._replace(good=state.good + 1)
    return state._replace(verdict=reason.status, is_down=False, good=0, recovered_at=state.streak_since)


def _retry_at(state: State, seen: Observation) -> float | None:
    if seen.reason is Reason.OFFLINE:
        wait = _RETRY_OFFLINE_AFTER_S
    elif seen.reason in _NOT_TRIED and state.type == "flow" and state.every:
        wait = _RETRY_FLOW_AFTER_S
    elif seen.reason.status is Status.DOWN and not state.is_down:
        wait = RETRY_AFTER_S
    else:
        return None
    return None if state.every and state.every <= wait else seen.at + seen.duration + wait


def _without_data(state: State) -> State:
    return state._replace(verdict=None, streak_since=None)


def expired(state: State, now: float) -> Step:
    if now <= state.fresh_until:
        return state, []
    return turned(_without_data(state), max(state.fresh_until, state.since), [])


def turned(state: State, at: float, turns: list[Turn]) -> Step:
    status = PAUSED if state.paused else MAINTENANCE if state.in_maintenance else str(state.verdict or NO_DATA)
    if status == state.status:
        return state, turns
    return state._replace(status=status, since=at), [*turns, Turn(at, status)]
