from sqlalchemy import Column, ForeignKey, Index, Integer, LargeBinary, Table, Text

from pitbird.db.tables import Key, Time, metadata, project_column

documents = Table(
    "documents",
    metadata,
    Column("key", Key, primary_key=True),
    Column("id", Text, nullable=False, unique=True),
    project_column(),
    Column("requirement", Key, ForeignKey("resources.key"), nullable=False),
    Column("name", Text, nullable=False),
    Column("size", Integer, nullable=False),
    Column("sha256", Text, nullable=False),
    Column("created_at", Time, nullable=False),
    Column("created_by", Text, nullable=False),
    # Last, so that SQLite reads the other columns without it.
    Column("content", LargeBinary, nullable=False),
    Index(None, "project_id", "requirement"),
    sqlite_autoincrement=True,
)
