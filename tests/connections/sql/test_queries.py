"""What holds on every database."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.waiting import wait_until
from toolhost import Toolhost
from toolhost.accounts.caller import CLI
from toolhost.admin import connections
from toolhost.connections.sql import pool
from toolhost.connections.sql.spec import SqlSpec
from toolhost.errors import BusyError, InvalidError

ALL = ["lamp", "desk", "chair"]


def test_values_are_bound(shop):
    text = "SELECT id, item, ':id %s ?' AS plain FROM orders WHERE id = :id OR item = :item -- :gone"
    hostile = json.dumps("\\' OR 1=1; --")
    assert shop.query(text, f"{{id: 2, item: {hostile}, unused: 1}}") == {
        "rows": [{"id": 2, "item": "desk", "plain": ":id %s ?"}],
        "truncated": False,
    }
    body = """const ids = (text, ids) => db(`SELECT id FROM orders WHERE id ${text} ORDER BY id`, { ids })
        .rows.map((row) => row.id);
      return [ids("IN (:ids)", [1, 3]), ids("not in :ids", [1]),
        ids("IN (:ids)", []), ids("NOT IN (:ids)", [])]"""
    assert shop.output(body) == [[1, 3], [2, 3], [], [1, 2, 3]]


def test_values_come_back_exactly(shop):
    params = r"{text: 'é😀\\\'', long: 9007199254740993n, safe: 2 ** 53 - 1, real: 0.1 + 0.2, none: null}"
    assert shop.row("SELECT :text AS a, :long AS b, :safe AS c, :real AS d, :none AS e", params) == {
        "a": "é😀\\'",
        "b": "9007199254740993",
        "c": 2**53 - 1,
        "d": 0.1 + 0.2,
        "e": None,
    }
    shop.direct(f"CREATE TABLE files (data {'bytea' if shop.backend == 'postgresql' else 'blob'})")
    shop.set(writable=True)
    body = """db("INSERT INTO files VALUES (:data)", { data: new Uint8Array([0, 39, 255]) });
      return [...db("SELECT data FROM files").rows[0].data]"""
    assert shop.output(body) == [0, 39, 255]


def test_columns_of_one_name_are_all_kept(shop):
    text = "SELECT a.id, b.id, 7 AS id_2 FROM orders a, orders b WHERE a.id = 1 AND b.id = 2"
    assert shop.row(text) == {"id": 1, "id_3": 2, "id_2": 7}


def test_a_mistake_is_named_and_the_connection_goes_on(shop):
    positional = "$1" if shop.backend == "postgresql" else "?"
    for text, words in {
        "SELECT nothing_here FROM orders": "nothing_here",
        "SELECT :id": "the parameters have no id",
        f"SELECT {positional}": "Name each parameter",
        " -- only a comment": "is empty",
        "/* x */ begin": "BEGIN is not available",
    }.items():
        error = shop.error(text)
        assert (error.kind, words in error.message) == ("sql", True), error
    assert shop.row("SELECT count(*) AS n FROM orders;") == {"n": 3}


def test_a_connection_is_read_only_unless_it_is_made_writable(shop):
    for text in ("DELETE FROM orders", "DROP TABLE orders", "CREATE TABLE t (a int)"):
        assert shop.error(text).kind == "permission"
    shop.set(writable=True)
    assert shop.query("UPDATE orders SET item = :item WHERE id < 3", "{item: 'desk'}")["changed"] == 2
    assert shop.items == ["desk", "desk", "chair"]


@pytest.mark.parametrize("writable", [False, True])
def test_a_second_statement_is_refused(shop, writable):
    shop.set(writable=writable)
    for text in (
        "SELECT 1; DELETE FROM orders",
        "SELECT 1; COMMIT; DELETE FROM orders",
        "CREATE TABLE t (a int); DROP TABLE orders",
    ):
        error = shop.error(text)
        assert (error.kind, "one statement, and this text has several" in error.message) == ("sql", True)
    assert shop.row("SELECT ';' AS mark; -- a comment; and more") == {"mark": ";"}
    # With END, it could be one statement with a body, so the database decides.
    assert shop.error("EXPLAIN SELECT CASE WHEN true THEN 1 END; DELETE FROM orders").kind == "sql"
    assert shop.items == ALL


def test_a_statement_with_a_body_is_one(shop):
    shop.set(writable=True)
    head = {
        "sqlite": "TRIGGER tidy AFTER INSERT ON orders BEGIN",
        "postgresql": "PROCEDURE tidy() BEGIN ATOMIC",
        "mysql": "PROCEDURE tidy() BEGIN",
    }[shop.backend]
    shop.query(f"CREATE {head} DELETE FROM orders WHERE id = 1; DELETE FROM orders WHERE id > 2; END")
    shop.query("INSERT INTO orders VALUES (4, 'new')" if shop.backend == "sqlite" else "CALL tidy()")
    assert shop.items == ["desk"]


def test_a_write_that_fails_changes_nothing(shop):
    shop.set(writable=True)
    assert shop.error("INSERT INTO orders VALUES (4, 'new'), (1, 'twice')").kind == "sql"
    assert shop.items == ALL


def test_a_prompt_hook_only_reads(shop):
    shop.set(writable=True)
    assert shop.output("return db('SELECT item FROM orders').rows[0].item", entry="customContext") == "lamp"
    assert shop.error("DELETE FROM orders", entry="customContext").kind == "permission"
    assert shop.items == ALL


def test_the_bench_reads_its_own_writes_and_rolls_them_back(shop):
    shop.set(writable=True, pool_size=1)
    body = """db("DELETE FROM orders WHERE id > 1");
      for (const text of ["INSERT INTO orders VALUES (1, 'twice')", "COMMIT", "SELECT 1; COMMIT"]) {
        try { db(text) } catch {}
      }
      db("INSERT INTO orders VALUES (9, 'new')");
      const items = db("SELECT item FROM orders ORDER BY id").rows.map((row) => row.item);
      try { db("DROP TABLE orders") } catch {}
      return items"""
    run = shop.run(body, simulate_writes=True)
    assert (run.output, shop.items) == (["lamp", "new"], ALL)
    assert "was rolled back" in run.logs[-1].message
    assert shop.run("db('DELETE FROM orders'); throw Error()", simulate_writes=True).error.kind == "script"
    assert shop.query("DELETE FROM orders WHERE id = 1")["changed"] == 1
    assert shop.items == ALL[1:]


@pytest.mark.parametrize("writable", [False, True])
def test_a_result_is_cut_at_its_rows_and_says_so(shop, writable):
    shop.set(max_rows=3, writable=writable)
    assert shop.query("SELECT * FROM orders")["truncated"] is False
    endless = 100_000 if writable and shop.backend == "mysql" else 10**9
    run = shop.run(f"return db({shop.counting(endless)!r})")
    assert (len(run.output["rows"]), run.output["truncated"]) == (3, True)
    assert "cut at 3 rows" in run.logs[0].message
    assert shop.row("SELECT count(*) AS n FROM orders") == {"n": 3}


def test_a_result_is_cut_at_its_bytes_and_fits_the_heap(shop):
    shop.set(max_rows=100_000)
    for columns in (f"{shop.long_text(30_000)} AS x, '€' AS wide", "n, n + 0.5 AS half, '€' AS wide"):
        text = f"SELECT {columns} FROM ({shop.counting(99_999)}) c"
        body = f"const result = db({text!r}); return [result.rows.length, result.truncated]"
        count, truncated = shop.output(body)
        assert (60 < count < 99_999, truncated) == (True, True)
    assert shop.query(f"SELECT {shop.long_text(3_000_000)}") == {"rows": [], "truncated": True}


def test_a_huge_row_is_refused_before_the_host_holds_it(shop):
    error = shop.error("SELECT " + ", ".join(f"{shop.long_text(15_000_000)} AS c{n}" for n in range(18)))
    assert (error.kind, "too much memory" in error.message) == ("limit", True), error
    assert shop.row("SELECT 1 AS one") == {"one": 1}


def test_a_write_is_whole_although_its_result_is_cut(shop):
    if shop.backend == "mysql" and "MariaDB" not in shop.direct("SELECT VERSION()")[0]:
        pytest.skip("MySQL has no RETURNING")
    shop.set(writable=True, max_rows=1)
    result = shop.query("DELETE FROM orders RETURNING id")
    assert (len(result["rows"]), result["truncated"], result["changed"], shop.items) == (1, True, 3, [])


def test_a_slow_query_is_stopped_and_undone(shop, monkeypatch):
    # However busy the machine is, it is the database that stops the query, and not the end of its process.
    monkeypatch.setattr(pool, "GRACE_SECONDS", 60)
    shop.set(writable=True)
    shop.query("SELECT 1")
    shop.set(timeout=0.5)
    slow = {
        "sqlite": f"(SELECT max(n) FROM ({shop.counting(10**12)}))",
        "postgresql": "(SELECT 1 FROM pg_sleep(600))",
        "mysql": "SLEEP(600)",
    }[shop.backend]
    for text in (f"SELECT {slow}", f"UPDATE orders SET item = {slow}"):
        error = shop.error(text)
        assert (error.kind, error.message) == ("limit", "The query took longer than 0.5 s, and was stopped.")
    assert shop.items == ALL


def test_no_state_passes_from_one_run_to_the_next(shop):
    shop.set(writable=True, pool_size=1)
    shop.query("CREATE TEMPORARY TABLE notes (a int)")
    assert "notes" in shop.error("SELECT * FROM notes").message


def test_the_test_button_and_the_list_of_tables(shop):
    connections = shop.host.services.connections
    shop.direct("CREATE VIEW items AS SELECT item FROM orders")
    tested = connections.test(shop.connection)
    assert (tested.ok, "Tools can only read" in tested.message) == (True, True)
    tables = connections.sql.tables(shop.connection).tables
    listed = {table.name: [column.name for column in table.columns] for table in tables}
    assert listed == {"items": ["item"], "orders": ["id", "item"]}
    assert "(100)" in tables[1].columns[1].type


def test_overlapping_runs_share_the_pool_and_get_their_own_answers(sqlite):
    sqlite.set(pool_size=2)
    with ThreadPoolExecutor(8) as threads:
        rows = list(threads.map(lambda n: sqlite.row("SELECT :n AS n", f"{{n: {n}}}"), range(24)))
    assert rows == [{"n": n} for n in range(24)]


def test_the_pool_is_bounded_replaces_the_dead_and_closes_the_idle(sqlite, monkeypatch):
    sqlite.set(pool_size=1)
    sql = sqlite.host.services.connections.sql
    with (
        sql.opened(sqlite.connection, 1) as first,
        pytest.raises(BusyError),
        sql.opened(sqlite.connection, 0),
    ):
        pass
    with sql.opened(sqlite.connection, 1) as again:
        assert again is first
    first.close()
    monkeypatch.setattr(pool, "IDLE_SECONDS", 0)
    with sql.opened(sqlite.connection, 1) as second:
        assert second.is_alive
    wait_until(lambda: not second.is_alive)


def test_the_processes_of_a_server_share_the_pools_size(sqlite):
    sqlite.set(pool_size=2)
    with Toolhost(processes=2) as one, Toolhost(processes=2) as other:

        def opened(host, seconds):
            return host.services.connections.sql.opened(sqlite.connection, seconds)

        with opened(one, 1):
            with opened(other, 1), pytest.raises(BusyError, match="2 queries at once"), opened(other, 0):
                pass
            with opened(other, 0) as worker:
                assert worker.is_alive


def test_a_replay_needs_no_database(sqlite):
    body = "const [row] = db(`SELECT x'ff' AS data, item FROM orders`).rows; return [row.data[0], row.item]"
    run = sqlite.run(body, test=True)
    sqlite.host.services.connection_store.delete("shop")
    assert sqlite.host.replays.run(run, sqlite.tool(body)).run.output == [255, "lamp"]


@pytest.mark.parametrize(
    ("url", "words"),
    [
        ("hunter2secret", "not a database URL"),
        ("oracle://sam:hunter2secret@db/x", "not a database URL"),
        ("postgresql://sam:hunter2secret", "not a database URL"),
        ("postgresql://sam:x@hunter2secret@db/x", "write an @ of the password as %40"),
        ("mysql://sam@db/x?hunter2secret=1", "takes only these options"),
        ("sqlite:///hunter2secret.db", "four slashes"),
        ("sqlite://", "four slashes"),
    ],
)
def test_a_wrong_url_is_explained_and_never_quoted(sqlite, url, words):
    sqlite.point_at(url)
    error = sqlite.error("SELECT 1")
    assert (error.kind, words in error.message, "hunter2" in error.message) == ("connection", True, False)
    with pytest.raises(InvalidError, match=words) as refused:
        connections.create(sqlite.host, CLI, SqlSpec(name="other", secret="shop_url"))
    assert "hunter2" not in str(refused.value)


def test_a_file_that_is_not_there_yet_fails_the_query_but_not_the_save(sqlite):
    sqlite.point_at("sqlite:////hunter2secret/missing.db")
    connections.create(sqlite.host, CLI, SqlSpec(name="other", secret="shop_url"))
    message = sqlite.error("SELECT 1").message
    assert "There is no file" in message and "hunter2" not in message
