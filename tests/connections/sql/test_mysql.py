from contextlib import closing, suppress
from threading import Event

import pytest

from toolhost.connections.sql.messages import Query
from toolhost.connections.sql.worker.mysql import Driver
from toolhost.connections.sql.worker.statement import bound
from toolhost.errors import LimitError, ToolhostError

pytestmark = pytest.mark.slow


def test_types_and_the_id_of_an_insert(mysql):
    mysql.direct(
        "CREATE TABLE t (id int PRIMARY KEY AUTO_INCREMENT, a decimal(30, 10), b datetime(3), "
        "c date, d time, e bigint unsigned, f bit(4))"
    )
    mysql.set(writable=True)
    values = "0.00000001, '2024-02-29 10:00:00.5', '2024-02-29', '-100:00:01', 18446744073709551615, 5"
    assert mysql.query(f"INSERT INTO t VALUES (NULL, {values})")["insertId"] == 1
    assert list(mysql.row("SELECT * FROM t LIMIT :n # :gone", "{n: 1}").values()) == [
        *(1, "0.0000000100", "2024-02-29T10:00:00.500", "2024-02-29"),
        *("-100:00:01", "18446744073709551615", 5),
    ]


def test_the_limit_on_rows_does_not_cut_a_write(mysql):
    mysql.set(writable=True, max_rows=1)
    assert mysql.query("INSERT INTO orders SELECT id + 10, item FROM orders")["changed"] == 3


def test_the_database_itself_keeps_a_query_read_only(mysql):
    """Past the check of the first word, which only makes for a clearer error."""
    lift = "SET SESSION TRANSACTION READ WRITE"
    mysql.direct(f"CREATE PROCEDURE lifted() BEGIN {lift}; DELETE FROM orders; END")
    mysql.direct(f"CREATE PROCEDURE committed() BEGIN {lift}; COMMIT; DELETE FROM orders; COMMIT; END")
    mysql.direct(f"CREATE PROCEDURE dropped() BEGIN {lift}; TRUNCATE orders; END")
    with mysql.host.services.connections.sql.opened(mysql.connection, 1) as worker:
        address = worker.address
    with closing(Driver(address)) as driver:
        for text in (
            lift,
            "TRUNCATE orders",
            "CALL lifted()",
            "CALL committed()",
            "CALL dropped()",
            "SET STATEMENT tx_read_only = 0 FOR DELETE FROM orders",
            "SET STATEMENT tx_read_only = 0 FOR TRUNCATE orders",
        ):
            query = Query(text, {}, "read", 10, 10, 1000)
            with suppress(ToolhostError):
                driver.run(bound(query, "mysql"), query)
            driver.reset()
            assert len(mysql.items) == 3, text


def test_commands_to_the_server_are_refused(mysql, tmp_path):
    for text in ("FLUSH TABLES", "/*!FLUSH*/ TABLES", f"SELECT 1 INTO OUTFILE '{tmp_path}/out'"):
        assert mysql.error(text).kind in ("sql", "permission")
    assert not (tmp_path / "out").exists()


def test_the_bench_says_what_it_cannot_roll_back(mysql):
    mysql.direct("CREATE TABLE old (a int) ENGINE = MyISAM")
    mysql.set(writable=True)
    assert "only with real writes" in mysql.error("DROP TABLE old", simulate_writes=True).message
    run = mysql.run("db('INSERT INTO old VALUES (1)')", simulate_writes=True)
    assert "whose changes stay" in run.logs[-1].message


def test_a_failure_to_connect_shows_no_credential(mysql):
    mysql.point_at(
        mysql.url.set(username="sam_reader", password="hunter2").render_as_string(hide_password=False)
    )
    error = mysql.error("SELECT 1")
    assert (error.kind, "Access denied for user '…'" in error.message) == ("connection", True)


def test_a_statement_that_begins_after_its_time_is_up_is_stopped_too(mysql, monkeypatch):
    mysql.set(writable=True)
    with mysql.host.services.connections.sql.opened(mysql.connection, 1) as worker:
        driver, was_killed = Driver(worker.address), Event()
    kill, execute = driver._kill, driver._execute
    monkeypatch.setattr(driver, "_kill", lambda *given: (kill(*given), was_killed.set()))
    monkeypatch.setattr(driver, "_execute", lambda *given: was_killed.wait(60) and execute(*given))
    query = Query("UPDATE orders SET item = SLEEP(600)", {}, "write", 0.1, 1, 1000)
    with closing(driver), pytest.raises(LimitError, match="was stopped"):
        driver.run(bound(query, "mysql"), query)
    assert mysql.items == ["lamp", "desk", "chair"]
