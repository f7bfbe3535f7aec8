"""Asks a project's connectors, through its organisation's outlet. What they do not answer is a gap, and no evidence."""

import asyncio
import math
import time
from collections.abc import Iterable, Sequence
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
from pitbird.projects.kinds import Resource
from pitbird.projects.supplies import Supplies
from pitbird.schema.connectors import Connector
from pitbird.triage import citing
from pitbird.triage.facts import Facts, Signal
from pitbird.triage.signals import signal_of
from pitbird.triage.views import ConnectorTrial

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
    ready, gaps = await installation.db.read(lambda tx: _ready(tx, scope, resources.active(tx, scope, "connector")))
    own = [service for id in facts.alerted if id in facts.monitors for service in facts.monitors[id].services]
    services = {*own, *distances(own, lambda id: facts.services[id].depends_on)}

    async def ask(one: _Ready) -> Heard:
        queries = one.connector.queries.items()
        names = [name for name, query in queries if not query.services or services.intersection(query.services)]
        return await _ask(one, _prometheus(installation, scope, one), names, facts.started, facts.now)

    return _together(gaps, await asyncio.gather(*map(ask, ready)))


async def try_connector(installation: Installation, scope: Scope, id: str) -> ConnectorTrial:
    """Asks every query as for an incident that begins now."""
    scope.require("sre_connector:investigate")
    ready, gaps = await installation.db.read(lambda tx: _ready(tx, scope, [resources.get(tx, scope, "connector", id)]))
    now = time.time()
    asked = [
        await _ask(one, _prometheus(installation, scope, one), [*one.connector.queries], now, now) for one in ready
    ]
    signals, gaps = _together(gaps, asked)
    lines = [*gaps, *(citing.of_signal(signal, id).text for signal in signals)]
    return ConnectorTrial(id=id, works=not gaps, message="\n".join(lines))


def _prometheus(installation: Installation, scope: Scope, one: _Ready) -> Prometheus:
    return Prometheus(one.call, installation.outlets.of(scope.organisation_name).http)


def _together(gaps: list[str], heard: Sequence[Heard]) -> Heard:
    return Heard([each for one in heard for each in one.signals], gaps + [each for one in heard for each in one.gaps])


def _ready(tx: Tx, scope: Scope, connectors: Iterable[Resource]) -> tuple[list[_Ready], list[str]]:
    ready, gaps, supplies = [], [], Supplies(tx, scope)
    for resource in sorted(connectors, key=lambda one: one.id):
        try:
            connector = Connector.model_validate(resource.definition)
            references = supplies.check(resource, connector.as_check()).references
            call = call_for(connector.prometheus, references, keep_body=True)
        except InputError as error:
            gaps.append(f"The connector {resource.id} cannot be used: {error.message}")
        else:
            ready.append(_Ready(resource.id, connector, call, references.masker))
    return ready, gaps


async def _ask(one: _Ready, prometheus: Prometheus, names: Sequence[str], started: float, now: float) -> Heard:
    heard = Heard([], [])

    def missed(what: str, why: object) -> None:
        heard.gaps.append(f"No evidence from {what}: {one.masker.excerpt(str(why), _LONGEST_GAP).rstrip('.')}.")

    try:
        async with asyncio.timeout(_WITHIN_S):
            # Its samples are stamped by its own clock.
            ahead = await prometheus.now() - now if names else 0.0
            for name in names:
                try:
                    signals = await _signals(one, name, prometheus, started + ahead, now + ahead)
                except NoDataError as error:
                    missed(f"{one.id}/{name}", error)
                else:
                    heard.signals.extend(each._replace(since=each.since and each.since - ahead) for each in signals)
    except NoDataError as error:
        missed(one.id, error)
    except TimeoutError:
        missed(one.id, f"not every query was answered within {_WITHIN_S} s")
    return heard


async def _signals(one: _Ready, name: str, prometheus: Prometheus, started: float, now: float) -> list[Signal]:
    """All times are by the clock of Prometheus."""
    query, end = one.connector.queries[name], min(now, started + _AFTER_S)
    step_s = max(math.ceil((end - started + _BEFORE_S) / _POINTS), 1)
    # Counted back from the end, so that the latest sample is among the points.
    found = await prometheus.over_time(query.query, end - step_s * _POINTS, end, step_s)
    if not (found := [series for series in found if series.points[-1][0] >= started - step_s]):
        raise NoDataError("it has no data for " + ("the time of the incident" if started < now else "the present"))

    def judged() -> list[Signal]:
        masked = (each._replace(labels={k: one.masker.mask(v) for k, v in each.labels.items()}) for each in found)
        signals = (signal_of(one.id, name, query, each, started) for each in masked)
        return sorted(signals, key=lambda each: each.since or math.inf)[:_MOST_SERIES]

    return await asyncio.to_thread(judged)
