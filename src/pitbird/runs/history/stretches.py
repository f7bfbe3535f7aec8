"""Reads and writes transitions."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from sqlalchemy import BigInteger, ColumnElement, bindparam, column, func, select, true, union, values

from pitbird.db.database import AnyRow, Tx, in_batches
from pitbird.projects.tables import resources
from pitbird.runs.history.tables import history_purges, transitions
from pitbird.runs.history.uptime import DOWN, Stretch, Totals

_other = transitions.alias("other")
_its_own = _other.c.monitor == resources.c.key
_visible_from = func.coalesce(history_purges.c.before, 0)
_with_purges = resources.outerjoin(history_purges)

_LAST = (
    select(transitions)
    .join_from(resources, transitions)
    .where(resources.c.key.in_(bindparam("monitors", expanding=True)))
    .where(transitions.c.at == select(func.max(_other.c.at)).where(_its_own).scalar_subquery())
)
_CLOSE = transitions.update().where(*(part == bindparam(f"its_{part.name}") for part in transitions.primary_key))


def last_of(tx: Tx, monitors: Sequence[int]) -> dict[int, Stretch]:
    found = (row for batch in in_batches(monitors) for row in tx.execute(_LAST, {"monitors": batch}))
    return {row.monitor: _stretch(row) for row in found if row.until is None}


def append(tx: Tx, added: Sequence[tuple[int, Stretch | None, Stretch]]) -> None:
    """Each item is a monitor, its last stretch and the one that follows."""
    tx.execute_many(transitions.insert(), [_row(monitor, new) for monitor, _, new in added])
    ended = [
        {"its_monitor": monitor, "its_at": last.at, "its_number": last.number, "until": new.at}
        for monitor, last, new in added
        if last
    ]
    tx.execute_many(_CLOSE, ended)


def at_edges(tx: Tx, monitors: Sequence[int], edges: Sequence[int]) -> dict[int, list[Stretch]]:
    """Each monitor's first stretch, and its last one before each edge: a seek for each, and never a scan."""
    moments = values(column("at", BigInteger), name="edges").data([(edge,) for edge in edges]).cte("edges")
    found: dict[int, list[Stretch]] = defaultdict(list)
    for batch in in_batches(monitors):
        first = _seek(func.min(_other.c.at), batch)
        before_edges = _seek(func.max(_other.c.at), batch, _other.c.at < moments.c.at).join(moments, true())
        needed = union(first, before_edges).subquery()
        same = (transitions.c.monitor == needed.c.key) & (transitions.c.at == needed.c.at)
        for row in tx.all(select(transitions).join_from(needed, transitions, same)):
            found[row.monitor].append(_stretch(row))
    return {monitor: sorted(stretches) for monitor, stretches in found.items()}


def down_between(tx: Tx, monitor: int, start: int, end: int, below: tuple[int, int] | None, most: int) -> list[Stretch]:
    """Newest first. `below` is the `at` and `number` of the last stretch of the page before."""
    visible_from = tx.scalar(select(history_purges.c.before).where(history_purges.c.monitor == monitor)) or 0
    mine = transitions.c.monitor == monitor
    in_force = tx.scalar(select(func.max(transitions.c.at)).where(mine, transitions.c.at < start)) or 0
    latest = min(end - 1, below[0]) if below else end - 1
    query = select(transitions).where(mine, transitions.c.at.between(max(visible_from, in_force), latest))
    if below:
        query = query.where(transitions.c.number < below[1])
    newest_first = query.order_by(transitions.c.at.desc(), transitions.c.number.desc())
    return [_stretch(row) for row in tx.all(newest_first.where(transitions.c.status == DOWN).limit(most))]


def _seek(moment: ColumnElement[int], monitors: Sequence[int], *conditions: ColumnElement[bool]) -> Any:
    found = select(moment).where(_its_own, _other.c.at >= _visible_from, *conditions).correlate_except(_other)
    query = select(resources.c.key, found.scalar_subquery().label("at")).select_from(_with_purges)
    return query.where(resources.c.key.in_(monitors))


def _stretch(row: AnyRow) -> Stretch:
    return Stretch._make((*row[1:7], Totals._make(row[7:])))


def _row(monitor: int, stretch: Stretch) -> dict[str, Any]:
    return dict(zip(transitions.c.keys(), (monitor, *stretch[:-1], *stretch.before), strict=True))
