"""Reads what a page shows now."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import date, datetime, time, timedelta
from functools import lru_cache
from typing import NamedTuple
from uuid import NAMESPACE_URL, uuid5
from zoneinfo import ZoneInfo

from pitbird.accounts.access import Credentials, scope_of
from pitbird.accounts.scope import Scope, system_scope
from pitbird.db.database import AnyRow, Tx
from pitbird.errors import NotAllowedError, NotFoundError
from pitbird.incidents.services import survey
from pitbird.installation.settings import Settings
from pitbird.monitors import store
from pitbird.projects import resources
from pitbird.projects.kinds import Resource, listed
from pitbird.runs.history.uptime import milliseconds
from pitbird.schema.status_pages import StatusPage
from pitbird.statuspages import history, maintenance, sites
from pitbird.statuspages.incidents import IncidentView, views_of
from pitbird.statuspages.kind import can_send_mail
from pitbird.statuspages.sites import Site
from pitbird.statuspages.tables import incidents
from pitbird.statuspages.uptime import LEVEL_OF_IMPACT, Level, Spent, uptime_of, worst
from pitbird.statuspages.views import Component, Day, Snapshot, Summary

DAYS = 90

_PAST_HOLDS_FOR_S = 600
_MOST_RESOLVED = 20
_HEADLINES = {
    "up": "All systems operational",
    "unknown": "Some systems have no recent data",
    "maintenance": "Maintenance in progress",
    "degraded": "Some systems are degraded",
    "down": "Some systems are down",
}

_Coloured = dict[Level, set[int]]
"""The numbers of days."""


class Past(NamedTuple):
    """The days before today, which are dear to read and hardly change."""

    keys: dict[str, list[int]]
    """Each component's monitors, which a service can change while the page stays as it is."""
    revision: int
    today: date
    read_at: float
    days: dict[str, list[Spent]]


def visible_site(tx: Tx, address: str, given: Credentials) -> Site:
    """To anybody but those of its project, a private page is absent."""
    site = sites.at_address(tx, address)
    if site and not site.is_public:
        try:
            scope_of(tx, given._replace(project=site.project)).require("status_page:view")
        except (NotAllowedError, NotFoundError):
            site = None
    if not site:
        raise NotFoundError("status page", address)
    return site


def take(tx: Tx, settings: Settings, key: int, past: Past | None = None) -> tuple[Snapshot, Past]:
    """`past` is what the last call returned. It checks nobody's permission."""
    site = sites.of_page(tx, key)
    scope = system_scope(tx, site.project)
    resource = store.resources_of(tx, scope, [key])[key]
    if resource.archived_at:
        raise NotFoundError("status page", site.address)
    page = StatusPage.model_validate(resource.definition)
    monitors = monitors_of(tx, scope, resource)
    calendar = _Calendar.at(tx.now, ZoneInfo(page.timezone))
    reported = _incidents_since(tx, scope, key, calendar.edges[0] / 1000)
    components, past = _components(
        tx, resource.revision, monitors, _impaired(tx, scope, resource), calendar, reported, past
    )
    shown = _shown(tx, scope, reported, page)
    impacts = [LEVEL_OF_IMPACT[incident.impact] for incident in shown if not incident.resolved_at]
    status = worst([*impacts, *(component.status for component in components)])
    summary = Summary(
        name=resource.name,
        description=page.description,
        url=site.best_url(settings),
        status=status,
        headline=_headline(status, components),
        timezone=page.timezone,
        updated_at=tx.now - tx.now % 60,
        components=components,
        incidents=shown,
        maintenance=maintenance.windows(tx, scope, monitors),
    )
    takes = (page.public and can_send_mail(tx, scope, page.subscribe.email), page.public and page.subscribe.webhooks)
    return Snapshot(
        summary, page.public, uuid5(NAMESPACE_URL, site.challenge).urn, page.logo, page.colors, *takes
    ), past


def monitors_of(tx: Tx, scope: Scope, page: Resource) -> dict[str, list[Resource]]:
    """For each component."""
    followed = services_of(page)
    services = resources.find(tx, scope, "service", set(followed.values()))
    components = {
        name: listed(services[followed[name]].definition.get("monitors") if name in followed else ids)
        for name, ids in page.definition.get("components", {}).items()
    }
    found = resources.find(tx, scope, "monitor", {one for ids in components.values() for one in ids})
    return {name: [found[one] for one in ids] for name, ids in components.items()}


def services_of(page: Resource) -> dict[str, str]:
    """For each component that follows one."""
    return {
        name: one["service"] for name, one in page.definition.get("components", {}).items() if isinstance(one, dict)
    }


def _impaired(tx: Tx, scope: Scope, page: Resource) -> set[str]:
    """The components whose service needs one that fails."""
    followed = services_of(page)
    healths = survey(tx, scope).healths if followed else {}
    return {name for name, service in followed.items() if healths[service].impaired_by}


