"""What a guard and its server say to each other. Both sides use these models."""

from collections.abc import Iterable
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from pitbird.fields import Model
from pitbird.guard.lineage import Ids
from pitbird.guard.record import KINDS, VERSION, Acted, Acting, Event, Finished, Live, Phase, Started

MOST_EVENTS = 500
"""In one heartbeat."""
ID_PATTERN = r"^[A-Za-z0-9_-]{8,64}$"
GUARD_PATTERN, LONGEST_GUARD = r"^[\w.-]+$", 100

_OUTLINE_ENDS = 20

Name = Annotated[str, Field(pattern=ID_PATTERN)]
Age = Annotated[float, Field(ge=0, le=1e10)]
Written = dict[str, Any]
"""An event as a line of the record has it."""


class Opening(Model):
    guard: Annotated[str, Field(pattern=GUARD_PATTERN, max_length=LONGEST_GUARD)]
    """The same for all watches of one guard."""
    holder: Name
    """Made up by the process that takes the lease. Only writes that name the present holder count."""
    header: Written
    ids: Ids
    after: Name | None = None
    """The guard's latest watch. If there is a later one by now, the answer is 409 `stale`."""
    age_s: Age = 0
    """How long ago the watch began."""
    ended_s: Age | None = None
    """For a watch that nobody runs any more, how long ago it was last written to."""


class Takeover(Model):
    holder: Name


class Beat(Model):
    holder: Name
    offset: Annotated[int, Field(ge=0, le=10**9)] = 0
    """How many events of the record come before these."""
    events: Annotated[tuple[Written, ...], Field(max_length=MOST_EVENTS)] = ()
    ids: Ids | None = None
    claims: bool = False
    """It is about to roll back, so no newer guard may supersede it."""
    supersedes: Literal["earlier", "undeployed"] | None = None
    """Which other watches of this guard must no longer act."""
    refuses: Annotated[str, Field(max_length=200)] | None = None
    """Why it would not carry out an order to roll back."""
    leaves: bool = False
    """It gives up the lease. This is no sign of life."""


class _Answer(BaseModel):
    """A newer server may say more."""

    model_config = ConfigDict(defer_build=True, use_attribute_docstrings=True, allow_inf_nan=False)


class Reply(_Answer):
    events: Annotated[int, Field(ge=0)]
    """How many the server has, and so the next offset."""
    is_superseded: bool = False
    ordered_by: str | None = None
    """Who has ordered a rollback."""


class KeptWatch(_Answer):
    id: Name
    ids: Ids
    outline: list[Written]
    is_running: bool
    is_claimed: bool
    silent_s: float


class Lineage(_Answer):
    watches: list[KeptWatch]
    """Newest first."""


def event_of(data: Written) -> Event:
    """Raises ValueError for what no record of this version holds."""
    kind = KINDS.get(str(data.get("event")))
    if kind is None or (kind is Started and data.get("version") != VERSION):
        raise ValueError("not an event of this version")
    return kind.model_validate(data)


def outline_of(events: Iterable[Event]) -> list[Event]:
    """The few events by which a later watch judges this one."""
    kept: list[Event] = []
    for event in events:
        is_first_live = isinstance(event, Live) and not any(isinstance(each, Live) for each in kept)
        if is_first_live or isinstance(event, Started | Phase | Acting | Acted | Finished):
            kept.append(event)
            del kept[_OUTLINE_ENDS:-_OUTLINE_ENDS]
    return kept


def lease_for(header: Started) -> float:
    return min(max(header.deadline_s, 5.0), 300.0)
