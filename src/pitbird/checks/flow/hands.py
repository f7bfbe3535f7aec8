"""Does what a step says to the element that was found for it."""

import asyncio
import time
from contextlib import AsyncExitStack, aclosing
from dataclasses import dataclass, field

from pitbird.browser.tabs import Tabs
from pitbird.browser.traffic import Traffic
from pitbird.browser.views import Match, View
from pitbird.checks.flow.clock import Clock
from pitbird.checks.flow.codes import fresh_code
from pitbird.checks.flow.finding import Found
from pitbird.checks.flow.plan import Step
from pitbird.checks.flow.signin import SignIn
from pitbird.checks.flow.watch import Watch
from pitbird.masking import Masker
from pitbird.reasons import Failure, Reason

_FIRST_CLICK_WITHIN_S = 1.5
_TICKED_WITHIN_S = 1.5
_MOST_TRIES_TO_TYPE = 3


@dataclass(slots=True)
class Hands:
    origins: frozenset[str]
    concealed: frozenset[str]
    masker: Masker
    tabs: Tabs
    traffic: Traffic
    watch: Watch
    clock: Clock
    signin: SignIn
    turns: AsyncExitStack = field(default_factory=AsyncExitStack)
    """Holds the account until the run ends."""
    typed: list[Step] = field(default_factory=list)
    """The fields filled since anything was last submitted."""

    async def act(self, step: Step, found: Found, tries: int) -> bool:
        """False if nothing was done, and the element has to be found again."""
        match = found.match
        if step.signs:
            return True
        if match and step.action == "check":
            return match.is_ticked == step.checked or (await self._click(match, tries) and await self._ticked(step))
        if match and step.action in ("fill", "totp", "select"):
            return await self._enter(step, match, found.view, tries)
        self.signin.note_submit(match, found.view)
        self.traffic.since_action.clear()
        if step.action == "goto":
            await self.tabs.go_to(step.value)
        elif not await (
            self._click(match, tries) if match and step.action == "click" else self.tabs.press(match, step.value)
        ):
            return False
        self.watch.disturb()
        self.typed.clear()
        return True

    async def _click(self, match: Match, tries: int) -> bool:
        return await self.tabs.click(match, _FIRST_CLICK_WITHIN_S * 2**tries)

    async def _ticked(self, step: Step) -> bool:
        """A box that is gone, as in a list of open tasks, has taken the click too."""
        self.watch.disturb()
        async with aclosing(self.watch.views([step.query, *self.signin.queries])) as views:
            async for view in views:
                if step.query and all(match.is_ticked == step.checked for match in view.matches(step.query)):
                    return True
                if self.watch.has_settled(_TICKED_WITHIN_S):
                    break
        raise Failure(Reason.STEP, "a click did not change its state")

    async def _enter(self, step: Step, match: Match, view: View, tries: int) -> bool:
        if not match.is_password and (names := self.concealed.intersection(step.secret_names)):
            raise Failure(Reason.SECRET_WITHHELD, f"${{{min(names)}}} is typed only into a password field")
        with self.clock.stopped():
            if account := self.signin.note_typing(step, match, view):
                if not step.seed:
                    await self.turns.enter_async_context(account.turn())
                await asyncio.to_thread(account.require_usable, time.time())
            value = await fresh_code(step.seed, self.signin.memory) if step.seed else step.value
        if match.is_password or step.seed:
            self.masker.add(value)
        is_secret = step.secret_names or step.seed or match.is_password
        if await self.tabs.enter(match, value, self.origins if is_secret else None):
            if step.action == "fill" and value and step not in self.typed:
                self.typed.append(step)
            return True
        if step.action == "select":
            await asyncio.sleep(0.25)  # Its options may still be on their way.
        elif tries + 1 >= _MOST_TRIES_TO_TYPE:
            raise Failure(Reason.STEP, "the field does not take the value")
        return False
