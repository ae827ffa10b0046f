"""Alembic's entry point. `zhiji.storage.schema` passes in a connection whose transaction is already open."""

from alembic import context

from zhiji.storage.tables import VERSION_TABLE

connection = context.config.attributes["connection"]
context.configure(connection=connection, version_table=VERSION_TABLE, transactional_ddl=True)
context.run_migrations()
