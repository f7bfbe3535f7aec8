"""Guards: what to watch after a deploy, the limits, and how to roll back."""

import re
from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from pitbird.assertions.expect import NOTHING_MORE, Expect
from pitbird.checks.http import EXPECTS, HttpOrUrl
from pitbird.egress.fields import HttpUrl
from pitbird.egress.messages import header
from pitbird.fields import Duration, Id, Model, PositiveDuration, Rate, Text, Texts, accepted_by
from pitbird.rollback.settings import Rollback, ShellCommand

RESERVED_IDS = ("rollback", "replay")

_QUOTED = r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|`[^`]*`"""
_MATCHER = re.compile(rf"\s*([A-Za-z_]\w*|{_QUOTED})\s*(=~|!~|!=|=)\s*({_QUOTED})\s*(?:,\s*|\Z)")
_SELECTOR = re.compile(r"\s*([A-Za-z_:][\w:]*)\s*(?:\{\s*(.*)\})?\s*", re.DOTALL)


def parse_selector(text: str) -> tuple[str, list[tuple[str, str, str]]]:
    """A metric's name, and each matcher's label, operator and quoted value. Raises ValueError."""
    if match := _SELECTOR.fullmatch(text):
        inside, matchers, position = match[2] or "", [], 0
        while matcher := _MATCHER.match(inside, position):
            matchers.append((matcher[1], matcher[2], matcher[3]))
            position = matcher.end()
        if position == len(inside):
            return match[1], matchers
    raise ValueError('expected a plain selector such as http_requests_total{code=~"5.."}, without rate() or sum()')


def _not_reserved(guard_id: str) -> str:
    if guard_id in RESERVED_IDS:
        raise ValueError(f"`pitbird guard {guard_id}` is a command, so a guard needs another id")
    return guard_id


def _a_limit(rate: float) -> float:
    if not 0 < rate < 1:
        raise ValueError("must be above 0% and below 100%")
    return rate


Selector = Annotated[str, accepted_by(parse_selector)]
Limit = Annotated[Rate, AfterValidator(_a_limit)]
GuardId = Annotated[Id, AfterValidator(_not_reserved)]


class Selectors(Model):
    requests: Selector
    """A counter of all requests. The series that it matches are added up."""
    errors: Selector
    """A counter of those that failed."""
    latency: Selector | None = None
    """A histogram in seconds, named without `_bucket`."""


class Metrics(Selectors):
    """The release's own traffic, as Prometheus counts it."""

    prometheus: HttpOrUrl
    """The server's URL, or a map with `url`, `auth`, `headers` and the like, as for an `http` check."""
    control: Selectors | None = None
    """The same for instances that still run the earlier release."""


class ReleaseMark(Model):
    """How to tell the new release from the old one."""

    header: Annotated[str, accepted_by(lambda name: header(name, ""))] | None = None
    """The response header in which a release names itself."""
    equals: Text | None = None
    """The new release's id."""


class Guard(Model):
    """Judges a release, and rolls it back if it is bad. It needs at least one of `url`, `checks` and `metrics`."""

    name: Text | None = None
    """For people."""
    url: HttpOrUrl | None = None
    """A URL to probe, or a map as for an `http` check."""
    expect: Expect = NOTHING_MORE
    """What must hold of the answers from `url`."""
    checks: Texts = ()
    """Ids under `monitors` or `tests`. Each is judged by itself."""
    control: HttpUrl | dict[Id, Id] | None = None
    """What still runs the earlier release: a URL to compare `url` with, or a second check's id for each check."""
    metrics: Metrics | None = None
    """Counters to judge."""
    release: ReleaseMark = ReleaseMark.model_construct()
    """The release's id, and how its answers are recognised."""
    deploy: ShellCommand | None = None
    """A shell command that deploys, run after the baseline. It gets the release's id in PITBIRD_RELEASE."""
    deploy_timeout: PositiveDuration = 1800
    """How long the deploy may take before it is stopped and counts as failed."""
    rollback: Rollback
    """How to roll back."""
    rollback_to: Text | None = None
    """The release to go back to. By default the one before the deploy, or the last that was promoted."""
    baseline: Duration = 30
    """How long the old release is measured before `deploy`."""
    duration: PositiveDuration = 600
    """How long the new release is watched."""
    verify: PositiveDuration = 180
    """How long the service may take to recover after a rollback."""
    rollback_above: Limit = 0.05
    """The error rate above which the release is rolled back."""
    page_above: Limit | None = None
    """The error rate above which people are paged. By default `rollback_above`."""
    latency_above: Annotated[float, Field(gt=1)] = 1.5
    """How many times its baseline the latency may be. It may always be 50 ms more."""
    tolerate: Duration = 10
    """Trouble that lasts no longer is a blip, and never causes a rollback."""
    warmup: Duration = 20
    """For this long after the deploy, anything short of an outage is forgiven if it then passes."""
    max_rate: Annotated[float, Field(ge=0.1, le=100)] = 10
    """The most probes a second, shared by the checks that are sped up."""
    deadline: Annotated[Duration, Field(ge=1)] = 30
    """How long the watchdog waits for an action, or a reading, before it pages."""
    notify: Texts | None = None
    """Ids under `notifications`. By default those in `defaults`, or else all."""

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if not (self.url or self.checks or self.metrics):
            raise ValueError("needs url, checks or metrics: something to watch")
        if self.expect is not NOTHING_MORE:
            if not self.url:
                raise ValueError("`expect` goes with `url`; a check has its own")
            self.expect.take_only(EXPECTS, "url")
        if isinstance(self.control, str) and not self.url:
            raise ValueError("a URL as `control` goes with `url`; for checks, map each check's id to its control's")
        if isinstance(self.control, dict) and (others := self.control.keys() - set(self.checks)):
            raise ValueError(f"`control` names {min(others)!r}, which is not under `checks`")
        return self
