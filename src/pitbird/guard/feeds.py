"""Gathers one step's evidence from all of a guard's feeds."""

import asyncio
from collections.abc import Callable

from pitbird.checks.context import Context
from pitbird.checks.types import DEFAULT_TIMEOUT
from pitbird.egress.stalls import stalled_within
from pitbird.guard import pace
from pitbird.guard.answers import has_arrived, sample_of, with_names_learnt
from pitbird.guard.clock import Clock
from pitbird.guard.judge import Block
from pitbird.guard.metrics import MetricsFeed
from pitbird.guard.plan import METRICS, Plan
from pitbird.guard.probes import Prober
from pitbird.guard.prometheus import Prometheus
from pitbird.guard.record import Actor, Arrived, Missed, Reading
from pitbird.guard.state import State
from pitbird.guard.store import Watch

_GLANCE_S = 0.25
_STALL_S = 3.0


class Feeds:
    def __init__(self, plan: Plan, watch: Watch, context: Context, clock: Clock, by: Actor) -> None:
        self._plan, self._watch, self._context, self._clock, self._by = plan, watch, context, clock, by
        self._probers: dict[str, Prober] = {}
        self._retired: set[asyncio.Task[None]] = set()
        self._metrics: MetricsFeed | None = None
        self._phase: str | None = None
        self._step_ended_at = clock.now()

    async def step(self, is_cut_short: Callable[[], bool]) -> None:
        """Probes for one step, and writes its reading."""
        state = self._watch.state()
        phase, began_at = state.phase, self._clock.now()
        assert phase
        if phase != self._phase:
            self._phase = phase
            self._restart(began_at)
        elif (away_s := began_at - self._step_ended_at) > _STALL_S and stalled_within(away_s) > _STALL_S:
            # Waiting for a platform between two steps is no stall: answers still come in meanwhile.
            self._miss(began_at, away_s)
        fast = pace.fast_rates(state, [name for name, each in self._probers.items() if each.probed.may_speed_up])
        now, is_whole = await self._probe(state, fast, began_at, is_cut_short)
        self._step_ended_at, state = now, self._watch.state()
        if state.finished or state.phase != phase:
            return
        if not is_whole:
            self._miss(now, now - began_at)
        elif seconds := round(now - began_at, 3):
            self._write_reading(state, now, seconds, set(fast))

    async def close(self) -> None:
        self._retire()
        for task in self._retired:
            task.cancel()
        await asyncio.gather(*self._retired, return_exceptions=True)

    async def _probe(
        self, state: State, fast: dict[str, float], began_at: float, is_cut_short: Callable[[], bool]
    ) -> tuple[float, bool]:
        """When the step ended, and whether it was whole: it is not if this process was held up."""
        phase, base, end = state.phase, pace.base_rate(state.header.policy), began_at + pace.next_step_s(state)
        timeouts = {name: self._timeout(state, prober) for name, prober in self._probers.items()}
        poll_at: float | None = end - min(1.0, state.header.step_s / 4)
        wake_at, is_over = began_at, False
        while (now := self._clock.now()) - wake_at <= _STALL_S:
            if is_over or now >= end - 1e-4:
                return now, True
            due = [each.send_if_due(now, fast.get(name, base), timeouts[name]) for name, each in self._probers.items()]
            if self._metrics and poll_at is not None and now >= poll_at:
                self._metrics.poll(now)
                poll_at = None
            wake_at = min(end, now + min(_GLANCE_S, state.header.step_s / 8), *due)
            await self._clock.sleep(wake_at - now)
            is_over = self._watch.state().phase != phase or bool(state.finished) or is_cut_short()
        return now, False

    def _miss(self, now: float, seconds: float) -> None:
        self._restart(now)  # Whatever was in flight took as long as we were away.
        self._watch.write(Missed(at=now, by=self._by, seconds=round(seconds, 3)))

    def _timeout(self, state: State, prober: Prober) -> float:
        name, own_s = prober.probed.name, prober.probed.check.timeout
        if prober.probed.written.type != "http" or own_s <= DEFAULT_TIMEOUT or name not in state.trails:
            return own_s
        history = state.baseline.counts.get(name, Block()) if state.baseline else Block()
        return pace.timeout_for(own_s, history + state.trails[name].total())

    def _write_reading(self, state: State, now: float, seconds: float, fast: set[str]) -> None:
        assert state.phase
        hauls = {name: prober.take(now, name in fast) for name, prober in self._probers.items() if name in state.trails}
        answers = [answer for haul in hauls.values() for answer in haul.answers]
        ids = self._watch.keep(with_names_learnt(self._watch.ids, state, answers))
        if state.phase == "watch" and state.awaits_release and has_arrived(ids, answers):
            self._watch.write(Arrived(at=now - seconds, by=self._by, release=self._plan.clean(ids.name or "")))
        samples = {name: sample_of(haul, seconds, state, state.trails[name], ids) for name, haul in hauls.items()}
        if self._metrics and (sample := self._metrics.take(now, state.header.step_s, self._plan.clean)):
            samples[METRICS] = sample
        self._watch.write(Reading(at=now, by=self._by, phase=state.phase, seconds=seconds, samples=samples))

    def _restart(self, now: float) -> None:
        plan = self._plan
        self._retire()
        self._probers = {
            each.name: Prober(each, plan.release_header, self._context, plan.clean) for each in plan.probed
        }
        if plan.metrics and plan.prometheus:
            server = Prometheus(plan.prometheus, self._context.http)
            self._metrics = MetricsFeed(plan.metrics, server, now, is_baseline=self._phase == "baseline")
            self._metrics.poll(now)

    def _retire(self) -> None:
        """Probes in flight run to their end, as a chain of steps may have to clean up after itself."""
        flying = (task for prober in self._probers.values() for task in prober.flying)
        self._retired = {task for task in (*self._retired, *flying) if not task.done()}
        if self._metrics:
            self._metrics.close()
