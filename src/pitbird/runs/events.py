from typing import Any

from pitbird.projects.events import Event
from pitbird.reasons import Reason, Status
from pitbird.runs.views import State, Trigger


class _RunEvent(Event):
    kind: str
    resource_id: str
    trigger: Trigger


class RunQueued(_RunEvent):
    """A run waits for its turn."""

    type = "run.queued"


class RunStarted(_RunEvent):
    """A run has been taken from the queue."""

    type = "run.started"


class RunResult(_RunEvent):
    """One of a run's checks has its result."""

    type = "run.result"
    position: int
    result: dict[str, Any]


class RunFinished(_RunEvent):
    """The last event of every run, a cancelled one too."""

    type = "run.finished"
    state: State
    status: Status
    reason: Reason
    message: str
