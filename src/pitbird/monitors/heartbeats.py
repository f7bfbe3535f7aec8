"""Heartbeats: their pings, and the loop that finds the late ones."""

import secrets
from collections.abc import Iterable, Sequence
from math import inf
from time import monotonic
from typing import Literal, NamedTuple

from sqlalchemy import bindparam, select

from pitbird.accounts.credentials import hashed
from pitbird.accounts.scope import Scope
from pitbird.db.database import Tx
from pitbird.db.views import iso_time
from pitbird.errors import NotFoundError
from pitbird.installation.parts import Installation
from pitbird.monitors import store
from pitbird.monitors.deadlines import Wait, after_absence, awaiting, pinged, started
from pitbird.monitors.recording import record
from pitbird.monitors.results import Observation
from pitbird.monitors.state import State
from pitbird.monitors.tables import heartbeats, monitor_states, ping_purpose, presence
from pitbird.projects.changes import CHANGED
from pitbird.projects.tables import resources
from pitbird.reasons import Reason
from pitbird.runs.checking import storable
from pitbird.runs.reachability import reachability_of

Signal = Literal["success", "start", "fail"]

_LOOK_EVERY_S, _WITHOUT_HEARTBEATS_S, _ABSENT_AFTER_S, _LAGGING_AFTER_S = 1.0, 5.0, 5.0, 15
_MOST_IN_A_WRITE = 2000
_WITH_STATE = (
    select(heartbeats)
    .join(monitor_states, monitor_states.c.monitor == heartbeats.c.monitor)
    .where(monitor_states.c.type == "heartbeat")
)
_WATCHED = _WITH_STATE.where(~monitor_states.c.paused)


class Report(NamedTuple):
    """Of a job that has ended."""

    has_failed: bool
    words: str = ""
    duration: float | None = None


def new_token(tx: Tx, monitor: int) -> tuple[str, str]:
    """Its hash, to find it by, and its sealed form, to show it."""
    token = secrets.token_hex(16)
    return hashed(token), tx.vault.seal(token.encode(), ping_purpose(monitor))


def token_of(tx: Tx, wait: Wait) -> str:
    return tx.vault.unseal(wait.sealed_token, ping_purpose(wait.monitor)).decode()


def load(tx: Tx, scope: Scope, keys: Iterable[int]) -> dict[int, Wait]:
    return {row[0]: Wait(*row) for row in tx.among(scope.select(heartbeats), heartbeats.c.monitor, keys)}


def save(tx: Tx, waits: Iterable[Wait]) -> None:
    rows = [{"key": wait.monitor} | dict(zip(Wait._fields[2:], wait[2:], strict=True)) for wait in waits]
    tx.execute_many(heartbeats.update().where(heartbeats.c.monitor == bindparam("key")), rows)


def find(tx: Tx, token: str) -> Wait:
    query = _WITH_STATE.join(resources, resources.c.key == heartbeats.c.monitor)
    query = query.where(resources.c.archived_at.is_(None))
    if not (row := tx.first(query.where(heartbeats.c.token_hash == hashed(token)))):
        raise NotFoundError("heartbeat", "at this URL")
    return Wait(*row)


def ping(tx: Tx, token: str, signal: Signal) -> None:
    wait = find(tx, token)
    if signal != "start":
        hear(tx, [(wait, Report(has_failed=signal == "fail"))])
    elif not store.load(tx, [wait.monitor])[wait.monitor].paused:
        wait = started(wait, tx.now)
        save(tx, [wait])
        store.ask_for_looks(tx, {wait.monitor: wait.deadline})


def hear(tx: Tx, reports: Sequence[tuple[Wait, Report]]) -> None:
    states, waits, observations = store.load(tx, (wait.monitor for wait, _ in reports)), [], []
    for wait, report in reports:
        if (state := states[wait.monitor]).paused:
            continue
        duration = report.duration or (max(0.0, tx.now - wait.started_at) if wait.started_at else 0.0)
        reason, what = (Reason.JOB_FAILED, "the job reported a failure") if report.has_failed else (Reason.OK, "pinged")
        message = storable(f"{what}: {report.words}") if report.words else what
        waits.append(pinged(wait, state, tx.now))
        observations.append(_seen(state, waits[-1], tx.now, reason, message)._replace(duration=duration))
    if waits:
        save(tx, waits)
        record(tx, observations)


