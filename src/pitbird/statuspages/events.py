"""What status pages add to a project's stream, and the topics on which cached pages listen."""

from pitbird.projects.events import Event

DIRECTORY_CHANGED = "status_pages"
"""Signalled when an address or a domain may lead elsewhere."""


def topic_of(page: int) -> str:
    return f"status_pages.{page}"


class IncidentChanged(Event):
    """An incident on a status page was opened, updated, edited or removed."""

    type = "status_incident.changed"
    page: str
    id: str
