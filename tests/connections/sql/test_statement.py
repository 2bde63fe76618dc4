import sqlite3
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from toolhost.connections.sql.messages import Query
from toolhost.connections.sql.worker.statement import bound


def statement(text, backend, **params):
    return bound(Query(text, params, "read", 1, 1, 1), backend)


@pytest.mark.parametrize(
    ("backend", "text", "expected"),
    [
        (
            "postgresql",
            r"SELECT E'\':x', '\', :a::text, t[1:n], :a",
            r"SELECT E'\':x', '\', $1::text, t[1:n], $1",
        ),
        (
            "postgresql",
            "SELECT a$b$, :a, doc ? 'k' FROM login WHERE 1 IN(:a)",
            "SELECT a$b$, $1, doc ? 'k' FROM login WHERE 1 IN ($2)",
        ),
        ("postgresql", "SELECT min(:a), 1 IN (:a, 2)", "SELECT min($1), 1 IN ($1, 2)"),
        ("sqlite", "SELECT [:x], `:x`, \":x\", '\\', :a /* :x", "SELECT [:x], `:x`, \":x\", '\\', ? /* :x"),
        (
            "mysql",
            "SELECT '\\':x', 1--:a, @b := :a --\n, :a # :x",
            "SELECT '\\':x', 1--?, @b := ? --\n, ? # :x",
        ),
    ],
)
def test_only_placeholders_are_rewritten(backend, text, expected):
    assert statement(text, backend, a=1).text == expected


@given(st.text(":a'\"`[]-/*?$@\\\n; "))
def test_a_literal_is_never_taken_for_a_parameter(text):
    quoted = "'" + text.replace("'", "''") + "'"
    made = statement(f"SELECT {quoted}, :a", "sqlite", a=text)
    with closing(sqlite3.connect(":memory:")) as connection:
        assert connection.execute(made.text, made.values).fetchall() == [(text, text)]
