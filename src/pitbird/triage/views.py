"""Causes, evidence and investigations as the API shows them."""

from enum import StrEnum
from typing import Annotated, Literal

from pydantic import Field

from pitbird.db.views import Moment, View
from pitbird.fields import Model
from pitbird.projects.events import Event


class CauseKind(StrEnum):
    """A closed list. docs/triage.md explains each."""

    DEPLOY = "deploy"
    CONFIG_CHANGE = "config_change"
    MAINTENANCE = "maintenance"
    DEPENDENCY = "dependency"
    SHARED_HOST = "shared_host"
    LOCATION = "location"
    DNS = "dns"
    CERTIFICATE = "certificate"
    TLS = "tls"
    CONNECT = "connect"
    APPLICATION = "application"
    SLOWNESS = "slowness"
    CREDENTIALS = "credentials"
    MISSED_HEARTBEAT = "missed_heartbeat"
    JOB_FAILED = "job_failed"
    DRIFT = "drift"
    METRIC = "metric"
    OWN_NETWORK = "own_network"
    CANNOT_CHECK = "cannot_check"


SubjectKind = Literal[
    "deployment",
    "service",
    "monitor",
    "job",
    "host",
    "location",
    "variable",
    "shared_steps",
    "maintenance",
    "query",
    "server",
]
EvidenceKind = Literal[
    "incident",
    "service",
    "alert",
    "failure",
    "working",
    "dependency",
    "deploy",
    "rollback",
    "edit",
    "maintenance",
    "locations",
    "metric",
    "timing",
    "recurrence",
]
Confidence = Literal["high", "medium", "low"]


class Blamed(View):
    kind: SubjectKind
    id: str
    name: str


class Evidence(View):
    id: str
    """The same in every report that rests on the same record."""
    kind: EvidenceKind
    at: Moment | None
    text: str
    link: str
    """The path of the page that shows the record."""
    for_a_model: str = Field("", exclude=True)
    """The text without a target's own words. It is neither shown nor stored."""


class Cause(View):
    kind: CauseKind
    subject: Blamed
    summary: str
    doubts: list[str]
    """What speaks against it."""
    score: float
    """From 0 to 1. It orders the causes, and is no probability."""
    confidence: Confidence
    explains: list[str]
    """Ids of the failing monitors that it would account for."""
    evidence: list[str]
    """Ids in the report's `evidence`. There is at least one."""


class Report(View):
    incident: str
    at: Moment
    summary: str
    is_thin: bool
    """No cause has more than low confidence, or the first says only how the check failed."""
    causes: list[Cause]
    """The likeliest first."""
    ruled_out: list[Cause]
    """What was looked at, and does not fit."""
    gaps: list[str]
    """What could not be looked at."""
    evidence: list[Evidence]


class Claim(View):
    text: str
    evidence: list[str]
    """Ids of evidence that exists. There is at least one."""


class InvestigationView(View):
    id: str
    incident: str
    state: Literal["queued", "running", "done", "failed"]
    requested_by: str
    live: bool
    """Whether it asks connectors."""
    created_at: Moment
    finished_at: Moment | None
    error: str | None


class InvestigationDetail(InvestigationView):
    report: Report | None
    """Once it is done."""
    account: list[Claim]
    """A model's reading of the report, if there is a model. It changes no cause."""


class ConnectorTrial(View):
    id: str
    works: bool
    """Whether every query gave data."""
    message: str
    """A line for each query that gave none, and then one for each series."""


class ModelChoice(Model):
    model: Annotated[str, Field(min_length=1, max_length=200, pattern=r"^[!-~]+$")] | None = None
    """One that the server allows. Its default if absent."""


class InvestigationRequest(ModelChoice):
    live: bool | None = None
    """Whether to ask connectors. If absent, they are asked if the caller may."""


class Question(ModelChoice):
    question: Annotated[str, Field(max_length=2000, pattern=r"\S")]


class InvestigationChanged(Event):
    """An investigation was queued, began or ended."""

    type = "investigation.changed"
    id: str
    incident: str
    state: str
