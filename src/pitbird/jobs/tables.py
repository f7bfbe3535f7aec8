from sqlalchemy import Column, Double, ForeignKey, Index, Integer, Table, Text

from pitbird.db.tables import Key, Time, metadata, project_column

test_states = Table(
    "test_states",
    metadata,
    Column("test", Key, ForeignKey("resources.key"), primary_key=True, autoincrement=False),
    project_column(),
    # The revision in which what it checks last changed.
    Column("defined_in", Key, nullable=False),
    # Its latest result, and the `defined_in` that it had then.
    Column("run", Text),
    Column("ran_as", Key),
    Column("reason", Text),
    Column("message", Text),
    Column("at", Time),
    Column("duration", Double),
    Index(None, "project_id"),
)

# One row for each active job that has a `cron`, and is not paused.
job_schedules = Table(
    "job_schedules",
    metadata,
    Column("job", Key, ForeignKey("resources.key"), primary_key=True, autoincrement=False),
    project_column(),
    Column("cron", Text, nullable=False),
    Column("timezone", Text, nullable=False),
    Column("due_at", Time, nullable=False),
    Index(None, "due_at"),
    Index(None, "project_id", "due_at"),
)

trigger_keys = Table(
    "trigger_keys",
    metadata,
    Column("id", Text, primary_key=True),
    project_column(),
    Column("job", Key, ForeignKey("resources.key"), nullable=False),
    Column("name", Text, nullable=False),
    Column("hash", Text, nullable=False, unique=True),
    # Who made it. No foreign key: when their account ends, the key must not come to look like the operator's.
    Column("user_id", Text),
    Column("created_at", Time, nullable=False),
    Column("expires_at", Time),
    Column("revoked_at", Time),
    Column("last_used_at", Time),
    # How many runs it started in the minute of `last_used_at`.
    Column("uses", Integer, nullable=False, default=0),
    Index(None, "job"),
)
