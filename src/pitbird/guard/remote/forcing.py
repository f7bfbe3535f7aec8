"""`pitbird guard rollback` for a watch that another runner is running: that guard is ordered to, and followed."""

import time

from pitbird.errors import CannotTellError, ConflictError, InputError
from pitbird.guard.lineage import Earlier
from pitbird.guard.narration import Say
from pitbird.guard.plan import Plan
from pitbird.guard.remote.joining import SERVER_TROUBLE
from pitbird.guard.remote.protocol import lease_for
from pitbird.guard.remote.store import SharedStore
from pitbird.guard.store import Watch
from pitbird.units import format_duration

_GLANCE_S = 1.0
_ENDING_S = 2.0


def leave_to_guard(plan: Plan, store: SharedStore, running: Earlier, say: Say) -> Watch | None:
    """A copy of its record once it has rolled back. None if it ended otherwise, or died."""
    target = running.ids.target
    if plan.rollback_to and target and plan.adapter.target(plan.rollback_to).content != target.content:
        raise InputError(
            f"A guard is watching this release on another machine, and would go back to {plan.clean(target.id)}. "
            "Leave out --rollback-to to have it do that, or stop it first."
        )
    try:
        if not running.rollback:
            lease = format_duration(lease_for(running.record.header))
            say(f"Ordering the guard on another machine to roll back. If it is silent for {lease}, that is done here.")
            if not _order(store, running):
                return None
        say("The guard on another machine is rolling back. Waiting for its outcome.")
        while (latest := _read_again(store, running)) and latest.is_running:
            time.sleep(_GLANCE_S)
        return store.watch_of(latest) if latest and latest.rollback and latest.record.finished else None
    except SERVER_TROUBLE as error:
        # Going ahead without the server could now mean a second rollback.
        message = f"{error.message} The guard on another machine may be rolling back; see its log."
        raise CannotTellError(message, code=error.code) from None


def _order(store: SharedStore, running: Earlier) -> bool:
    try:
        store.calls.order(running.key)
    except ConflictError as error:
        time.sleep(_ENDING_S)
        if error.code == "guard_refuses" and (latest := _read_again(store, running)) and latest.is_running:
            raise InputError(error.message, code=error.code) from None
        return False
    return True


def _read_again(store: SharedStore, watch: Earlier) -> Earlier | None:
    """By its id, since a local copy may stand for it once it has ended."""
    return next((each for each in store.earlier() if store.id_of(each) == watch.key), None)
