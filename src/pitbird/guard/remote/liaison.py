"""What the server's word means for a running watch. Without a token, every question gets the go-ahead."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from pitbird.client.server import find_server
from pitbird.errors import PitbirdError
from pitbird.guard.clock import Clock
from pitbird.guard.narration import Say
from pitbird.guard.opening import Opened, lacks_target, with_way_back
from pitbird.guard.plan import Plan
from pitbird.guard.record import Decided
from pitbird.guard.remote.calls import Lease
from pitbird.guard.remote.link import Link
from pitbird.guard.remote.store import SharedStore, merged
from pitbird.rollback.releases import History

_DECIDED = "it has reached its verdict"


class Liaison:
    def __init__(self, plan: Plan, opened: Opened, history: History, clock: Clock, say: Say) -> None:
        self._plan, self._opened, self._watch, self._history, self._clock = plan, opened, opened.watch, history, clock
        self._link: Link | None = None
        self._was_rolled_back = {each.record.header.at for each in opened.earlier if each.rollback}
        self._connect(say)

    def _connect(self, say: Say) -> None:
        """Not while another process here runs the watch, as that one speaks for it."""
        if self._plan.options.dry_run or not self._watch.running.is_ours:
            return
        store, folder = self._opened.store, self._watch.folder
        lease = store.lease if isinstance(store, SharedStore) else None
        with suppress(PitbirdError):  # The start has said why the server cannot be used.
            if server := find_server():
                self._link = Link(server, folder, lease or Lease.kept_in(folder), self._clock.now, say)
                self.keep_up()
                self._link.start()
                if lease:
                    say(f"Reporting to {server.url}/deploys/{lease.id}")

    async def close(self, is_hurried: Callable[[], object]) -> None:
        if self._link:
            await self._link.close(is_hurried)

    def keep_up(self) -> None:
        if link := self._link:
            self._learn(link)
            link.claims = bool(self._watch.known.acting)
            link.refuses = self._refusal()

    def has_news(self) -> bool:
        return bool(self._link) and not self._watch.known.decided and bool(self.dismissal() or self.order())

    def dismissal(self) -> Decided | None:
        link = self._link
        reason = link and (link.displaced or (link.is_superseded and "a newer guard, or a person, took over"))
        return Decided(at=self._clock.now(), decision="superseded", reason=reason) if reason else None

    def order(self) -> Decided | None:
        """Only who gave it comes from the server. What is run, and with which ids, is this guard's own."""
        if not (self._link and self._link.ordered_by) or self.dismissal() or self._refusal():
            return None
        reason = f"{self._plan.clean(self._link.ordered_by)} ordered the rollback"
        return Decided(at=self._clock.now(), by="person", decision="rollback", reason=reason)

    def supersede_earlier(self) -> None:
        if self._link:
            self._link.supersedes = "earlier"

    def supersede_undeployed(self) -> None:
        if self._link:
            self._link.supersedes = "undeployed"

    async def clear_the_way(self) -> bool:
        """False while another runner's guard is at a rollback that it began after this one started."""
        if not (link := self._link):
            return True
        link.supersedes, link.wants_earlier = "earlier", True
        await link.confirm()
        self._learn(link)
        running = (each for each in self._opened.earlier if each.is_remote and each.is_running)
        is_busy = any(
            (each.is_claimed or each.rollback)
            and not each.record.finished
            and each.record.header.at not in self._was_rolled_back
            for each in running
        )
        return not is_busy

    async def may_deploy(self) -> bool:
        """The server learns first that the deploy begins, so that no other runner repeats it."""
        if self._link:
            await self._link.confirm()
        return not self.dismissal()

    async def may_decide(self, verdict: Decided | None) -> bool:
        """A server that does not answer holds no verdict up for more than a moment."""
        if not (link := self._link):
            return True
        if verdict is None:
            return False
        link.claims = verdict.decision == "rollback"
        link.refuses = _DECIDED
        await link.confirm()
        self._learn(link)
        return not self.has_news()

    async def bar_to_acting(self) -> str | None:
        if not (link := self._link):
            return None
        is_confirmed = await link.confirm()
        link.acted_alone = not (is_confirmed or link.displaced)
        return link.displaced

    @property
    def acts_alone(self) -> bool:
        return bool(self._link and self._link.acted_alone)

    def _refusal(self) -> str | None:
        if self._watch.known.decided:
            return _DECIDED
        if self._plan.guard.rollback.freeze:
            return "it is set to freeze"
        return "it knows no release to go back to" if lacks_target(self._plan, self._watch.ids) else None

    def _learn(self, link: Link) -> None:
        """Takes in what the server has told of earlier watches since the start."""
        if link.earlier is None:
            return
        remote, link.earlier, earlier = link.earlier, None, self._opened.earlier
        earlier[:] = merged(self._opened.store.folder, remote, earlier)
        ids, state = self._watch.ids, self._watch.known
        if ids.target is None and not (state.header.deploys or state.decided):
            found = with_way_back(self._plan, ids, self._history, earlier, insists=False)
            self._watch.keep(replace(ids, target=found.target, old=ids.old or found.old))
