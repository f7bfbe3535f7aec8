"""`pitbird guard rollback` for a watch that another runner is running: that guard is ordered to, and followed."""

import time
from collections.abc import Callable

from pitbird.errors import CannotTellError, ConflictError, InputError, UnavailableError
from pitbird.guard.lineage import Earlier
from pitbird.guard.plan import Plan
from pitbird.guard.remote.store import SharedStore
from pitbird.guard.store import Watch

_GLANCE_S = 1.0
_ENDING_S = 2.0


def leave_to_guard(plan: Plan, store: SharedStore, running: Earlier, say: Callable[[str], None]) -> Watch | None:
    """A copy of its record once it has rolled back. None if it ended otherwise, or died."""
    target = running.ids.target
    if plan.rollback_to and target and plan.adapter.target(plan.rollback_to).content != target.content:
        raise InputError(
            f"A guard is watching this release on another machine, and would go back to {plan.clean(target.id)}. "
            "Leave out --rollback-to to have it do that, or stop it first."
        )
    if not running.rollback and not _order(store, running):
        return None
    say("The guard on another machine is rolling back. Waiting for its outcome.")
    while True:
        try:
            now = next((each for each in store.earlier() if each.key == running.key), None)
            if not (now and now.is_running):
                return store.watch_of(now) if now and now.rollback and now.record.finished else None
        except UnavailableError as error:
            raise _unknown(error) from None
        time.sleep(_GLANCE_S)


def _order(store: SharedStore, running: Earlier) -> bool:
    try:
        store.calls.order(running.key)
    except ConflictError as error:
        time.sleep(_ENDING_S)
        is_still_running = any(each.key == running.key and each.is_running for each in store.earlier())
        if error.code == "guard_refuses" and is_still_running:
            raise InputError(error.message, code=error.code) from None
        return False
    except UnavailableError as error:
        raise _unknown(error) from None
    return True


def _unknown(error: UnavailableError) -> CannotTellError:
    """No fault of the server's from here on may lead to a second rollback."""
    return CannotTellError(f"{error.message} The guard may be rolling back; see its log.", code=error.code)
