"""The loop that executes queued runs."""

import asyncio
import logging
import traceback
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Concatenate, NamedTuple

from pitbird.checks.result import Result
from pitbird.db.database import Arguments, Returned, Tx
from pitbird.db.tables import new_id
from pitbird.errors import UnavailableError
from pitbird.installation.parts import Installation
from pitbird.reasons import Reason
from pitbird.runs import ending
from pitbird.runs.ending import QUEUE, Entry
from pitbird.runs.handlers import Claim, Handler, NotWantedError
from pitbird.runs.leases import Leases, is_idle

_ROUND_S, _LAGS_AFTER_S = 2, 30
_STOPS_WITHIN_S = 3
_MOST_WITHOUT_A_BROWSER = 64

log = logging.getLogger(__name__)


class _Work(NamedTuple):
    needs_browser: bool
    task: asyncio.Task[None]


async def dispatch(handlers: Mapping[str, Handler], installation: Installation) -> None:
    """`handlers` are by the kind of resource."""
    await _Dispatcher(handlers, installation).run()


class _Dispatcher:
    def __init__(self, handlers: Mapping[str, Handler], installation: Installation) -> None:
        self._handlers, self._installation, self._db = handlers, installation, installation.db
        self._leases = Leases(new_id("holder"), handlers, installation.settings.max_running)
        self._work: dict[int, _Work] = {}

    async def run(self) -> None:
        try:
            with self._installation.bus.listen(QUEUE) as bell:
                while True:
                    try:
                        await self._round()
                        self._installation.vitals.beat("runs", next_within=_LAGS_AFTER_S)
                    except UnavailableError as error:  # Not a reason to stop the runs that we have.
                        log.error("runs: %s", error.message)
                    await bell.wait(_ROUND_S)
        finally:
            await self._stop()

    async def _round(self) -> None:
        if not self._work and await self._db.read(is_idle):
            return
        held, taken = set(self._work), Counter(work.needs_browser for work in self._work.values())
        room = {
            True: self._installation.outlets.browsers.size - taken[True],
            False: _MOST_WITHOUT_A_BROWSER - taken[False],
        }
        renewed, claims = await self._db.write(self._tend, held, room)
        for key in (held - renewed) & self._work.keys():
            # A second cancellation would cut short the closing of its pages.
            if not (task := self._work[key].task).cancelling():
                task.cancel()
        for claim in claims:
            self._start(claim)

    def _tend(self, tx: Tx, held: set[int], room: dict[bool, int]) -> tuple[set[int], list[Claim]]:
        """Renews first, so that a database which was locked for long costs us no run."""
        renewed = self._leases.renew(tx, held)
        self._leases.end_overdue(tx)
        return renewed, self._leases.claim(tx, room)

    def _start(self, claim: Claim) -> None:
        def make_room(_: object) -> None:
            del self._work[claim.run.key]
            self._installation.bus.signal(QUEUE)

        task = asyncio.create_task(self._execute(claim))
        self._work[claim.run.key] = _Work(claim.run.needs_browser, task)
        task.add_done_callback(make_room)

    async def _execute(self, claim: Claim) -> None:
        scope, run = claim

        async def report(entry: Entry) -> None:
            # Not left to the next round, by which time the next check would have begun.
            if not await self._store(self._leases.report, claim, entry):
                raise NotWantedError("it was cancelled")

        try:
            last = await self._handlers[run.kind].execute(self._installation, claim, report)
        except NotWantedError as error:
            await self._store(ending.withdraw, scope, run, str(error))
            return
        except UnavailableError as error:
            last = Entry(run.resource_id, Result(Reason.INTERRUPTED, error.message))
        except Exception as error:
            # The error's own text may hold a secret, or a page's words.
            name, frames = type(error).__name__, "".join(traceback.format_tb(error.__traceback__))
            log.error("%s failed with %s at\n%s", run.id, name, frames)
            last = Entry(run.resource_id, Result(Reason.INTERNAL, f"pitbird failed with {name}. This is a bug."))
        await self._store(self._leases.finish, claim, last)

    async def _store(
        self, service: Callable[Concatenate[Tx, Arguments], Returned], *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Returned:
        """Holds on to a result for as long as the database is unavailable."""
        while True:
            with suppress(UnavailableError):
                return await self._db.write(service, *args, **kwargs)
            await asyncio.sleep(_ROUND_S)

    async def _stop(self) -> None:
        tasks = [work.task for work in self._work.values()]
        for task in tasks:
            task.cancel()
        with suppress(UnavailableError):  # Their leases will run out.
            await self._db.write(self._leases.give_up)
        if tasks:
            await asyncio.wait(tasks, timeout=_STOPS_WITHIN_S)
