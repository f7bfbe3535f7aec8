"""Brings a database to this release's schema."""

from pitbird.db.database import Database
from pitbird.db.tables import metadata


def migrate(database: Database) -> None:
    database.use_write_ahead_log()
    with database.writing() as tx:
        metadata.create_all(tx.connection)
