"""SQL databases: PostgreSQL, SQLite and MySQL."""
