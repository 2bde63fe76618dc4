"""All that toolhost knows of DBOS beyond its public interface. A test holds it to the installed version.

DBOS can delete its records, but not in our transaction, and not from tables that are old or half made.
"""

from pathlib import Path

from sqlalchemy import Connection, inspect

from toolhost.db.jobs import APPLICATION_NAME, JOBS_FILE_SUFFIX

_DBOS_TABLES = ("operation_outputs", "workflow_input", "workflow_output", "workflow_status")
# Another program may share DBOS's schema, and one that is old or half made lacks the column.
_OUR_JOBS = (
    "SELECT workflow_uuid FROM dbos.workflow_status AS job "
    f"WHERE to_jsonb(job) ->> 'application_name' = '{APPLICATION_NAME}'"
)


def forget_jobs(connection: Connection) -> None:
    """DBOS's records outlive our tables. They would resume lost work, and pass new posts off as answered."""
    if connection.dialect.name == "sqlite":
        for part in ("-wal", "-shm", ""):
            Path(f"{connection.engine.url.database}{JOBS_FILE_SUFFIX}{part}").unlink(missing_ok=True)
        return
    for table in _DBOS_TABLES:
        if inspect(connection).has_table(table, "dbos"):
            connection.exec_driver_sql(f"DELETE FROM dbos.{table} WHERE workflow_uuid IN ({_OUR_JOBS})")
