"""A project's events, written in the transaction of what they tell."""

from collections.abc import Sequence
from typing import ClassVar

from pitbird.accounts.scope import Scope
from pitbird.accounts.tables import projects
from pitbird.db.database import Tx
from pitbird.db.pruning import delete_batch
from pitbird.db.views import View
from pitbird.installation.settings import Settings
from pitbird.projects.tables import events

KEPT_FOR_S = 86400


class Event(View):
    """A subclass for each type, small and without secrets, in the `events.py` of its folder."""

    type: ClassVar[str]
    """Such as `alert.opened`."""
    run: str | None = None
    """The run that it belongs to."""


class ResourcesChanged(Event):
    """Resources of one kind were saved or removed."""

    type = "resources.changed"
    kind: str
    count: int
    ids: list[str]
    """The first hundred."""


def topic_of(project: str) -> str:
    return f"events.{project}"


def emit(tx: Tx, scope: Scope, happened: Sequence[Event]) -> None:
    if not happened:
        return
    counted = projects.update().where(projects.c.id == scope.project)
    last = tx.scalar(counted.values(last_event=projects.c.last_event + len(happened)).returning(projects.c.last_event))
    rows = [
        {"number": number, "type": event.type, "run": event.run, "data": event.model_dump_json()}
        for number, event in enumerate(happened, last - len(happened) + 1)
    ]
    tx.execute_many(scope.insert(events).values(at=tx.now), rows)
    tx.signal(topic_of(scope.project))


def prune(tx: Tx, settings: Settings) -> bool:
    return delete_batch(tx, events, events.c.at < tx.now - KEPT_FOR_S)
