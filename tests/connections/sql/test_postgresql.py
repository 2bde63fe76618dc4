import socket
from contextlib import closing

import pytest

from tests.support.waiting import wait_until
from toolhost.connections.sql.messages import Query
from toolhost.connections.sql.worker.postgresql import Driver
from toolhost.connections.sql.worker.statement import bound
from toolhost.db.database import Database
from toolhost.db.schema import migrate
from toolhost.errors import ToolhostError
from toolhost.settings import Settings

pytestmark = pytest.mark.slow
OURS = "FROM pg_stat_activity WHERE application_name = 'toolhost' AND datname = current_database()"


def test_types(postgresql):
    postgresql.direct(f"ALTER DATABASE {postgresql.url.database} SET DateStyle = German")
    postgresql.direct(f"ALTER DATABASE {postgresql.url.database} SET TimeZone = 'Europe/Berlin'")
    expected = {
        "0.000000010::numeric": "0.000000010",
        "'2024-02-29 10:00:00.5+00'::timestamptz": "2024-02-29T11:00:00.5+01:00",
        "'2024-02-29 10:00'::timestamp": "2024-02-29T10:00:00",
        "'infinity'::timestamp": "infinity",
        "date '2024-02-29'": "2024-02-29",
        "interval '1 month 90 minutes'": "P1MT1H30M",
        "'NaN'::float8": "NaN",
        "ARRAY[1, 9007199254740993]": [1, "9007199254740993"],
        "ARRAY[1.10]": ["1.10"],
        """'{"a":1,"b":9007199254740993,"c":0.1,"d":0.12345678901234567890}'::jsonb""": {
            "a": 1,
            "b": "9007199254740993",
            "c": 0.1,
            "d": "0.12345678901234567890",
        },
        "'10.0.0.1'::inet": "10.0.0.1",
        "int4range(1, 3)": "[1,3)",
        "ROW(1, 'a')": "(1,a)",
        "true": True,
        r"""'"\ud800"'::json""": "\ufffd",
        ":n::int * :n": 90000,
        "(:object::jsonb)->>'a'": "b",
        "'b' = ANY(:list)": True,
        "$a$ :x ' $a$ /* /* :y */ :z */": " :x ' ",
    }
    text = "SELECT " + ", ".join(f"{expression} AS c{n}" for n, expression in enumerate(expected))
    row = postgresql.row(text, "{n: 300, object: {a: 'b'}, list: ['a', 'b']}")
    assert list(row.values()) == list(expected.values())


def test_the_database_itself_keeps_a_query_read_only(postgresql):
    """Past the check of the first word, which only makes for a clearer error."""
    postgresql.direct("CREATE FUNCTION wipe() RETURNS void LANGUAGE sql AS 'DELETE FROM orders'")
    postgresql.direct("CREATE PROCEDURE escape() LANGUAGE plpgsql AS 'BEGIN COMMIT; DELETE FROM orders; END'")
    postgresql.direct("CREATE SEQUENCE numbers")
    with postgresql.host.services.connections.sql.opened(postgresql.connection, 1) as worker:
        address = worker.address

    def attempt(text):
        query = Query(text, {}, "read", 10, 10, 1000)
        try:
            driver.run(bound(query, "postgresql"), query)
        finally:
            driver.reset()

    with closing(Driver(address)) as driver:
        attempt("SET SESSION CHARACTERISTICS AS TRANSACTION READ WRITE")
        attempt("SELECT set_config('default_transaction_read_only', 'off', false)")
        attempt("COMMIT")
        for text in (
            "SET TRANSACTION READ WRITE",
            "COMMIT; DELETE FROM orders",
            "SELECT set_config('transaction_read_only', 'off', true), wipe()",
            "WITH gone AS (DELETE FROM orders RETURNING id) SELECT * FROM gone",
            "EXPLAIN ANALYZE DELETE FROM orders",
            "DO 'BEGIN SET TRANSACTION READ WRITE; DELETE FROM orders; END'",
            "CALL escape()",
            "SELECT nextval('numbers')",
            "SELECT * INTO copied FROM orders",
        ):
            with pytest.raises(ToolhostError):
                attempt(text)
    assert len(postgresql.items) == 3


