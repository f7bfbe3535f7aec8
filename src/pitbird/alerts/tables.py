from sqlalchemy import JSON, Boolean, Column, ForeignKey, Index, Integer, Table, Text, UniqueConstraint, text, true

from pitbird.db.tables import Key, Time, metadata, project_column

_UNRESOLVED = text("resolved_at IS NULL")

alerts = Table(
    "alerts",
    metadata,
    Column("key", Key, primary_key=True),
    Column("id", Text, nullable=False, unique=True),
    project_column(),
    Column("subject_kind", Text, nullable=False),
    Column("subject_id", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("policy", JSON, nullable=False),
    Column("cause", Text, nullable=False),
    Column("state", Text, nullable=False),
    Column("severity", Text, nullable=False),
    Column("level", Integer, nullable=False),
    Column("status", Text, nullable=False),
    Column("message", Text, nullable=False),
    Column("started_at", Time, nullable=False),
    Column("unanswered_since", Time, nullable=False),
    Column("told_at", Time, nullable=False),
    Column("heard", JSON, nullable=False),
    Column("escalated", Boolean, nullable=False),
    Column("hushed_until", Time),
    Column("due_at", Time),
    Column("acknowledged_at", Time),
    Column("acknowledged_by", Text),
    Column("resolved_at", Time),
    Column("resolved_by", Text),
    Column("comment", Text),
    # It took a turn that incidents have yet to follow. Unlike a cursor, this cannot skip a row or pass one twice.
    Column("is_news", Boolean, nullable=False, server_default=true()),
    Index(None, "is_news", "key"),
    Index(
        "uq_alerts_unresolved",
        *("project_id", "subject_kind", "subject_id", "cause"),
        unique=True,
        sqlite_where=_UNRESOLVED,
        # The first revision has `postgresql_where` too. Here it would load that dialect, 4 MB, into every server.
    ),
    Index(None, "project_id", "subject_kind", "subject_id", "resolved_at"),
    *(Index(None, "project_id", by, "key") for by in ("state", "cause", "severity")),
    Index(None, "project_id", "key"),
    Index(None, "due_at"),
    Index(None, "resolved_at"),
)

# The `once` keys that have been alerted.
alerted_once = Table(
    "alerted_once",
    metadata,
    project_column(primary_key=True),
    Column("subject_kind", Text, primary_key=True),
    Column("subject_id", Text, primary_key=True),
    Column("cause", Text, primary_key=True),
    Column("once", Text, primary_key=True),
    Column("at", Time, nullable=False, index=True),
)

# One for each channel that exists. Whoever holds its lease sends its deliveries, which keeps them in order.
queues = Table(
    "delivery_queues",
    metadata,
    project_column(primary_key=True),
    Column("channel", Text, primary_key=True),
    Column("type", Text, nullable=False),
    Column("due_at", Time, index=True),  # Null while nothing waits.
    Column("lease", Text),
    Column("leased_until", Time, nullable=False, default=0),
    Column("revision", Key, nullable=False, default=0),  # The project's, at the last attempt.
    Column("failing_since", Time),
    Column("overtaker", Key),  # The delivery to try next, ahead of those that the channel refuses.
    Column("last_outcome", Text),
    Column("last_error", Text),
    Column("last_at", Time),
    Column("tests", Integer, nullable=False, default=0),
    Column("tests_since", Time, nullable=False, default=0),
    Index(None, "type", "project_id", "due_at", "failing_since"),
)

deliveries = Table(
    "deliveries",
    metadata,
    Column("key", Key, primary_key=True),
    project_column(),
    Column("channel", Text, nullable=False),
    Column("id", Text, nullable=False),
    Column("event", Text, nullable=False),
    Column("title", Text, nullable=False),
    Column("state", Text, nullable=False),
    Column("attempts", Integer, nullable=False, default=0),
    Column("error", Text),
    Column("created_at", Time, nullable=False),
    Column("refused_since", Time),
    Column("finished_at", Time, index=True),
    Column("content", JSON(none_as_null=True)),  # Dropped once it is finished.
    UniqueConstraint("project_id", "channel", "id"),
    Index(None, "project_id", "channel", "state", "key"),
    *(Index(None, "project_id", by, "key") for by in ("channel", "state")),
    Index(None, "project_id", "key"),
    sqlite_autoincrement=True,
)

attempts = Table(
    "delivery_attempts",
    metadata,
    Column("delivery", Key, ForeignKey("deliveries.key", ondelete="CASCADE"), primary_key=True),
    Column("number", Integer, primary_key=True, autoincrement=False),
    project_column(),
    Column("at", Time, nullable=False),
    Column("outcome", Text, nullable=False),
    Column("error", Text),
)

# What one channel is to hear of one alert. It has no delivery until it is gathered into one.
notices = Table(
    "notices",
    metadata,
    Column("key", Key, primary_key=True),
    project_column(),
    Column("channel", Text, nullable=False),
    Column("alert", Text, ForeignKey("alerts.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("event", Text, nullable=False),
    Column("at", Time, nullable=False),
    Column("item", JSON, nullable=False),
    Column("delivery", Key, ForeignKey("deliveries.key", ondelete="CASCADE")),
    Index(None, "delivery", "project_id", "channel", "at"),
)
