"""Repairs wait as rows, and a worker holds one with a lease. One that loses its worker is never started again."""

import asyncio
import logging
import traceback
from contextlib import suppress
from importlib import import_module
from typing import Any

from sqlalchemy import func, select

from pitbird.accounts.scope import Scope, system_scope
from pitbird.db.database import AnyRow, Tx
from pitbird.errors import PitbirdError, UnavailableError
from pitbird.installation.parts import Installation
from pitbird.repair import service, subjects
from pitbird.repair.tables import repairs
from pitbird.repair.views import Findings
from pitbird.runs.tables import runs
from pitbird.runs.views import ACTIVE, SCHEDULED, State
from pitbird.units import format_duration

LEASE_S, LONGEST_S, WAITS_S = 20.0, 900.0, 3600.0

_ROUND_S, _IDLE_ROUND_S = 2.0, 30.0
_IS_QUEUED, _IS_RUNNING = repairs.c.state == "queued", repairs.c.state == "running"

log = logging.getLogger(__name__)


async def keep_repairing(installation: Installation) -> None:
    """One at a time, so repairs take at most one of a worker's browsers from the monitors."""
    db, cap = installation.db, installation.settings.max_running
    with installation.bus.listen(service.TOPIC) as bell:
        while True:
            is_idle = False
            with suppress(UnavailableError):  # Other loops report a database that is away.
                if not (is_idle := await db.read(_is_idle)) and (claimed := await db.write(claim, cap)):
                    await _carry_out(installation, *claimed)
                    continue
            await bell.wait(_IDLE_ROUND_S if is_idle else _ROUND_S)


def projects_repairing(tx: Tx) -> list[str]:
    return [row.project_id for row in tx.all(select(repairs.c.project_id).where(_IS_RUNNING))]


def claim(tx: Tx, cap: int) -> tuple[Scope, AnyRow] | None:
    """One for each project at a time, and none while its check has a run, whose result it should see.

    It takes one of the `cap` places of the project's manual runs with a browser.
    """
    _end_overdue(tx)
    busy = select(repairs.c.project_id).where(_IS_RUNNING).correlate(None)
    has_a_run = select(runs.c.key).where(runs.c.resource == repairs.c.resource, runs.c.state.in_(ACTIVE)).exists()
    waiting = select(repairs).where(_IS_QUEUED, repairs.c.project_id.not_in(busy), ~has_a_run)
    manual = runs.c.state == State.RUNNING, runs.c.needs_browser, runs.c.trigger.not_in(SCHEDULED)
    full = select(runs.c.project_id).where(*manual, runs.c.location.is_(None)).group_by(runs.c.project_id)
    waiting = waiting.where(repairs.c.project_id.not_in(full.having(func.count() >= cap)))
    if not (first := tx.first(waiting.order_by(repairs.c.key).limit(1))):
        return None
    taking = repairs.update().where(repairs.c.key == first.key, _IS_QUEUED)
    if not (row := tx.first(taking.values(state="running", held_until=tx.now + LEASE_S).returning(repairs))):
        return None
    service.tell(tx, scope := system_scope(tx, row.project_id), row)
    return scope, row


def renew(tx: Tx, held: AnyRow) -> bool:
    renewing = repairs.update().where(repairs.c.key == held.key, _IS_RUNNING)
    return bool(tx.execute(renewing.values(held_until=tx.now + LEASE_S)).rowcount)


def _is_idle(tx: Tx) -> bool:
    return not tx.first(select(repairs.c.key).where(service.IS_ACTIVE).limit(1))


def _end_overdue(tx: Tx) -> None:
    is_lost = _IS_RUNNING & ~repairs.c.held_until.between(tx.now, tx.now + 2 * LEASE_S)
    is_late = _IS_QUEUED & (repairs.c.created_at < tx.now - WAITS_S)
    for row in tx.all(select(repairs).where(is_lost | is_late).limit(50)):
        why = "Its worker stopped" if row.held_until else f"It waited over {format_duration(WAITS_S)} for a worker"
        service.finish(tx, system_scope(tx, row.project_id), row, _broken_off(f"{why}. Start another."))


def _broken_off(why: str) -> Findings:
    return Findings(outcome="cannot_tell", explanation=why)


async def _carry_out(installation: Installation, scope: Scope, held: AnyRow) -> None:
    work = asyncio.create_task(_findings_of(installation, scope, held))
    try:
        while (await asyncio.wait([work], timeout=_ROUND_S))[1]:
            if not await installation.db.write(renew, held):
                return
        findings, fix = work.result()
        await installation.db.write(service.finish, scope, held, findings, **fix)
    finally:
        work.cancel()
        await asyncio.wait([work], timeout=_ROUND_S)


async def _findings_of(installation: Installation, scope: Scope, held: AnyRow) -> tuple[Findings, dict[str, Any]]:
    try:
        proposing = await asyncio.to_thread(import_module, "pitbird.repair.proposing")
        async with asyncio.timeout(LONGEST_S):
            findings, patch = await proposing.repair(installation, scope, held)
    except TimeoutError:
        return _broken_off(f"A repair ends after {format_duration(LONGEST_S)}, and this one had not finished."), {}
    except PitbirdError as error:
        return _broken_off(error.message), {}
    except Exception as error:
        # The error's own text may hold a secret, or a page's words.
        name, frames = type(error).__name__, "".join(traceback.format_tb(error.__traceback__))
        log.error("%s failed with %s at\n%s", held.id, name, frames)
        return _broken_off(f"pitbird failed with {name}. This is a bug."), {}
    if not patch:
        return findings, {}
    fix = [[*link, definition] for link, definition in patch.changed.items()]
    return findings, {"fix": fix, "made_from": subjects.digest_of(patch.stored.values())}
