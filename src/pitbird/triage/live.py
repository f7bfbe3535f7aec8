"""Asks a project's connectors, through its organisation's outlet. What they do not answer is a gap, and no evidence."""

import asyncio
import math
from collections.abc import Collection
from typing import NamedTuple

from pitbird.accounts.scope import Scope
from pitbird.checks.http import Call, call_for
from pitbird.db.database import Tx
from pitbird.errors import InputError
from pitbird.guard.prometheus import NoDataError, Prometheus
from pitbird.incidents.ties import distances
from pitbird.installation.parts import Installation
from pitbird.masking import Masker
from pitbird.projects import resources
from pitbird.projects.supplies import Supplies
from pitbird.schema.connectors import Connector
from pitbird.triage.facts import Facts, Signal
from pitbird.triage.signals import signal_of

_BEFORE_S, _AFTER_S, _POINTS = 1800, 600, 400
_WITHIN_S, _MOST_SERIES, _LONGEST_GAP = 45, 5, 300


class Heard(NamedTuple):
    signals: list[Signal]
    gaps: list[str]


class _Ready(NamedTuple):
    id: str
    connector: Connector
    call: Call
    masker: Masker


async def listen(installation: Installation, scope: Scope, facts: Facts) -> Heard:
    ready, gaps = await installation.db.read(_ready, scope)
    own = [service for id in facts.alerted if id in facts.monitors for service in facts.monitors[id].services]
    services = {*own, *distances(own, lambda id: facts.services[id].depends_on)}
    http = installation.outlets.of(scope.organisation_name).http
    heard = await asyncio.gather(*(_ask(one, Prometheus(one.call, http), facts, services) for one in ready))
    return Heard([each for one in heard for each in one.signals], gaps + [each for one in heard for each in one.gaps])


def _ready(tx: Tx, scope: Scope) -> tuple[list[_Ready], list[str]]:
    ready, gaps, supplies = [], [], Supplies(tx, scope)
    for resource in sorted(resources.active(tx, scope, "connector"), key=lambda one: one.id):
        try:
            connector = Connector.model_validate(resource.definition)
            references = supplies.check(resource, connector.as_check()).references
            call = call_for(connector.prometheus, references, keep_body=True)
        except InputError as error:
            gaps.append(f"The connector {resource.id} cannot be used: {error.message}")
        else:
            ready.append(_Ready(resource.id, connector, call, references.masker))
    return ready, gaps


async def _ask(one: _Ready, prometheus: Prometheus, facts: Facts, services: Collection[str]) -> Heard:
    heard = Heard([], [])
    names = [
        name for name, query in one.connector.queries.items() if not query.services or {*query.services} & {*services}
    ]

    def missed(what: str, why: object) -> None:
        heard.gaps.append(f"No evidence from {what}: {one.masker.excerpt(str(why), _LONGEST_GAP).rstrip('.')}.")

    try:
        async with asyncio.timeout(_WITHIN_S):
            # Its samples are stamped by its own clock.
            ahead = await prometheus.now() - facts.now if names else 0.0
            for name in names:
                try:
                    heard.signals.extend(await _signals(one, name, prometheus, facts, ahead))
                except NoDataError as error:
                    missed(f"{one.id}/{name}", error)
    except NoDataError as error:
        missed(one.id, error)
    except TimeoutError:
        missed(one.id, f"not every query was answered within {_WITHIN_S} s")
    return heard


async def _signals(one: _Ready, name: str, prometheus: Prometheus, facts: Facts, ahead: float) -> list[Signal]:
    query, start = one.connector.queries[name], facts.started - _BEFORE_S
    end = min(facts.now, facts.started + _AFTER_S)
    step_s = max(math.ceil((end - start) / _POINTS), 1)
    # Counted back from the end, so that the latest sample is among the points.
    found = await prometheus.over_time(query.query, end + ahead - step_s * _POINTS, end + ahead, step_s)
    if not (found := [series for series in found if series.points[-1][0] >= facts.started + ahead - step_s]):
        raise NoDataError("it has no data for the time of the incident")

    def judged() -> list[Signal]:
        masked = (each._replace(labels={k: one.masker.mask(v) for k, v in each.labels.items()}) for each in found)
        signals = (signal_of(one.id, name, query, each, facts.started + ahead) for each in masked)
        odd_first = sorted(signals, key=lambda each: each.since or math.inf)[:_MOST_SERIES]
        return [each._replace(since=each.since and each.since - ahead) for each in odd_first]

    return await asyncio.to_thread(judged)
