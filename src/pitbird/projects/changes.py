"""Saves and archives resources. The API and a deploy both take the same steps: `validate`, `plan`, `apply`."""

from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from typing import Any

from sqlalchemy import bindparam, select

from pitbird.accounts import audit
from pitbird.accounts.roles import permission_on
from pitbird.accounts.scope import Scope
from pitbird.accounts.tables import projects
from pitbird.db.database import Tx, in_batches
from pitbird.errors import NotFoundError
from pitbird.projects import pushes
from pitbird.projects.events import ResourcesChanged, emit
from pitbird.projects.kinds import Kind, Resource, Saved
from pitbird.projects.planning import Plan, plan
from pitbird.projects.secrets import sealed
from pitbird.projects.steps import Step
from pitbird.projects.tables import links
from pitbird.projects.tables import resources as table
from pitbird.projects.vetting import Change, Valid, validate

__all__ = ["CHANGED", "Change", "Plan", "Valid", "apply", "plan", "validate"]

CHANGED = "resources"
"""The topic that is signalled when any project's revision has gone up."""

_PERMITTED_AS = {"create": "create", "update": "update", "unchanged": "update", "remove": "delete"}
_MOST_NAMED = 100


def apply(
    tx: Tx,
    scope: Scope,
    changes: Sequence[Change | Valid],
    manifest: str | None = None,
    planned: Plan | None = None,
    *,
    muted_kinds: Container[str] = (),
) -> Plan:
    """All or nothing. `manifest` comes to own what is saved; without it, a resource keeps its owner.

    `planned` is this caller's plan of the same changes. It saves the writer time, unless the project has changed since.
    New resources of the `muted_kinds` start muted.
    """
    # The row's lock keeps another process from changing the project between the plan and its writing.
    this_project = projects.c.id == scope.project
    locked = select(projects.c.revision, projects.c.deleted_at).where(this_project).with_for_update()
    [(current, deleted_at)] = tx.all(locked)
    if not planned or planned.revision != current:
        planned = plan(tx, scope, validate(changes), manifest)
    if deleted_at and any(step.after for step in planned.steps):  # The caller was let in before that.
        raise NotFoundError("project", scope.project)
    revision = current + 1
    by_kind: dict[str, list[Step]] = defaultdict(list)
    for step in planned.steps:
        scope.require(permission_on(step.change.link.kind, _PERMITTED_AS[step.action]))
        if step.action != "unchanged":
            by_kind[step.change.link.kind].append(step)
    if not (by_kind or planned.rebound):
        return planned
    tx.execute(projects.update().where(this_project).values(revision=revision))
    saved = {name: _write(tx, scope, steps, planned, muted=name in muted_kinds) for name, steps in by_kind.items()}
    _write_bindings(tx, scope, planned, revision)
    for name, steps in by_kind.items():
        _call_hooks(tx, scope, steps[0].change.kind, steps, saved[name])
    if saved.keys() & {"monitor", "variable"}:
        pushes.follow(tx, scope, saved.get("monitor", ()))
    audit.record_many(tx, scope, _entries(planned, manifest))
    ids = {name: [step.change.link.id for step in steps] for name, steps in by_kind.items()}
    emit(tx, scope, [ResourcesChanged(kind=name, count=len(ids[name]), ids=ids[name][:_MOST_NAMED]) for name in ids])
    tx.signal(CHANGED)
    return planned


def _write(tx: Tx, scope: Scope, steps: list[Step], planned: Plan, *, muted: bool) -> list[Saved]:
    """Of one kind. Little is read back, since the writer is held meanwhile."""
    kind, kept = steps[0].change.link.kind, [step for step in steps if step.after]
    rows = [(step, _row_of(tx, scope, step, planned)) for step in kept]
    now: dict[str, Any] = {"revision": planned.revision + 1, "updated_at": tx.now, "archived_at": None}
    as_new: dict[str, Any] = now | {"kind": kind, "created_at": tx.now}
    tx.execute_many(scope.insert(table).values(muted=muted, **as_new), [row for step, row in rows if not step.before])
    one = scope.update(table).where(table.c.key == bindparam("which")).values(now)
    tx.execute_many(one, [row | {"which": step.before.key} for step, row in rows if step.before])
    removed = [{"which": step.before.key} for step in steps if step.before and not step.after]
    tx.execute_many(one.values(archived_at=tx.now, sealed=None, muted=False), removed)
    # Muting leaves the revision as it is, so it may have changed since the plan.
    unknown = scope.select(table, *table.c["id", "key", "muted"]).filter_by(revision=now["revision"], kind=kind)
    found = {resource_id: {"key": key, "muted": is_muted} for resource_id, key, is_muted in tx.all(unknown)}
    written = [
        step.before._replace(**row, **now, **found[step.change.link.id])
        if step.before
        else Resource(project_id=scope.project, **row, **as_new, **found[step.change.link.id])
        for step, row in rows
    ]
    for batch in in_batches([step.before.key for step in steps if step.before]):
        tx.execute(links.delete().where(links.c.source.in_(batch)))
    pairs = list(zip(written, kept, strict=True))
    needs = [{"source": one.key, "kind": link.kind, "id": link.id} for one, step in pairs for link in step.needs]
    tx.execute_many(scope.insert(links), needs)
    return [Saved(resource, step.change.model, step.before) for resource, step in pairs]


def _row_of(tx: Tx, scope: Scope, step: Step, planned: Plan) -> dict[str, Any]:
    assert step.after
    rebinding = planned.rebound.get(step.change.link)
    return ({} if step.before else {"id": step.change.link.id}) | {
        "name": getattr(step.change.model, "name", None) or step.change.link.id,
        "definition": step.after.definition,
        "sealed": sealed(tx.vault, scope.project, rebinding.holding if rebinding else step.after),
        "manifest": step.manifest,
    }


def _write_bindings(tx: Tx, scope: Scope, planned: Plan, revision: int) -> None:
    """Of the resources that are not written anyway."""
    written = {step.change.link for step in planned.steps if step.action != "unchanged"}
    rows = [
        {"of_kind": link.kind, "which": link.id, "sealed": sealed(tx.vault, scope.project, rebinding.holding)}
        for link, rebinding in planned.rebound.items()
        if link not in written
    ]
    one = scope.update(table).where(table.c.kind == bindparam("of_kind"), table.c.id == bindparam("which"))
    tx.execute_many(one.values(revision=revision), rows)


def _call_hooks(tx: Tx, scope: Scope, kind: Kind, steps: list[Step], saved: list[Saved]) -> None:
    removed = [step.before for step in steps if step.before and not step.after]
    if kind.archived and removed:
        kind.archived(tx, scope, removed)
    if kind.saved and saved:
        kind.saved(tx, scope, saved)


def _entries(planned: Plan, manifest: str | None) -> Iterator[tuple[str, str, dict[str, Any]]]:
    by = {"manifest": manifest} if manifest else {}
    for step in planned.steps:
        if step.action != "unchanged":
            fields = {"fields": [field.field for field in step.fields[:_MOST_NAMED]]} if step.fields else {}
            yield f"{step.change.link.kind}.{_PERMITTED_AS[step.action]}d", step.change.link.id, by | fields
    for link, rebinding in planned.rebound.items():
        for name, added in rebinding.added.items():
            shown = sorted(added.origins - added.hidden)[:_MOST_NAMED]
            detail = {"secret": name, "origins": shown, "count": len(added.origins), "risks": len(added.accepted)}
            yield f"{link.kind}.bound", link.id, by | detail
