import sqlite3
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from typing import Any, Literal

from sqlalchemy import URL, Connection, Engine, Executable, create_engine, event, func, make_url, select, text
from sqlalchemy.exc import (
    ArgumentError,
    DatabaseError,
    IntegrityError,
    OperationalError,
    ProgrammingError,
    SQLAlchemyError,
)
from sqlalchemy.exc import TimeoutError as PoolTimeoutError
from sqlalchemy.orm import Session

from toolhost.db.pool import ClosablePool
from toolhost.db.prepared import PreparedStatements, Statement
from toolhost.errors import ConflictError, InvalidError, UnavailableError
from toolhost.settings import Settings

LOCK_WAIT_SECONDS = 30
_BRIEF_WAIT_MS = 20
# By default, a server that has dropped off the network is waited for during many minutes.
_POSTGRESQL_PATIENCE = {"connect_timeout": "10", "keepalives_idle": "10", "tcp_user_timeout": "30000"}
_INSUFFICIENT_PRIVILEGE = "42501"
_TRANSACTION_LOCK = int.from_bytes(b"th-admin")


class _Shared(threading.local):
    """A thread's `Database.transaction`."""

    stack: ExitStack | None = None
    connection: Connection | None = None
    """None until the transaction has begun."""
    after_commit: list[Callable[[], object]]


class Database:
    """SQLite or PostgreSQL. Keep a transaction short: never hold one across a run or a request out."""

    def __init__(self, settings: Settings) -> None:
        self.url = _url(settings)
        self.is_sqlite = self.url.get_backend_name() == "sqlite"
        self.engine = (
            _sqlite_engine(self.url, "FULL")
            if self.is_sqlite
            else _postgresql_engine(self.url, settings.processes)
        )
        self._unsynced = _sqlite_engine(self.url, "NORMAL") if self.is_sqlite else self.engine
        self._autocommit = self.engine.execution_options(isolation_level="AUTOCOMMIT")
        # Apart, or a read would queue behind a write that waits for SQLite's lock.
        self._prepared_reads = PreparedStatements(self._unsynced)
        self._prepared_writes = PreparedStatements(self._unsynced)
        self._shared = _Shared()

    @contextmanager
    def transaction(self, *, deferred: bool = False) -> Iterator[None]:
        """All that this thread reads and writes in the block is one transaction, and a `write` a savepoint.

        Such transactions take turns, on PostgreSQL too. With `deferred`, it begins at the first `write`.
        """
        shared, outermost = self._shared, self._shared.stack is None
        with _translated_errors(), ExitStack() as stack:
            if outermost:
                stack.callback(vars(shared).clear)
                shared.stack = stack
                effects = shared.after_commit = []
            if not deferred:
                self._begun()
            yield
        for effect in effects if outermost else ():
            effect()

    @property
    def in_transaction(self) -> bool:
        """If so, what is read may yet be rolled back, and must not be cached."""
        return self._shared.connection is not None

    def after_commit(self, effect: Callable[[], object]) -> None:
        """For what a rollback cannot undo, or a lock should not wait for. Outside `transaction`, at once."""
        if self._shared.stack is None:
            effect()
        else:
            self._shared.after_commit.append(effect)

    @contextmanager
    def read(self) -> Iterator[Session]:
        bind = self._shared.connection or self.engine
        with _translated_errors(), Session(bind, join_transaction_mode="rollback_only") as session:
            yield session

    @contextmanager
    def write(self, *, durable: bool = True) -> Iterator[Session]:
        """One transaction, committed when the block ends.

        One that is not `durable` does not wait for the disk. It survives a crash, but maybe not power loss.
        """
        engine = self.engine if durable else self._unsynced
        with _translated_errors():
            bind = self._begun() or engine
            session = Session(bind, expire_on_commit=False, join_transaction_mode="create_savepoint")
            with session, session.begin():
                if self.is_sqlite and bind is engine:
                    _begin_immediate(session.connection())
                yield session

    @contextmanager
    def begin(self, *, durable: bool = True) -> Iterator[Connection]:
        """As `write`, for SQLAlchemy Core. A session costs as much as a few small statements."""
        with _translated_errors():
            if shared := self._begun():
                with shared.begin_nested():
                    yield shared
            else:
                with (self.engine if durable else self._unsynced).begin() as connection:
                    if self.is_sqlite:
                        _begin_immediate(connection)
                    yield connection

    @contextmanager
    def connect(self, *, durable: bool = True) -> Iterator[Connection]:
        """SQLAlchemy Core, without a session. What commits on its own must stay out of a `transaction`."""
        shared, engine = self._shared.connection, self.engine if durable else self._unsynced
        with _translated_errors(), nullcontext(shared) if shared else engine.connect() as connection:
            yield connection

    def first_row(self, statement: Statement, values: Mapping[str, object]) -> Sequence[Any] | None:
        rows = self.rows(statement, values)
        return rows[0] if rows else None

    def rows(self, statement: Statement, values: Mapping[str, object]) -> Sequence[Sequence[Any]]:
        """Executes and commits one of the statements that every run takes. Keep `statement` in a constant.

        An insert is not `durable`.
        """
        try:
            shared = self._shared.connection
            if self.is_sqlite and shared is None:
                prepared = self._prepared_reads if statement.is_select else self._prepared_writes
                return prepared.execute(statement, values)
            with nullcontext(shared) if shared else self._autocommit.connect() as connection:
                result = connection.execute(statement, values)
                return result.all() if result.returns_rows else ()
        except sqlite3.Error as error:
            raise _unusable(error) from error
        except SQLAlchemyError:
            with _translated_errors():
                raise

    def try_write(self, statement: Executable) -> None:
        """For a note that a reader makes in passing. It is dropped if SQLite is locked, or on any fault."""
        with suppress(SQLAlchemyError, UnavailableError), self._impatient() as connection:
            connection.execute(statement)
            connection.commit()

    @contextmanager
    def unless_locked(self) -> Iterator[Connection | None]:
        """A connection with SQLite's write lock, not durable; or None if another writer has the lock."""
        with _translated_errors(), self._impatient() as connection:
            try:
                _begin_immediate(connection)
            except OperationalError as error:
                if not getattr(error.orig, "sqlite_errorname", "").startswith("SQLITE_BUSY"):
                    raise
                yield None
            else:
                yield connection

    def empty_write_log(self) -> None:
        """SQLite's log keeps what was deleted until it is overwritten. It is left alone while in use."""
        if self.is_sqlite:
            self.after_commit(lambda: self.try_write(text("PRAGMA wal_checkpoint(TRUNCATE)")))

    def take_turns(self, session: Session | Connection, name: str) -> None:
        """Waits for the other writers that gave this name. SQLite's writers take turns anyway."""
        if not self.is_sqlite:
            session.execute(select(func.pg_advisory_xact_lock(func.hashtextextended(name, 0))))

    def close(self) -> None:
        """For good. A transaction that another thread is in may finish, and its connection then closes."""
        self._unsynced.dispose()
        self.engine.dispose()
        self._prepared_reads.close()
        self._prepared_writes.close()

    @contextmanager
    def _impatient(self) -> Iterator[Connection]:
        with self._unsynced.connect() as connection, ExitStack() as after:
            if self.is_sqlite:
                connection.exec_driver_sql(f"PRAGMA busy_timeout = {_BRIEF_WAIT_MS}")
                after.callback(
                    connection.exec_driver_sql, f"PRAGMA busy_timeout = {LOCK_WAIT_SECONDS * 1000}"
                )
            yield connection

    def _begun(self) -> Connection | None:
        """The connection of this thread's `transaction`, if it is in one."""
        shared = self._shared
        if shared.stack is not None and shared.connection is None:
            connection = shared.stack.enter_context(self.engine.begin())
            if self.is_sqlite:
                _begin_immediate(connection)
            else:
                connection.execute(select(func.pg_advisory_xact_lock(_TRANSACTION_LOCK)))
            shared.connection = connection
        return shared.connection


