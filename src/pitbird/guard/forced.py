"""`pitbird guard rollback`: a person decides. It takes the same turn as a running guard, so the two never both act."""

from contextlib import closing
from dataclasses import replace
from pathlib import Path

from pitbird.checks.context import open_context
from pitbird.client.server import Server, find_server
from pitbird.errors import CannotTellError, InputError, PitbirdError
from pitbird.guard import lineage
from pitbird.guard.clock import Clock
from pitbird.guard.forced_plan import Forcing
from pitbird.guard.lineage import Earlier, Ids
from pitbird.guard.narration import Say
from pitbird.guard.opening import Opened, header_of, lacks_target, supersede, with_way_back
from pitbird.guard.plan import Plan
from pitbird.guard.record import Decided, Finished, spell_time
from pitbird.guard.remote.calls import Calls
from pitbird.guard.remote.forcing import leave_to_guard
from pitbird.guard.remote.joining import SERVER_TROUBLE, interruptible, shared_store, without_races
from pitbird.guard.remote.liaison import Liaison
from pitbird.guard.remote.store import SharedStore
from pitbird.guard.runner import Runner
from pitbird.guard.session import Ending, conclude, repeated, stop_on_signals
from pitbird.guard.store import Store, Watch
from pitbird.rollback.releases import History, Standing
from pitbird.rollback.values import UnreadableError

_GLANCE_S = 0.1
_DEPLOY_STOPS_S = 6.0
_SILENCE_S = 3.0
_REASON = "a person forced the rollback"


async def force(forcing: Forcing, clock: Clock, say: Say, again: bool = False) -> Ending:
    plan = forcing.plan
    history = _history(plan, say)
    with interruptible():
        opened = _open_anywhere(forcing, history, clock, say)
    if isinstance(opened, Watch):
        return repeated(opened, "It ran on another machine")
    watch = opened.watch
    async with open_context(plan.references, baselines=plan.baselines) as context:
        liaison = Liaison(plan, opened, history or History(), clock, say)
        liaison.supersede_undeployed()
        runner = Runner(plan, opened, liaison, context, clock, say, "person")
        stop_on_signals(runner)
        try:
            await _take_turn(watch, runner, clock, say)
            state = watch.state()
            has_failed = bool(state.acted and state.acted.ok is False)
            if not state.acting or has_failed or again:
                await _act(plan, watch, runner, clock)
            elif clock.now() - state.acting.at > lineage.RESUMABLE_S and not watch.running.is_held_elsewhere:
                # Whoever asks now probably means a later release, and must not read that it has been rolled back.
                raise InputError(
                    f"Nothing was done: the last release that this guard knows was rolled back at "
                    f"{spell_time(state.acting.at)}. Give --release for a later one, or --again to roll back anyway."
                )
            elif state.finished:
                return repeated(watch, "It is not run twice; --again does that")
            watch.turn.release()
            await _follow_guard(watch, runner, clock)
            is_left_to_guard = runner.signal and watch.running.is_held_elsewhere
            if not (watch.state().finished or is_left_to_guard):
                await _see_through(forcing, watch, runner, clock)
        finally:
            watch.turn.release()
            await liaison.close(lambda: runner.signal)
            watch.running.release()
    return conclude(watch, runner, say)


def _history(plan: Plan, say: Say) -> History | None:
    try:
        return plan.adapter.history()
    except UnreadableError as error:
        say(f"Cannot tell which release is live: {plan.clean(error.message)}")
        return None


def _open_anywhere(forcing: Forcing, history: History | None, clock: Clock, say: Say) -> Opened | Watch:
    """A Watch is the record of a rollback that another runner's guard has carried out. The server is not a must."""
    plan, trouble = forcing.plan, None
    try:
        server = find_server()
    except PitbirdError as error:
        server, trouble = None, error
    try:
        if server:
            store = shared_store(plan, _folder_on(server, forcing), server, history or History(), clock, say)
            while isinstance(found := without_races(lambda: _open(plan, store, history, clock.now())), Earlier):
                if rolled_back := leave_to_guard(plan, store, found, say):
                    return rolled_back
            return found
    except SERVER_TROUBLE as error:
        trouble = error
    if trouble:
        say(f"{trouble.message} The rollback goes ahead with what {forcing.store.folder} knows.")
    opened = _open(plan, forcing.store, history, clock.now())
    assert isinstance(opened, Opened)
    return opened


def _folder_on(server: Server, forcing: Forcing) -> Path:
    """A folder's name depends on the probes' URLs. If a variable for those is not set, the guard's name must do."""
    folder = forcing.store.folder
    if forcing.can_verify or folder.exists():
        return folder
    with closing(Calls(server, folder.name)) as calls:
        guards = calls.guards_named(forcing.plan.name)
    return folder.with_name(guards.pop()) if len(guards) == 1 and not forcing.plan.probed else folder


