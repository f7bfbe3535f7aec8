"""Measures a cluster from outside: through /proc, HTTP and PostgreSQL."""

import random
import time
from collections import Counter, defaultdict
from dataclasses import dataclass, field

import httpx
import psycopg

from bench.fleet.agents import FAILING, HEALTHY
from bench.process import children, cpu_seconds, megabytes, of_each, own_megabytes
from bench.repeating import repeating
from pitbird.monitors.timetable import next_slot, phase_of
from pitbird.runs.history.blocks import Block, Pile, readings_in, unpack_readings
from tests.support.cluster import Cluster
from tests.support.server import Api

HEALTH, PAGE, LIST = "/healthz?cluster=true", "/", "/api/monitors?status=down"
POSTGRES, NATS = "PostgreSQL", "NATS"

_ASKED_EVERY_S = {HEALTH: 2, PAGE: 15, LIST: 15}
_LOCK_EVERY_S, _DELAYS_EVERY_S, _TIMED = 0.05, 5, 5000
_EARLY_S = 0.3
"""How far a process's idea of the server's time may be behind."""

# Each process also holds a shared one, for as long as it runs.
_IS_LOCKED = "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND mode = 'ExclusiveLock' AND granted"
_SIZES = "SELECT pg_database_size(current_database()), pg_current_wal_lsn() - '0/0'"
_MONITORS = "SELECT key, project_id, id FROM resources WHERE kind = 'monitor' AND id LIKE %s"
# A healthy monitor's row is written only for a result.
_COMMITTED = """SELECT monitor, checked_at, extract(epoch FROM pg_xact_commit_timestamp(xmin))::float
    FROM {} WHERE monitor = ANY(%s) AND checked_at IS NOT NULL"""
_UNKNOWN = """SELECT id FROM resources WHERE key IN (
    SELECT monitor FROM monitor_states WHERE fresh_until < extract(epoch FROM now()) UNION
    SELECT monitor FROM transitions WHERE status IN ('no_data', 'unknown') AND (until IS NULL OR until > %s * 1000))"""
_ALERTS = """SELECT count(*), count(resolved_at),
    count(*) FILTER (WHERE subject_id LIKE %s OR subject_kind != 'monitor'),
    count(*) FILTER (WHERE subject_id LIKE %s AND resolved_at IS NULL),
    (SELECT count(*) FROM sre_incidents) FROM alerts"""
_OVERDUE = "SELECT greatest(0, extract(epoch FROM now())::float - min(due)) FROM sample_shards"


@dataclass
class Window:
    """Shares are of one core, or of the time. Results are those of healthy monitors."""

    seconds: float
    began: float = field(default_factory=time.time)
    cores: dict[str, float] = field(default_factory=dict)
    megabytes: dict[str, float] = field(default_factory=dict)
    locked: list[int] = field(default_factory=list)
    delays: dict[tuple[int, float], float] = field(default_factory=dict)
    answers: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    refusals: Counter[str] = field(default_factory=Counter)
    grown_by: int = 0
    logged: int = 0
    due: int = 0
    stored: int = 0
    gaps: list[float] = field(default_factory=list)
    """When each missing result was due, in seconds from the start."""
    unknown: list[str] = field(default_factory=list)
    roll_ups_overdue_s: float = 0
    alerts: int = 0
    resolved: int = 0
    false_alerts: int = 0
    missing_alerts: int = 0
    incidents: int = 0

    @property
    def lock_share(self) -> float:
        return sum(self.locked) / len(self.locked)

    def holds(self, at: float) -> bool:
        return self.began <= at < self.began + self.seconds


