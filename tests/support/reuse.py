"""A server compiles its routes and its SQL once, and loads V8 once. So does a run of the tests.

Each test still has a database, an app and sandbox workers of its own.
"""

from contextlib import closing
from functools import partial

import pytest
from sqlalchemy import create_engine
from sqlalchemy.dialects.postgresql.psycopg import PGDialect_psycopg
from sqlalchemy.dialects.sqlite.pysqlite import SQLiteDialect_pysqlite
from werkzeug.routing import Rule

from toolhost.db import database
from toolhost.sandbox.forkservers import ForkServers

__all__ = ["fork_servers", "lent_fork_servers", "routes_compiled_once", "sql_compiled_once"]


@pytest.fixture(scope="session", autouse=True)
def routes_compiled_once():
    """Werkzeug parses each route and generates functions for it, which is most of making an app."""
    compiled, compile_rule = {}, Rule.compile

    def compile_once(rule):
        key = rule.rule, rule.subdomain, rule.host, rule.merge_slashes, repr(rule.defaults)
        if key not in compiled:
            compile_rule(rule)
            compiled[key] = rule
        first = compiled[key]
        rule.arguments, rule._converters = first.arguments, first._converters
        rule._parts, rule._trace = first._parts, first._trace
        rule._build, rule._build_unknown = first._build, first._build_unknown

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Rule, "compile", compile_once)
        yield


@pytest.fixture(scope="session", autouse=True)
def sql_compiled_once():
    """SQLAlchemy keeps compiled statements by engine, and there by the engine's instance of its dialect."""
    with pytest.MonkeyPatch.context() as patch:
        for dialect in (SQLiteDialect_pysqlite, PGDialect_psycopg):
            patch.setattr(dialect, "__eq__", lambda one, other: type(one) is type(other))
            patch.setattr(dialect, "__hash__", lambda one: hash(type(one)))
        shared = {"compiled_cache": {}}
        patch.setattr(database, "create_engine", partial(create_engine, execution_options=shared))
        yield


@pytest.fixture(scope="session")
def fork_servers():
    with closing(ForkServers()) as servers:
        yield servers


@pytest.fixture(autouse=True)
def lent_fork_servers(request, monkeypatch, fork_servers):
    """To each host that a test or a command opens, but for the tests of the sandbox's own processes."""

    class Lent:
        def __getattr__(self, name):
            return (lambda: None) if name == "close" else getattr(fork_servers, name)

    if not request.node.nodeid.startswith(("tests/sandbox/", "tests/faults/")):
        monkeypatch.setattr("toolhost.host.ForkServers", Lent)
