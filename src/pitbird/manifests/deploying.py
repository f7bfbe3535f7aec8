"""The last step: applies a proposal, as far as its caller has consented."""

from sqlalchemy import select

from pitbird.accounts import audit
from pitbird.accounts.scope import Scope
from pitbird.accounts.tables import projects
from pitbird.db.database import Database, Tx
from pitbird.errors import ConflictError
from pitbird.manifests.muting import ALERTING, set_muted
from pitbird.manifests.planning import Proposal, propose
from pitbird.manifests.shapes import DeployConsent, Outcome
from pitbird.manifests.vetting import Wanted
from pitbird.monitors import baselines
from pitbird.projects import changes

_TRIES_OUTSIDE = 2


async def deploy(db: Database, scope: Scope, wanted: Wanted, consent: DeployConsent) -> Outcome:
    """All or nothing. It plans inside the write transaction only if others keep changing the project."""
    for _ in range(_TRIES_OUTSIDE):
        proposal = await db.read(propose, scope, wanted)
        if not _may_go_ahead(proposal.outcome, consent):
            return proposal.outcome
        if outcome := await db.write(_apply_if_current, scope, wanted, proposal):
            return outcome
    return await db.write(plan_and_apply, scope, wanted, consent)


def plan_and_apply(tx: Tx, scope: Scope, wanted: Wanted, consent: DeployConsent) -> Outcome:
    _lock(tx, scope)
    proposal = propose(tx, scope, wanted)
    return _apply(tx, scope, wanted, proposal) if _may_go_ahead(proposal.outcome, consent) else proposal.outcome


def _may_go_ahead(outcome: Outcome, consent: DeployConsent) -> bool:
    if consent.dry_run:
        return False
    if consent.confirmed and consent.confirmed != outcome.removals:
        message = "The project has changed, and the removals are no longer those that were confirmed."
        raise ConflictError(f"{message} Nothing was changed. Run it again.", code="stale")
    if outcome.mass_removal and not consent.allow_mass_removal:
        count = sum(change.action == "remove" for change in outcome.changes)
        raise ConflictError(
            f"This would remove {count:,}, which is over half of the manifest's resources or of its monitors. "
            "Nothing was changed. `pitbird diff` lists them, and --allow-mass-removal allows it.",
            code="mass_removal",
        )
    return bool(consent.force or consent.confirmed or not outcome.removals)


def _lock(tx: Tx, scope: Scope) -> int:
    """Returns the project's revision."""
    return int(tx.scalar(select(projects.c.revision).where(projects.c.id == scope.project).with_for_update()))


def _apply_if_current(tx: Tx, scope: Scope, wanted: Wanted, proposal: Proposal) -> Outcome | None:
    return _apply(tx, scope, wanted, proposal) if _lock(tx, scope) == proposal.plan.revision else None


def _apply(tx: Tx, scope: Scope, wanted: Wanted, proposal: Proposal) -> Outcome:
    steps, muted_kinds = proposal.plan.steps, ALERTING if wanted.muted else ()
    count = sum(not step.before and step.change.link.kind in muted_kinds for step in steps)
    if wanted.muted:  # First, or a channel that this deploy adds would hear of an open alert.
        count += set_muted(tx, scope, wanted.name, True)
    changes.apply(tx, scope, [step.change for step in steps], wanted.name, proposal.plan, muted_kinds=muted_kinds)
    if count := count + set_muted(tx, scope, wanted.name, wanted.muted):
        audit.record(tx, scope, "manifest.muted" if wanted.muted else "manifest.unmuted", wanted.name, count=count)
    # A promotion leaves the project's revision as it is, so they are compared again.
    standings = baselines.import_all(tx, scope, proposal.baselines) if proposal.baselines else {}
    made = [one for one in proposal.outcome.changes if one.kind != "baseline" or standings[one.id] == "newer"]
    return proposal.outcome.model_copy(update={"applied": True, "changes": made})
