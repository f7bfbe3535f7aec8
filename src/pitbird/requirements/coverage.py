"""Whether a requirement is shown to hold. Pure: it is derived at each reading, and stored nowhere."""

from collections.abc import Sequence
from typing import Literal

from pitbird.db.views import Moment, View
from pitbird.jobs.latest import LatestResult
from pitbird.reasons import Status

Coverage = Literal["covered", "failing", "missing"]

_NEVER_RUN = "it has never been run"
OUTDATED = "it has changed since its last run"


class Evidence(View):
    id: str
    """The test's."""
    status: Status
    """Of its latest result. `unknown` also if it has none, or has changed since."""
    run: str | None
    """The run of that result."""
    at: Moment | None
    message: str


def evidence_of(test_id: str, latest: LatestResult | None) -> Evidence:
    if not latest:
        return Evidence(id=test_id, status=Status.UNKNOWN, run=None, at=None, message=_NEVER_RUN)
    status, message = (Status.UNKNOWN, OUTDATED) if latest.outdated else (latest.status, latest.message)
    return Evidence(id=test_id, status=status, run=latest.run, at=latest.at, message=message)


def coverage_of(evidence: Sequence[Evidence]) -> Coverage:
    statuses = {one.status for one in evidence}
    if Status.DOWN in statuses:
        return "failing"
    return "covered" if statuses and Status.UNKNOWN not in statuses else "missing"
