"""A project's tags. One is made when a resource of any kind first has it."""

from collections.abc import Iterable, Sequence
from typing import Annotated, Any

from pydantic import Field
from sqlalchemy import ColumnElement, Select, func

from pitbird.accounts.scope import Scope
from pitbird.db.database import Tx
from pitbird.installation.settings import Settings
from pitbird.projects.kinds import Filters, Kind, Resource, ResourceView
from pitbird.projects.tables import links, resources
from pitbird.schema.tags import Tag, color_of, tag_id

_LONGEST_TAG = 128


class TagView(ResourceView):
    color: str
    used_by: dict[str, int]
    """For each kind, how many of its resources have the tag."""


class TaggedFilters(Filters):
    tag: Annotated[list[Annotated[str, Field(max_length=200)]], Field(max_length=100)] = Field(default_factory=list)
    """Only what has any of these tags."""

    def clauses(self, tx: Tx, scope: Scope) -> list[ColumnElement[bool]]:
        own = [resources.c.key.in_(tagged(scope, self.tag))] if self.tag else []
        return [*super().clauses(tx, scope), *own]


def tagged(scope: Scope, tags: Iterable[str]) -> Select[*tuple[Any, ...]]:
    """The keys of the active resources, of every kind, that have any of the tags."""
    return scope.select(links, links.c.source).where(links.c.kind == "tag", links.c.id.in_(set(map(tag_id, tags))))


def _identify(text: str) -> str:
    tag = tag_id(text)
    if not (tag.strip(".") and tag.isprintable() and len(tag) <= _LONGEST_TAG):
        raise ValueError(f"a tag takes 1 to {_LONGEST_TAG} printable characters, and not only dots")
    return tag


def _describe(tx: Tx, scope: Scope, settings: Settings, tags: Sequence[Resource]) -> list[dict[str, Any]]:
    used_by: dict[str, dict[str, int]] = {tag.id: {} for tag in tags}
    counts = scope.select(links, links.c.id, resources.c.kind, func.count()).join(
        resources, resources.c.key == links.c.source
    )
    wanted = counts.where(links.c.kind == "tag", links.c.id.in_(used_by)).group_by(links.c.id, resources.c.kind)
    for tag, kind, count in tx.all(wanted):
        used_by[tag][kind] = count
    return [{"color": color_of(tag.id, tag.definition.get("color")), "used_by": used_by[tag.id]} for tag in tags]


TAG = Kind("tag", "tags", Tag, view=TagView, describe=_describe, identify=_identify, most=50_000)
