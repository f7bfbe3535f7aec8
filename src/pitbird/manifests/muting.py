"""A muted manifest's monitors and jobs run and open alerts, and tell no channel."""

from collections.abc import Iterable

from pitbird.accounts.scope import Scope
from pitbird.alerts import service as alerts
from pitbird.alerts.subjects import subject_of
from pitbird.alerts.troubles import SubjectKind
from pitbird.db.database import Tx
from pitbird.manifests.shapes import ChangeView
from pitbird.monitors import silence_alerts
from pitbird.projects.events import ResourcesChanged, emit
from pitbird.projects.kinds import Resource
from pitbird.projects.steps import FieldChange, Step
from pitbird.projects.tables import resources

ALERTING: tuple[SubjectKind, ...] = ("monitor", "job")


def changes_of(name: str, steps: Iterable[Step], muted: bool) -> list[ChangeView]:
    """One for the manifest, if a monitor or job of it is not yet as wanted."""
    kept = (step.before for step in steps if step.after and step.change.link.kind in ALERTING)
    if all(bool(before and before.muted) == muted for before in kept):
        return []
    return [ChangeView("update", "manifest", name, [FieldChange(field="muted", before=not muted, after=muted)])]


def set_muted(tx: Tx, scope: Scope, name: str, muted: bool) -> int:
    """Returns how many it changed. When the muting ends, channels are told of the alerts that are still open."""
    its_own = resources.c.manifest == name, resources.c.archived_at.is_(None), resources.c.muted != muted
    change, count = scope.update(resources).where(*its_own).values(muted=muted).returning(resources), 0
    for kind in ALERTING:
        if changed := [Resource(*row) for row in tx.all(change.where(resources.c.kind == kind))]:
            scope.require(f"{kind}:update")
            alerts.revise(tx, scope, kind, list(map(subject_of, changed)))
            emit(tx, scope, [ResourcesChanged(kind=kind, count=len(changed), ids=[one.id for one in changed[:100]])])
            count += len(changed)
    if count:
        silence_alerts.revise(tx, scope)
    return count