class Meter:
    def __init__(self, cluster: Cluster, api: Api, sql: psycopg.Connection, every: int, locations: int) -> None:
        """`locations` is how many check each monitor."""
        self._cluster, self._api, self._sql, self._every, self._locations = cluster, api, sql, every, locations
        self._phases = {key: phase_of(*names) for key, *names in sql.execute(_MONITORS, [f"{HEALTHY}%"])}
        self._timed = random.sample(list(self._phases), min(_TIMED, len(self._phases)))

    def watch(self, seconds: float, patience_s: float, others: dict[str, int]) -> Window:
        """What was due within `seconds` has `patience_s` more to be stored. `others` are process ids."""
        pids = {server.role: server.process.pid for server in self._cluster.servers}
        pids |= {NATS: self._cluster.nats.process.pid} | others
        window, cpu, sizes = Window(seconds), self._cpu(pids), self._one(_SIZES)
        with repeating(_DELAYS_EVERY_S, lambda: self._time_results(window)):
            with (
                repeating(_LOCK_EVERY_S, lambda: window.locked.extend(self._one(_IS_LOCKED))),
                repeating(_ASKED_EVERY_S[HEALTH], lambda: self._ask(window, HEALTH)),
                repeating(_ASKED_EVERY_S[PAGE], lambda: self._ask(window, PAGE)),
                repeating(_ASKED_EVERY_S[LIST], lambda: self._ask(window, LIST)),
            ):
                time.sleep(seconds)
                spent, took = self._cpu(pids), time.time() - window.began
                window.grown_by, window.logged = (int(a - b) for a, b in zip(self._one(_SIZES), sizes, strict=True))
            time.sleep(max(0, window.began + seconds + patience_s - time.time()))
        window.cores = {name: (spent[name] - cpu[name]) / took for name in cpu}
        window.megabytes = {name: megabytes([pid]) for name, pid in pids.items()}
        window.megabytes[POSTGRES] = sum(of_each(own_megabytes, self._postgres()))
        self._count(window)
        return window

    def _one(self, query: str, *values: object) -> tuple:
        return self._sql.execute(query, values or None).fetchone()

    def _postgres(self) -> list[int]:
        """Without the session that measures."""
        pid = self._cluster.postgres.process.pid
        return [pid, *(child for child in children(pid) if child != self._sql.info.backend_pid)]

    def _cpu(self, pids: dict[str, int]) -> dict[str, float]:
        of_postgres = sum(of_each(lambda pid: cpu_seconds([pid]), self._postgres()))
        return {name: cpu_seconds([pid]) for name, pid in pids.items()} | {POSTGRES: of_postgres}

    def _due_at(self, monitor: int, at: float) -> float:
        return next_slot(self._every, self._phases[monitor], at + _EARLY_S) - self._every

    def _time_results(self, window: Window) -> None:
        query = _COMMITTED.format("placements" if self._locations > 1 else "monitor_states")
        for monitor, at, committed_at in self._sql.execute(query, [self._timed]).fetchall():
            if window.holds(due_at := self._due_at(monitor, at)):
                window.delays.setdefault((monitor, at), committed_at - due_at)

    def _ask(self, window: Window, path: str) -> None:
        began = time.monotonic()
        try:
            if not (answer := self._api.get(path)).is_success:
                window.refusals[f"{path} answered {answer.status_code}: {answer.text[:150]}"] += 1
        except httpx.TransportError as error:
            window.refusals[f"{path} ended in {type(error).__name__}"] += 1
        window.answers[path].append(time.monotonic() - began)

    def _count(self, window: Window) -> None:
        with self._sql.transaction():
            self._sql.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
            window.unknown = [name for (name,) in self._sql.execute(_UNKNOWN, [window.began])]
            (window.roll_ups_overdue_s,) = self._one(_OVERDUE)
            counts = self._one(_ALERTS, f"{HEALTHY}%", f"{FAILING}%")
            window.alerts, window.resolved, window.false_alerts, firing, window.incidents = counts
            window.missing_alerts = self._sql.execute(_MONITORS, [f"{FAILING}%"]).rowcount - firing
            history = self._history()
        for monitor, phase in self._phases.items():
            times = [at for at, *_ in unpack_readings(history[monitor])]
            due_at = next_slot(self._every, phase, window.began)
            while window.holds(due_at):
                stored = min(self._locations, sum(abs(self._due_at(monitor, at) - due_at) < 0.1 for at in times))
                window.due += self._locations
                window.stored += stored
                window.gaps += (self._locations - stored) * [due_at - window.began]
                due_at += self._every

    def _history(self) -> dict[int, list[bytes]]:
        """Every sample, wherever compaction has it."""
        blocks = "SELECT samples, failures FROM sample_inbox UNION ALL SELECT samples, failures FROM sample_shards"
        readings = Pile(map(Block._make, self._sql.execute(blocks, binary=True))).readings
        for monitor, samples in self._sql.execute("SELECT monitor, samples FROM sample_windows", binary=True):
            readings[monitor].append(readings_in(samples))
        return readings
