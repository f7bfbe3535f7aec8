from sqlalchemy import JSON, Column, ForeignKey, Index, Table, Text, UniqueConstraint

from pitbird.db.tables import Key, Time, metadata, project_column

organisations = Table(
    "organisations",
    metadata,
    Column("id", Text, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    Column("created_at", Time, nullable=False),
)

projects = Table(
    "projects",
    metadata,
    Column("id", Text, primary_key=True),
    Column("organisation_id", Text, ForeignKey("organisations.id"), nullable=False),
    Column("name", Text, nullable=False),
    Column("created_at", Time, nullable=False),
    # Counted up under the row's lock, so their order is that of the commits.
    Column("revision", Key, nullable=False, default=0),
    Column("last_event", Key, nullable=False, default=0),
    UniqueConstraint("organisation_id", "name"),
)

tokens = Table(
    "tokens",
    metadata,
    Column("id", Text, primary_key=True),
    project_column(),
    Column("name", Text, nullable=False),
    Column("role", Text, nullable=False),
    Column("hash", Text, nullable=False, unique=True),
    Column("created_at", Time, nullable=False),
    Column("expires_at", Time),
    Column("revoked_at", Time),
)

audit_log = Table(
    "audit_log",
    metadata,
    Column("key", Key, primary_key=True),
    project_column(),
    Column("at", Time, nullable=False),
    Column("actor_kind", Text, nullable=False),
    Column("actor_id", Text, nullable=False),
    Column("actor_name", Text, nullable=False),
    Column("action", Text, nullable=False),
    Column("target", Text, nullable=False),
    Column("detail", JSON, nullable=False),
    Index(None, "project_id", "key"),
)
