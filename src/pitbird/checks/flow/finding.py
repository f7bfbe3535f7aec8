"""Waits until a step can be taken. An optional group is never waited for: every wait watches for it too."""

import asyncio
import time
from collections.abc import Callable, Sequence
from contextlib import aclosing
from dataclasses import dataclass

from pitbird.browser.traffic import Traffic
from pitbird.browser.views import Match, View
from pitbird.checks.flow.explain import dead_end, page_fault
from pitbird.checks.flow.plan import Plan, Sign, Step
from pitbird.checks.flow.seeing import evidence, in_its_place, is_offered, may_stand_in, name_digest, visit_in
from pitbird.checks.flow.signin import SignIn
from pitbird.checks.flow.watch import Watch
from pitbird.drift.trace import Trace
from pitbird.reasons import Failure, Reason

# Seconds of calm before we act. A page that is as its baseline says needs little; a conclusion needs more.
_AS_EXPECTED, _UNKNOWN_PAGE, _SURPRISE, _EXPECTED_GROUP, _ERROR_PAGE, _BLANK_PAGE = 0.04, 0.5, 1.5, 3.0, 3.0, 5.0


@dataclass(frozen=True, slots=True)
class Found:
    view: View
    match: Match | None = None
    is_healed: bool = False


@dataclass(frozen=True, slots=True)
class Detours:
    """What may have to come before a step."""

    groups: Sequence[Step] = ()
    groups_go_first: bool = False
    """Otherwise they are late, and are taken only if the step is stuck."""
    typed: Sequence[Step] = ()
    """Fields to fill again if a script that came late has emptied them."""


