"""What a resource keeps in its sealed column: secret values, and where each may go."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pitbird.db.vault import Vault
from pitbird.errors import UnavailableError
from pitbird.projects.kinds import Link, Resource
from pitbird.projects.tables import purpose_of

FORMAT = 1


@dataclass(frozen=True, slots=True)
class Secret:
    value: str = field(repr=False)
    set_by: str
    """The id of the actor who gave the value, and so knows it."""
    origins: frozenset[str] = field(default=frozenset(), repr=False)
    hidden: frozenset[str] = field(default=frozenset(), repr=False)
    """Those of the origins that are made from a secret. They are never shown."""
    accepted: frozenset[str] = frozenset()
    """The digests of the risks that were accepted for it."""


class Holding(NamedTuple):
    """A resource with its secrets open."""

    link: Link
    definition: dict[str, Any]
    secrets: Mapping[str, Secret]
    """By the name that refers to each. A variable has one under its own id, or none."""


def holding_of(vault: Vault, resource: Resource) -> Holding:
    link = Link(resource.kind, resource.id)
    if not resource.sealed:
        return Holding(link, resource.definition, {})
    stored = json.loads(vault.unseal(resource.sealed, purpose_of(resource.project_id, *link)))
    if stored["version"] > FORMAT:
        raise UnavailableError(f"The secrets of the {link} were stored by a newer pitbird.")
    secrets = {
        name: Secret(value, set_by, *map(frozenset, sets)) for name, (value, set_by, *sets) in stored["secrets"].items()
    }
    return Holding(link, resource.definition, secrets)


def sealed(vault: Vault, project: str, holding: Holding) -> str | None:
    if not holding.secrets:
        return None
    secrets = {
        name: [secret.value, secret.set_by, *map(sorted, (secret.origins, secret.hidden, secret.accepted))]
        for name, secret in holding.secrets.items()
    }
    stored = json.dumps({"version": FORMAT, "secrets": secrets})
    return vault.seal(stored.encode(), purpose_of(project, *holding.link))
