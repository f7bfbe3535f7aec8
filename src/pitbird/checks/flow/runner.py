"""Takes a flow's steps in order, within its deadline."""

import asyncio
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from playwright.async_api import BrowserContext

from pitbird.browser.tabs import Tabs
from pitbird.browser.traffic import Traffic, host_of
from pitbird.browser.views import View
from pitbird.checks.flow.clock import Clock, covered
from pitbird.checks.flow.explain import ours_if_withheld, page_fault, silent_host
from pitbird.checks.flow.finding import Detours, Finder, Found
from pitbird.checks.flow.hands import Hands
from pitbird.checks.flow.notes import Notes
from pitbird.checks.flow.plan import Astray, Plan, Step
from pitbird.checks.flow.seeing import visit_in
from pitbird.checks.flow.signin import SignIn
from pitbird.checks.flow.watch import Watch
from pitbird.checks.memory import Memory
from pitbird.drift.trace import Trace
from pitbird.egress.network import timeout_failure
from pitbird.egress.proxy import Proxy
from pitbird.reasons import Failure, Reason
from pitbird.references import References
from pitbird.units import format_duration

_OPENS_WITHIN_S = 60
_ABOUT_THE_STEP = (Reason.STEP, Reason.OUTCOME, Reason.INVALID, Reason.ACCOUNT_HELD)


