"""All that a visitor can learn. Every public answer is made from these fields and nothing else."""

from typing import NamedTuple

from pitbird.db.views import Moment, View
from pitbird.schema.status_pages import Colors
from pitbird.statuspages.incidents import IncidentView
from pitbird.statuspages.uptime import Level


class Day(View):
    date: str
    status: Level
    down_seconds: int
    has_data: bool


class Component(View):
    id: str
    """Made from its name, for its badge."""
    name: str
    status: Level
    uptime: float | None
    """From 0 to 1, over its days."""
    days: list[Day]


class Window(View):
    """A maintenance window's own name is for colleagues, and is left out."""

    start: Moment
    end: Moment
    active: bool
    components: list[str]


class Summary(View):
    name: str
    description: str | None
    url: str
    status: Level
    headline: str
    timezone: str
    updated_at: Moment
    """To the minute."""
    components: list[Component]
    incidents: list[IncidentView]
    """The open ones, and then the latest resolved ones."""
    maintenance: list[Window]


class Snapshot(NamedTuple):
    summary: Summary
    is_public: bool
    identity: str
    """The same for good, for the feed."""
    logo: str | None
    colors: Colors
    takes_email: bool
    takes_webhooks: bool
