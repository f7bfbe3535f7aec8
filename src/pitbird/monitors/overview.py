"""All of a project's monitors at a glance, with what is wrong first."""

from collections.abc import Sequence
from typing import Annotated, Any, NamedTuple

from pydantic import Field
from sqlalchemy import ColumnElement, Select, and_, case, func, or_, select, true

from pitbird.accounts.scope import Scope
from pitbird.db.database import AnyRow, Tx
from pitbird.fields import Model
from pitbird.monitors.state import MAINTENANCE, PAUSED
from pitbird.monitors.tables import monitor_states
from pitbird.monitors.views import MonitorStatus, MonitorType, shown_status
from pitbird.projects.kinds import Resource
from pitbird.projects.tables import links, resources
from pitbird.projects.tags import tagged
from pitbird.reasons import Reason, Status
from pitbird.schema.tags import color_of

PAGE_SIZE = 50

_RANKS = {"down": 0, "degraded": 1, "unknown": 2, "up": 4, MAINTENANCE: 5, PAUSED: 6}
_UP_BUT_JUST_FAILED = 3
_WITH_A_PLAIN_TARGET = ("http", "tcp", "dns", "tls", "ping")
_MOST_NEIGHBOURS = 50

_Word = Annotated[str, Field(max_length=200)]


class Search(Model):
    q: _Word = ""
    """A part of the id, name or target."""
    tag: list[_Word] = Field([], max_length=100)
    type: MonitorType | None = None
    silent: bool = False
    """Only those that would notify nobody."""
    status: MonitorStatus | None = None
    page: Annotated[int, Field(ge=1, le=1_000_000)] = 1

    def clauses(self, scope: Scope) -> list[ColumnElement[bool]]:
        """All but the status, by which the matches are counted."""
        clauses = _is_silent() if self.silent else []
        if text := self.q.strip():
            targets = (resources.c.definition[name].as_string() for name in _WITH_A_PLAIN_TARGET)
            places = (resources.c.id, resources.c.name, func.coalesce(*targets))
            clauses.append(or_(*(place.icontains(text, autoescape=True) for place in places)))
        if self.tag:
            clauses.append(resources.c.key.in_(tagged(scope, self.tag)))
        return [*clauses, monitor_states.c.type == self.type] if self.type else clauses


class Census(NamedTuple):
    every: dict[str, int]
    """By status."""
    matching: dict[str, int]
    """By status, whichever status the search asks for."""
    silent: int
    muted: int


class Listing(NamedTuple):
    monitors: list[Resource]
    counts: dict[str, int]
    """The census's `matching`."""
    total: int
    page: int
    """The last one, if a later one was asked for."""

    @property
    def skipped(self) -> int:
        return (self.page - 1) * PAGE_SIZE


def take_census(tx: Tx, scope: Scope, search: Search) -> Census:
    """In one pass, since each visits every monitor."""
    facts = shown_status(tx.now), and_(true(), *search.clauses(scope)), and_(*_is_silent()), resources.c.muted
    # Without the offset, SQLite would sort whole definitions to group them.
    status, *tests = _active(scope, *(fact.label(None) for fact in facts)).offset(0).subquery().c
    counted = select(status, func.count(), *(func.count().filter(test) for test in tests)).group_by(status)
    rows = {row[0]: row[1:] for row in tx.all(counted)}
    every, matching, silent, muted = zip(*(rows.get(one, (0, 0, 0, 0)) for one in _RANKS), strict=True)
    by_status = dict(zip(_RANKS, every, strict=True)), dict(zip(_RANKS, matching, strict=True))
    return Census(*by_status, sum(silent), sum(muted))


def muted_manifests(tx: Tx, scope: Scope) -> list[tuple[str, int]]:
    """Their names, and how many monitors each has."""
    counted = scope.select(resources, resources.c.manifest, func.count()).group_by(resources.c.manifest)
    return sorted(
        (name, count) for name, count in tx.all(counted.where(resources.c.kind == "monitor", resources.c.muted))
    )


def worst_first(tx: Tx, scope: Scope, search: Search, counts: dict[str, int]) -> Listing:
    """Pages go by number, since a monitor's place changes with its status."""
    clauses, status = search.clauses(scope), shown_status(tx.now)
    total = counts[search.status] if search.status else sum(counts.values())
    listing = Listing([], counts, total, min(search.page, max(total - 1, 0) // PAGE_SIZE + 1))
    if not total:
        return listing
    query = _active(scope, resources).where(*clauses, *([status == search.status] if search.status else []))
    has_failed = (status == Status.UP.value) & (monitor_states.c.reason != Reason.OK.value)
    rank = case((has_failed, _UP_BUT_JUST_FAILED), else_=case(_RANKS, value=status))
    ordered = query.order_by(rank, func.lower(resources.c.name), resources.c.id)
    return listing._replace(
        monitors=[Resource(*row) for row in tx.all(ordered.offset(listing.skipped).limit(PAGE_SIZE))]
    )


def neighbours(tx: Tx, scope: Scope, monitor: Resource) -> tuple[Sequence[AnyRow], Sequence[AnyRow]]:
    """The `id`, `name` and `status` of the first monitors that it depends on, and of the first that depend on it."""
    shown = _active(scope, resources.c.id, resources.c.name, shown_status(tx.now).label("status"))
    shown = shown.order_by(resources.c.id).limit(_MOST_NEIGHBOURS)
    needed = scope.select(links, links.c.id).where(links.c.kind == "monitor", links.c.source == monitor.key)
    source = resources.alias()
    needing = scope.select(links, source.c.id).join(source, source.c.key == links.c.source)
    needing = needing.where(links.c.kind == "monitor", links.c.id == monitor.id, source.c.kind == "monitor")
    return tx.all(shown.where(resources.c.id.in_(needed))), tx.all(shown.where(resources.c.id.in_(needing)))


def tag_colours(tx: Tx, scope: Scope) -> dict[str, str]:
    """By id, in order."""
    scope.require("tag:view")
    query = scope.select(resources, resources.c.id, resources.c.definition["color"].as_string())
    tags = query.where(resources.c.kind == "tag", resources.c.archived_at.is_(None)).order_by(resources.c.id)
    return {tag: color_of(tag, chosen) for tag, chosen in tx.all(tags)}


def _active(scope: Scope, *columns: Any) -> Select[*tuple[Any, ...]]:
    scope.require("monitor:view")
    query = scope.select(resources, *columns).join(monitor_states, monitor_states.c.monitor == resources.c.key)
    return query.where(resources.c.kind == "monitor", resources.c.archived_at.is_(None))


def _is_silent() -> list[ColumnElement[bool]]:
    channels = links.select().where(links.c.source == resources.c.key, links.c.kind == "notification")
    return [~monitor_states.c.paused, ~channels.exists()]
