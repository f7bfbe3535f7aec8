from typing import Any

from sqlalchemy import JSON, Boolean, Column, ForeignKey, Index, Integer, Table, Text, UniqueConstraint

from pitbird.db.sealing import sealed_column
from pitbird.db.tables import Key, Time, metadata, project_column


def contact_purpose(subscriber: str) -> str:
    return f"subscribers/{subscriber}"


def _page(**options: Any) -> Column[Any]:
    return Column("page", Key, ForeignKey("resources.key"), **options)


# A row outlives its page, so that nobody else gets an address that links and badges still lead to.
pages = Table(
    "status_pages",
    metadata,
    _page(primary_key=True, autoincrement=False),
    project_column(),
    Column("address", Text, nullable=False, unique=True),
    Column("is_public", Boolean, nullable=False),  # False once it is archived.
    Column("challenge", Text, nullable=False),
)

# Only verified ones, so that a mere claim is in nobody's way. One that its page has let go serves nothing.
domains = Table(
    "status_domains",
    metadata,
    Column("name", Text, primary_key=True),
    project_column(),
    _page(unique=True),
    Column("changed_at", Time, nullable=False),
)

incidents = Table(
    "status_incidents",
    metadata,
    Column("key", Key, primary_key=True),
    Column("id", Text, nullable=False, unique=True),
    project_column(),
    _page(nullable=False),
    Column("title", Text, nullable=False),
    Column("impact", Text, nullable=False),
    Column("components", JSON, nullable=False),
    Column("started_at", Time, nullable=False),
    Column("resolved_at", Time, index=True),
    Column("changed_at", Time, nullable=False),
    Index(None, "page", "resolved_at"),
)

updates = Table(
    "status_updates",
    metadata,
    Column("key", Key, primary_key=True),
    Column("id", Text, nullable=False, unique=True),
    project_column(),
    Column("incident", Key, ForeignKey("status_incidents.key", ondelete="CASCADE"), nullable=False, index=True),
    Column("status", Text, nullable=False),
    Column("message", Text, nullable=False),
    Column("at", Time, nullable=False),
)

subscribers = Table(
    "status_subscribers",
    metadata,
    Column("key", Key, primary_key=True),
    Column("id", Text, nullable=False, unique=True),
    project_column(),
    _page(nullable=False),
    Column("type", Text, nullable=False),
    Column("is_visitor", Boolean, nullable=False),
    Column("address_hash", Text, nullable=False),
    Column("token_hash", Text, nullable=False, unique=True),
    sealed_column("contact", lambda row: contact_purpose(row.id), nullable=False),
    Column("created_at", Time, nullable=False),
    Column("confirm_by", Time, index=True),  # Null once it is confirmed.
    UniqueConstraint("page", "address_hash"),
)

subscription_attempts = Table(
    "subscription_attempts",
    metadata,
    Column("counter", Text, primary_key=True),
    Column("attempts", Integer, nullable=False),
    Column("expires_at", Time, nullable=False, index=True),
)
