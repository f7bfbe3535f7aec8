"""Advances a watch one tick at a time: gathers a step's evidence, asks the controller, and does what it says."""

import asyncio
from collections.abc import Callable, Coroutine
from signal import Signals
from typing import Any

from pitbird.checks.context import Context
from pitbird.guard import baselines, controller, recovery
from pitbird.guard.actions import Actions
from pitbird.guard.alarms import guard_alarms
from pitbird.guard.clock import Clock
from pitbird.guard.feeds import Feeds
from pitbird.guard.lineage import is_rolling_back, last_promoted
from pitbird.guard.narration import Narrator, Say
from pitbird.guard.opening import Opened, bar_of, supersede, with_way_back
from pitbird.guard.pages import Pager
from pitbird.guard.plan import Plan
from pitbird.guard.record import Acted, Actor, Decided, Deployed, Event, Interrupted, Phase
from pitbird.guard.remote.liaison import Liaison
from pitbird.guard.state import State

_LIVE_EVERY_S = 15.0
_PAUSE_S = 0.1


class Runner:
    def __init__(
        self,
        plan: Plan,
        opened: Opened,
        liaison: Liaison,
        context: Context,
        clock: Clock,
        say: Say,
        by: Actor = "guard",
    ) -> None:
        self._plan, self._watch, self._earlier, self._clock, self._by = plan, opened.watch, opened.earlier, clock, by
        self._store, self._promoted, self._liaison = opened.store, opened.promoted, liaison
        self._last_promoted = last_promoted(opened.earlier)
        self._feeds = Feeds(plan, self._watch, context, clock, by)
        self._narrator = Narrator(self._watch.file.read(), say)
        self._command: asyncio.Task[None] | None = None
        """The deploy or the rollback, if this process is running one."""
        self._reading_live: asyncio.Task[None] | None = None
        self._read_live_at = clock.now()
        self.actions = Actions(plan, self._watch, context, clock, say, by)
        self.pager = Pager(self._watch, plan.channels, plan.references, clock, say, by)
        self.was_interrupted = False
        self.signal: Signals | None = None
        """Set it to end the run, once a rollback in progress has ended."""

    async def run(self, each_tick: Callable[[], None] = lambda: None) -> None:
        try:
            while not (state := self.narrate()).finished and not self.was_interrupted:
                each_tick()
                self._liaison.keep_up()
                self.pager.page(guard_alarms(state, self._clock.now()))
                if self._command and self._command.done():
                    await self._end_command()
                elif controller.finish(state, self._clock.now()):
                    await self._finish()
                elif self.signal and self._must_stop():
                    await self._interrupt(self.signal)
                elif self._liaison.has_news():
                    await self._obey()
                else:
                    await self._advance(state)
        finally:
            if self._reading_live:
                self._reading_live.cancel()
            self.actions.stop_deploy.set()
            await self._end_command()
            await self._feeds.close()
            await self.pager.settle()

    def narrate(self) -> State:
        state = self._watch.state()
        self._narrator.catch_up(self._watch.file.read(), state)
        return state

    async def _advance(self, state: State) -> None:
        match state.phase:
            case None if state.header.deploys:
                await self._begin(Phase(at=self._clock.now(), phase="baseline"))
            case "baseline" if state.observed_s < state.header.baseline_s:
                await self._step()
            case "baseline":
                await self._begin_deploy(state)
            case "deploy" if self._command:
                await self._step()
            case "deploy" if not state.deployed:
                detail = "was cut off from its guard, and is not run again"
                self._watch.write(Deployed(at=self._clock.now(), ok=None, detail=detail))
            case None | "deploy":
                await self._begin_watch(state)
            case "watch":
                await self._watch_a_step(state)
            case "rollback":
                await self._await_rollback()
            case "verify":
                await self._verify_a_step(state)

    async def _step(self) -> None:
        await self._feeds.step(self._is_called_away)

    def _is_called_away(self) -> bool:
        return self._must_stop() or bool(self._command and self._command.done()) or self._liaison.has_news()

    async def _obey(self) -> None:
        """The server has word that this watch is over, or that a person wants the release rolled back."""
        if self._plan.adapter.needs_target and self._liaison.order():
            await self.actions.history()
        if not self._take_turn():
            await self._clock.sleep(_PAUSE_S)
        elif decided := self._liaison.order():
            self.actions.claim(decided)
            self.actions.stop_deploy.set()
            await self._end_command()
            self._start(self.roll_back())
        else:
            self._watch.write(*filter(None, [self._liaison.dismissal()]))
            self._watch.turn.release()

    async def roll_back(self) -> None:
        """Follows `actions.claim`. The server learns of it first, so that no other runner repeats it."""
        reason = await self._liaison.bar_to_acting()
        if not reason and self._liaison.acts_alone and self._by == "guard":
            # Another runner may have the lease by now, and may have acted while this one waited for the server.
            reason = await self.actions.replacement()
        await self.actions.roll_back(reason)

    def _must_stop(self) -> bool:
        return bool(self.signal) and not (self._command and self._watch.known.phase == "rollback")

    async def _begin_deploy(self, state: State) -> None:
        # An earlier guard's rollback would undo this deploy, and its verification would take this release for the old.
        latest_s = state.header.baseline_s + self._plan.guard.rollback.timeout + state.header.verify_s
        if not (self._supersede() and await self._liaison.clear_the_way()) and state.observed_s < latest_s:
            await self._step()
            return
        if self._liaison.has_news():
            return
        if (history := await self.actions.history()) is not None:
            self._watch.keep(with_way_back(self._plan, self._watch.ids, history, self._earlier))
        if await self._begin(Phase(at=self._clock.now(), phase="deploy")):
            self._start(self._deploy())

    async def _deploy(self) -> None:
        if await self._liaison.may_deploy():
            await self.actions.deploy()
        else:
            self._watch.write(Deployed(at=self._clock.now(), ok=None, detail="was not run, as the watch was over"))

    async def _begin_watch(self, state: State) -> None:
        plan = self._plan
        if not state.header.deploys:
            self._supersede()
        self._liaison.supersede_earlier()
        await self.actions.read_live()
        ids, now = self._watch.ids, self._clock.now()
        if state.header.deploys and state.header.baseline_s:
            baseline = baselines.measured(state, ids.is_first, now)
        else:
            last = self._last_promoted
            then = State(self._promoted) if self._promoted else None
            is_same_machine = bool(last and ids.machine and last.ids.machine == ids.machine)
            baseline = baselines.promoted(then, state, is_same_machine, now)
        can_tell = bool(plan.release_header) or (plan.adapter.reads_live and ids.suspect is None)
        will_arrive = not (state.header.dry_run and state.header.deploys)
        await self._begin(baseline, Phase(at=now, phase="watch", awaits_release=can_tell and will_arrive))

    def _supersede(self) -> bool:
        """False while an earlier guard runs or verifies a rollback that it began after this one started."""
        for position, other in enumerate(() if self._plan.options.dry_run else self._earlier):
            if not (other.record.finished or other.rollback or other.is_remote):
                watch = self._store.watch(other.key)
                is_told = supersede(watch, self._clock.now(), "a guard began to watch a newer release")
                if not is_told or is_rolling_back([current := watch.as_earlier()]):
                    return False
                self._earlier[position] = current
        return True

    async def _watch_a_step(self, state: State) -> None:
        await self._step()
        if self._watch.state().phase != "watch" or state.decided:
            return
        self._watch.write(*controller.crossings(state, self._clock.now()))
        if not self._decide(state):
            self._read_live_in_time(0 if state.awaits_release else _LIVE_EVERY_S)
            return
        await self._read_live_now()
        if not await self._liaison.may_decide(self._decide(state)) or not self._take_turn():
            return
        decided = self._decide(state)
        if decided and decided.decision == "rollback" and not state.header.dry_run:
            self.actions.claim(decided)
            self._start(self.roll_back())
            return
        self._watch.write(*filter(None, [decided]))
        self._watch.turn.release()

    def _decide(self, state: State) -> Decided | None:
        return controller.decide(state, self._clock.now(), bar_of(self._plan, self._watch.ids, self._earlier))

    async def _await_rollback(self) -> None:
        self.actions.stop_deploy.set()
        if not self._command and self._watch.turn.take():
            if self._watch.state().phase == "rollback":
                detail = "Whoever began the rollback was killed before it ended, and it is not run again"
                self._watch.write(Acted(at=self._clock.now(), by=self._by, ok=None, detail=detail))
            self._watch.turn.release()
        else:
            await self._step()

    async def _verify_a_step(self, state: State) -> None:
        await self._step()
        await self._read_live_now()
        is_open = self._watch.state().phase == "verify" and not (state.finished or state.verified)
        if is_open and (verified := recovery.verify(state, self._clock.now())):
            self._watch.write(verified.model_copy(update={"by": self._by}))

    async def _finish(self) -> None:
        """Pages go out first: if we are killed meanwhile, the watch is unfinished, and the watchdog takes over."""
        await self._end_command()
        await self.pager.settle()
        if not self._watch.turn.take():
            await self._clock.sleep(_PAUSE_S)
            return
        try:
            state = self._watch.state()
            finished = None if state.finished else controller.finish(state, self._clock.now())
            self._watch.write(*[finished.model_copy(update={"by": self._by})] if finished else [])
        finally:
            self._watch.turn.release()
        if finished:
            await self.pager.announce(finished)

    async def _interrupt(self, signal: Signals) -> None:
        self.was_interrupted = True
        self._watch.write(Interrupted(at=self._clock.now(), by=self._by, signal=signal.name))
        self.pager.page(guard_alarms(self._watch.state(), self._clock.now()))

    def _take_turn(self) -> bool:
        """False if a person, or a newer guard, has decided for us or is about to."""
        if not self._watch.turn.take():
            return False
        if is_taken := bool(self._watch.state().decided):
            self._watch.turn.release()
        return not is_taken

    async def _begin(self, *events: Event) -> bool:
        if not self._take_turn():
            await self._clock.sleep(_PAUSE_S)
            return False
        self._watch.write(*events)
        self._watch.turn.release()
        return True

    def _start(self, command: Coroutine[Any, Any, None]) -> None:
        self._command = asyncio.create_task(command)

    async def _end_command(self) -> None:
        command, self._command = self._command, None
        if command:
            await command

    def _read_live_in_time(self, every_s: float) -> None:
        is_idle = self._reading_live is None or self._reading_live.done()
        if self._plan.adapter.reads_live and is_idle and self._clock.now() - self._read_live_at >= every_s:
            self._read_live_at = self._clock.now()
            self._reading_live = asyncio.create_task(self.actions.read_live())

    async def _read_live_now(self) -> None:
        if self._reading_live:
            self._reading_live.cancel()
        await self.actions.read_live()
