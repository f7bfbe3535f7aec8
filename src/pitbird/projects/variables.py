"""A project's variables: plain ones, secrets and files."""

import re
from collections.abc import Sequence
from typing import Any, Literal

from pitbird.accounts.scope import Scope
from pitbird.db.database import Tx
from pitbird.installation.settings import Settings
from pitbird.projects.kinds import Kind, Resource, ResourceView
from pitbird.projects.secrets import holding_of
from pitbird.references import NAME_PATTERN
from pitbird.schema.variables import MAX_FILE, Variable

_LONGEST_NAME, _LONGEST_FILE_NAME, _LONGEST_SECRET = 128, 255, 16_000
_MOST_ORIGINS_SHOWN = 100


class VariableView(ResourceView):
    type: Literal["plain", "secret", "file"]
    has_value: bool
    bound_to: list[str]
    """The first hundred origins that it may go to, without any that are made from a secret."""


def _identify(text: str) -> str:
    if len(text) > _LONGEST_NAME or not re.fullmatch(NAME_PATTERN, text):
        raise ValueError(f"a variable's id takes up to {_LONGEST_NAME} letters, digits and '_', as in API_TOKEN")
    return text


def _vet(variable: Variable) -> None:
    if len((variable.value or "").encode()) > MAX_FILE:
        raise ValueError("its value is larger than 512 KB")
    if variable.secret and not variable.file and len(variable.value or "") > _LONGEST_SECRET:
        raise ValueError(f"a secret takes at most {_LONGEST_SECRET:,} characters; upload a longer one as a file")
    if len(variable.file or "") > _LONGEST_FILE_NAME:
        raise ValueError(f"a file's name takes at most {_LONGEST_FILE_NAME} characters")


def _describe(tx: Tx, scope: Scope, settings: Settings, variables: Sequence[Resource]) -> list[dict[str, Any]]:
    described = []
    for variable in variables:
        definition, secret = variable.definition, holding_of(tx.vault, variable).secrets.get(variable.id)
        described.append(
            {
                "type": "file" if "file" in definition else "secret" if definition.get("secret", True) else "plain",
                "has_value": bool(secret) or "value" in definition,
                "bound_to": sorted(secret.origins - secret.hidden)[:_MOST_ORIGINS_SHOWN] if secret else [],
            }
        )
    return described


VARIABLE = Kind(
    "variable", "variables", Variable, vet=_vet, view=VariableView, describe=_describe, identify=_identify, most=5000
)
