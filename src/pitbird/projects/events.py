"""A project's events, written in the transaction of what they tell."""

from collections.abc import Sequence
from typing import ClassVar, NamedTuple, Self

from sqlalchemy import select

from pitbird.accounts.scope import Scope
from pitbird.accounts.tables import projects
from pitbird.db.database import Tx
from pitbird.db.pruning import delete_batch
from pitbird.db.views import View
from pitbird.installation.settings import Settings
from pitbird.projects.tables import events

KEPT_FOR_S = 86400
LARGEST_EVENT = 32_000

_BATCH = 200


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


class Ready(Event):
    """Opens a stream that resumes nothing. Its id is the place to resume from."""

    type = "stream.ready"


class Reset(Event):
    """Events were missed, and are no longer kept. Read the present state from the API."""

    type = "stream.reset"


class Oversized(Event):
    """Stands for an event that was too large to send. Read what it told from the API."""

    type = "stream.oversized"
    instead_of: str


class Stored(NamedTuple):
    number: int
    type: str
    run: str | None
    data: str

    @classmethod
    def of(cls, number: int, event: Event) -> Self:
        data = event.model_dump_json()
        if len(data) > LARGEST_EVENT:
            return cls.of(number, Oversized(run=event.run, instead_of=event.type))
        return cls(number, event.type, event.run, data)


def topic_of(project: str) -> str:
    return f"events.{project}"


def emit(tx: Tx, scope: Scope, happened: Sequence[Event]) -> None:
    if not happened:
        return
    counted = projects.update().where(projects.c.id == scope.project)
    last = tx.scalar(counted.values(last_event=projects.c.last_event + len(happened)).returning(projects.c.last_event))
    rows = [Stored.of(number, event)._asdict() for number, event in enumerate(happened, last - len(happened) + 1)]
    tx.execute_many(scope.insert(events).values(at=tx.now), rows)
    tx.signal(topic_of(scope.project))


def last_number(tx: Tx, scope: Scope) -> int:
    scope.require("event:view")
    return int(tx.scalar(select(projects.c.last_event).where(projects.c.id == scope.project)))


def after(tx: Tx, scope: Scope, number: int) -> list[Stored]:
    """The next batch."""
    query = scope.select(events, *(events.c[name] for name in Stored._fields)).where(events.c.number > number)
    return [Stored(*row) for row in tx.all(query.order_by(events.c.number).limit(_BATCH))]


def of_run(tx: Tx, scope: Scope, run: str, number: int) -> list[Stored]:
    """All of a run's events after `number`."""
    query = scope.select(events, *(events.c[name] for name in Stored._fields)).where(events.c.run == run)
    return sorted(Stored(*row) for row in tx.all(query) if row.number > number)


def prune(tx: Tx, settings: Settings) -> bool:
    return delete_batch(tx, events, events.c.at < tx.now - KEPT_FOR_S)
