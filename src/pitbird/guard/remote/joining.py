"""Opens a watch with the server's knowledge if there is a token, and decides what to do if the server is away."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from pitbird.client.refusals import RefusedError
from pitbird.client.server import Server, find_server
from pitbird.errors import ConflictError, NotAllowedError, PitbirdError, UnavailableError
from pitbird.guard import lineage
from pitbird.guard.clock import Clock
from pitbird.guard.lineage import Ids, is_plain
from pitbird.guard.narration import Say
from pitbird.guard.opening import Opened, Undone, open_watch, store_of
from pitbird.guard.plan import Plan
from pitbird.guard.record import Started
from pitbird.guard.remote.store import SharedStore
from pitbird.guard.store import Store, Watch
from pitbird.rollback.releases import History, Release

Found = TypeVar("Found")

SERVER_TROUBLE = (UnavailableError, NotAllowedError, RefusedError)

_TRIES = 5


def open_anywhere(plan: Plan, ids: Ids, history: History, clock: Clock, say: Say) -> Opened | Undone:
    """Without the server, a deploy is refused. A release that may be live already is watched all the same."""
    local = store_of(plan)
    try:
        server = find_server()
    except PitbirdError as error:
        trouble = error
    else:
        if server is None:
            return open_watch(plan, local, ids, history, clock)
        try:
            with interruptible():
                store = shared_store(plan, local.folder, server, history, clock, say)
                return without_races(lambda: open_watch(plan, store, ids, history, clock))
        except SERVER_TROUBLE as error:
            trouble = error
    if plan.guard.deploy and not plan.options.dry_run and not _has_deployed(local, ids, clock.now()):
        trouble.message += " Nothing was deployed. To deploy without the server, leave out PITBIRD_TOKEN."
        raise trouble
    say(f"{trouble.message} The guard goes on with what {local.folder} knows, and will catch up if it can.")
    return open_watch(plan, local, ids, history, clock, knows_all=False)


def shared_store(plan: Plan, folder: Path, server: Server, history: History, clock: Clock, say: Say) -> SharedStore:
    store = SharedStore(folder, server, clock.now, partial(vetted, plan, history), say)
    if not plan.options.dry_run:
        store.catch_up()
    return store


@contextmanager
def interruptible() -> Iterator[None]:
    """asyncio would put Ctrl-C off until the next `await`, and waiting for another runner has none."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)


def without_races(opening: Callable[[], Found]) -> Found:
    """Of two runners that start at once, one is turned down, looks again and sees the other's watch."""
    for _ in range(_TRIES):
        with suppress(ConflictError):
            return opening()
    return opening()


def create_anyway(store: Store, header: Started, ids: Ids) -> tuple[Store, Watch]:
    """For a watch that only pages, which must not depend on the server."""
    with store.starting():
        try:
            return store, store.create(header, ids)
        except SERVER_TROUBLE:
            local = Store(store.folder)
            return local, local.create(header, ids)


def vetted(plan: Plan, history: History, ids: Ids) -> Ids:
    """Leaves of the server's ids only what may reach a command. A platform must itself list the way back."""

    def plain(release: Release | None) -> Release | None:
        return release if release and (release == history.live or is_plain(release.id)) else None

    if plan.rollback_to:
        target: Release | None = plan.adapter.target(plan.rollback_to)
    elif plan.adapter.needs_target:
        target = ids.target and history.find(ids.target.content)
    else:
        target = plain(ids.target)
    name = ids.name if ids.name == plan.release or is_plain(ids.name or "") else None
    old = tuple(filter(is_plain, ids.old))
    return replace(ids, name=name, old=old, suspect=plain(ids.suspect), before=plain(ids.before), target=target)


def _has_deployed(local: Store, ids: Ids, now: float) -> bool:
    same = lineage.unfinished(local.earlier(most=1), ids, now)
    return same is not None and same.record.phase not in (None, "baseline")
