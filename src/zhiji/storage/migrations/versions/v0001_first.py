"""The store's own key, people and their sealed records."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "zhiji_store",
        sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("master_key_id", sa.String(16), nullable=False),
        sa.Column("wrapped_key", sa.LargeBinary, nullable=False),
        sa.Column("unscrubbed", sa.Integer, nullable=False),
    )
    op.create_table(
        "zhiji_people",
        sa.Column("id", sa.LargeBinary, primary_key=True),
        sa.Column("master_key_id", sa.String(16), nullable=False),
        sa.Column("wrapped_key", sa.LargeBinary, nullable=False),
        sa.Column("sealed_name", sa.LargeBinary, nullable=False),
        sa.Column("version", sa.BigInteger, nullable=False),
        sa.Column("due", sa.Double, index=True),
    )
    op.create_table(
        "zhiji_records",
        sa.Column("person", sa.LargeBinary, primary_key=True),
        sa.Column("slot", sa.LargeBinary, primary_key=True),
        sa.Column("version", sa.BigInteger, nullable=False),
        sa.Column("sealed", sa.LargeBinary, nullable=False),
    )
    op.create_index("ix_zhiji_records_changes", "zhiji_records", ["person", "version"])
