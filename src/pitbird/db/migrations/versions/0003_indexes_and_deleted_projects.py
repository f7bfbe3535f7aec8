"""Indexes and deleted projects"""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    with op.batch_alter_table("alerts", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("ix_alerts_project_id_cause_key"), ["project_id", "cause", "key"], unique=False
        )
        batch_op.create_index(
            batch_op.f("ix_alerts_project_id_severity_key"), ["project_id", "severity", "key"], unique=False
        )

    with op.batch_alter_table("deliveries", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("ix_deliveries_project_id_channel_key"), ["project_id", "channel", "key"], unique=False
        )
        batch_op.create_index(
            batch_op.f("ix_deliveries_project_id_state_key"), ["project_id", "state", "key"], unique=False
        )

    with op.batch_alter_table("delivery_queues", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("ix_delivery_queues_type_project_id_due_at_failing_since"),
            ["type", "project_id", "due_at", "failing_since"],
            unique=False,
        )

    with op.batch_alter_table("projects", schema=None) as batch_op:
        batch_op.add_column(sa.Column("deleted_at", sa.Double(), nullable=True))
