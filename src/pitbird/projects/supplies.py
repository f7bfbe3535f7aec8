"""What a project's checks and channels are made ready with: its variables, secrets and shared steps."""

from typing import Any, NamedTuple

from pitbird.accounts.scope import Scope
from pitbird.checks.context import Prepared
from pitbird.checks.types import Check
from pitbird.db.database import Tx
from pitbird.errors import InputError
from pitbird.notify.channels import Channel
from pitbird.projects.binding import gaps_in, refusal
from pitbird.projects.kinds import Resource
from pitbird.projects.secrets import holding_of
from pitbird.projects.stock import SUPPLYING_KINDS, Stock, Use, prepared, stored_supplies
from pitbird.references import References

__all__ = ["SUPPLYING_KINDS", "ReadyCheck", "Supplies"]


class ReadyCheck(NamedTuple):
    prepared: Prepared[Any]
    references: References
    """For the check's Context. Checks without secrets share one."""


class Supplies:
    """Read in a transaction, and usable after it."""

    def __init__(self, tx: Tx, scope: Scope) -> None:
        self._vault, self._stock = tx.vault, Stock(stored_supplies(tx, scope))

    def check(self, resource: Resource, model: Check) -> ReadyCheck:
        """`model` is the validated definition. Raises InputError, also where a secret is not bound to an origin."""
        use = self._use(resource, model)
        ready = prepared(resource.id, use)
        assert ready
        return ReadyCheck(ready, use.references)

    def channel(self, resource: Resource) -> tuple[Channel, References]:
        """Raises InputError, also where a secret is not bound to an origin."""
        channel = Channel.model_validate(resource.definition)
        return channel, self._use(resource, channel).references

    def _use(self, resource: Resource, model: Check | Channel) -> Use:
        use = self._stock.use(holding_of(self._vault, resource), model)
        for gap in gaps_in(use):
            raise InputError(refusal(use, gap), code="unbound_secret")
        for name in use.holders:  # `steps` and channels fill theirs in later, and a message may come before.
            use.references.masker.add(use.references.values[name])
        return use