class Runner:
    def __init__(
        self,
        plan: Plan,
        baseline: Trace | None,
        browser: BrowserContext,
        proxy: Proxy | None,
        references: References,
        timeout: float,
        memory: Memory,
        progress: Callable[[dict[str, Any]], None] | None = None,
    ) -> None:
        self._progress, self._mask = progress, references.masker.mask
        self._plan, self._baseline, self._timeout = plan, baseline, timeout
        self.clock = Clock(timeout)
        self._traffic = traffic = Traffic(browser, {host_of(origin) for origin in plan.origins}, proxy)
        self.tabs = Tabs(browser, traffic)
        self._signin = SignIn(plan, traffic, str(references.folder and references.folder.absolute()), memory)
        self._watch = Watch(self.tabs, traffic, self.clock)
        self._finder = Finder(plan, baseline, traffic, self._watch, self._signin)
        self._hands = Hands(
            plan.origins, plan.concealed, references.masker, self.tabs, traffic, self._watch, self.clock, self._signin
        )
        self._notes = Notes(references.masker)
        self._step: Step | None = None
        self._last_acted: Step | None = None

    async def run(self) -> Failure | None:
        """The failure, if any, names its step."""
        try:
            async with self._hands.turns, self.clock.deadline:
                with self.clock.stopped():
                    await asyncio.wait_for(self.tabs.open(), _OPENS_WITHIN_S)
                await self.tabs.go_to(self._plan.url.text + self._plan.url.fragment)
                await self._take_all((*self._plan.steps, self._plan.outcomes))
                if self._signin.seed:
                    with self.clock.stopped():
                        await asyncio.to_thread(self._signin.seed.forgive, time.time())
        except TimeoutError:
            failure = self._stopped_by(self._out_of_time())
        except Failure as cause:
            failure = self._stopped_by(cause)
        else:
            return None
        if failure.reason is Reason.STEP and self._step and self._watch.view:
            await self._call_witness(self._step, self._watch.view, is_healed=False)
        return failure

    def trace(self, *, passed: bool) -> Trace:
        waited = covered([*self._traffic.waits, *self._watch.waits])
        return self._notes.trace(self._plan.definition, self._traffic.hosts, waited, passed=passed)

    async def _take_all(self, steps: Sequence[Step]) -> list[Step]:
        """Returns the optional groups at the end, which the next step outside has to watch for."""
        groups: list[Step] = []
        groups_go_first = False
        for step in steps:
            if step.group:
                groups, groups_go_first = [*groups, step], True
                continue
            with self._told(step):
                await self._take(step, groups, groups_go_first)
            # Once the page has moved on, a skipped group's "OK" could be any other dialog's.
            groups, groups_go_first = [] if step.action in ("click", "press", "goto") else groups, False
        return groups if groups_go_first else []

    @contextmanager
    def _told(self, step: Step) -> Iterator[None]:
        began, outcome = self.clock.elapsed, "failed"

        def tell(outcome: str) -> None:
            if self._progress:
                took = round((self.clock.elapsed - began) * 1000, 1)
                self._progress(
                    {"type": "step", "text": self._mask(step.label), "outcome": outcome, "duration_ms": took}
                )

        tell("unfinished")
        try:
            yield
            outcome = "passed"
        finally:
            tell(outcome)

    async def _take(self, step: Step, groups: list[Step], groups_go_first: bool) -> None:
        """Removes from `groups` those that it takes on the way."""
        tries, refills = 0, list(self._hands.typed) if step.action in ("click", "press") else []

        def must_settle(found: Found) -> bool:
            # A wait for something to appear ends when it does, for it may not stay.
            is_prompt = self._notes.goes_on_typing(found) or (step.action == "wait_for" and not step.signs[0].absent)
            return not is_prompt or found.is_healed or tries > 0 or bool(groups and groups_go_first)

        while True:
            self._step = step
            found = await self._finder.find(
                step, Detours(tuple(groups), groups_go_first or tries > 0, refills), must_settle
            )
            if isinstance(found, Found):
                if await self._act(step, found, tries):
                    return
                tries += 1
            elif found.group:
                groups.remove(found)
                groups += await self._take_all(found.group)
            else:
                refills.remove(found)
                await self._take(found, [], False)

    async def _act(self, step: Step, found: Found, tries: int) -> bool:
        if found.is_healed:
            with self.clock.stopped():
                await self._call_witness(step, found.view, is_healed=True)
        visit = self._notes.visit(step, found, self._traffic.documents)
        self._signin.note_visit(step, found.view, visit, visit_in(self._baseline, step))
        if not step.number and self._signin.outcomes_prove_nothing(found.view):
            raise Failure(Reason.INVALID, "they held before the sign-in too, so they prove nothing; name something new")
        if found.match and found.match.frame.parent_frame:
            self._traffic.pass_through(host_of(found.match.origin))
        earlier, self._last_acted = self._last_acted, step
        if not await self._hands.act(step, found, tries):
            self._last_acted = earlier
            return False
        self._notes.add(visit)
        self._notes.is_typing = step.action in ("fill", "totp")
        return True

    async def _call_witness(self, step: Step, view: View, *, is_healed: bool) -> None:
        if self._plan.witness and step.query and step.query in view.queries and not view.matches(step.query):
            was_sent = self._last_acted is not None and self._last_acted.action in ("click", "press")
            signs_in, still_asks = self._signin.is_signing_in(step, view), was_sent and self._signin.still_asks(view)
            await self._plan.witness(Astray(step, view, is_healed, signs_in, still_asks))

    def _out_of_time(self) -> Failure:
        if not self.clock.deadline.expired():
            return Failure(Reason.NO_BROWSER, "the browser did not open a page")
        host, view, step = silent_host(self._traffic), self._watch.view, self._step
        if stalled := self._traffic.stalled_lookup():
            return stalled
        silence = timeout_failure(f"no answer came from {host or 'the page'}", self._timeout, self.clock.elapsed)
        if silence.reason is Reason.LATE or host or not step or not view or not view.own:
            return silence
        if not {*step.queries, *self._signin.queries} <= set(view.queries):
            return silence
        failure = self._finder.dead_end(step, view)
        return Failure(failure.reason, f"{failure.message} (waited {format_duration(self._timeout)})")

    def _stopped_by(self, failure: Failure) -> Failure:
        failure = ours_if_withheld(failure, self._traffic)
        view = None if page_fault(self._traffic) else self._watch.view
        if self._step:
            self._notes.add_stop(self._step, view.page() if view else None, self._traffic.documents)
        if self._step and failure.reason in _ABOUT_THE_STEP:
            where = self._step.label
        else:
            where = f"after {self._last_acted.label}" if self._last_acted else "opening the flow's url"
        return Failure(failure.reason, f"{where}: {failure.message}")
