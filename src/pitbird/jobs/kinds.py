"""The kinds `test` and `job`."""

from collections.abc import Iterator, Sequence
from typing import Any, Literal

from pitbird.accounts.scope import Scope
from pitbird.alerts import service as alerts
from pitbird.alerts.subjects import subject_of
from pitbird.checks.served import check_schedule
from pitbird.checks.types import TYPES, Check
from pitbird.db.database import Tx
from pitbird.db.views import Moment, View
from pitbird.installation.settings import Settings
from pitbird.jobs import keys, latest, schedule
from pitbird.jobs.latest import LatestResult
from pitbird.projects.kinds import Kind, Link, Resource, ResourceView, Saved, listed
from pitbird.projects.tags import TaggedFilters
from pitbird.reasons import Reason, Status
from pitbird.runs import service as runs
from pitbird.schema.groups import Job

_MOST_TESTS_IN_A_JOB = 1000


class TestView(ResourceView):
    type: Literal["http", "steps", "tcp", "dns", "tls", "ping", "flow", "script"]
    tags: list[str]
    status: Status
    """That of `last_result`. `unknown` also if there is none, or it is outdated."""
    last_result: LatestResult | None
    """Whether it ran alone or in a job."""


class LastRun(View):
    id: str
    status: Status
    reason: Reason
    message: str
    finished_at: Moment


class JobView(ResourceView):
    tests: list[str]
    tags: list[str]
    status: Status
    """That of `last_run`, and `unknown` if there is none."""
    last_run: LastRun | None
    """The last that finished. A cancelled one does not count."""
    paused: bool
    next_run_at: Moment | None


def _vet_test(test: Check) -> None:
    if test.heartbeat:
        raise ValueError("a heartbeat is pinged and never run, so it can only be a monitor")


def _describe_tests(tx: Tx, scope: Scope, settings: Settings, tests: Sequence[Resource]) -> list[dict[str, Any]]:
    results = latest.results(tx, scope, [test.key for test in tests])
    return [
        {
            "type": min(test.definition.keys() & TYPES.keys()),
            "tags": listed(test.definition.get("tags")),
            "status": last.status if (last := results.get(test.key)) and not last.outdated else Status.UNKNOWN,
            "last_result": last,
        }
        for test in tests
    ]


def _vet_job(job: Job) -> None:
    check_schedule(job.cron, job.timezone)
    if len(job.tests) > _MOST_TESTS_IN_A_JOB:
        raise ValueError(f"a job takes at most {_MOST_TESTS_IN_A_JOB:,} tests")


def _links_of_job(job: Job) -> Iterator[Link]:
    yield from (Link("test", test) for test in job.tests)
    yield from (Link("notification", channel) for channel in job.notify + (job.escalate.to if job.escalate else ()))


def _jobs_saved(tx: Tx, scope: Scope, changes: Sequence[Saved]) -> None:
    schedule.saved(tx, scope, changes)
    alerts.revise(tx, scope, "job", [subject_of(one.resource) for one in changes if one.before])


def _jobs_archived(tx: Tx, scope: Scope, removed: Sequence[Resource]) -> None:
    schedule.forget(tx, scope, [job.key for job in removed])
    keys.forget(tx, scope, [job.key for job in removed])
    alerts.clear(tx, scope, "job", [job.id for job in removed], None, "archived")


def _describe_jobs(tx: Tx, scope: Scope, settings: Settings, jobs: Sequence[Resource]) -> list[dict[str, Any]]:
    job_keys = [job.key for job in jobs]
    last_runs, due = runs.latest_finished(tx, scope, job_keys, with_results=False), schedule.due(tx, scope, job_keys)
    return [
        {
            "tests": listed(job.definition["tests"]),
            "tags": listed(job.definition.get("tags")),
            "status": last.status if (last := last_runs.get(job.key)) else Status.UNKNOWN,
            "last_run": last and LastRun.model_validate(last),
            "paused": bool(job.definition.get("paused")),
            "next_run_at": due.get(job.key),
        }
        for job in jobs
    ]


TEST = Kind(
    "test",
    "tests",
    Check,
    vet=_vet_test,
    saved=latest.saved,
    archived=latest.archived,
    view=TestView,
    describe=_describe_tests,
    filters=TaggedFilters,
    most=50_000,
)
JOB = Kind(
    "job",
    "jobs",
    Job,
    links=_links_of_job,
    vet=_vet_job,
    saved=_jobs_saved,
    archived=_jobs_archived,
    view=JobView,
    describe=_describe_jobs,
    filters=TaggedFilters,
    most=10_000,
)
