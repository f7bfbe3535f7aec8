"""Drafts the migration from the latest revision to the tables as they are now. Read it before you commit it."""

import sys
import tempfile
from pathlib import Path

from alembic.command import revision

from pitbird.db.schema import REVISIONS, alembic_config
from pitbird.server.storage import open_database

with tempfile.TemporaryDirectory() as folder, open_database(Path(folder)) as database, database.writing() as tx:
    revision(alembic_config(tx.connection), sys.argv[1], autogenerate=True, rev_id=f"{len(REVISIONS) + 1:04}")
