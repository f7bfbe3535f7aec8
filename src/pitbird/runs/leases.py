"""A dispatcher's side of the queue, across projects. A run that loses its holder is ended, and never started again."""

import logging
from collections.abc import Callable, Collection, Mapping, Sequence

from sqlalchemy import ColumnElement, func, select
from sqlalchemy.exc import OperationalError

from pitbird.accounts.scope import system_scope
from pitbird.checks.result import Result
from pitbird.db.database import AnyRow, Tx
from pitbird.projects.events import emit
from pitbird.reasons import Reason
from pitbird.runs import ending
from pitbird.runs.ending import QUEUE, Entry, about
from pitbird.runs.events import RunStarted
from pitbird.runs.handlers import Claim, Handler
from pitbird.runs.tables import runs
from pitbird.runs.turns import Line, Ticket, Turns
from pitbird.runs.views import ACTIVE, SCHEDULED, State
from pitbird.units import format_duration

LEASE_S = 10
LATE_AFTER_S = 600
AGENT_TAKES_WITHIN_S = 20
_MOST_ENDED_AT_ONCE = 50

_IS_QUEUED, _IS_RUNNING = runs.c.state == State.QUEUED, runs.c.state == State.RUNNING
_IS_OURS = runs.c.location.is_(None)
_IS_SCHEDULED = runs.c.trigger.in_(SCHEDULED)
_LINE = (runs.c.project_id, runs.c.needs_browser, _IS_SCHEDULED.label("is_scheduled"))

Beside = Callable[[Tx], Sequence[str]]
"""The project of each thing under way that is no run, and counts as a manual one with a browser."""

log = logging.getLogger(__name__)


def is_idle(tx: Tx) -> bool:
    return not tx.first(select(runs.c.key).where(runs.c.state.in_(ACTIVE)).limit(1))


def conclude(tx: Tx, handler: Handler, claim: Claim, last: Entry) -> None:
    if not (stored := ending.finish(tx, claim.scope, claim.run, last)):
        return
    try:
        with tx.connection.begin_nested():
            handler.finished(tx, claim, stored)
    except OperationalError:
        raise
    except Exception:  # Or else the run could never end.
        log.exception("The result of %s was stored, but not acted on", claim.run.id)


class Leases:
    def __init__(self, holder: str, handlers: Mapping[str, Handler], cap: int, beside: Beside | None = None) -> None:
        self._holder, self._handlers, self._cap, self._beside = holder, handlers, cap, beside
        self._turns = Turns(cap)

    def renew(self, tx: Tx, keys: Collection[int]) -> set[int]:
        """Those that are still running."""
        ours = runs.update().where(_IS_RUNNING, runs.c.holder == self._holder, runs.c.key.in_(keys))
        return {row.key for row in tx.all(ours.values(held_until=tx.now + LEASE_S).returning(runs.c.key))}

    def end_overdue(self, tx: Tx) -> None:
        # A lease that ends far ahead was given before the clock was put back.
        is_lost = ~runs.c.held_until.between(tx.now, tx.now + 2 * LEASE_S)
        lost = Result(Reason.INTERRUPTED, "pitbird was killed, or lost track of it, during the run")
        self._end_all(tx, lost, _IS_RUNNING, _IS_OURS, is_lost)
        lost = Result(Reason.INTERRUPTED, "its agent was stopped, or cut off, during the run")
        self._end_all(tx, lost, _IS_RUNNING, ~_IS_OURS, is_lost)
        absent = Result(Reason.NO_AGENT, "not run: no agent is connected at the monitor's locations")
        self._end_all(tx, absent, _IS_QUEUED, ~_IS_OURS, runs.c.queued_at < tx.now - AGENT_TAKES_WITHIN_S)
        late = Result(Reason.LATE, f"not run: it waited over {format_duration(LATE_AFTER_S)} for its turn")
        self._end_all(tx, late, _IS_QUEUED, _IS_SCHEDULED, runs.c.queued_at < tx.now - LATE_AFTER_S)

    def give_up(self, tx: Tx) -> None:
        stopped = Result(Reason.INTERRUPTED, "pitbird was stopped during the run")
        while self._end_all(tx, stopped, _IS_RUNNING, runs.c.holder == self._holder):
            pass

    def claim(self, tx: Tx, room: Mapping[bool, int]) -> list[Claim]:
        running = _tickets(tx.all(select(runs.c.key, runs.c.resource, *_LINE).where(_IS_RUNNING, _IS_OURS)))
        running += [Ticket(0, 0, Line(project, True, False)) for project in (self._beside(tx) if self._beside else ())]
        keys = [ticket.key for ticket in self._turns.choose(self._first_in_line(tx), running, room)]
        if not keys:
            return []
        lease = {"state": State.RUNNING, "started_at": tx.now, "holder": self._holder, "held_until": tx.now + LEASE_S}
        claims = _claims(
            tx, tx.all(runs.update().where(_IS_QUEUED, runs.c.key.in_(keys)).values(lease).returning(runs))
        )
        for scope, run in claims:
            emit(tx, scope, [RunStarted(**about(run))])
        tx.signal(QUEUE)  # Others may have moved up.
        return claims

    def report(self, tx: Tx, claim: Claim, entry: Entry) -> bool:
        """False if the run has ended meanwhile."""
        if not ending.add_result(tx, claim.scope, claim.run, entry):
            return False
        if reported := self._handlers[claim.run.kind].reported:
            reported(tx, claim, entry)
        return True

    def finish(self, tx: Tx, claim: Claim, last: Entry) -> None:
        conclude(tx, self._handlers[claim.run.kind], claim, last)

    def _first_in_line(self, tx: Tx) -> list[Ticket]:
        busy = select(runs.c.resource).where(_IS_RUNNING).correlate(None)
        place = func.row_number().over(partition_by=_LINE, order_by=runs.c.key).label("place")
        overdue = _IS_SCHEDULED & (runs.c.queued_at < tx.now - LATE_AFTER_S)
        lines = select(runs.c.key, runs.c.resource, *_LINE, place)
        ranked = lines.where(_IS_QUEUED, _IS_OURS, ~overdue, runs.c.resource.not_in(busy)).subquery()
        return _tickets(tx.all(select(ranked).where(ranked.c.place <= self._cap)))

    def _end_all(self, tx: Tx, cause: Result, *conditions: ColumnElement[bool]) -> bool:
        """Whether there were any."""
        claims = _claims(tx, tx.all(select(runs).where(*conditions).limit(_MOST_ENDED_AT_ONCE)))
        for claim in claims:
            self.finish(tx, claim, Entry(claim.run.resource_id, cause))
        return bool(claims)


def _tickets(rows: Sequence[AnyRow]) -> list[Ticket]:
    return [Ticket(row.key, row.resource, Line(row.project_id, row.needs_browser, row.is_scheduled)) for row in rows]


def _claims(tx: Tx, rows: Sequence[AnyRow]) -> list[Claim]:
    scopes = {project: system_scope(tx, project) for project in {row.project_id for row in rows}}
    return [Claim(scopes[row.project_id], row) for row in rows]
