"""A resource may pin one run, such as that of a test's latest result. A pinned run is not pruned."""

from collections.abc import Sequence

from pitbird.accounts.scope import Scope
from pitbird.db.database import Tx
from pitbird.runs.tables import run_pins


def pin(tx: Tx, scope: Scope, resource: int, run: int) -> None:
    if not tx.execute(scope.update(run_pins).where(run_pins.c.resource == resource).values(run=run)).rowcount:
        tx.execute(scope.insert(run_pins).values(resource=resource, run=run))


def release(tx: Tx, scope: Scope, resources: Sequence[int]) -> None:
    tx.execute(scope.delete(run_pins).where(run_pins.c.resource.in_(resources)))
