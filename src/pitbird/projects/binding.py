"""A stored secret goes only where its owner sent it. Pure rules, for the time of saving and for the time of use."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from pitbird.projects.kinds import Link
from pitbird.projects.problems import listed
from pitbird.projects.risks import ANYWHERE, Risk, risks_of
from pitbird.projects.secrets import Holding, Secret
from pitbird.projects.stock import Use, as_references
from pitbird.schema.origins import UNKNOWN_ORIGIN, origins_of


class Gap(NamedTuple):
    """What one use asks of a secret beyond its binding."""

    name: str
    holder: Holding
    origins: frozenset[str]
    hidden: frozenset[str]
    """Those of the origins that are made from a secret."""
    risks: list[Risk]

    @property
    def is_strict(self) -> bool:
        return "origins" in self.holder.definition


class Authority(NamedTuple):
    """What whoever saves may do to bindings."""

    actor: str
    may_bind: bool
    given: Collection[tuple[Link, str]]
    """The secrets whose values came with the changes."""

    def is_owner_of(self, holder: Link, name: str) -> bool:
        return self.may_bind or (holder, name) in self.given

    def may_close(self, gap: Gap) -> bool:
        is_owner = self.is_owner_of(gap.holder.link, gap.name)
        if _goes_elsewhere(gap):
            return is_owner and not gap.is_strict
        return is_owner or gap.holder.secrets[gap.name].set_by == self.actor


@dataclass(slots=True)
class Extension:
    origins: set[str] = field(default_factory=set)
    hidden: set[str] = field(default_factory=set)
    accepted: set[str] = field(default_factory=set)

    def close(self, gap: Gap) -> None:
        self.origins |= gap.origins
        self.hidden |= gap.hidden
        self.accepted.update(risk.digest for risk in gap.risks)

    def added_to(self, secret: Secret) -> Secret:
        return replace(
            secret,
            origins=secret.origins | self.origins,
            hidden=secret.hidden | self.hidden,
            accepted=secret.accepted | self.accepted,
        )


def gaps_in(use: Use) -> Iterator[Gap]:
    if not use.holders:
        return
    origins = origins_of(use.model, use.references)
    risks = risks_of(use.model, use.references, origins)
    for name, holder in sorted(use.holders.items()):
        secret = holder.secrets[name]
        unbound = origins - {UNKNOWN_ORIGIN} - secret.origins
        new_risks = [risk for risk in risks if name in risk.names and risk.digest not in secret.accepted]
        if unbound or new_risks:
            yield Gap(name, holder, unbound, unbound and unbound - _plain_origins(use), new_risks)


def refusal(use: Use, gap: Gap) -> str:
    """It does not depend on any secret's value."""
    name, origins = as_references([gap.name]), listed(gap.origins - gap.hidden)
    if gap.hidden and not origins:
        name, origins = as_references(use.holders), "an origin that is made from a secret"
    risk = f"{name} is not bound to {origins}" if origins else f"{name} {gap.risks[0].what}"
    if gap.is_strict and _goes_elsewhere(gap):
        remedy = "Add that to its `origins`" if origins else "With `origins`, it goes to no such address"
        return f"{risk}. {remedy}."
    if gap.holder.link.kind != "variable":
        return f"{risk}. Write its value in the {gap.holder.link} again, or ask an admin to save this."
    if origins:
        return f"{risk}. Set its value again, with `origins` or in the same deploy, or ask an admin to save this."
    return f"{risk}. Set its value again, in the same deploy, or ask an admin to save this."


def _goes_elsewhere(gap: Gap) -> bool:
    return bool(gap.origins) or any(risk.what == ANYWHERE for risk in gap.risks)


def _plain_origins(use: Use) -> frozenset[str]:
    """Even masked, an origin could show a part of a secret, such as what comes before a `/` in it."""
    public = {name: use.references.values[name] for name in use.references.public}
    return origins_of(use.model, replace(use.references, values=public))
