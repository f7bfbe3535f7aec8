"""Reads a project's monitors as triage sees them, with the history of those that an incident may concern."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from sqlalchemy import func, or_, select

from pitbird.accounts.scope import Scope
from pitbird.db.database import Tx
from pitbird.incidents.health import Service
from pitbird.incidents.ties import distances
from pitbird.monitors import store
from pitbird.monitors.tables import monitor_states
from pitbird.projects import resources
from pitbird.projects.kinds import Resource, listed
from pitbird.reasons import PASSING, Reason, Status
from pitbird.runs.history import reading
from pitbird.runs.history.tables import transitions
from pitbird.triage.addresses import address_of
from pitbird.triage.episodes import NEAR_S, History, Turn, failure_near, with_timings
from pitbird.triage.facts import Watched
from pitbird.triage.needs import Needs
from pitbird.triage.places import located

_WEEK_S = 7 * 86400
_READINGS_BEFORE_S = 1800


class Reach(NamedTuple):
    """How far to look."""

    back_s: float
    monitors: int
    is_deep: bool


class Seen(NamedTuple):
    monitors: dict[str, Watched]
    stored: dict[str, Resource]
    turns: dict[str, list[Turn]]
    """Of those whose history was read."""
    left_out: int


def read(
    tx: Tx, scope: Scope, services: Mapping[str, Service], alerted: Mapping[str, float], since: float, reach: Reach
) -> Seen:
    """`alerted` says when each of the incident's monitors began to, and `since` when the incident did."""
    stored = {one.id: one for one in resources.active(tx, scope, "monitor")}
    stored |= resources.find(tx, scope, "monitor", alerted.keys() - stored.keys())
    monitors = _declared(tx, scope, stored, services)
    wanted = _concerned(tx, scope, monitors, stored, alerted, since)
    keys = {stored[id].key: id for id in wanted[: reach.monitors]}
    turns, states = _turns(tx, list(keys), since - reach.back_s), store.load(tx, keys)
    latest = reading.latest(tx, list(keys), since - _READINGS_BEFORE_S)
    earlier = _outages(tx, list(keys), since) if reach.is_deep else {}
    last_alert = max(alerted.values(), default=since)
    for key, state in states.items():
        id, history = keys[key], History(state, turns[key], *latest[key])
        if failure := failure_near(history, alerted.get(id, since), last_alert + NEAR_S):
            if reach.is_deep:
                failure = replace(with_timings(failure, history.readings), earlier=earlier.get(key, 0))
            monitors[id] = replace(monitors[id], failure=failure)
    monitors |= located(tx, scope, monitors, stored, {id: latest[key][1] for key, id in keys.items()})
    return Seen(monitors, stored, {id: turns[key] for key, id in keys.items()}, len(wanted) - len(keys))


def _declared(
    tx: Tx, scope: Scope, stored: Mapping[str, Resource], services: Mapping[str, Service]
) -> dict[str, Watched]:
    variables = (one for one in resources.active(tx, scope, "variable") if not one.definition.get("secret", True))
    plain = {one.id: one.definition["value"] for one in variables if "value" in one.definition}
    state = monitor_states.c
    last_results = scope.select(monitor_states, state.monitor, state.type, state.reason, state.checked_at)
    states = {row[0]: row for row in tx.all(last_results)}
    services_of: dict[str, tuple[str, ...]] = defaultdict(tuple)
    needs_of: dict[str, tuple[str, ...]] = defaultdict(tuple)
    for service in services.values():
        needed = _needed_by(service, services)
        for id in service.monitors:
            services_of[id] += (service.id,)
            needs_of[id] += needed
    found = {}
    for id, one in stored.items():
        _, check_type, reason, checked_at = states[one.key]
        works = reason and Reason[reason.upper()].status in PASSING
        depends_on = tuple(listed(one.definition.get("depends_on")))
        found[id] = Watched(
            id,
            one.name,
            check_type,
            # A check with `invert` that is up does not show that anything at its address works.
            None if works and one.definition.get("invert") else address_of(one.definition, plain),
            services_of[id],
            tuple(listed(one.definition.get("tags"))),
            depends_on + needs_of[id],
            works_at=checked_at if works else None,
            page_to_model=one.definition.get("page_to_model", False),
            depends_on=depends_on,
        )
    return found


def _needed_by(service: Service, services: Mapping[str, Service]) -> tuple[str, ...]:
    """A service without monitors hides nothing that lies behind it."""
    near = distances(
        [service.id], lambda id: () if id != service.id and services[id].monitors else services[id].depends_on
    )
    return tuple(monitor for id in near for monitor in services[id].monitors)


def _concerned(
    tx: Tx,
    scope: Scope,
    monitors: Mapping[str, Watched],
    stored: Mapping[str, Resource],
    alerted: Iterable[str],
    since: float,
) -> list[str]:
    """The incident's own, and then those that have had trouble lately, the ones that it needs first."""
    state = monitor_states.c
    in_trouble = or_(state.reason != Reason.OK, state.status != Status.UP, state.since > since - NEAR_S)
    keys = {key for (key,) in tx.all(scope.select(monitor_states, state.monitor).where(in_trouble))}
    own = [id for id in alerted if id in monitors]
    needed = Needs(monitors).of(own)
    others = [id for id in (*needed, *monitors) if stored[id].key in keys]
    # However many have alerted, what they need has to be among the first.
    return list(dict.fromkeys([*own[:20], *(id for id in needed if stored[id].key in keys), *own, *others]))


def _turns(tx: Tx, keys: Sequence[int], since: float) -> dict[int, list[Turn]]:
    row = transitions.c
    query = select(row.monitor, row.at, row.until, row.status, row.reason, row.message)
    query = query.where(row.monitor.in_(keys), or_(row.until.is_(None), row.until >= int(since * 1000)))
    found: dict[int, list[Turn]] = defaultdict(list)
    for monitor, at, until, *rest in tx.all(query.order_by(row.monitor, row.at, row.number)):
        found[monitor].append(Turn(at / 1000, until and until / 1000, *rest))
    return found


def _outages(tx: Tx, keys: Sequence[int], before: float) -> dict[int, int]:
    row = transitions.c
    ended = row.until.between(int((before - _WEEK_S) * 1000), int(before * 1000))
    query = select(row.monitor, func.count()).where(row.monitor.in_(keys), row.status == Status.DOWN, ended)
    return {found[0]: found[1] for found in tx.all(query.group_by(row.monitor))}
