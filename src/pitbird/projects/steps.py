"""What one change does to one resource: its definition and secrets afterwards, and how they differ from before."""

import json
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal

from pitbird.projects.kinds import Link, Resource
from pitbird.projects.problems import Problem, ProblemsError, listed
from pitbird.projects.secrets import Holding, Secret
from pitbird.projects.vetting import Valid, links_of, names_needed
from pitbird.schema.document import Place, spelled
from pitbird.schema.variables import Variable

Action = Literal["create", "update", "remove", "unchanged"]

_ABSENT = object()


@dataclass(frozen=True, slots=True)
class FieldChange:
    field: str
    """Such as `http.url`."""
    before: Any = None
    after: Any = None
    secret: bool = False
    """A secret's values are left out."""


@dataclass(frozen=True, slots=True)
class Step:
    action: Action
    change: Valid
    before: Resource | None
    """It may be archived."""
    after: Holding | None = None
    fields: tuple[FieldChange, ...] = ()
    """Of an update."""
    needs: Collection[Link] = ()
    manifest: str | None = None
    given: Collection[str] = ()
    """The names of the secrets whose values whoever saves has shown to know."""


@dataclass(frozen=True, slots=True)
class Saver:
    actor: str
    may_bind: bool
    manifest: str | None
    variables_given: Collection[str]
    """The variables that get a value in the same changes."""

    def step_for(self, change: Valid, before: Resource | None, old: Holding | None) -> Step:
        """`old` is None unless the resource is active. Raises ProblemsError."""
        if change.model is None:
            return Step("remove", change, before)
        if isinstance(change.model, Variable):
            after, given = self._variable(change, old)
        else:
            after, given = self._with_credentials(change, old), change.given.keys()
        needs = links_of(change, after.secrets)
        if not (before and old):
            return Step("create", change, before, after, (), needs, self.manifest, given)
        manifest = self.manifest or before.manifest
        fields = [*_differences(old.definition, after.definition, ()), *_changed_secrets(change, old, after)]
        fields += _changed_orders(change, old.definition, after.definition)
        if manifest != before.manifest:
            fields.append(FieldChange("manifest", before.manifest, manifest))
        # A credential that is written out for the first time changes its place twice.
        once = tuple({field.field: field for field in fields}.values())
        return Step("update" if once else "unchanged", change, before, after, once, needs, manifest, given)

    def _secret(self, value: str, stored: Secret | None) -> Secret:
        """A new value is bound anew."""
        return stored if stored and stored.value == value else Secret(value, self.actor)

    def _with_credentials(self, change: Valid, old: Holding | None) -> Holding:
        stored = old.secrets if old else {}
        referred_to = names_needed(change.model) if stored else ()
        kept = {name: stored[name] for name in referred_to if name in stored and name not in self.variables_given}
        given = {name: self._secret(value, stored.get(name)) for name, value in change.given.items()}
        return Holding(change.link, change.definition, kept | given)

    def _variable(self, change: Valid, old: Holding | None) -> tuple[Holding, Collection[str]]:
        variable, name = change.model, change.link.id
        stored, was_plain = (old.secrets.get(name), old.definition.get("value")) if old else (None, None)
        is_sealed = variable.secret or variable.file
        value = change.given.get(name, was_plain) if is_sealed else variable.value
        stays_a_public_file = variable.file and old and not old.definition.get("secret", True)
        if stored and value is None and not (variable.secret or stays_a_public_file):
            raise _refused(change, "secret", "a stored secret is never shown; give a value with `secret: false`")
        if not is_sealed:
            kept = {"value": was_plain} if value is None and was_plain is not None else {}
            return Holding(change.link, change.definition | kept, {}), ()
        secret = stored if value is None else self._secret(value, stored)
        if secret and variable.origins is not None:
            added = set(variable.origins) - (secret.origins - secret.hidden)
            if added and value is None and not self.may_bind:
                message = f"adding {listed(added)} takes the value again, or an admin"
                raise _refused(change, "origins", message, "unbound_secret")
            secret = replace(secret, origins=frozenset(variable.origins), hidden=frozenset())
        return Holding(change.link, change.definition, {name: secret} if secret else {}), () if value is None else [
            name
        ]


def _refused(change: Valid, field: str, message: str, code: str = "invalid") -> ProblemsError:
    return ProblemsError([Problem(*change.link, (field,), message, code)])


def _differences(old: Any, new: Any, place: Place) -> Iterator[FieldChange]:
    if old is not _ABSENT and new is not _ABSENT and json.dumps(old, sort_keys=True) == json.dumps(new, sort_keys=True):
        return
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from _differences(old.get(key, _ABSENT), new.get(key, _ABSENT), (*place, key))
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for position, pair in enumerate(zip(old, new, strict=True)):
            yield from _differences(*pair, (*place, position))
    else:
        yield FieldChange(spelled(place), *(None if value is _ABSENT else value for value in (old, new)))  # type: ignore[arg-type]


def _changed_orders(change: Valid, old: dict[str, Any], new: dict[str, Any]) -> Iterator[FieldChange]:
    for name in change.kind.model.ordered_fields:
        before, after = (list(definition.get(name, ())) for definition in (old, new))
        if before != after and set(before) == set(after):
            yield FieldChange(name, before, after)


def _changed_secrets(change: Valid, old: Holding, new: Holding) -> Iterator[FieldChange]:
    for name in {**old.secrets, **new.secrets}:
        values = {holding.secrets[name].value if name in holding.secrets else None for holding in (old, new)}
        if len(values) > 1:
            place = change.places.get(name) or ("value" if name == change.link.id else f"${{{name}}}",)
            yield FieldChange(spelled(place), secret=True)
