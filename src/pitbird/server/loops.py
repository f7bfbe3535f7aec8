"""The table of the server's own work, and what keeps each going."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Mapping
from enum import Enum, auto
from functools import partial

from pitbird.alerts.courier import keep_delivering
from pitbird.alerts.gathering import keep_gathering
from pitbird.deployments.silence import keep_attending
from pitbird.errors import UnavailableError
from pitbird.incidents.following import keep_following
from pitbird.installation.parts import Installation
from pitbird.jobs.running import HANDLERS
from pitbird.jobs.schedule import keep_starting
from pitbird.monitors import running, silence, standstill
from pitbird.monitors.heartbeats import keep_listening
from pitbird.monitors.ingest import keep_ingesting
from pitbird.monitors.maintenance import keep_reviewing
from pitbird.monitors.scheduler import keep_scheduling
from pitbird.monitors.sharing import keep_checking
from pitbird.repair.queue import keep_repairing, projects_repairing
from pitbird.runs.dispatcher import dispatch
from pitbird.server.memory import keep_trimming
from pitbird.server.pruning import keep_pruning
from pitbird.statuspages.sending import send as send_to_subscriber
from pitbird.triage.queue import keep_investigating

Loop = Callable[[Installation], Awaitable[None]]
"""Runs until it is cancelled. If it raises, it is started again, so it reads what it needs from the database."""

_RESTART_AFTER_S = 1

log = logging.getLogger(__name__)

LOOPS: dict[str, Loop] = {
    "maintenance": keep_reviewing,
    "heartbeats": keep_listening,
    "hearing": silence.keep_hearing,
    "locations": silence.keep_judging,
    "scheduler": keep_scheduling,
    "checks": keep_checking,
    "ingest": keep_ingesting,
    "standstill": standstill.keep_watching,
    "alerts": keep_gathering,
    "incidents": keep_following,
    "deliveries": partial(keep_delivering, send_to_subscriber),
    "runs": partial(dispatch, {"monitor": running.HANDLER} | HANDLERS, beside=projects_repairing),
    "jobs": keep_starting,
    "deployments": keep_attending,
    "investigations": keep_investigating,
    "repairs": keep_repairing,
    "pruning": keep_pruning,
    "memory": keep_trimming,
}


class Place(Enum):
    """Where a loop runs in a cluster. The embedded server runs them all, and needs no lease."""

    LEADING_SCHEDULER = auto()
    LEADING_API = auto()
    """For what judges silence: it runs in a process that would have heard, and starts again after any that is lost."""
    SCHEDULERS = auto()
    WORKERS = auto()
    EVERYWHERE = auto()


# Every other loop runs once, on the leading scheduler.
PLACES = {
    "heartbeats": Place.LEADING_API,
    "deployments": Place.LEADING_API,
    "hearing": Place.LEADING_API,
    "locations": Place.LEADING_API,
    "scheduler": Place.SCHEDULERS,
    "checks": Place.WORKERS,
    "runs": Place.WORKERS,
    "investigations": Place.WORKERS,
    "repairs": Place.WORKERS,
    "memory": Place.EVERYWHERE,
}


def loops_at(place: Place) -> dict[str, Loop]:
    return {name: loop for name, loop in LOOPS.items() if PLACES.get(name, Place.LEADING_SCHEDULER) is place}


async def run_all(loops: Mapping[str, Loop], installation: Installation) -> None:
    """Until it is cancelled. A loop that fails while it is being stopped is not started again."""
    is_over = asyncio.Event()
    async with asyncio.TaskGroup() as tasks:
        for name, loop in loops.items():
            tasks.create_task(_keep_running(name, loop, installation, is_over))
        try:
            await is_over.wait()
        finally:
            is_over.set()


async def _keep_running(name: str, loop: Loop, installation: Installation, is_over: asyncio.Event) -> None:
    while not is_over.is_set():
        try:
            await loop(installation)
            return
        except UnavailableError as error:
            log.error("%s: %s", name, error.message)
        except Exception:
            log.exception("%s failed, and starts again", name)
        await asyncio.sleep(0 if is_over.is_set() else _RESTART_AFTER_S)
