"""`sql`: queries on the database behind a connection."""

from contextlib import ExitStack
from typing import Annotated

from pydantic import BeforeValidator

from toolhost.bindings.connections import bound_connection
from toolhost.bindings.function import Effect, host_function
from toolhost.bindings.scope import RunScope
from toolhost.connections.sql.messages import Mode, Query, Result
from toolhost.connections.sql.pool import Worker
from toolhost.connections.sql.service import sql_spec
from toolhost.connections.store import Connection
from toolhost.limits import MB
from toolhost.sandbox.values import with_text

# The script holds a result as JSON text and as objects at once, and needs room to work on it.
HEAP_SHARE = 0.2


def _by_name(params: object) -> object:
    if not isinstance(params, dict):
        raise ValueError("must be an object. Write `:id` in the query, not `?` or `$1`, and pass `{ id }`.")
    return params


Params = Annotated[dict[str, object] | None, BeforeValidator(_by_name)]


class Rehearsals(dict[int, Worker]):
    """By connection: the transactions that a run on the bench writes in, and reads its writes from."""


def _simulate_query(scope: RunScope, alias: str, text: str, params: Params) -> object:
    return _run(scope, alias, text, params, "rehearse")


@host_function("sql.query", Effect.READ, simulation=_simulate_query)
def query(scope: RunScope, alias: str, text: str, params: Params = None) -> object:
    return _run(scope, alias, text, params, "write")


def _run(scope: RunScope, alias: str, text: str, params: Params, mode: Mode) -> object:
    """Only the database can tell a write from a read, so a prompt hook gets a read-only transaction."""
    connection = bound_connection(scope, alias)
    spec = sql_spec(connection)
    mode = mode if spec.writable and not scope.is_hook else "read"
    max_bytes = int(scope.limits.heap_mb * MB * HEAP_SHARE)
    with ExitStack() as held:
        if mode == "rehearse":
            worker = _rehearsal(scope, connection)
        else:
            worker = held.enter_context(
                scope.services.connections.sql.opened(connection, _seconds(scope, connection))
            )
        result = worker.run(
            Query(text, params or {}, mode, _seconds(scope, connection), spec.max_rows, max_bytes)
        )
    if result.truncated and not scope.spent["cut_results"]:
        scope.spend("cut_results")
        limit = f"{spec.max_rows:,} rows" if len(result.rows) == spec.max_rows else f"{max_bytes / MB:g} MB"
        scope.log("warn", f"A result of sql.query was cut at {limit}, and has `truncated: true`.")
    return _shaped(result)


def _seconds(scope: RunScope, connection: Connection) -> float:
    return min(sql_spec(connection).timeout, scope.seconds_left())


def _rehearsal(scope: RunScope, connection: Connection) -> Worker:
    workers, key = scope.state(Rehearsals), (Rehearsals, connection.id)
    if connection.id in workers and not workers[connection.id].is_alive:
        scope.at_end.pop(key)()
    if connection.id not in workers:
        held = ExitStack()
        opened = scope.services.connections.sql.opened(connection, _seconds(scope, connection))
        workers[connection.id] = held.enter_context(opened)

        def roll_back() -> None:
            with held:
                if workers.pop(connection.id).roll_back(sql_spec(connection).timeout):
                    scope.log(
                        "info", f"What this run wrote to {connection.name}, if anything, was rolled back."
                    )
                else:
                    scope.log(
                        "warn", f"{connection.name} has tables with no transactions, whose changes stay."
                    )

        scope.at_end[key] = roll_back
    return workers[connection.id]


def _shaped(result: Result) -> object:
    of_a_write = {"changed": result.changed, "insertId": result.insert_id}
    known = {name: value for name, value in of_a_write.items() if value is not None}
    return with_text({"rows": result.rows, "truncated": result.truncated, **known})