def begin_listening(tx: Tx) -> None:
    if tx.scalar(select(presence.c.at)) is None:
        tx.execute(presence.insert().values(key=1, at=tx.now))


def is_any_overdue(tx: Tx) -> bool:
    return tx.first(_WATCHED.where(monitor_states.c.look_at <= tx.now, ~monitor_states.c.is_down).limit(1)) is not None


def look(tx: Tx, *, was_away: bool, is_offline: bool = False, planned_at: float = inf) -> bool:
    """Whether there are any heartbeats to listen for. `planned_at` is by the monotonic clock.

    What held this look up may still hold up pings that came in time, so the deadlines since then are the next one's.
    """
    if not tx.first(_WATCHED.limit(1)):
        tx.execute(presence.delete().where(presence.c.key == 1))
        return False
    left_at = tx.scalar(select(presence.c.at))
    if was_away or not 0 <= tx.now - left_at <= _ABSENT_AFTER_S:
        _excuse(tx, left_at)
    tx.execute(presence.update().values(at=tx.now))
    as_of = tx.now - max(0.0, monotonic() - planned_at)
    due = _WATCHED.where(monitor_states.c.look_at <= as_of).limit(_MOST_IN_A_WRITE)
    if waits := [Wait(*row) for row in tx.all(due)]:
        _judge(tx, waits, is_offline)
    return True


def _excuse(tx: Tx, left_at: float) -> None:
    waits = [Wait(*row) for row in tx.all(_WATCHED)]
    states = store.load(tx, (wait.monitor for wait in waits))
    moved = [new for wait in waits if (new := after_absence(wait, states[wait.monitor], left_at, tx.now)) != wait]
    save(tx, moved)
    store.ask_for_looks(tx, {wait.monitor: wait.deadline for wait in moved})


def _judge(tx: Tx, waits: Sequence[Wait], is_offline: bool) -> None:
    states, observations, missed = store.load(tx, (wait.monitor for wait in waits)), [], []
    for wait in waits:
        state = states[wait.monitor]
        found = _finding(state, wait, tx.now, is_offline)
        if tx.now >= wait.deadline:
            wait = awaiting(wait, state, tx.now)
        missed.append(wait)
        if found:
            observations.append(_seen(state, wait, tx.now, *found))
    save(tx, missed)
    tx.execute_many(store.UPDATE_ONE, [{"key": wait.monitor, "look_at": wait.deadline} for wait in missed])
    record(tx, observations)


def _finding(state: State, wait: Wait, now: float, is_offline: bool) -> tuple[Reason, str] | None:
    if now >= wait.deadline and is_offline and not state.is_down:
        return Reason.OFFLINE, "pitbird's own network was down when the ping was due"
    if now >= wait.deadline and wait.started_at:
        return Reason.MISSED, f"the job started at {iso_time(wait.started_at)}, and has not reported its end"
    if now >= wait.deadline:
        last = f"the last was at {iso_time(wait.pinged_at)}" if wait.pinged_at else "there has never been one"
        return Reason.MISSED, f"no ping came in time; {last}"
    if wait.excused:
        return Reason.LATE, f"pitbird was away when the ping was due, and waits until {iso_time(wait.deadline)}"
    if state.last_reason and state.has_just_failed and state.is_down:
        # Its alert was held back, by a maintenance window or a dependency.
        return state.last_reason, state.message or ""
    return None


def _seen(state: State, wait: Wait, now: float, reason: Reason, message: str) -> Observation:
    return Observation(state.monitor, state.revision, now, reason, message, deadline=wait.deadline)


async def keep_listening(installation: Installation) -> None:
    """It starts again after any failed write, and so knows that pings may have failed too."""
    db, targets, was_away = installation.db, installation.settings.reference_targets, True
    with installation.bus.listen(CHANGED) as bell, reachability_of(targets) as reachability:
        planned_at = monotonic()
        while True:
            is_offline = bool(targets) and await db.read(is_any_overdue) and await reachability.is_offline()
            has_any = await db.write(look, was_away=was_away, is_offline=is_offline, planned_at=planned_at)
            was_away, pause = False, _LOOK_EVERY_S if has_any else _WITHOUT_HEARTBEATS_S
            installation.vitals.beat("heartbeats", next_within=_LAGGING_AFTER_S)
            planned_at = monotonic() + pause
            await bell.wait(pause)
            planned_at = min(planned_at, monotonic())
