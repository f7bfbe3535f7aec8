"""What a guard does to the world: it deploys, reads which release is live, and rolls back. Each writes its result."""

import asyncio
import threading
from dataclasses import replace

from pitbird.checks.context import Context
from pitbird.guard.clock import Clock
from pitbird.guard.lineage import Ids, with_live
from pitbird.guard.narration import Say
from pitbird.guard.pages import summary_of
from pitbird.guard.plan import Plan
from pitbird.guard.record import Acted, Acting, Actor, Arrived, Decided, Deployed, Live
from pitbird.guard.store import Watch
from pitbird.notify.attempts import Route
from pitbird.notify.channels import Channel
from pitbird.notify.delivery import PAUSES_S, attempt
from pitbird.notify.message import Notification
from pitbird.rollback.process import run_shell
from pitbird.rollback.releases import History, Standing
from pitbird.rollback.values import UnreadableError


class Actions:
    def __init__(self, plan: Plan, watch: Watch, context: Context, clock: Clock, say: Say, by: Actor) -> None:
        self._plan, self._watch, self._context, self._clock, self._say, self._by = plan, watch, context, clock, say, by
        self._history = History()
        self._complaint: str | None = None
        self.stop_deploy = threading.Event()

    async def deploy(self) -> None:
        plan, guard = self._plan, self._plan.guard
        assert guard.deploy
        if plan.options.dry_run:
            self._watch.write(Deployed(at=self._clock.now(), ok=True, detail="was not run in this dry run"))
            return
        release, target = _names(self._watch.ids)
        site = plan.site.with_env({"PITBIRD_RELEASE": release or "", "PITBIRD_ROLLBACK_TO": target or ""})
        ran = await asyncio.to_thread(run_shell, guard.deploy.text, site, guard.deploy_timeout, self.stop_deploy)
        self._watch.write(Deployed(at=self._clock.now(), ok=not ran.problem, detail=ran.problem or "succeeded"))

    async def history(self) -> History | None:
        """None if it cannot be read. A platform that is down too must not stand in the way of a rollback."""
        try:
            self._history = await asyncio.to_thread(self._plan.adapter.history)
        except UnreadableError as error:
            if error.message != self._complaint:
                self._complaint = error.message
                self._say(f"Cannot tell which release is live: {self._plan.clean(error.message)}")
            return None
        return self._history

    async def read_live(self) -> None:
        history = await self.history() if self._plan.adapter.reads_live else None
        if not (history and history.live):
            return
        state, now, shown = self._watch.state(), self._clock.now(), self._plan.clean(history.live.id)
        ids, standing = with_live(self._watch.ids, history.live)
        if state.acting:
            # A rollback that is live must not become the suspect, and one to the same release leaves it live.
            is_undone = self._watch.ids.suspect is None or ids.returns_to_itself
            standing = Standing.TARGET if is_undone else standing
        else:
            self._watch.keep(ids)
        if not state.live or (state.live.release, state.live.standing) != (shown, standing):
            self._watch.write(Live(at=now, by=self._by, release=shown, standing=standing))
        is_awaited = state.phase == "watch" and state.awaits_release and not self._plan.release_header
        if is_awaited and standing is Standing.SUSPECT:
            self._watch.write(Arrived(at=now, by=self._by, release=shown))

    async def replacement(self) -> str | None:
        """Says so if the platform now shows another release than the bad one."""
        ids = self._watch.ids
        history = await self.history() if self._plan.adapter.reads_live and ids.suspect else None
        if history and history.live and with_live(ids, history.live)[1] is not Standing.SUSPECT:
            return f"{self._plan.clean(history.live.id)} is live already"
        return None

    def claim(self, decided: Decided) -> None:
        """The caller holds `turn`, and has seen since taking it that nobody else has acted."""
        target = self._watch.ids.target
        to = self._plan.clean(target.id) if target else None
        verify_s = self._plan.options.settings.get("verify") if self._by == "person" else None
        self._watch.write(decided, Acting(at=self._clock.now(), by=self._by, to=to, verify_s=verify_s))

    async def roll_back(self, bar: str | None) -> None:
        """Follows `claim`, and releases `turn`. `bar` says why nothing is to be run here after all."""
        try:
            ok, detail, output = None, f"was not run here, as {bar}", ""
            if not bar:
                ids, hook = self._watch.ids, self._plan.rollback_webhook
                problem, output = await (self._post(hook, ids) if hook else self._run(ids))
                ok, detail = not problem, self._plan.clean(problem or "succeeded")
            detail = f"The rollback {detail}"
            self._watch.write(Acted(at=self._clock.now(), by=self._by, ok=ok, detail=detail, output=output))
        finally:
            self._watch.turn.release()

    async def _run(self, ids: Ids) -> tuple[str | None, str]:
        adapter = self._plan.adapter
        if adapter.needs_target and ids.target:
            # Some platforms renumber an old release when it is used again.
            ids = replace(ids, target=self._history.find(ids.target.content) or ids.target)
        ran = await asyncio.to_thread(adapter.roll_back, ids.release, ids.target)
        return ran.problem, ran.output

    async def _post(self, hook: Channel, ids: Ids) -> tuple[str | None, str]:
        """Sent again only if it certainly did not arrive. The ids are real, as the receiver has to act on them."""
        plan, context = self._plan, self._context
        release, target = _names(ids)
        payload = {"guard": summary_of(self._watch) | {"release": release, "rollback_to": target}}
        order = Notification("guard.rollback", f"Roll back {plan.name}", payload=payload)
        route = Route(context.network, context.http, plan.references, plan.guard.rollback.timeout)
        sent = await attempt(hook, order, route)
        for pause_s in PAUSES_S[:2]:
            if sent.status == "delivered" or sent.may_have_arrived:
                break
            await asyncio.sleep(pause_s)
            sent = await attempt(hook, order, route)
        return None if sent.status == "delivered" else f"webhook failed: {sent.error}", ""


def _names(ids: Ids) -> tuple[str | None, str | None]:
    return ids.release.id if ids.release else None, ids.target.id if ids.target else None
