"""Deletes a project: all that it has is archived, and nobody can reach it again. Retention removes its history."""

from dataclasses import replace
from typing import get_args

from sqlalchemy import func

from pitbird.accounts import organisations
from pitbird.accounts.scope import Scope, system_scope
from pitbird.alerts import service as alerting
from pitbird.alerts.tables import alerts
from pitbird.alerts.troubles import SubjectKind
from pitbird.db.database import Tx
from pitbird.deployments.tables import deployments
from pitbird.errors import ConflictError
from pitbird.locations import records
from pitbird.manifests.kinds import KINDS
from pitbird.monitors import locating
from pitbird.projects import changes, resources
from pitbird.projects.tables import resources as table
from pitbird.repair import service as repairing
from pitbird.repair.tables import repairs
from pitbird.runs import ending, trial_queue
from pitbird.runs.tables import flow_memory, runs, trials
from pitbird.runs.views import ACTIVE
from pitbird.statuspages import subscribers as subscribing
from pitbird.statuspages.tables import subscribers

MOST_RESOURCES = 20_000
"""They are archived in one transaction, in the server's own process."""


def delete_project(tx: Tx, scope: Scope, project: str, name: str) -> None:
    """`name` is the project's, as a confirmation."""
    organisations.mark_deleted(tx, scope, project, name)
    inside = replace(system_scope(tx, project), actor=scope.actor)
    if tx.scalar(inside.select(table, func.count()).where(table.c.archived_at.is_(None))) > MOST_RESOURCES:
        message = f"This project has over {MOST_RESOURCES:,} resources. Run `pitbird destroy` for its manifests first."
        raise ConflictError(message, code="too_many")
    found = ((kind, one) for kind in KINDS for one in resources.active(tx, inside, kind.name))
    changes.apply(tx, inside, [changes.Change(kind, one.id, None) for kind, one in found])
    for location in records.keys_by_name(tx, inside):
        locating.delete(tx, inside, location)
    _end_work(tx, inside)
    _forget(tx, inside)


def _end_work(tx: Tx, scope: Scope) -> None:
    """What outlasts the resources, and nobody could end any more."""
    for run in tx.all(scope.select(runs).where(runs.c.state.in_(ACTIVE))):
        ending.withdraw(tx, scope, run, "its project was deleted")
    for trial in tx.all(scope.select(trials, trials.c.id).where(trial_queue.is_alive(tx.now))):
        trial_queue.stop(tx, scope, trial.id)
    for repair in tx.all(scope.select(repairs, repairs.c.id).where(repairing.IS_ACTIVE)):
        repairing.cancel(tx, scope, repair.id)
    # Or each guard would be found silent, and open an alert.
    tx.execute(scope.update(deployments).where(deployments.c.is_running).values(is_running=False, due_at=None))
    unresolved = scope.select(alerts, alerts.c.subject_id).where(alerts.c.resolved_at.is_(None))
    for kind in get_args(SubjectKind):
        ids = [subject for (subject,) in tx.all(unresolved.where(alerts.c.subject_kind == kind).distinct())]
        alerting.clear(tx, scope, kind, ids, None, "archived")


def _forget(tx: Tx, scope: Scope) -> None:
    """What an archived resource keeps in case it comes back."""
    while subscribing.forget(tx, subscribers.c.project_id == scope.project):
        pass
    tx.execute(scope.delete(flow_memory))
    tx.execute(scope.update(runs).where(runs.c.is_kept).values(is_kept=False))