def _begin_immediate(connection: Connection) -> None:
    """Taken later, SQLite's write lock fails at once if another writer came between."""
    connection.exec_driver_sql("BEGIN IMMEDIATE")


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


def _sqlite_engine(url: URL, synchronous: Literal["FULL", "NORMAL"]) -> Engine:
    # With a limit on connections, writers that wait for the lock could take them all from the readers.
    engine = _engine(url, connect_args={"timeout": LOCK_WAIT_SECONDS}, pool_size=8, max_overflow=-1)

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _record: object) -> None:
        connection.execute("PRAGMA foreign_keys = ON")
        # Or what is deleted stays readable in the file.
        connection.execute("PRAGMA secure_delete = ON")
        connection.execute(f"PRAGMA synchronous = {synchronous}")
        # On macOS, a plain fsync leaves the data in the drive's cache.
        connection.execute("PRAGMA fullfsync = ON")

    return engine


def _postgresql_engine(url: URL, processes: int) -> Engine:
    """A server's processes share 30 connections, as PostgreSQL allows only 100 by default."""
    kept, more = max(4, 10 // processes), max(6, 20 // processes)
    return _engine(url, pool_size=kept, max_overflow=more, pool_pre_ping=True)


def _engine(url: URL, **options: object) -> Engine:
    return create_engine(url, poolclass=ClosablePool, hide_parameters=True, **options)
