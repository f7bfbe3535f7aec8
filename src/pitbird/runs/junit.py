"""A run as JUnit XML."""

from pitbird.checks.result import Result
from pitbird.reasons import Reason
from pitbird.reports.junit import junit_xml
from pitbird.runs.views import RunView, State


def junit_of(run: RunView, strict: bool) -> bytes:
    """A run that did not reach its end always has an error, so that its results so far never read as a pass."""
    rows = run.results
    if run.state is not State.FINISHED and not any(row["reason"] == Reason.INTERRUPTED for row in rows):
        why = Result(Reason.INTERRUPTED, run.message or f"the run is still {run.state}")
        rows = [*rows, why.to_json(run.resource_id)]
    return junit_xml(run.resource_id, rows, strict)
