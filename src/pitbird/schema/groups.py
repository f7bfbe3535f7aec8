"""Sections that group checks. They are validated, and no local command acts on them."""

from typing import Annotated

from pydantic import Field

from pitbird.checks.served import Cron, Timezone
from pitbird.fields import Model, Text, Texts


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


class Requirement(Model):
    """Something that must work, and the tests that show it."""

    name: Text | None = None
    """For people."""
    tests: Texts = ()
    """Ids under `tests`."""


class StatusPage(Model):
    """Monitors, grouped for an audience."""

    name: Text | None = None
    """For people."""
    public: bool = False
    """Whether it is shown without signing in."""
    components: dict[Text, Texts] = Field(default_factory=dict)
    """For each component's name, ids under `monitors`."""
