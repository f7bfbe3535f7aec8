from typing import Annotated, Any, Literal

from pydantic import Field

from pitbird.db.paging import PageRequest
from pitbird.db.views import Moment, View
from pitbird.fields import Model
from pitbird.guard.remote.protocol import Age

Kind = Literal["guard", "canary"]
Status = Literal["running", "lost", "finished"]
Line = Annotated[str, Field(max_length=2000, pattern=r"^[^\x00]*$")]


class DeploymentView(View):
    id: str
    kind: Kind
    name: str
    """The guard's id, or the URL."""
    guard: str | None
    """The same for all watches that share a history."""
    release: str | None
    """Masked as the guard's record has it."""
    status: Status
    """`lost` if it stopped reporting before its end."""
    phase: str | None
    outcome: str | None
    """A guard's outcome, or a canary's verdict."""
    reason: str | None
    reported_by: str
    started_at: Moment
    heard_at: Moment
    finished_at: Moment | None
    ordered_by: str | None
    """Who ordered a rollback."""
    ordered_at: Moment | None


class DeploymentDetail(DeploymentView):
    summary: dict[str, Any] | None
    """A canary's `summary.json`."""
    timeline: list[dict[str, Any]]
    """A guard's record without the readings, up to 1,000 events."""


class DeploymentFilters(PageRequest):
    kind: Kind | None = None
    status: Status | None = None
    name: Line | None = None
    release: Line | None = None
    outcome: Line | None = None


class CanaryReport(Model):
    url: Line
    release: Line | None = None
    duration_s: Annotated[float, Field(ge=0, le=86400)] = 0
    age_s: Age = 0
    """How long ago it began."""
    is_over: bool = False
    verdict: Literal["HEALTHY", "DEGRADED", "BROKEN", "INCONCLUSIVE"] | None = None
    summary: dict[str, Any] | None = None
