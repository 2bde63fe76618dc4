from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from itertools import groupby

from toolhost.connections.sql import catalog
from toolhost.connections.sql.address import MalformedUrlError, address_of
from toolhost.connections.sql.messages import Address, Backend, Query, Result
from toolhost.connections.sql.pool import Pool, Worker
from toolhost.connections.sql.slots import slot_among_processes
from toolhost.connections.sql.spec import SqlSpec
from toolhost.connections.store import Connection
from toolhost.db.database import Database
from toolhost.errors import ConnectionFailedError, DeniedError, ToolhostError
from toolhost.limits import MB
from toolhost.settings import Settings
from toolhost.vault.vault import Vault

MAX_COLUMNS_LISTED = 10_000
MAX_CHECK_SECONDS = 10


def sql_spec(connection: Connection) -> SqlSpec:
    if not isinstance(connection.spec, SqlSpec):
        raise ConnectionFailedError(f"The connection {connection.name} is not a SQL database.")
    return connection.spec


class SqlConnections:
    def __init__(self, settings: Settings, database: Database, vault: Vault) -> None:
        self._settings = settings
        self._database = database
        self._vault = vault
        self._pool = Pool()

    def close(self) -> None:
        self._pool.close()

    @contextmanager
    def opened(self, connection: Connection, seconds: float) -> Iterator[Worker]:
        """Waits that long for a turn."""
        spec = sql_spec(connection)
        address = self._address_of(spec)
        with ExitStack() as taken:
            if self._settings.processes > 1:
                taken.enter_context(
                    slot_among_processes(self._settings.home, connection.id, spec.pool_size, seconds)
                )
            worker = self._pool.take(connection.id, address, spec.pool_size, seconds)
            taken.callback(self._pool.give_back, worker)
            yield worker

    def tables(self, connection: Connection) -> catalog.Tables:
        found = self._look_up(connection, catalog.COLUMNS)
        tables = [
            catalog.Table.model_validate({"name": name, "columns": list(columns)})
            for name, columns in groupby(found.rows, lambda row: row["owner"])
        ]
        return catalog.Tables(tables=tables, truncated=found.truncated)

    def test(self, connection: Connection) -> str:
        (server,) = self._look_up(connection, catalog.SERVER).rows
        access = "Tools can read and write." if sql_spec(connection).writable else "Tools can only read."
        return f"Connected to {server['product']}. {access}"

    def refusal_of(self, spec: SqlSpec) -> str | None:
        """Why no query would be let through. None too if the database cannot be reached now."""
        seconds = min(spec.timeout, MAX_CHECK_SECONDS)
        try:
            with closing(Worker(spec.name, self._address_of(spec))) as worker:
                worker.run(Query("SELECT 1", {}, "read", seconds, 1, MB))
        except (DeniedError, MalformedUrlError) as error:
            return str(error)
        except (ToolhostError, OSError):
            return None
        return None

    def _address_of(self, spec: SqlSpec) -> Address:
        address = address_of(self._vault.value(spec.secret), self._settings, self._database.url)
        return replace(address, writable=spec.writable)

    def _look_up(self, connection: Connection, texts: dict[Backend, str]) -> Result:
        seconds = sql_spec(connection).timeout
        with self.opened(connection, seconds) as worker:
            return worker.run(
                Query(texts[worker.address.backend], {}, "read", seconds, MAX_COLUMNS_LISTED, 2 * MB)
            )
