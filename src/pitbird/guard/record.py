"""A watch's event record.

It is also the state from which a killed guard resumes. The guard, its watchdog and `pitbird guard rollback` all
append to it. Every text in it is masked already. A rollback reads:

    started, [phase baseline, reading..., phase deploy, reading..., deployed], baseline, phase watch, reading...,
    crossed, decided, acting, paged, acted, reading..., verified, finished
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from enum import StrEnum
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PlainSerializer, PlainValidator

from pitbird.guard.judge import Block, Policy, Source
from pitbird.rollback.releases import Standing

FORMAT = "pitbird.guard"
VERSION = 1


def spell_time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _read_time(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    moment = datetime.fromisoformat(value)
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


Time = Annotated[float, BeforeValidator(_read_time), PlainSerializer(spell_time)]
"""Seconds since 1970, written as UTC in ISO 8601."""
Counts = Annotated[
    Block,
    PlainValidator(lambda value: value if isinstance(value, Block) else Block.from_json(value)),
    PlainSerializer(Block.to_json),
]
Seconds = Annotated[float, Field(gt=0)]
Actor = Literal["guard", "watchdog", "person"]
PhaseName = Literal["baseline", "deploy", "watch", "rollback", "verify"]
Outcome = Literal["promoted", "rolled_back", "rollback_failed", "frozen", "superseded", "inconclusive"]


class Cause(StrEnum):
    """Why people were paged. A watch pages once for each."""

    OVER_LIMIT = "over_limit"
    """The error rate is above `page_above`, or the release is being rolled back."""
    SHARED = "shared"
    """Over a limit, but the control or the baseline is just as bad."""
    FROZEN = "frozen"
    ROLLBACK_FAILED = "rollback_failed"
    DEPLOY = "deploy"
    """The deploy command failed, or the service is failing while it runs."""
    NOT_LIVE = "not_live"
    REFUSED = "refused"
    """A rate limit or firewall keeps turning the probes away."""
    INTERRUPTED = "interrupted"
    NO_ACTION = "no_action"
    """The limit was crossed, and nothing followed within the deadline."""
    STALE_FEED = "stale_feed"
    STALLED = "stalled"
    DIED = "died"


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True, allow_inf_nan=False)


class Event(_Part):
    event: str
    at: Time
    by: Actor = "guard"


class Feed(_Part):
    """One source of evidence, with a judge of its own: a URL, a check, or the metrics."""

    name: str
    kind: Source
    control: bool


class Started(Event):
    """The header, always the first line."""

    event: Literal["started"] = "started"
    format: Literal["pitbird.guard"]
    version: int
    guard: str
    """The guard's id, or its URL."""
    release: str | None
    policy: Policy
    """The limits of the automatic rollback."""
    page_above: float
    """The error rate at which people are paged."""
    step_s: Seconds
    """The feedback interval: a reading is due this often, in every phase."""
    deadline_s: Seconds
    """How long after a crossing, or the last reading, the watchdog pages."""
    baseline_s: float
    duration_s: Seconds
    verify_s: Seconds
    feeds: tuple[Feed, ...]
    channels: tuple[str, ...]
    """Where pages go. With none, they go only to standard error and this record."""
    rollback: str
    """How the guard rolls back, such as "command" or "Helm (shop)". With "freeze" it may only page."""
    deploys: bool
    watchdog: bool
    dry_run: bool
    """Nothing was deployed, rolled back or sent."""

    @property
    def subject(self) -> str:
        return self.guard + (f", release {self.release}" if self.release else "")

    @property
    def has_control(self) -> bool:
        return any(feed.control for feed in self.feeds)


class Phase(Event):
    """A phase begins. `acting` begins the phase "rollback", and `acted` begins "verify"."""

    event: Literal["phase"] = "phase"
    phase: Literal["baseline", "deploy", "watch"]
    awaits_release: bool = False
    """The watch's duration counts only from `arrived`."""


class Deployed(Event):
    event: Literal["deployed"] = "deployed"
    ok: bool | None
    """None if the guard was killed before the command ended."""
    detail: str


class Baseline(Event):
    """What each feed is compared with. For a feed that is missing here, an error rate of 1% is assumed."""

    event: Literal["baseline"] = "baseline"
    origin: Literal["measured", "promoted", "assumed"]
    counts: dict[str, Counts] = {}
    landed: dict[str, tuple[str, ...]] = {}
    """The other hosts on which each feed's redirects ended."""


