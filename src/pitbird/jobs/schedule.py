"""Starts jobs on cron. A job's next time moves on in the transaction that queues its run, so it is queued once."""

from collections.abc import Sequence

from sqlalchemy import bindparam, func, select

from pitbird.accounts.scope import Scope, system_scope
from pitbird.db.database import Tx, in_batches
from pitbird.installation.parts import Installation
from pitbird.installation.settings import Settings
from pitbird.jobs.tables import job_schedules
from pitbird.projects.kinds import Resource, Saved
from pitbird.projects.tables import resources
from pitbird.runs import service as runs
from pitbird.runs.cron import NEVER, next_cron

_TOPIC = "job-schedules"
_MOST_AT_ONCE = 50
_SHORTEST_WAIT_S, _LONGEST_WAIT_S, _LAGS_AFTER_S = 0.5, 10, 60


def saved(tx: Tx, scope: Scope, changes: Sequence[Saved]) -> None:
    """An edit that leaves the schedule alone loses no run that is due."""
    changed = [one for one in changes if _timing(one.before) != _timing(one.resource)]
    forget(tx, scope, [one.resource.key for one in changed])
    rows = [
        {"job": key, "cron": job.cron, "timezone": job.timezone, "due_at": next_cron(job.cron, job.timezone, tx.now)}
        for (key, *_), job, _ in changed
        if job.cron and not job.paused
    ]
    tx.execute_many(scope.insert(job_schedules), rows)
    tx.signal(_TOPIC)


def forget(tx: Tx, scope: Scope, jobs: Sequence[int]) -> None:
    for batch in in_batches(jobs):
        tx.execute(scope.delete(job_schedules).where(job_schedules.c.job.in_(batch)))


def due(tx: Tx, scope: Scope, jobs: Sequence[int]) -> dict[int, float]:
    """For at most a page of jobs."""
    query = scope.select(job_schedules).where(job_schedules.c.job.in_(jobs), job_schedules.c.due_at < NEVER)
    return {row.job: row.due_at for row in tx.all(query)}


def queue_due(tx: Tx, settings: Settings) -> None:
    """However many times a job has missed, it runs once. While its project's queue is full, it stays due."""
    for (project,) in tx.all(select(job_schedules.c.project_id).where(job_schedules.c.due_at <= tx.now).distinct()):
        scope = system_scope(tx, project)
        room = settings.max_queued - runs.count_scheduled(tx, scope, "job")
        _queue(tx, scope, min(max(room, 0), _MOST_AT_ONCE))


async def keep_starting(installation: Installation) -> None:
    db = installation.db
    with installation.bus.listen(_TOPIC) as bell:
        while True:
            if (wait := await db.read(_time_until_due)) <= 0:
                await db.write(queue_due, installation.settings)
            installation.vitals.beat("jobs", next_within=_LAGS_AFTER_S)
            await bell.wait(min(wait, _LONGEST_WAIT_S) if wait > 0 else _SHORTEST_WAIT_S)


def _timing(job: Resource | None) -> tuple[str | None, str | None]:
    definition = job.definition if job and not (job.archived_at or job.definition.get("paused")) else {}
    return definition.get("cron"), definition.get("timezone")


def _time_until_due(tx: Tx) -> float:
    return float(tx.scalar(select(func.min(job_schedules.c.due_at))) or NEVER) - tx.now


def _queue(tx: Tx, scope: Scope, most: int) -> None:
    query = scope.select(job_schedules).where(job_schedules.c.due_at <= tx.now)
    rows = tx.all(query.order_by(job_schedules.c.due_at, job_schedules.c.job).limit(most).with_for_update())
    moved = [{"which": row.job, "due_at": next_cron(row.cron, row.timezone, tx.now)} for row in rows]
    tx.execute_many(scope.update(job_schedules).where(job_schedules.c.job == bindparam("which")), moved)
    for row in tx.all(scope.pick(resources).where(resources.c.key.in_([row.job for row in rows]))):
        runs.enqueue(tx, scope, Resource(*row), "schedule")
