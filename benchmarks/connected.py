"""The rows of `features` that go through a connection."""

import json
import os
import sys
from collections.abc import Iterator
from contextlib import closing
from functools import partial

import httpx
from anyio.from_thread import start_blocking_portal
from mcp import Client
from sqlalchemy import Column, Float, Integer, MetaData, NullPool, Table, Text, create_engine, insert

from benchmarks.interfaces import Interfaces, Row
from benchmarks.processes import PEERS, listening, origin_server
from benchmarks.workloads import PARAMS, expect, store
from toolhost import Toolhost
from toolhost.accounts.caller import PYTHON
from toolhost.admin import mcp_servers
from toolhost.connections.http.specs import ClientCredentials
from toolhost.connections.mcp.spec import McpServer
from toolhost.connections.spec import ConnectionSpec
from toolhost.connections.sql.spec import SqlSpec

ORDERS = Table(
    "benchmark_orders",
    MetaData(),
    Column("id", Integer, primary_key=True),
    Column("total", Float),
    *(Column(name, Text) for name in ("customer", "email", "status", "note")),
)
QUERY = f"SELECT * FROM {ORDERS.name} ORDER BY id LIMIT"


def _connected(host: Toolhost, spec: ConnectionSpec, secret: str, body: str) -> str:
    """Stores a tool under the connection's name, which knows it as `it`."""
    host.services.vault.set(str(spec.secret), secret)
    host.services.connection_store.save(spec)
    store(host, spec.name, f"async function invoke({{ a }}) {{ {body} }}", connections=["it"])
    host.services.connection_store.replace_bindings(host.tools.get(spec.name).id, {"it": spec.name})
    return spec.name


def oauth(host: Toolhost, interfaces: Interfaces) -> Iterator[Row]:
    with origin_server() as (port, _), httpx.Client(trust_env=False) as client:
        url = f"http://127.0.0.1:{port}"
        spec = ClientCredentials(
            name="shop", secret="client", client_id="app", token_url=f"{url}/token", hosts=("127.0.0.1",)
        )
        body = f"return (await (await fetch('{url}/private?' + a, {{ connection: 'it' }})).json()).length"
        tool = _connected(host, spec, "the client's secret", body)
        client.headers["Authorization"] = f"Bearer {client.post(spec.token_url).json()['access_token']}"

        def get(count: int) -> None:
            expect(len(client.get(f"{url}/private?{count}").json()), count)

        for count, size in ((10, "1 kB"), (11_700, "1 MB")):
            ways = interfaces.run(tool, {"a": count}, count)
            yield Row(f"fetch with OAuth, {size} of JSON", ways, partial(get, count))


def sql(host: Toolhost, interfaces: Interfaces) -> Iterator[Row]:
    """On SQLite, unless SHOP_URL names another database, which then has a table added for a while."""
    url = os.environ.get("SHOP_URL", f"sqlite:///{interfaces.folder}/shop.db")
    body = f"return sql.query('it', '{QUERY} :a', {{ a }}).rows.at(-1).id"
    tool = _connected(host, SqlSpec(name="orders", secret="shop_url"), url, body)
    engine = create_engine(url, poolclass=NullPool)
    rows = [
        (n, n * 37 % 1000 / 8, f"Customer {n % 97}", f"c{n}@example.com", "shipped", "Zoë rang. " * (n % 9))
        for n in range(1, 1001)
    ]
    with engine.begin() as connection:
        ORDERS.create(connection)
        connection.execute(insert(ORDERS).values(rows))

    def read(count: int) -> None:
        with closing(driver.cursor()) as cursor:
            cursor.execute(f"{QUERY} {count}")
            found = [dict(zip(ORDERS.columns.keys(), row, strict=True)) for row in cursor.fetchall()]
        expect(json.loads(json.dumps(found))[-1]["id"], count)

    try:
        with closing(engine.raw_connection()) as driver:
            for count, size in ((1, "1 row"), (1000, "1,000 rows")):
                yield Row(
                    f"sql.query, {size}", interfaces.run(tool, {"a": count}, count), partial(read, count)
                )
    finally:
        ORDERS.drop(engine)


def outside_mcp(host: Toolhost, interfaces: Interfaces) -> Iterator[Row]:
    def call(client: Client) -> None:
        expect(portal.call(client.call_tool, "add_0", PARAMS).structured_content, {"result": 5})

    for count in (1, 100):
        with (
            listening([sys.executable, str(PEERS / "outside_mcp.py"), "PORT", str(count)]) as (port, _),
            start_blocking_portal() as portal,
            portal.wrap_async_context_manager(Client(url := f"http://127.0.0.1:{port}/mcp")) as client,
        ):
            server = host.services.connection_store.save(McpServer(name=f"with_{count}", url=url))
            (tool,) = mcp_servers.pick(host, PYTHON, server.name, {"add_0": None})
            ways = interfaces.run(tool.spec.tool_name, PARAMS, {"result": 5})
            # The bench runs drafts of scripts.
            ways = {name: way for name, way in ways.items() if name != "Panel"}
            yield Row(f"A tool of an MCP server that has {count}", ways, partial(call, client))
