import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from sqlalchemy import URL, Connection, Engine, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError, DatabaseError, IntegrityError, ProgrammingError, SQLAlchemyError
from sqlalchemy.exc import TimeoutError as PoolTimeoutError
from sqlalchemy.orm import Session

from toolhost.db.prepared import PreparedStatements, Statement
from toolhost.errors import ConflictError, InvalidError, UnavailableError
from toolhost.settings import Settings

LOCK_WAIT_SECONDS = 30
# By default, a server that has dropped off the network is waited for during many minutes.
_POSTGRESQL_PATIENCE = {"connect_timeout": "10", "keepalives_idle": "10", "tcp_user_timeout": "30000"}
_INSUFFICIENT_PRIVILEGE = "42501"


class Database:
    """SQLite or PostgreSQL. Keep a transaction short: never hold one across a run or a request out."""

    def __init__(self, settings: Settings) -> None:
        self.url = _url(settings)
        self.is_sqlite = self.url.get_backend_name() == "sqlite"
        self.engine = _sqlite_engine(self.url) if self.is_sqlite else _postgresql_engine(self.url)
        self._autocommit = self.engine.execution_options(isolation_level="AUTOCOMMIT")
        self._prepared = PreparedStatements(self.engine)

    @contextmanager
    def read(self) -> Iterator[Session]:
        with _translated_errors(), Session(self.engine) as session:
            yield session

    @contextmanager
    def write(self) -> Iterator[Session]:
        """One transaction, committed when the block ends."""
        with _translated_errors(), Session(self.engine, expire_on_commit=False) as session, session.begin():
            if self.is_sqlite:
                # Taken later, the write lock fails at once if another writer came between.
                session.connection().exec_driver_sql("BEGIN IMMEDIATE")
            yield session

    @contextmanager
    def connect(self) -> Iterator[Connection]:
        """SQLAlchemy Core, without a session."""
        with _translated_errors(), self.engine.connect() as connection:
            yield connection

    def first_row(self, statement: Statement, values: Mapping[str, object]) -> Sequence[Any] | None:
        """Executes and commits one of the statements that every run takes. Keep `statement` in a constant."""
        try:
            if self.is_sqlite:
                return self._prepared.execute(statement, values)
            with self._autocommit.connect() as connection:
                result = connection.execute(statement, values)
                return result.first() if result.returns_rows else None
        except sqlite3.Error as error:
            raise _unusable(error) from error
        except SQLAlchemyError:
            with _translated_errors():
                raise

    def close(self) -> None:
        self._prepared.close()
        self.engine.dispose()


@contextmanager
def _translated_errors() -> Iterator[None]:
    try:
        yield
    except IntegrityError as error:
        raise ConflictError("That change clashes with another one. Reload and try again.") from error
    except ProgrammingError as error:
        if getattr(error.orig, "sqlstate", None) == _INSUFFICIENT_PRIVILEGE:
            raise _unusable(error.orig) from error
        raise
    except DatabaseError as error:
        raise _unusable(error.orig) from error
    except PoolTimeoutError as error:
        raise UnavailableError("The database is too busy to answer.") from error


def _unusable(cause: object) -> UnavailableError:
    return UnavailableError(f"The database cannot be used: {cause}")


def _url(settings: Settings) -> URL:
    if settings.database_url is None:
        return URL.create("sqlite", database=str(settings.home / "toolhost.db"))
    try:
        url = make_url(settings.database_url.get_secret_value())
    except ArgumentError:
        raise InvalidError(
            "TOOLHOST_DATABASE_URL is not a URL such as postgresql://user@host/name."
        ) from None
    if url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg", query={**_POSTGRESQL_PATIENCE, **url.query})
    if url.get_backend_name() != "sqlite":
        raise InvalidError("TOOLHOST_DATABASE_URL must name a SQLite or PostgreSQL database.")
    return url


def _sqlite_engine(url: URL) -> Engine:
    engine = create_engine(
        url, connect_args={"timeout": LOCK_WAIT_SECONDS}, pool_size=8, max_overflow=24, hide_parameters=True
    )

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _record: object) -> None:
        connection.execute("PRAGMA foreign_keys = ON")
        connection.execute("PRAGMA synchronous = NORMAL")

    return engine


def _postgresql_engine(url: URL) -> Engine:
    return create_engine(url, pool_size=10, max_overflow=20, pool_pre_ping=True, hide_parameters=True)