class Sample(_Part):
    """What one feed saw since its last sample."""

    seconds: Seconds
    canary: Counts | None = None
    """None is a gap: the feed gave no evidence."""
    control: Counts | None = None
    blind: str | None = None
    """Why the feed, or a part of it, is not delivering."""
    failure: str | None = None
    """The message of the last failed probe."""
    new: int = 0
    """Answers that named the release under watch."""
    old: int = 0
    """Answers that named the release before it."""
    newer: int = 0
    """Answers that named yet another release."""
    refused: int = 0
    """Answers from a rate limit or firewall, which are not counted."""
    denied: int = 0
    """Answers of 401 or 403 that are counted as errors."""
    fast: bool = False
    """Probes were sent above the base rate."""
    hanging: int = 0
    """Probes that are overdue, but have not timed out yet."""
    landed: tuple[str, ...] = ()
    smear_s: float = 0
    """How much longer than it lasted a blip can look, as targets are scraped at different moments."""


class Reading(Event):
    """The feedback of one step, which also shows that the loop is alive. `at` is the step's end.

    A feed has no sample while it waits for its next scrape.
    """

    event: Literal["reading"] = "reading"
    phase: PhaseName
    seconds: Seconds
    samples: dict[str, Sample] = {}


class Missed(Event):
    """The guard was dead, stopped or starved for the `seconds` before `at`, and now goes on."""

    event: Literal["missed"] = "missed"
    seconds: float


class Arrived(Event):
    """The release was first seen live."""

    event: Literal["arrived"] = "arrived"
    release: str


class Live(Event):
    """The platform, or the `live` command, shows another release than when it was last asked."""

    event: Literal["live"] = "live"
    release: str
    standing: Standing


class Crossed(Event):
    """A feed is convincingly over a rollback limit, for longer than a blip, whoever is to blame."""

    event: Literal["crossed"] = "crossed"
    feed: str
    signal: Literal["error_rate", "latency"]
    error_rate: float | None
    """In about the last 30 s."""


class Cleared(Event):
    """A feed that had crossed is no longer over the limit."""

    event: Literal["cleared"] = "cleared"
    feed: str


class Decided(Event):
    """The verdict, by the guard or a person. "hold" (the control or the baseline is just as bad) is not final."""

    event: Literal["decided"] = "decided"
    decision: Literal["rollback", "freeze", "promote", "hold", "superseded", "inconclusive"]
    reason: str


class Acting(Event):
    """The intent to roll back, written under a lock before anything is run."""

    event: Literal["acting"] = "acting"
    to: str | None
    verify_s: Seconds | None = None
    """If a person gave another than the header's."""


class Acted(Event):
    event: Literal["acted"] = "acted"
    ok: bool | None
    """None if whoever began the rollback was killed before it ended."""
    detail: str
    output: str = ""


class Verified(Event):
    event: Literal["verified"] = "verified"
    recovered: bool
    reason: str


class Paged(Event):
    """Written once delivery has ended, which is at `at`."""

    event: Literal["paged"] = "paged"
    cause: Cause
    message: str
    raised_at: Time
    delivered: tuple[str, ...] = ()
    failed: dict[str, str] = {}
    """For each channel that did not take it, why."""


class Interrupted(Event):
    """A signal ended the guard. The watch can be resumed."""

    event: Literal["interrupted"] = "interrupted"
    signal: str


class Finished(Event):
    """The end, unless a person forces a rollback later: then more events follow, and another `finished`."""

    event: Literal["finished"] = "finished"
    outcome: Outcome
    reason: str
    decided_after_s: float | None
    """From the start of the phase "watch" to the verdict."""
    regression: str | None = None
    """The release is clearly worse than before, but under the limits."""


KINDS = {kind.model_fields["event"].default: kind for kind in Event.__subclasses__()}
AnyEvent = TypeVar("AnyEvent", bound=Event)


@dataclass(frozen=True, slots=True)
class Record:
    events: Sequence[Event]
    """In the order in which they were written, the header first."""

    @property
    def header(self) -> Started:
        assert isinstance(self.events[0], Started)
        return self.events[0]

    def all(self, kind: type[AnyEvent]) -> list[AnyEvent]:
        return [event for event in self.events if isinstance(event, kind)]

    def first(self, kind: type[AnyEvent]) -> AnyEvent | None:
        return next((event for event in self.events if isinstance(event, kind)), None)

    def last(self, kind: type[AnyEvent]) -> AnyEvent | None:
        return next((event for event in reversed(self.events) if isinstance(event, kind)), None)

    @property
    def finished(self) -> Finished | None:
        """None while the watch, or a rollback that was forced after it, is under way."""
        last = next((event for event in reversed(self.events) if isinstance(event, Finished | Acting)), None)
        return last if isinstance(last, Finished) else None

    @property
    def phase(self) -> PhaseName | None:
        for event in reversed(self.events):
            if isinstance(event, Phase):
                return event.phase
            if isinstance(event, Acting | Acted):
                return "rollback" if isinstance(event, Acting) else "verify"
        return None
