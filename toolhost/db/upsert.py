"""Inserts that can say what happens on a conflict, which SQLAlchemy offers for each database apart."""

from sqlalchemy.dialects import postgresql, sqlite

from toolhost.db.base import Base
from toolhost.db.database import Database


def upsert_into(database: Database, table: type[Base]) -> sqlite.Insert | postgresql.Insert:
    return sqlite.insert(table) if database.is_sqlite else postgresql.insert(table)
