"""These rows name no project: they are reached only by the key of a monitor that a Scope has found."""

from typing import Any

from sqlalchemy import BigInteger, Column, ForeignKey, Index, Integer, LargeBinary, Table, Text

from pitbird.db.tables import Key, Time, metadata
from pitbird.runs.history.uptime import Totals


def _monitor() -> Column[Any]:
    return Column("monitor", Key, ForeignKey("resources.key"), primary_key=True, autoincrement=False)


# Times here are whole milliseconds, so that sums are exact. The columns after `monitor` are a `Stretch`.
transitions = Table(
    "transitions",
    metadata,
    _monitor(),
    Column("at", BigInteger, primary_key=True),
    Column("number", BigInteger, primary_key=True),
    Column("until", BigInteger),
    Column("status", Text, nullable=False),
    Column("reason", Text),
    Column("message", Text, nullable=False),
    *(Column(name, BigInteger, nullable=False) for name in Totals._fields),
    Index(None, "until"),
    sqlite_with_rowid=False,
)

# A monitor's transitions from before `before` are hidden, and are being deleted.
history_purges = Table("history_purges", metadata, _monitor(), Column("before", BigInteger, nullable=False))

# A sample is in exactly one of the next three tables, and moves on in one transaction. First a row for each flush,
sample_inbox = Table(
    "sample_inbox",
    metadata,
    Column("key", Key, primary_key=True),
    Column("samples", LargeBinary, nullable=False),
    Column("failures", LargeBinary, nullable=False),
)

# then rows for a few neighbouring monitors, until there are enough samples to be worth a write for each monitor,
sample_shards = Table(
    "sample_shards",
    metadata,
    Column("key", Key, primary_key=True),
    Column("shard", BigInteger, nullable=False),
    Column("due", Time, nullable=False),
    Column("samples", LargeBinary, nullable=False),
    Column("failures", LargeBinary, nullable=False),
    Index(None, "shard"),
    Index(None, "due"),
)

# and then rows for one monitor. From here on it is also counted in `rollups` and `failure_evidence`.
sample_windows = Table(
    "sample_windows",
    metadata,
    _monitor(),
    Column("last_number", BigInteger, primary_key=True),
    Column("last_at", Time, nullable=False),
    Column("samples", LargeBinary, nullable=False),
    Index(None, "last_at"),
)

rollups = Table(
    "rollups",
    metadata,
    _monitor(),
    Column("span", Integer, primary_key=True),
    Column("start", BigInteger, primary_key=True),
    Column("data", LargeBinary, nullable=False),
    Index(None, "span", "start"),
    sqlite_with_rowid=False,
)

failure_evidence = Table(
    "failure_evidence",
    metadata,
    _monitor(),
    Column("oldest", Time, nullable=False),
    Column("data", LargeBinary, nullable=False),
    Index(None, "oldest"),
)
