"""The schema. Every value that says anything about a person is sealed or a keyed hash."""

import sqlalchemy as sa

# Names are prefixed because a PostgreSQL database may be shared with the host application.
VERSION_TABLE = "zhiji_format"

metadata = sa.MetaData()

store = sa.Table(
    "zhiji_store",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("master_key_id", sa.String(16), nullable=False),
    sa.Column("wrapped_key", sa.LargeBinary, nullable=False),
    # Not zero while something erased may still lie in the files, so that a crash cannot skip the clean-up.
    sa.Column("unscrubbed", sa.Integer, nullable=False),
)

people = sa.Table(
    "zhiji_people",
    metadata,
    sa.Column("id", sa.LargeBinary, primary_key=True),
    sa.Column("master_key_id", sa.String(16), nullable=False),
    sa.Column("wrapped_key", sa.LargeBinary, nullable=False),
    sa.Column("sealed_name", sa.LargeBinary, nullable=False),
    sa.Column("version", sa.BigInteger, nullable=False),
    sa.Column("due", sa.Double, index=True),
)

records = sa.Table(
    "zhiji_records",
    metadata,
    sa.Column("shard", sa.LargeBinary, primary_key=True),
    sa.Column("slot", sa.LargeBinary, primary_key=True),
    sa.Column("version", sa.BigInteger, nullable=False),
    sa.Column("sealed", sa.LargeBinary, nullable=False),
    sa.Index("ix_zhiji_records_changes", "shard", "version"),
)

# The shards of erased people, until their rows are gone.
erased = sa.Table("zhiji_erased", metadata, sa.Column("shard", sa.LargeBinary, primary_key=True))
