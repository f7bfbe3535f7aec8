"""Promoting a run, and with it the same change for the plans that take the same steps."""

from collections.abc import Iterator
from contextlib import suppress

from pitbird.accounts.scope import Scope
from pitbird.checks.flow import Flow
from pitbird.checks.flow.plan import definition_of, outlines_of
from pitbird.db.database import Tx, in_batches
from pitbird.drift.baselines import Baseline
from pitbird.drift.carrying import Traced, carried, vouches_for
from pitbird.drift.compare import compare
from pitbird.errors import InputError
from pitbird.monitors import baselines, plans, store
from pitbird.monitors.baselines import BaselineView
from pitbird.monitors.plans import PlanFilters, Promotion
from pitbird.projects import resources
from pitbird.projects.kinds import Resource
from pitbird.projects.supplies import Supplies
from pitbird.projects.tables import resources as rows
from pitbird.reasons import PASSING, Reason
from pitbird.runs import service as runs


class Promoted(BaselineView):
    others: list[str]
    """The plans that got a new baseline with it."""


def accept(tx: Tx, scope: Scope, plan_id: str, wanted: Promotion) -> Promoted:
    made = plans.promote(tx, scope, plan_id, wanted.run_id)
    others = _promote_others(tx, scope, plans.get(tx, scope, plan_id)) if wanted.others_too else []
    return Promoted(**dict(made), others=sorted(others))


def _promote_others(tx: Tx, scope: Scope, source: Resource) -> list[str]:
    """A plan with a baseline gets the source's change, and no other. One without may get its own last run."""
    flows = {plan.key: (plan, flow) for plan, flow in _active_plans(tx, scope)}
    present = {key: baselines.baseline_of(row) for key, row in baselines.latest(tx, scope, list(flows)).items()}
    pages = (runs.latest_finished(tx, scope, list(keys), with_results=False) for keys in in_batches(list(flows)))
    passed = {key: run for page in pages for key, run in page.items() if run.status in PASSING}
    accepted = Traced(outlines_of(flows.pop(source.key)[1]), present[source.key].trace)
    before = baselines.before(tx, scope, source, present[source.key].version)
    promoted, changed, still_drifting = [], [], set()
    for key, (plan, flow) in flows.items():
        own, last, steps, definition = present.get(key), passed.get(key), outlines_of(flow), definition_of(flow)
        outdated = own.trace if own and own.trace.definition != definition else None
        had_no_drift = own and not outdated and last and last.reason != Reason.DRIFT
        met = runs.trace_of(tx, scope, last.id) if last and not had_no_drift else None
        if own and not outdated:
            if before and (trace := carried(before.trace, accepted, Traced(steps, own.trace))):
                changed.append((plan, Baseline(version=own.version + 1, trace=trace)))
                if not had_no_drift and (not met or compare(trace, met)):
                    still_drifting.add(key)
        elif met and met.definition == definition and vouches_for(accepted, Traced(steps, met), outdated):
            plans.promote(tx, scope, plan.id, None)
            promoted.append(plan.id)
    baselines.add(tx, scope, changed, still_drifting=still_drifting)
    store.ask_for_looks(tx, dict.fromkeys(still_drifting, tx.now))
    return promoted + [plan.id for plan, _ in changed]


def _active_plans(tx: Tx, scope: Scope) -> Iterator[tuple[Resource, Flow]]:
    supplies = Supplies(tx, scope)
    listed = scope.select(rows, rows.c.id).where(rows.c.archived_at.is_(None), *PlanFilters().clauses(tx, scope))
    for plan in resources.find(tx, scope, "monitor", [row.id for row in tx.all(listed)]).values():
        with suppress(InputError):  # Its runs say what is wrong.
            yield plan, plans.flow_of(supplies, plan)
