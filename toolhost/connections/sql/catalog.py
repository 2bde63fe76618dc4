"""What toolhost itself asks of a database: its tables, and what it is."""

from pydantic import BaseModel, Field

from toolhost.connections.sql.messages import Backend


class Column(BaseModel):
    name: str
    type: str


class Table(BaseModel):
    name: str = Field(description="With its schema, where a query needs that.")
    columns: list[Column]


class Tables(BaseModel):
    tables: list[Table] = Field(description="The tables and views that the connection's user may read.")
    truncated: bool


COLUMNS: dict[Backend, str] = {
    "sqlite": r"""
        SELECT t.name AS owner, c.name, lower(c.type) AS type
        FROM sqlite_master t, pragma_table_info(t.name) c
        WHERE t.type IN ('table', 'view') AND t.name NOT LIKE 'sqlite\_%' ESCAPE '\'
        ORDER BY t.name, c.cid""",
    "postgresql": """
        SELECT t.oid::regclass::text AS owner, quote_ident(c.attname) AS name,
            format_type(c.atttypid, c.atttypmod) AS type
        FROM pg_class t JOIN pg_namespace s ON s.oid = t.relnamespace
            JOIN pg_attribute c ON c.attrelid = t.oid
        WHERE t.relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT t.relispartition
            AND s.nspname !~ '^(pg_|information_schema$)' AND c.attnum > 0 AND NOT c.attisdropped
            AND has_schema_privilege(s.oid, 'USAGE') AND has_column_privilege(t.oid, c.attnum, 'SELECT')
        ORDER BY 1, c.attnum""",
    "mysql": """
        SELECT CAST(table_name AS CHAR) AS owner, column_name AS name, CAST(column_type AS CHAR) AS type
        FROM information_schema.columns WHERE table_schema = DATABASE()
        ORDER BY table_name, ordinal_position""",
}
SERVER: dict[Backend, str] = {
    "sqlite": "SELECT 'SQLite ' || sqlite_version() AS product",
    "postgresql": "SELECT 'PostgreSQL ' || current_setting('server_version') AS product",
    "mysql": "SELECT CONCAT('MySQL ', VERSION()) AS product",
}
