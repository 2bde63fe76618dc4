import os
import sys
import threading
from contextlib import asynccontextmanager

import anyio
import httpx2
import pytest
from mcp import Client, MCPError, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from tests.support.api import ECHO, new_key
from tests.support.pictures import as_base64, picture
from tests.support.scripts import store
from tests.support.server import Server
from tests.support.waiting import wait_until

pytestmark = pytest.mark.slow

AT_ONCE = 3
PNG = as_base64(picture())


def http_client(host, **options):
    headers = {"Authorization": f"Bearer {new_key(host).key}"}
    return httpx2.AsyncClient(headers=headers, timeout=120, trust_env=False, **options)


def stopped_runs(host):
    return sum(run.error_kind == "stopped" for run in host.history.search().items)


@pytest.fixture(params=["http", "stdio"])
def connect(request, host):
    if request.param == "stdio":
        command = StdioServerParameters(
            command=sys.executable, args=["-m", "toolhost", "mcp"], env={**os.environ}
        )
        yield lambda mode: Client(command, mode=mode)
        return

    @asynccontextmanager
    async def over_http(mode):
        async with (
            http_client(host) as http,
            Client(streamable_http_client(f"{server.url}/mcp", http_client=http), mode=mode) as client,
        ):
            yield client

    with Server() as server:
        yield over_http


def test_the_official_client_lists_and_calls_tools(host, connect, web_server):
    """Everything in one test, as each server takes seconds to start."""
    numbers = [{"name": "n", "type": "integer", "required": True}]
    store(
        host,
        "function invoke(p) { return p.n * 2 }",
        "double",
        name="Double it",
        parameters=numbers,
        returns={"type": "integer"},
    )
    store(host, "function invoke() { console.log('noise'); throw new Error('Out of stock') }", "fail")
    store(host, f"function invoke() {{ return upload.create('dot.png', '{PNG}') }}", "draw")
    store(host, ECHO, "guarded", grants=["forum_admin"])
    together = threading.Barrier(AT_ONCE, timeout=30)
    url = web_server.on("/meet", lambda _request: str(together.wait()))
    store(host, f"function invoke() {{ return http.get('{url}').body }}", "meet")

    async def use(client):
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        assert [*tools] == ["double", "draw", "fail", "meet"]
        assert (tools["double"].title, tools["double"].input_schema["required"]) == ("Double it", ["n"])
        assert tools["double"].output_schema["properties"] == {"result": {"type": "integer"}}

        doubled = await client.call_tool("double", {"n": "21"})
        assert (doubled.is_error, doubled.structured_content, doubled.content[0].text) == (
            False,
            {"result": 42},
            "42",
        )
        for name, cause in (("fail", "Out of stock"), ("double", "n: is required")):
            failed = await client.call_tool(name)
            assert failed.is_error and cause in failed.content[0].text
        image = (await client.call_tool("draw")).content[-1]
        assert (image.type, image.mime_type, image.data) == ("image", "image/png", PNG)
        with pytest.raises(MCPError, match="no enabled tool 'guarded'"):
            await client.call_tool("guarded")

        arrivals = []

        async def meet():
            arrivals.append((await client.call_tool("meet")).content[0].text)

        async with anyio.create_task_group() as calls:
            for _ in range(AT_ONCE):
                calls.start_soon(meet)
        assert sorted(arrivals) == ["0", "1", "2"]

        edit = f"Seen with {client.protocol_version}"
        host.tools.update("double", lambda spec: spec.changed(description=edit), author="test")
        assert (await client.list_tools()).tools[0].description.startswith(edit)

    async def in_both_eras():
        for mode, version in (("auto", "2026-07-28"), ("legacy", "2025-11-25")):
            async with connect(mode) as client:
                assert client.protocol_version == version
                await use(client)

    anyio.run(in_both_eras)


def test_the_official_client_hears_progress_and_its_cancellation_ends_the_run(host, connect, web_server):
    store(host, "function invoke() { chain.streamCustomRaw('One'); chain.streamCustomRaw('Two') }", "steps")
    store(host, f"function invoke() {{ http.get('{web_server.on('/begun', '')}'); sleep(25000) }}", "wait")

    async def use(mode, count):
        heard = []

        async def hear(progress, _total, message):
            heard.append((progress, message))

        async with connect(mode) as client:
            await client.call_tool("steps", progress_callback=hear)
            assert heard == [(1, "One"), (2, "Two")]
            async with anyio.create_task_group() as calls:
                calls.start_soon(client.call_tool, "wait")
                await anyio.to_thread.run_sync(wait_until, lambda: len(web_server.requests) == count)
                calls.cancel_scope.cancel()
            await anyio.to_thread.run_sync(wait_until, lambda: stopped_runs(host) == count)

    for count, mode in enumerate(("auto", "legacy"), 1):
        anyio.run(use, mode, count)


def test_the_official_client_survives_the_answer_to_a_cancelled_call_while_it_closes(host, web_server):
    store(host, f"function invoke() {{ http.get('{web_server.on('/begun', '')}'); sleep(25000) }}", "wait")

    async def cancel_and_close(url):
        closing, answered = anyio.Event(), anyio.Event()

        async def hold_back(response):
            """Only the goodbye keeps the client open, and the answer comes during it."""
            if b"tools/call" in response.request.content:
                await closing.wait()
                await response.aread()
                answered.set()
            elif response.request.method == "DELETE":
                await anyio.wait_all_tasks_blocked()
                closing.set()
                await answered.wait()
                await anyio.wait_all_tasks_blocked()

        async with (
            http_client(host, event_hooks={"response": [hold_back]}) as http,
            Client(streamable_http_client(url, http_client=http), mode="legacy") as client,
        ):
            async with anyio.create_task_group() as calls:
                calls.start_soon(client.call_tool, "wait")
                await anyio.to_thread.run_sync(wait_until, lambda: web_server.requests)
                calls.cancel_scope.cancel()
            await anyio.to_thread.run_sync(wait_until, lambda: stopped_runs(host))
        return answered.is_set()

    with Server() as server:
        assert anyio.run(cancel_and_close, f"{server.url}/mcp")
