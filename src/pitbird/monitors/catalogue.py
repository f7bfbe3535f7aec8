"""A worker's checks, ready to run. Each is prepared when it is first due, and again after a change."""

import asyncio
import json
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from time import monotonic
from typing import Any
from weakref import WeakValueDictionary

from pydantic import ValidationError
from sqlalchemy import select

from pitbird.accounts.scope import system_scope
from pitbird.accounts.tables import projects
from pitbird.assertions.expect import NOTHING_MORE, Expect
from pitbird.checks.context import Context, Prepared
from pitbird.checks.result import Result
from pitbird.checks.types import DEFAULT_TIMEOUT
from pitbird.db.database import Tx
from pitbird.errors import InputError
from pitbird.fields import NO_FILES
from pitbird.installation.parts import Installation
from pitbird.monitors.admission import MOST_PATIENCE_S, patience_for
from pitbird.monitors.lifecycle import DEFAULT_EVERY_S
from pitbird.projects.kinds import Resource
from pitbird.projects.supplies import SUPPLYING_KINDS, ReadyCheck, Supplies
from pitbird.projects.tables import resources
from pitbird.reasons import Reason
from pitbird.references import References
from pitbird.schema.monitors import Monitor


@dataclass(slots=True)
class Ready:
    monitor: int
    revision: int
    project: str
    organisation: str
    patience: float
    """How long after it is due it is still worth running."""
    check: Prepared[Any]
    context: Context
    hung: bool = False
    """Its last run took the whole timeout."""


class Catalogue:
    def __init__(self, installation: Installation) -> None:
        self.ready: dict[int, Ready] = {}
        self.confirmed_at = monotonic()
        """Until when it is known to have missed no change."""
        self._installation = installation
        self._supplies: dict[str, tuple[str, str, Supplies]] = {}
        self._revisions: dict[str, int] = {}
        self._expects: WeakValueDictionary[str, Expect] = WeakValueDictionary()
        # Or a check could be prepared from old variables just after those were forgotten.
        self._turn = asyncio.Lock()

    async def prepare(self, monitors: Sequence[int]) -> list[Ready]:
        outlets, made = self._installation.outlets, []
        async with self._turn:
            for resource, patience, (check, references) in await self._installation.db.read(self._prepare, monitors):
                project, organisation, _ = self._supplies[resource.project_id]
                context = Context(references, *outlets.of(organisation), outlets.browsers, _NO_BASELINES)
                made.append(Ready(resource.key, resource.revision, project, organisation, patience, check, context))
            self.ready.update((ready.monitor, ready) for ready in made)
        return made

    async def forget_what_changed(self) -> None:
        async with self._turn:
            asked_at = monotonic()
            revisions, monitors, resupplied = await self._installation.db.read(self._changes)
            self.confirmed_at = asked_at
            self._revisions |= revisions
            if resupplied:
                monitors += [key for key, ready in self.ready.items() if ready.project in resupplied]
            for project in resupplied:
                del self._supplies[project]
            for monitor in monitors:
                self.ready.pop(monitor, None)

    def keep_at_most(self, count: int) -> None:
        """The newest go. Monitors come round in turn, so dropping the oldest would drop each just before its turn."""
        for monitor in list(islice(reversed(self.ready), max(0, len(self.ready) - count))):
            del self.ready[monitor]

    def _changes(self, tx: Tx) -> tuple[dict[str, int], list[int], set[str]]:
        rows = tx.all(select(projects.c.id, projects.c.revision))
        revisions = {project: latest for project, latest in rows if self._revisions.get(project, latest) != latest}
        keys, resupplied = [], set()
        for project in revisions:
            since = resources.c.project_id == project, resources.c.revision > self._revisions[project]
            for key, kind, revision in tx.all(select(*resources.c["key", "kind", "revision"]).where(*since)):
                if kind in SUPPLYING_KINDS and project in self._supplies:
                    resupplied.add(project)
                elif key in self.ready and self.ready[key].revision != revision:
                    keys.append(key)
        return revisions, keys, resupplied

    def _prepare(self, tx: Tx, monitors: Sequence[int]) -> list[tuple[Resource, float, ReadyCheck]]:
        active = select(resources).where(resources.c.archived_at.is_(None))
        made = []
        for resource in map(Resource._make, tx.among(active, resources.c.key, monitors)):
            if (project := resource.project_id) not in self._supplies:
                scope = system_scope(tx, project)
                self._supplies[project] = project, scope.organisation_name, Supplies(tx, scope)
                self._revisions.setdefault(project, tx.scalar(select(projects.c.revision).filter_by(id=project)))
            if ready := self._made_ready(resource, self._supplies[project][2]):
                made.append((resource, *ready))
        return made

    def _made_ready(self, resource: Resource, supplies: Supplies) -> tuple[float, ReadyCheck] | None:
        """None if it has become, since it was ordered, a monitor that workers do not run."""
        try:
            model = Monitor.model_validate(resource.definition, context=NO_FILES)
            if model.paused or model.flow or model.script or model.heartbeat:
                return None
            ready = supplies.check(resource, model)
        except InputError as error:
            return MOST_PATIENCE_S, _unusable(resource, error.message)
        except ValidationError:
            return MOST_PATIENCE_S, _unusable(resource, "this release cannot read its definition; save it again")
        # Most monitors expect the same as others, and a model takes kilobytes.
        if "${" not in (written := json.dumps(resource.definition.get("expect"))):
            ready.prepared.expect = self._expects.setdefault(written, ready.prepared.expect)
        return patience_for(None if model.cron else model.every or DEFAULT_EVERY_S), ready


_NO_BASELINES: dict[str, Any] = {}
_NO_REFERENCES = References(folder=None)


async def _refuse(check: Prepared[str], context: Context) -> Result:
    return Result(Reason.INVALID, check.spec)


def _unusable(resource: Resource, cause: str) -> ReadyCheck:
    return ReadyCheck(Prepared(resource.id, cause, NOTHING_MORE, DEFAULT_TIMEOUT, None, _refuse), _NO_REFERENCES)