@dataclass(slots=True)
class Finder:
    plan: Plan
    baseline: Trace | None
    traffic: Traffic
    watch: Watch
    signin: SignIn

    async def find(self, step: Step, detours: Detours, must_settle: Callable[[Found], bool]) -> Found | Step:
        """The step's element, or the detour to take first."""
        waiting = (_first(group) for group in detours.groups)
        others = [query for other in (*waiting, *detours.typed) for query in other.queries]
        queries = [step.query, *dict.fromkeys((*(() if step.query else step.queries), *others, *self.signin.queries))]
        seen_at: dict[Sign, tuple[str, ...]] = {}
        views = self.watch.views(queries, with_candidates=bool(step.query), with_wording=self.signin.is_open)
        async with aclosing(views):
            async for view in views:
                if selector := view.bad_selector():
                    raise Failure(Reason.INVALID, f'"{selector}" is not a CSS selector')
                found = self._ready(step, view, seen_at)
                if detour := _detour(detours, view, is_stuck=not found):
                    if self.watch.has_dwelt(self._patience(_first(detour), Found(view), ())):
                        return detour
                elif not found:
                    await self._give_up_if_hopeless(step, view)
                elif not must_settle(found) or self.watch.has_dwelt(self._patience(step, found, detours.groups)):
                    if self.plan.is_login or not step.signs:  # Other flows may be testing just that message.
                        await self._stop_if_rejected(view)
                    return found
        raise AssertionError("the views never end")

    def dead_end(self, step: Step, view: View) -> Failure:
        still_asks = not step.query and self.signin.still_asks(view)
        return page_fault(self.traffic) or dead_end(step, view, self.traffic, self.baseline, still_asks=still_asks)

    def _ready(self, step: Step, view: View, seen_at: dict[Sign, tuple[str, ...]]) -> Found | None:
        # Some apps serve working pages with a 404, so only what is seen on such a page can outweigh its status.
        sees_something = step.query or any(sign.query and not sign.absent for sign in step.signs)
        if page_fault(self.traffic, from_status=500 if sees_something else 400):
            return None
        if not sees_something and view.is_blank and self.traffic.broken_script():
            return None
        if not step.query:
            return Found(view) if self._signs_hold(step, view, seen_at) else None
        if matches := view.matches(step.query):
            return Found(view, matches[0]) if len(matches) == 1 and matches[0].is_enabled else None
        candidate = in_its_place(step, view, self.baseline)
        if candidate and may_stand_in(candidate, step, is_signing_in=self.signin.is_signing_in(step, view)):
            return Found(view, candidate, is_healed=True)
        return None

    def _signs_hold(self, step: Step, view: View, seen_at: dict[Sign, tuple[str, ...]]) -> bool:
        """A message such as "Saved" may come and go while the page settles. It counts while the page is the same."""
        holding = {sign for sign in step.signs if evidence(sign, view)}
        seen_at.update({sign: view.addresses for sign in holding if _is_message(sign, view)})
        holding.update(sign for sign, addresses in seen_at.items() if addresses == view.addresses)
        if len(holding) < len(step.signs):
            return False
        return bool(step.number) or not self.signin.still_asks(view) or self.signin.is_proven_beside_its_form(view)

    def _patience(self, step: Step, found: Found, groups: Sequence[Step]) -> float:
        if any(visit_in(self.baseline, _first(group)) for group in groups):
            return _EXPECTED_GROUP
        visit, match = visit_in(self.baseline, step), found.match
        known = visit and visit.element
        if match and found.is_healed and not (known and known.healed and known.name == name_digest(match.name)):
            return _SURPRISE
        if not step.number and (self.signin.still_asks(found.view) or self.signin.outcomes_prove_nothing(found.view)):
            return _SURPRISE
        if not visit:
            return _UNKNOWN_PAGE
        page = found.view.page(match.frame if match else None)
        return _AS_EXPECTED if not visit.page or (page and page.resembles(visit.page)) else _SURPRISE

    async def _give_up_if_hopeless(self, step: Step, view: View) -> None:
        if self.traffic.unreachable:
            raise self.traffic.unreachable
        if self.watch.has_settled(_UNKNOWN_PAGE):
            await self._stop_if_rejected(view)
            await self._stop_if_code_is_rejected(step, view)
        page = view.page()
        is_inert = not page or not (page.counts.fields or page.counts.buttons)
        if (
            (page_fault(self.traffic) and self.watch.has_settled(_ERROR_PAGE))
            or (step.query and len(view.matches(step.query)) > 1 and self.watch.has_settled(_SURPRISE))
            or (is_inert and self.traffic.broken_script() and self.watch.calm >= _BLANK_PAGE)
        ):
            raise self.dead_end(step, view)

    async def _stop_if_rejected(self, view: View) -> None:
        if self.signin.account and self.signin.is_rejected(view):
            await asyncio.to_thread(self.signin.account.hold, time.time())
            raise Failure(Reason.CREDENTIALS, f"the password was rejected. {self.signin.account.how_it_ends()}")

    async def _stop_if_code_is_rejected(self, step: Step, view: View) -> None:
        # A flow that is no login may be testing just that, and be waiting for the next step's element.
        if not (seed := self.signin.seed) or not self.plan.is_login or not self.signin.is_code_rejected(view):
            return
        if await asyncio.to_thread(seed.strike, time.time()):
            message = (
                f"two one-time codes in a row were rejected, so check the seed and the clock. {seed.how_it_ends()}"
            )
            raise Failure(Reason.CREDENTIALS, message)
        raise Failure(Reason.STEP if step.number else Reason.OUTCOME, "the one-time code was rejected")


def _first(step: Step) -> Step:
    return _first(step.group[0]) if step.group else step


def _is_message(sign: Sign, view: View) -> bool:
    return sign.query is not None and any(match.is_message for match in view.matches(sign.query))


def _detour(detours: Detours, view: View, *, is_stuck: bool) -> Step | None:
    offered = (group for group in detours.groups if (detours.groups_go_first or is_stuck) and is_offered(group, view))
    emptied = (
        step for step in detours.typed if step.query and [one.is_empty for one in view.matches(step.query)] == [True]
    )
    return next(offered, None) or next(emptied, None)
