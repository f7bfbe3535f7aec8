from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    ColumnElement,
    ForeignKey,
    FromClause,
    Index,
    Table,
    Text,
    UniqueConstraint,
    false,
)

from pitbird.db.sealing import sealed_column
from pitbird.db.tables import Key, Time, metadata, project_column


def purpose_of(project: str, kind: str, resource_id: str) -> str:
    return f"resources/{project}/{kind}/{resource_id}"


resources = Table(
    "resources",
    metadata,
    Column("key", Key, primary_key=True),
    project_column(),
    Column("kind", Text, nullable=False),
    Column("id", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("definition", JSON, nullable=False),
    sealed_column("sealed", lambda row: purpose_of(row.project_id, row.kind, row.id)),
    Column("manifest", Text),
    Column("revision", Key, nullable=False),
    Column("created_at", Time, nullable=False),
    Column("updated_at", Time, nullable=False),
    Column("archived_at", Time),
    Column("muted", Boolean, nullable=False, server_default=false()),
    UniqueConstraint("project_id", "kind", "id"),
    Index(None, "project_id", "revision"),
    sqlite_autoincrement=True,
)

# What each active resource needs: its channels, tags, variables and so on.
links = Table(
    "links",
    metadata,
    Column("source", Key, ForeignKey("resources.key"), primary_key=True),
    Column("kind", Text, primary_key=True),
    Column("id", Text, primary_key=True),
    project_column(),
    Index(None, "project_id", "kind", "id"),
)


def is_linked(target: FromClause = resources) -> ColumnElement[bool]:
    """Joins a link to the resource that it names."""
    return (target.c.project_id == links.c.project_id) & (target.c.kind == links.c.kind) & (target.c.id == links.c.id)


# For each active heartbeat with `push`. `name` is Gatus's key, and empty for Uptime Kuma.
push_tokens = Table(
    "push_tokens",
    metadata,
    Column("monitor", Key, ForeignKey("resources.key"), primary_key=True, autoincrement=False),
    project_column(),
    Column("token_hash", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("since", Time, nullable=False),
    Index(None, "token_hash", "name"),
    Index(None, "project_id"),
)

events = Table(
    "events",
    metadata,
    project_column(primary_key=True),
    Column("number", Key, primary_key=True, autoincrement=False),
    Column("at", Time, nullable=False),
    Column("type", Text, nullable=False),
    Column("run", Text),
    Column("data", Text, nullable=False),
    Index(None, "at"),
    Index(None, "project_id", "run"),
)
