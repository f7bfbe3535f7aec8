from sqlalchemy import JSON, Boolean, Column, ForeignKey, Index, Integer, Table, Text, UniqueConstraint

from pitbird.db.tables import Key, Time, metadata, project_column

organisations = Table(
    "organisations",
    metadata,
    Column("id", Text, primary_key=True),
    Column("name", Text, nullable=False),
    Column("folded_name", Text, nullable=False, unique=True),
    Column("created_at", Time, nullable=False),
)

projects = Table(
    "projects",
    metadata,
    Column("id", Text, primary_key=True),
    Column("organisation_id", Text, ForeignKey("organisations.id"), nullable=False),
    Column("name", Text, nullable=False),
    Column("folded_name", Text, nullable=False),
    Column("is_first", Boolean, nullable=False),
    Column("created_at", Time, nullable=False),
    # Counted up under the row's lock, so their order is that of the commits.
    Column("revision", Key, nullable=False, default=0),
    Column("last_event", Key, nullable=False, default=0),
    # Its row stays, for the audit log and until its history has been pruned.
    Column("deleted_at", Time),
    UniqueConstraint("organisation_id", "folded_name"),
)

users = Table(
    "users",
    metadata,
    Column("id", Text, primary_key=True),
    Column("email", Text, nullable=False, unique=True),
    Column("name", Text, nullable=False),
    Column("password_hash", Text),
    # Whether the operator or the OIDC provider stands for the email. An inviter can claim any.
    Column("is_vouched_for", Boolean, nullable=False),
    Column("created_at", Time, nullable=False),
)


def _user_column(*, primary_key: bool = False) -> Column[str]:
    return Column("user_id", Text, ForeignKey("users.id", ondelete="CASCADE"), nullable=False, primary_key=primary_key)


members = Table(
    "members",
    metadata,
    Column("organisation_id", Text, ForeignKey("organisations.id"), primary_key=True),
    _user_column(primary_key=True),
    Column("role", Text, nullable=False),
    Column("joined_at", Time, nullable=False),
    Index(None, "user_id"),
)

project_roles = Table(
    "project_roles",
    metadata,
    project_column(primary_key=True),
    _user_column(primary_key=True),
    Column("role", Text, nullable=False),
)

identities = Table(
    "identities",
    metadata,
    Column("issuer", Text, primary_key=True),
    Column("subject", Text, primary_key=True),
    _user_column(),
    UniqueConstraint("user_id", "issuer"),
)

invitations = Table(
    "invitations",
    metadata,
    Column("id", Text, primary_key=True),
    Column("organisation_id", Text, ForeignKey("organisations.id"), nullable=False),
    Column("email", Text, nullable=False),
    Column("role", Text, nullable=False),
    Column("hash", Text, nullable=False, unique=True),
    # Null for the operator.
    Column("invited_by", Text, ForeignKey("users.id", ondelete="CASCADE")),
    Column("created_at", Time, nullable=False),
    Column("expires_at", Time, nullable=False),
    UniqueConstraint("email", "organisation_id"),
)

setup_links = Table("setup_links", metadata, Column("hash", Text, primary_key=True))

sessions = Table(
    "sessions",
    metadata,
    Column("hash", Text, primary_key=True),
    _user_column(),
    Column("chosen_project", Text, ForeignKey("projects.id")),
    Column("expires_at", Time, nullable=False),
    Index(None, "user_id"),
)

sign_in_attempts = Table(
    "sign_in_attempts",
    metadata,
    Column("counter", Text, primary_key=True),
    Column("account", Text, index=True),
    Column("attempts", Integer, nullable=False),
    Column("expires_at", Time, nullable=False, index=True),
)

familiar_places = Table(
    "familiar_places",
    metadata,
    _user_column(primary_key=True),
    # Of an address, or of a browser's cookie.
    Column("hash", Text, primary_key=True),
    Column("expires_at", Time, nullable=False),
)

tokens = Table(
    "tokens",
    metadata,
    Column("id", Text, primary_key=True),
    project_column(),
    Column("name", Text, nullable=False),
    Column("role", Text, nullable=False),
    Column("hash", Text, nullable=False, unique=True),
    # The person who made it, if not the operator. No foreign key: it must stay theirs once they are gone.
    Column("user_id", Text),
    Column("created_at", Time, nullable=False),
    Column("expires_at", Time),
    Column("revoked_at", Time),
    Column("last_used_at", Time),
    Index(None, "project_id"),
)

audit_log = Table(
    "audit_log",
    metadata,
    Column("key", Key, primary_key=True),
    Column("organisation_id", Text, ForeignKey("organisations.id"), nullable=False),
    # Null for what concerns the whole organisation, such as a sign-in.
    Column("project_id", Text, ForeignKey("projects.id")),
    Column("at", Time, nullable=False, index=True),
    Column("actor_kind", Text, nullable=False),
    Column("actor_id", Text, nullable=False),
    Column("actor_name", Text, nullable=False),
    Column("action", Text, nullable=False),
    Column("target", Text, nullable=False),
    Column("detail", JSON, nullable=False),
    Index(None, "organisation_id", "key"),
)
