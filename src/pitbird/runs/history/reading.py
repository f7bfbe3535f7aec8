"""Reads samples, wherever compaction has them at the moment, for many monitors at once."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import groupby, pairwise
from typing import Any, NamedTuple

from sqlalchemy import func, select

from pitbird.db.database import Tx
from pitbird.projects.tables import resources
from pitbird.runs.history import evidence
from pitbird.runs.history.blocks import READING, REASONS, Block, Pile, readings_in, unpack_readings
from pitbird.runs.history.compaction import shard_of
from pitbird.runs.history.retention import HOURS_KEPT_FOR_S, kept_from
from pitbird.runs.history.rollup import DAY, HOUR, Rollup
from pitbird.runs.history.tables import rollups, sample_inbox, sample_shards, sample_windows

Reading = tuple[Any, ...]
"""As `blocks.READING` has it."""


class Summaries(NamedTuple):
    edges: list[float]
    """What the roll-ups really cover."""
    by_monitor: dict[int, list[Rollup]]


def numbered_readings(tx: Tx, monitor: int) -> list[tuple[int, Reading]]:
    """The whole window, oldest first. A reading keeps its number as it moves on."""
    found: list[tuple[int, Reading]] = []
    windows = select(sample_windows).where(sample_windows.c.monitor == monitor).order_by(sample_windows.c.last_number)
    for row in tx.all(windows):
        readings = list(unpack_readings([readings_in(row.samples)]))
        found += enumerate(readings, row.last_number - len(readings) + 1)
    waiting = unpack_readings(_waiting(tx, [monitor]).readings[monitor])
    return [*found, *enumerate(waiting, found[-1][0] + 1 if found else 1)]


def recent_statuses(tx: Tx, monitors: Sequence[int], count: int) -> dict[int, list[str]]:
    """Of each monitor's last `count` results, oldest first."""
    newest = select(func.max(sample_windows.c.last_number)).where(sample_windows.c.monitor == resources.c.key)
    needed = sample_windows.c.last_number > newest.correlate(resources).scalar_subquery() - count
    query = select(resources.c.key, sample_windows.c.last_number, sample_windows.c.samples).join(sample_windows)
    packed: dict[int, list[bytes]] = defaultdict(list)
    for monitor, _, samples in sorted(tx.all(query.where(resources.c.key.in_(monitors), needed))):
        packed[monitor].append(readings_in(samples))
    waiting = _waiting(tx, monitors).readings
    last = {monitor: b"".join(packed[monitor] + waiting[monitor])[-count * READING.size :] for monitor in monitors}
    return {key: [REASONS[reading[1]].status for reading in unpack_readings([last[key]])] for key in monitors}


def failures_of(tx: Tx, monitor: int) -> list[evidence.Entry]:
    stored = evidence.load(tx, [monitor]).get(monitor, ())
    return evidence.with_failures(stored, _waiting(tx, [monitor]).failures[monitor])


def latest(tx: Tx, monitors: Sequence[int], since: float) -> dict[int, tuple[list[Reading], list[evidence.Entry]]]:
    """Each monitor's readings from about `since` on, oldest first, and what its failures said."""
    waiting, stored = _waiting(tx, monitors), evidence.load(tx, monitors)
    windows = select(sample_windows).where(sample_windows.c.monitor.in_(monitors), sample_windows.c.last_at >= since)
    packed: dict[int, list[bytes]] = defaultdict(list)
    for row in tx.all(windows.order_by(sample_windows.c.last_number)):
        packed[row.monitor].append(readings_in(row.samples))
    return {
        key: (
            sorted(unpack_readings(packed[key] + waiting.readings[key])),
            evidence.with_failures(stored.get(key, ()), waiting.failures[key]),
        )
        for key in monitors
    }


def summaries_of_samples(tx: Tx, monitor: int, edges: Sequence[float]) -> list[Rollup]:
    """Between each pair of edges, exactly, but only as far back as the window reaches."""
    summaries = [Rollup() for _ in edges[1:]]
    _share_out([reading for _, reading in numbered_readings(tx, monitor)], edges, summaries)
    return summaries


def summaries(tx: Tx, monitors: Sequence[int], edges: Sequence[float]) -> Summaries:
    """Between each pair of edges, once these have moved to where roll-ups begin and end."""
    covered = on_rollups(edges, tx.now)
    places = {cell: place for place, ends in enumerate(pairwise(covered)) for cell in _cells(*ends)}
    found = {monitor: [Rollup() for _ in edges[1:]] for monitor in monitors}
    theirs = select(rollups).where(rollups.c.monitor.in_(monitors))
    hours = theirs.where(rollups.c.span == HOUR, rollups.c.start.in_([at for span, at in places if span == HOUR]))
    days = theirs.where(rollups.c.span == DAY, rollups.c.start.between(covered[0], covered[-1] - DAY))
    parts: dict[tuple[int, int], list[bytes]] = defaultdict(list)
    for query in (hours, days):
        for monitor, span, start, data in tx.all(query):
            if (place := places.get((span, start))) is not None:
                parts[monitor, place].append(data)
    for (monitor, place), stored in parts.items():
        found[monitor][place].merge(*stored)
    for monitor, packed in _waiting(tx, monitors).readings.items():
        _share_out(list(unpack_readings(packed)), covered, found[monitor])
    return Summaries([min(edge, tx.now) for edge in covered], found)


def on_rollups(edges: Sequence[float], now: float) -> list[int]:
    """The outer edges move outwards, so that nothing is missed, and those between them to the nearest boundary."""
    first_hour = kept_from(now, HOURS_KEPT_FOR_S)

    def moved(edge: float, lean: float) -> int:
        span = HOUR if edge >= first_hour else DAY
        start, past = divmod(edge, span)
        return (int(start) + (past > lean * span)) * span

    if edges[0] == edges[-1]:
        return [moved(edge, 1) for edge in edges]
    return [moved(edges[0], 1), *(moved(edge, 0.5) for edge in edges[1:-1]), moved(edges[-1], 0)]


def _cells(start: int, end: int) -> Iterator[tuple[int, int]]:
    while start < end:
        span = DAY if start % DAY == 0 and start + DAY <= end else HOUR
        yield span, start
        start += span


def _share_out(readings: list[Reading], edges: Sequence[float], summaries: list[Rollup]) -> None:
    for passed, within in groupby(readings, lambda reading: bisect_right(edges, reading[0])):
        if 0 < passed < len(edges):
            summaries[passed - 1].add(within)


def _waiting(tx: Tx, monitors: Collection[int]) -> Pile:
    """What has not been rolled up yet."""
    shards = select(sample_shards.c.samples, sample_shards.c.failures).order_by(sample_shards.c.key)
    inbox = select(sample_inbox.c.samples, sample_inbox.c.failures).order_by(sample_inbox.c.key)
    queries = (shards.where(sample_shards.c.shard.in_(set(map(shard_of, monitors)))), inbox)
    return Pile((Block._make(row) for query in queries for row in tx.execute(query)), only=set(monitors))
