import os
from contextlib import ExitStack
from uuid import uuid4

import pytest
from sqlalchemy import NullPool, create_engine, make_url

from tests.support.mysql import MysqlServer
from tests.support.postgres import PostgresServer, new_database
from tests.support.scripts import spec_of
from toolhost.accounts.caller import PYTHON
from toolhost.connections.sql.spec import SqlSpec
from toolhost.tools.run import RunOptions
from toolhost.tools.spec import Tool

PASSWORD = "owners-password"
DRIVERS = {"sqlite": "sqlite", "postgresql": "postgresql+psycopg", "mysql": "mysql+pymysql"}


def execute(url, text):
    engine = create_engine(url.set(drivername=DRIVERS[url.get_backend_name()]), poolclass=NullPool)
    with engine.begin() as connection:
        result = connection.execution_options(no_parameters=True).exec_driver_sql(text)
        return result.scalars().all() if result.returns_rows else None


class Shop:
    """A database with a table of orders, and the connection `shop` that leads to it as its owner."""

    def __init__(self, host, url, admin_url=None):
        self.host, self.url, self.admin_url = host, make_url(url), make_url(admin_url or url)
        self.backend = self.url.get_backend_name()
        self.direct("CREATE TABLE orders (id integer PRIMARY KEY, item varchar(100))")
        self.direct("INSERT INTO orders VALUES (1, 'lamp'), (2, 'desk'), (3, 'chair')")
        self.point_at(url)
        self.connection = host.services.connection_store.save(SqlSpec(name="shop", secret="shop_url"))

    def point_at(self, url):
        self.host.services.vault.set("shop_url", url if isinstance(url, str) else url.render_as_string(False))

    def set(self, **settings):
        spec = self.connection.spec.model_copy(update=settings)
        self.connection = self.host.services.connection_store.save(spec, self.connection.id)

    def direct(self, text):
        return execute(self.url, text)

    def as_admin(self, *texts):
        for text in texts:
            execute(self.admin_url, text)

    @property
    def items(self):
        return self.direct("SELECT item FROM orders ORDER BY id")

    def tool(self, body, entry="invoke"):
        script = f"const db = (...args) => sql.query('db', ...args); function {entry}(params) {{ {body} }}"
        return Tool(spec_of(script + "\nfunction invoke() {}" * (entry != "invoke"), connections=["db"]))

    def run(self, body, entry="invoke", **options):
        options = RunOptions(entry=entry, caller=PYTHON, connection_bindings={"db": "shop"}, **options)
        return self.host.runner.run(self.tool(body, entry), {}, options)

    def output(self, body, **options):
        run = self.run(body, **options)
        assert run.error is None, run.error
        return run.output

    def query(self, text, params="{}"):
        return self.output(f"return db({text!r}, {params})")

    def row(self, text, params="{}"):
        (row,) = self.query(text, params)["rows"]
        return row

    def error(self, text, params="{}", **options):
        run = self.run(f"return db({text!r}, {params})", **options)
        assert run.error, run.output
        return run.error

    def counting(self, count):
        """A query of that many rows, each with a number `n`."""
        if self.backend == "postgresql":
            return f"SELECT generate_series(1, {count}) AS n"
        if self.backend == "sqlite":
            numbers = f"SELECT 1 UNION ALL SELECT n + 1 FROM c LIMIT {count}"
            return f"WITH RECURSIVE c(n) AS ({numbers}) SELECT n FROM c"
        tables = ", ".join(f"orders o{number}" for number in range(len(str(count)) * 3))
        return f"SELECT o0.id AS n FROM {tables} LIMIT {count}"

    def long_text(self, length):
        return f"printf('%.{length}c', 'x')" if self.backend == "sqlite" else f"repeat('x', {length})"


@pytest.fixture(scope="session")
def postgresql_url():
    with ExitStack() as started:
        yield os.environ.get("TEST_POSTGRES_URL") or started.enter_context(PostgresServer()).url


@pytest.fixture(scope="session")
def mysql_server():
    with MysqlServer() as server:
        yield server


@pytest.fixture
def sqlite(host, tmp_path):
    return Shop(host, f"sqlite:///{tmp_path}/shop.db")


@pytest.fixture
def postgresql(host, postgresql_url):
    """Roles whose names begin with the owner's are dropped with it."""
    server, owner = make_url(postgresql_url), f"owner_{uuid4().hex[:12]}"
    with new_database(postgresql_url) as url:
        admin_url = make_url(url)
        execute(server, f"CREATE USER {owner} PASSWORD '{PASSWORD}'")
        execute(server, f"ALTER DATABASE {admin_url.database} OWNER TO {owner}")
        yield Shop(host, admin_url.set(username=owner, password=PASSWORD), admin_url)
    for role in execute(server, f"SELECT rolname FROM pg_roles WHERE starts_with(rolname, '{owner}')"):
        execute(server, f"DROP ROLE {role}")


@pytest.fixture
def mysql(host, mysql_server):
    with mysql_server.new_database() as url:
        admin_url, owner = make_url(url), f"owner_{uuid4().hex[:12]}"
        execute(admin_url, f"CREATE USER {owner} IDENTIFIED BY '{PASSWORD}'")
        execute(admin_url, f"GRANT ALL ON {admin_url.database}.* TO {owner}")
        yield Shop(host, admin_url.set(username=owner, password=PASSWORD), admin_url)


@pytest.fixture(
    params=["sqlite", *(pytest.param(name, marks=pytest.mark.slow) for name in ("postgresql", "mysql"))]
)
def shop(request, host):
    return request.getfixturevalue(request.param)
