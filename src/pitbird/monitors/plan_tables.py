from sqlalchemy import JSON, Column, ForeignKey, Table, Text

from pitbird.db.tables import Key, Time, metadata, project_column

baselines = Table(
    "baselines",
    metadata,
    Column("monitor", Key, ForeignKey("resources.key", ondelete="CASCADE"), primary_key=True),
    Column("version", Key, primary_key=True, autoincrement=False),
    project_column(),
    # Null for one that was imported.
    Column("run_id", Text),
    Column("trace", JSON, nullable=False),
    Column("promoted_at", Time, nullable=False),
    Column("promoted_by", Text, nullable=False),
)
