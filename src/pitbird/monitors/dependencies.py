"""Whether a monitor's trouble may be the fault of one that it depends on. Each notices an outage at its own time."""

from collections.abc import Sequence
from typing import NamedTuple

from pitbird.monitors.state import RETRY_AFTER_S, State
from pitbird.reasons import Status

_SETTLES_IN_S = 10.0
_LONGEST_WAIT_S = 60.0


class Hold(NamedTuple):
    looks: dict[int, float]
    """The monitors to check, and when, to learn whose fault it is."""


def is_failing(dependency: State, now: float) -> bool:
    return dependency.verdict == Status.DOWN and now <= dependency.fresh_until


def hold(state: State, dependencies: Sequence[State], now: float, *, is_news: bool) -> Hold | None:
    """None if the monitor's trouble is its own. `is_news` says that nobody has been told of it yet."""
    dependencies = [one for one in dependencies if not one.paused]
    if any(is_failing(one, now) for one in dependencies):
        return Hold({})
    if not is_news:
        return None
    # What needs a service takes a while to find it again.
    patience = min(max(state.every or _LONGEST_WAIT_S, _SETTLES_IN_S), _LONGEST_WAIT_S)
    back_at = max((one.recovered_at or 0.0 for one in dependencies), default=0.0)
    if back_at <= now and (state.checked_at or now) < back_at + patience:
        return Hold({state.monitor: back_at + patience})
    began = state.streak_since or now
    waited = now - began - state.fail_after * (state.timeout + RETRY_AFTER_S)
    if doubted := [one for one in dependencies if waited < _LONGEST_WAIT_S + one.timeout and _is_in_doubt(one, began)]:
        telling_at = max(began + _SETTLES_IN_S, now)
        looks = {one.monitor: telling_at for one in doubted if one.type != "heartbeat"}
        return Hold(looks | {state.monitor: max(telling_at + 2, now + RETRY_AFTER_S)})
    return None


def _is_in_doubt(dependency: State, began: float) -> bool:
    """Until it has been seen working some time into the monitor's trouble."""
    if dependency.type == "heartbeat":
        return (dependency.look_at or began) <= began + _LONGEST_WAIT_S
    return dependency.has_just_failed or (dependency.checked_at or 0.0) < began + _SETTLES_IN_S
