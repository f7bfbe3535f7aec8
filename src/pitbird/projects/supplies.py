"""What a project's checks and channels are made ready with: its variables, secrets and shared steps."""

from typing import Any, NamedTuple

from pitbird.accounts.scope import Scope
from pitbird.checks.context import Prepared
from pitbird.checks.engine import prepare
from pitbird.checks.types import Check
from pitbird.db.database import Tx
from pitbird.notify.channels import Channel
from pitbird.projects import resources
from pitbird.projects.kinds import Resource
from pitbird.references import References

SUPPLYING_KINDS = frozenset({"variable", "shared_steps"})
"""When a resource of these kinds changes, the project's checks have to be made ready again."""


class ReadyCheck(NamedTuple):
    prepared: Prepared[Any]
    references: References
    """For the check's Context. Checks without secrets share one."""


class Supplies:
    """Read in a transaction, and usable after it."""

    def __init__(self, tx: Tx, scope: Scope) -> None:
        found = resources.active(tx, scope, "variable")
        self._references = References({variable.id: variable.definition["value"] for variable in found})

    def check(self, resource: Resource, model: Check) -> ReadyCheck:
        """`model` is the validated definition. Raises InputError, also where a secret is not bound to an origin."""
        return ReadyCheck(prepare(resource.id, model, self._references), self._references)

    def channel(self, resource: Resource) -> tuple[Channel, References]:
        """Raises InputError, also where a secret is not bound to an origin."""
        return Channel.model_validate(resource.definition), self._references
