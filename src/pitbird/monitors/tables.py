from typing import Any

from sqlalchemy import Boolean, Column, Double, ForeignKey, Index, Integer, LargeBinary, Table, Text, true

from pitbird.db.sealing import sealed_column
from pitbird.db.tables import Key, Time, metadata, project_column
from pitbird.monitors import plan_tables  # noqa: F401 (so that its tables are found)


def ping_purpose(monitor: int) -> str:
    return f"ping/{monitor}"


def _last_results() -> list[Column[Any]]:
    """Of a monitor, or of one of its locations."""
    return [
        Column("reason", Text),
        Column("message", Text),
        Column("checked_at", Time),
        Column("duration", Double),
        Column("verdict", Text),
        Column("is_down", Boolean, nullable=False),
        Column("bad", Integer, nullable=False),
        Column("good", Integer, nullable=False),
        Column("poor", Integer, nullable=False),
        Column("unsure", Integer, nullable=False),
        Column("streak_since", Time),
    ]


# `state.State` explains the columns. Those of the definition are copied here, so that a result needs no other table.
monitor_states = Table(
    "monitor_states",
    metadata,
    Column("monitor", Key, ForeignKey("resources.key"), primary_key=True, autoincrement=False),
    project_column(),
    Column("revision", Key, nullable=False),
    Column("type", Text, nullable=False),
    Column("every", Double),
    Column("cron", Text),
    Column("timezone", Text, nullable=False),
    Column("timeout", Double, nullable=False),
    Column("fail_after", Integer, nullable=False),
    Column("recover_after", Integer, nullable=False),
    Column("paused", Boolean, nullable=False),
    Column("in_maintenance", Boolean, nullable=False),
    Column("status", Text, nullable=False),
    Column("since", Time, nullable=False),
    Column("fresh_until", Time, nullable=False),
    Column("look_at", Time),
    *_last_results(),
    Column("recovered_at", Time),
    Column("alerting", Text, nullable=False),
    Column("on_server", Boolean, nullable=False, server_default=true()),
    Column("location", Key),
    Column("quorum", Text),
    Column("review_at", Time),
    Column("reading", LargeBinary),
    Index(None, "project_id", "revision"),
    Index(None, "look_at"),
    Index(None, "review_at"),
)

# Where each monitor runs, paused or not, unless that is on the server alone. `votes.Placement` explains the columns.
# Location 0 is the server. A monitor with one location has its results in `monitor_states` only.
placements = Table(
    "placements",
    metadata,
    Column("monitor", Key, ForeignKey("resources.key"), primary_key=True, autoincrement=False),
    Column("location", Key, primary_key=True, autoincrement=False),
    project_column(),
    Column("name", Text, nullable=False),
    Column("revision", Key, nullable=False),
    Column("awaited_until", Time),
    Column("expiring", Boolean, nullable=False),
    Column("fresh_until", Time, nullable=False),
    *_last_results(),
    Column("reading", LargeBinary),
    Index(None, "location", "revision"),
)

# One row: when silence was last looked for, and since when agents could be heard without a break.
listening = Table(
    "listening",
    metadata,
    Column("key", Integer, primary_key=True, autoincrement=False),
    Column("at", Time, nullable=False),
    Column("since", Time, nullable=False),
)

# `deadlines.Wait` explains the columns.
heartbeats = Table(
    "heartbeats",
    metadata,
    Column("monitor", Key, ForeignKey("resources.key"), primary_key=True, autoincrement=False),
    project_column(),
    Column("token_hash", Text, nullable=False, unique=True),
    sealed_column("sealed_token", lambda row: ping_purpose(row.monitor), nullable=False),
    Column("grace", Double),
    Column("longest_run", Double),
    Column("pinged_at", Time),
    Column("started_at", Time),
    Column("due_at", Time, nullable=False),
    Column("deadline", Time, nullable=False),
    Column("excused", Boolean, nullable=False),
)

# One row: the last time at which a ping could have been stored.
presence = Table(
    "presence",
    metadata,
    Column("key", Integer, primary_key=True, autoincrement=False),
    Column("at", Time, nullable=False),
)