def _open(plan: Plan, store: Store, history: History | None, now: float) -> Opened | Earlier:
    """The latest watch, unless another release has gone live since. Then, or with none, a record of its own.

    An Earlier is one that a guard on another machine is running.
    """
    live = history.live if history else None
    name = plan.release if "release" in plan.options.settings else None
    with store.starting():
        earlier = store.earlier()
        # A guard that got no further than its baseline has deployed nothing, so the release before it is meant.
        latest = next((each for each in earlier if each.record.phase != "baseline"), None)
        for each in earlier[: earlier.index(latest) if latest else None]:
            if not each.is_remote:
                supersede(store.watch(each.key), now, "a person forced a rollback before the deploy")
        meant = lineage.rolled_back(earlier, Ids(name=name))
        if meant := meant or (latest if latest and _is_current(latest, name, history, now) else None):
            is_free = isinstance(store, SharedStore) and not meant.is_running
            watch = store.take(meant) if is_free else None
            if meant.is_remote and not watch:
                return meant
            return Opened(store, watch or store.watch(meant.key), [each for each in earlier if each is not meant])
        plan.guard = plan.guard.model_copy(update={"deploy": None})
        ids = replace(with_way_back(plan, Ids(name=name, suspect=live), history or History(), earlier), suspect=live)
        _require_target(plan, ids)
        return Opened(store, store.create(header_of(plan, ids, now, "person"), ids), earlier)


def _is_current(latest: Earlier, name: str | None, history: History | None, now: float) -> bool:
    if name and not (lineage.same_name(name, latest.ids.name) if latest.ids.name else latest.is_recent(now)):
        return False
    if not (history and history.live and latest.ids.suspect):
        return True
    return lineage.with_live(latest.ids, history.live)[1] is not Standing.NEWER


def _require_target(plan: Plan, ids: Ids) -> None:
    if lacks_target(plan, ids):
        raise InputError("No earlier release is known to go back to. Give --rollback-to.", code="no_rollback")


async def _take_turn(watch: Watch, runner: Runner, clock: Clock, say: Say) -> None:
    if watch.turn.take(wait_s=1):
        return
    say("A rollback is under way already. Waiting for it to end.")
    while not watch.turn.take():
        state = watch.state()
        written_at = watch.file.read().events[-1].at
        is_stuck = (
            clock.now() - written_at > state.header.step_s + _SILENCE_S and state.acting and state.acting.by == "guard"
        )
        if runner.signal or is_stuck:
            raise CannotTellError(
                "The guard began a rollback, and has been stopped since. It is not run twice. Let the guard continue, "
                "or kill it and run this again.",
                code="locked",
            )
        await clock.sleep(_GLANCE_S)


async def _act(plan: Plan, watch: Watch, runner: Runner, clock: Clock) -> None:
    ids = watch.ids
    if plan.rollback_to:
        ids = replace(ids, target=plan.adapter.target(plan.rollback_to))
    _require_target(plan, watch.keep(ids))
    if plan.adapter.needs_target:
        await runner.actions.history()
    state = watch.state()
    is_deploying = state.phase == "deploy" and watch.running.is_held_elsewhere
    runner.actions.claim(Decided(at=clock.now(), by="person", decision="rollback", reason=_REASON))
    runner.narrate()
    # The guard now stops its deploy command, which would otherwise go on after the rollback.
    until = clock.now() + _DEPLOY_STOPS_S
    while is_deploying and not watch.state().deployed and clock.now() < until:
        await clock.sleep(_GLANCE_S)
    await runner.roll_back()


async def _follow_guard(watch: Watch, runner: Runner, clock: Clock) -> None:
    """A running guard verifies, for as long as it shows signs of life."""
    began_at = clock.now()
    while not (state := runner.narrate()).finished and not runner.signal and not watch.running.take():
        if clock.now() - max(state.heard_at, began_at) > state.header.step_s + _SILENCE_S:
            return
        await clock.sleep(_GLANCE_S)


async def _see_through(forcing: Forcing, watch: Watch, runner: Runner, clock: Clock) -> None:
    state = watch.state()
    if forcing.can_verify or not (state.acted and state.acted.ok):
        await runner.run()
        return
    reason = (
        f"{_REASON}. Recovery was not verified, as the headers, URL or variables that the probes need were not given"
    )
    finished = Finished(at=clock.now(), by="person", outcome="rolled_back", reason=reason, decided_after_s=None)
    watch.write(finished)
    await runner.pager.announce(finished)
