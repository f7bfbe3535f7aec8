"""Alembic runs this, inside the transaction of the connection that it is given."""

from alembic import context

from pitbird.db.tables import metadata

context.configure(context.config.attributes["connection"], target_metadata=metadata, render_as_batch=True)
context.run_migrations()
