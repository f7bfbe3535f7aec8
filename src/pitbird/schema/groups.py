"""Sections that group checks. They are for a server: no local command acts on them."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from pitbird.checks.served import Cron, Timezone
from pitbird.egress.urls import parse_url
from pitbird.fields import Model, PositiveDuration, Text, Texts
from pitbird.schema.monitors import Escalation


def _start(url: str) -> str:
    """Every member reads it, and pastes it into a shell."""
    if parse_url(url).credentials or "${" in url or not url.isprintable():
        raise ValueError("expected a plain address, without a password or a reference")
    return url.strip()


class Job(Model):
    """An ordered list of tests."""

    name: Text | None = None
    """For people."""
    tests: Annotated[Texts, Field(min_length=1)]
    """Ids under `tests`."""
    cron: Cron | None = None
    """When to run."""
    timezone: Timezone = "UTC"
    """For `cron`."""
    paused: bool = False
    """Do not run on `cron`. It can still be run by hand, or by a trigger key."""
    stop_on_failure: bool = False
    """After a test that is `down` or `unknown`, do not run the rest."""
    remind_every: PositiveDuration | None = None
    """How often to repeat an open alert."""
    notify: Texts = ()
    """Ids under `notifications`."""
    escalate: Escalation | None = None
    """Who else is told of an alert that nobody acknowledges."""
    tags: Texts = ()
    """For `--tag`."""


class Requirement(Model):
    """Something that must work, and the tests that show it."""

    name: Text | None = None
    """For people."""
    description: Text | None = None
    """What must work, in full."""
    kind: Literal["browser"] | None = None
    """`browser` if it is about what a person does in one. While it has no test, the web app offers the recorder."""
    url: Annotated[str, Field(max_length=2000), AfterValidator(_start)] | None = None
    """The page on which that recording starts."""
    tests: Texts = ()
    """Ids under `tests`."""
    tags: Texts = ()
    """For `--tag`. A test with the same tag is not linked by that."""
