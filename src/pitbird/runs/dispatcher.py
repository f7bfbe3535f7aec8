"""The loop that executes queued runs, and trials in the same places."""

import asyncio
import logging
import traceback
from collections import Counter
from collections.abc import Callable, Coroutine, Mapping
from contextlib import suppress
from typing import Any, Concatenate, NamedTuple

from pitbird.checks.result import Result
from pitbird.db.database import Arguments, Returned, Tx
from pitbird.db.tables import new_id
from pitbird.errors import UnavailableError
from pitbird.installation.parts import Installation
from pitbird.reasons import Reason
from pitbird.runs import ending, trial_work
from pitbird.runs.ending import QUEUE, Entry
from pitbird.runs.handlers import Claim, Handler, NotWantedError
from pitbird.runs.leases import Beside, Leases, is_idle
from pitbird.runs.progress import Progress

_ROUND_S, _LAGS_AFTER_S = 2, 30
_STOPS_WITHIN_S = 3
_MOST_WITHOUT_A_BROWSER = 64

log = logging.getLogger(__name__)


class _Work(NamedTuple):
    needs_browser: bool
    task: asyncio.Task[None]


class _Tended(NamedTuple):
    renewed: set[int]
    claims: list[Claim]


async def dispatch(handlers: Mapping[str, Handler], installation: Installation, beside: Beside | None = None) -> None:
    """`handlers` are by the kind of resource."""
    await _Dispatcher(handlers, installation, beside).run()


class _Dispatcher:
    def __init__(self, handlers: Mapping[str, Handler], installation: Installation, beside: Beside | None) -> None:
        self._handlers, self._installation, self._db = handlers, installation, installation.db
        self._leases = Leases(new_id("holder"), handlers, installation.settings.max_running, beside)
        self._work: dict[int, _Work] = {}
        self._trials: dict[int, _Work] = {}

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
        if not (self._work or self._trials) and await self._db.read(_has_nothing):
            return
        places = {True: self._installation.outlets.browsers.size, False: _MOST_WITHOUT_A_BROWSER}
        share = Counter({lane: trial_work.share_of(count) for lane, count in places.items()})
        by_runs, by_trials = (
            Counter(one.needs_browser for one in work.values()) for work in (self._work, self._trials)
        )
        held, trying = set(self._work), set(self._trials)
        room = Counter(places) - by_runs - by_trials
        runs, trials = await self._db.write(self._tend, held, trying, room, share - by_trials)
        self._follow(self._work, held, runs, self._execute)
        self._follow(self._trials, trying, trials, self._try)

    def _tend(
        self, tx: Tx, held: set[int], trying: set[int], room: Counter[bool], share: Counter[bool]
    ) -> tuple[_Tended, _Tended]:
        """Renews first, so that a database which was locked for long costs us no run."""
        renewed, still_trying = self._leases.renew(tx, held), trial_work.renew(tx, trying)
        self._leases.end_overdue(tx)
        if trial_work.has_none(tx):
            return _Tended(renewed, self._leases.claim(tx, room)), _Tended(still_trying, [])
        # Somebody is watching a trial, so it goes first, but never before scheduled work.
        yielding = trial_work.lanes_with_scheduled_runs(tx)
        first = trial_work.claim(tx, {lane: count for lane, count in (room & share).items() if lane not in yielding})
        runs = self._leases.claim(tx, room - _lanes(first))
        last = trial_work.claim(tx, (room - _lanes(first + runs)) & (share - _lanes(first)))
        return _Tended(renewed, runs), _Tended(still_trying, first + last)

    def _follow(
        self,
        work: dict[int, _Work],
        held: set[int],
        tended: _Tended,
        execute: Callable[[Claim], Coroutine[Any, Any, None]],
    ) -> None:
        for key in (held - tended.renewed) & work.keys():
            # A second cancellation would cut short the closing of its pages.
            if not (task := work[key].task).cancelling():
                task.cancel()
        for claim in tended.claims:
            self._start(work, claim, asyncio.create_task(execute(claim)))

    def _start(self, work: dict[int, _Work], claim: Claim, task: asyncio.Task[None]) -> None:
        def make_room(_: object) -> None:
            del work[claim.run.key]
            self._installation.bus.signal(QUEUE)

        work[claim.run.key] = _Work(claim.run.needs_browser, task)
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
        except Exception as error:
            last = Entry(run.resource_id, _result_of(error, run.id))
        await self._store(self._leases.finish, claim, last)

    async def _try(self, claim: Claim) -> None:
        progress = Progress()
        try:
            result = await trial_work.execute(self._installation, claim, progress)
        except Exception as error:
            result = _result_of(error, claim.run.id)
        await self._store(trial_work.report, claim.run, progress.entries, result)

    async def _store(
        self, service: Callable[Concatenate[Tx, Arguments], Returned], *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Returned:
        """Holds on to a result for as long as the database is unavailable."""
        while True:
            with suppress(UnavailableError):
                return await self._db.write(service, *args, **kwargs)
            await asyncio.sleep(_ROUND_S)

    async def _stop(self) -> None:
        tasks = [work.task for work in (*self._work.values(), *self._trials.values())]
        trying = set(self._trials)
        for task in tasks:
            task.cancel()
        with suppress(UnavailableError):  # Their leases will run out.
            await self._db.write(self._leases.give_up)
            await self._db.write(trial_work.give_up, trying)
        if tasks:
            await asyncio.wait(tasks, timeout=_STOPS_WITHIN_S)


def _has_nothing(tx: Tx) -> bool:
    return is_idle(tx) and trial_work.has_none(tx)


def _lanes(claims: list[Claim]) -> Counter[bool]:
    return Counter(claim.run.needs_browser for claim in claims)


def _result_of(error: Exception, run_id: str) -> Result:
    if isinstance(error, UnavailableError):
        return Result(Reason.INTERRUPTED, error.message)
    # The error's own text may hold a secret, or a page's words.
    name, frames = type(error).__name__, "".join(traceback.format_tb(error.__traceback__))
    log.error("%s failed with %s at\n%s", run_id, name, frames)
    return Result(Reason.INTERNAL, f"pitbird failed with {name}. This is a bug.")