def test_commands_to_the_server_are_refused(postgresql):
    for text in ("COPY orders TO STDOUT", "/* /* */ SELECT */ CHECKPOINT", "-- x\rDO 'BEGIN END'"):
        assert postgresql.error(text).kind in ("sql", "permission")


def test_one_session_is_used_again_and_keeps_nothing(postgresql):
    postgresql.set(writable=True, pool_size=1)
    state = "SELECT pg_backend_pid() AS pid, current_setting('search_path') AS path"
    before = postgresql.row(state)
    postgresql.query("SELECT set_config('search_path', 'elsewhere', false), pg_advisory_lock(1)")
    assert postgresql.row(state) == before
    assert postgresql.direct("SELECT pg_try_advisory_lock(1)") == [True]


def test_writes_inside_queries_are_whole(postgresql):
    postgresql.set(writable=True, max_rows=1)
    postgresql.direct(
        "CREATE FUNCTION rename() RETURNS void LANGUAGE sql AS $$UPDATE orders SET item = 'x'$$"
    )
    postgresql.query("SELECT rename()")
    assert postgresql.query("WITH gone AS (DELETE FROM orders WHERE id > 1 RETURNING id) TABLE gone")[
        "truncated"
    ]
    assert postgresql.items == ["x"]


def test_a_session_that_the_server_closed_is_replaced(postgresql):
    postgresql.query("SELECT 1")
    postgresql.direct(f"SELECT pg_terminate_backend(pid, 5000) {OURS}")
    assert postgresql.row("SELECT 1 AS one") == {"one": 1}


def test_a_query_that_ignores_its_cancellation_ends_all_the_same(postgresql):
    postgresql.set(writable=True)
    # The time must not be up before the block has begun, so its language is loaded first.
    postgresql.query("DO 'BEGIN END'")
    postgresql.set(timeout=2)
    stubborn = (
        "DO 'BEGIN LOOP BEGIN PERFORM pg_sleep(9); EXCEPTION WHEN query_canceled THEN END; END LOOP; END'"
    )
    assert "did not answer within 2 s" in postgresql.error(stubborn).message
    wait_until(lambda: postgresql.direct(f"SELECT count(*) {OURS}") == [0])


def test_a_toolhost_database_is_refused(postgresql, tmp_path):
    url = postgresql.admin_url.render_as_string(hide_password=False)
    with closing(Database(Settings.load(home=tmp_path, database_url=url))) as database:
        migrate(database)
    assert "toolhost's own database" in postgresql.error("SELECT * FROM secrets").message


def test_a_failure_to_connect_shows_no_credential(postgresql):
    url = postgresql.url.set(username="sam_reader", password="hunter2secret")
    postgresql.point_at(url.render_as_string(hide_password=False))
    run = postgresql.run("db('SELECT 1')")
    assert (run.error.kind, 'role "…" does not exist' in run.error.message) == ("connection", True)
    assert not any(word in repr(run.model_dump()) + repr(run.recording) for word in ("hunter2", "sam_reader"))


def test_the_servers_own_variables_play_no_part(postgresql, monkeypatch):
    monkeypatch.setenv("PGOPTIONS", "-c search_path=elsewhere")
    assert postgresql.row("SELECT count(*) AS n FROM orders") == {"n": 3}
    monkeypatch.delenv("PGOPTIONS")


def test_a_server_that_never_answers_costs_one_failed_query(sqlite):
    sqlite.set(timeout=0.1)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        sqlite.point_at(f"postgresql://sam@127.0.0.1:{silent.getsockname()[1]}/x")
        assert sqlite.error("SELECT 1").kind == "connection"