class _Calendar(NamedTuple):
    dates: list[date]
    edges: list[int]
    """Each date's start, and then now."""

    @classmethod
    def at(cls, now: float, zone: ZoneInfo) -> "_Calendar":
        today = datetime.fromtimestamp(now, zone).date()
        dates = [today - timedelta(days=ago) for ago in reversed(range(DAYS))]
        starts = [datetime.combine(one, time(), zone).timestamp() for one in dates]
        return cls(dates, list(map(milliseconds, [*starts, now])))

    def touched(self, start: float, end: float | None) -> range:
        """The numbers of the days. Without an end, up to today."""
        first = bisect_left(self.edges, start * 1000, lo=1) - 1
        return range(first, bisect_left(self.edges, end * 1000, hi=DAYS) if end else DAYS)


def _components(
    tx: Tx,
    revision: int,
    monitors: Mapping[str, Sequence[Resource]],
    impaired: set[str],
    calendar: _Calendar,
    reported: Sequence[AnyRow],
    past: Past | None,
) -> tuple[list[Component], Past]:
    keys = {name: [monitor.key for monitor in some] for name, some in monitors.items()}
    states, today = store.load(tx, {key for some in keys.values() for key in some}), calendar.dates[-1]
    if not (past and past[:3] == (keys, revision, today) and 0 <= tx.now - past.read_at < _PAST_HOLDS_FOR_S):
        past = Past(keys, revision, today, tx.now, history.spent(tx, keys, states, calendar.edges[:-1]))
    since_midnight, components = history.spent(tx, keys, states, calendar.edges[-2:]), []
    ongoing, coloured = _marks(calendar, reported)
    for name, its_id in zip(keys, component_ids(list(keys)), strict=True):
        impacts = [*ongoing[name], *(["degraded"] if name in impaired else [])]
        status = worst([*impacts, *(states[key].shown(tx.now) for key in keys[name])])
        spent = past.days[name] + since_midnight[name]
        days = list(_days(calendar, spent, coloured[name], status))
        components.append(Component(id=its_id, name=name, status=status, uptime=uptime_of(spent), days=days))
    return components, past


def _marks(calendar: _Calendar, reported: Sequence[AnyRow]) -> tuple[dict[str, set[Level]], dict[str, _Coloured]]:
    """For each component, the levels of its open incidents, and the days that all of its incidents touched."""
    ongoing: dict[str, set[Level]] = defaultdict(set)
    coloured: dict[str, _Coloured] = defaultdict(lambda: defaultdict(set))
    for incident in reported:
        level, ended = LEVEL_OF_IMPACT[incident.impact], incident.resolved_at
        days = calendar.touched(incident.started_at, ended)
        for name in incident.components:
            coloured[name][level].update(days)
            if not ended:
                ongoing[name].add(level)
    return ongoing, coloured


def _days(calendar: _Calendar, spent: list[Spent], coloured: _Coloured, status_now: Level) -> Iterator[Day]:
    """An incident colours the days that it touched, and today is never better than the present."""
    levels = [times.level for times in spent]
    for level, numbers in (*coloured.items(), (status_now, {DAYS - 1})):
        for number in numbers:
            levels[number] = worst((levels[number], level))
    for day, level, times in zip(calendar.dates, levels, spent, strict=True):
        yield _day(day, level, -(-times.down // 1000), bool(times.available or times.down))


@lru_cache(maxsize=10 * DAYS)  # Most days look the same for every component.
def _day(day: date, status: Level, down_seconds: int, has_data: bool) -> Day:
    return Day(date=day.isoformat(), status=status, down_seconds=down_seconds, has_data=has_data)


def component_ids(names: list[str]) -> list[str]:
    ids: list[str] = []
    for name in names:
        made = stem = sites.slug_of(name) or "component"
        number = 1
        while made in ids:
            made = f"{stem}-{(number := number + 1)}"
        ids.append(made)
    return ids


def _incidents_since(tx: Tx, scope: Scope, page: int, start: float) -> Sequence[AnyRow]:
    is_recent = incidents.c.resolved_at.is_(None) | (incidents.c.resolved_at >= start)
    query = scope.select(incidents).where(incidents.c.page == page, is_recent)
    return tx.all(query.order_by(incidents.c.started_at.desc(), incidents.c.key.desc()))


def _shown(tx: Tx, scope: Scope, reported: Sequence[AnyRow], page: StatusPage) -> list[IncidentView]:
    resolved = sorted((one for one in reported if one.resolved_at), key=lambda one: one.resolved_at, reverse=True)
    shown = views_of(tx, scope, [*(one for one in reported if not one.resolved_at), *resolved[:_MOST_RESOLVED]])
    for incident in shown:
        incident.components = [name for name in incident.components if name in page.components]
    return shown


def _headline(status: Level, components: list[Component]) -> str:
    levels = {component.status for component in components}
    if status == "unknown" and levels <= {status}:
        return "No recent data" if components else "Nothing to show yet"
    if status not in levels:
        return "We are working on an incident"
    return "All systems are down" if levels == {"down"} else _HEADLINES[status]
