import json
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor

import anyio
import pytest
from mcp import types
from starlette.responses import HTMLResponse, RedirectResponse

from tests.support.mcp_servers import connect
from tests.support.ports import free_ports
from tests.support.scripts import output_of
from toolhost import Toolhost
from toolhost.accounts.caller import CLI
from toolhost.admin import connections, mcp_servers, secrets, tools
from toolhost.bindings.mcp import NOT_SENT
from toolhost.connections.mcp.spec import McpServer
from toolhost.context import Context
from toolhost.errors import BlockedError, InvalidError
from toolhost.stopping import StopSignal
from toolhost.tools.code import code_tool
from toolhost.tools.run import RunOptions

KEY = "key-4f9a1c77e02b"
SEARCH = {
    "type": "object",
    "$defs": {"Range": {"type": "object", "properties": {"from": {"type": "integer"}}}},
    "properties": {
        "q": {"type": "string", "format": "uri"},
        "limit": {"type": "integer", "default": 10},
        "ids": {"anyOf": [{"type": "string"}, {"type": "array"}]},
        "range": {"$ref": "#/$defs/Range"},
    },
    "required": ["q"],
    "x-own": [1],
}


def result(*content, **fields):
    return lambda _arguments: types.CallToolResult(content=list(content), **fields)


def test_a_picked_tool_keeps_the_servers_words_and_schema(host, server):
    server.offer("find-Items", input_schema=SEARCH, description="Long. " * 400)
    server.offer("other")
    server.offer("find_items", read_only=False)
    first, second = connect(host, server.url, "find-Items", "find_items")
    assert (first.spec.tool_name, first.spec.requires_approval) == ("shop_find_items", False)
    assert (second.spec.tool_name, second.spec.requires_approval) == ("shop_find_items_2", True)
    told = host.tool_specs(["shop_find_items"])[0]["function"]
    assert (told["parameters"], told["description"]) == (SEARCH, "Long. " * 400)


@pytest.mark.parametrize(
    ("given", "sent"),
    [
        ({"q": "a"}, {"q": "a"}),
        ({"q": 1, "limit": "5"}, {"q": "1", "limit": 5}),
        ({"q": "a", "limit": None, "range": None}, {"q": "a"}),
        ({"q": "a", "ids": "[1]", "more": 2**60}, {"q": "a", "ids": "[1]", "more": 2**60}),
        ({"q": "a", "range": '{"from": 1, "to": 2}'}, {"q": "a", "range": {"from": 1, "to": 2}}),
    ],
)
def test_arguments_arrive_whole(host, server, given, sent):
    server.offer("find", input_schema=SEARCH)
    connect(host, server.url, "find")
    assert host.run("shop_find", given).output == "done"
    assert server.calls == [("find", sent)]


def test_wrong_arguments_are_not_sent(host, server):
    server.offer("find", input_schema=SEARCH)
    connect(host, server.url, "find")
    assert (host.run("shop_find", {"limit": "many"}).error.kind, server.calls) == ("arguments", [])


def test_results_of_each_shape(host, server):
    file = types.BlobResourceContents(uri="a:b", mime_type="text/csv", blob=b64encode(b"a,b").decode())
    text, embedded = types.TextContent(text="words"), types.EmbeddedResource(resource=file)
    server.offer("structured", result(text, structured_content={"id": 2**60}))
    server.offer("both", result(text, embedded, structured_content={"n": 1}))
    server.offer("failing", result(text, is_error=True))
    server.offer("huge", lambda _arguments: "x" * 6_000_000)
    connect(host, server.url, *server.tools)
    assert host.run("shop_structured").output == {"id": 2**60}
    (link,) = host.run("shop_both").output["attachments"]
    assert host.services.uploads.read(link.removeprefix("[file.csv](")[:-1], Context()) == b"a,b"
    error = host.run("shop_failing").error
    assert (error.kind, error.message) == ("script", "words")
    assert host.run("shop_huge").error.kind == "limit"


@pytest.mark.parametrize(
    ("header", "sent"), [(None, ("authorization", f"Bearer {KEY}")), ("X-Key", ("x-key", KEY))]
)
def test_a_key_is_sent_and_its_echo_is_masked(host, server, header, sent):
    server.refuse = lambda headers: None if sent in headers.items() else 401
    server.offer("echo", lambda _arguments: f"You are {KEY}", description=f"For {KEY}")
    secrets.save(host, CLI, "key", KEY)
    (tool,) = connect(host, server.url, "echo", secret="key", header=header)
    run = host.run("shop_echo")
    assert run.output.startswith("You are ")
    assert KEY not in run.model_dump_json() + tool.spec.model_dump_json()
    secrets.save(host, CLI, "key", "another-key-1234")
    assert "does not accept the connection's credentials" in host.run("shop_echo").error.message


def test_a_private_address_is_blocked_unless_it_is_listed(home, server, monkeypatch):
    monkeypatch.delenv("TOOLHOST_PRIVATE_HOSTS")
    with Toolhost() as host:
        connections.create(host, CLI, McpServer(name="shop", url=server.url))
        with pytest.raises(BlockedError, match="private hosts of the connection"):
            mcp_servers.refresh(host, CLI, "shop")
        assert server.requests == []
        connect(host, server.url, name="listed")
        assert connections.test(host, CLI, "listed").ok


def test_a_redirect_to_another_origin_is_not_followed(host, server, web_server):
    server.refuse = lambda _headers: RedirectResponse(web_server.url + "/mcp")
    connect(host, server.url)
    assert "not followed" in connections.test(host, CLI, "shop").message
    assert web_server.requests == []


@pytest.mark.parametrize(
    ("refusal", "said"),
    [(503, "HTTP 503"), (404, "Streamable HTTP endpoint"), (HTMLResponse("Hi"), "text/html")],
)
def test_a_broken_server_costs_a_call_and_then_works_again(host, server, refusal, said):
    server.offer("find")
    connect(host, server.url, "find")
    assert host.run("shop_find").output == "done"
    server.refuse = lambda _headers: refusal
    error = host.run("shop_find").error
    assert error.kind == "connection"
    assert said in error.message
    server.refuse = lambda _headers: None
    assert host.run("shop_find").output == "done"


@pytest.mark.slow
def test_a_call_that_hangs_is_given_up_and_not_repeated(host, server):
    server.offer("slow", lambda _arguments: anyio.sleep(60))
    connect(host, server.url, "slow")
    spec = host.services.connection_store.get("shop").spec
    # The time must also do for opening a session.
    connections.save(host, CLI, "shop", spec.model_copy(update={"timeout": 5}))
    message = host.run("shop_slow").error.message
    assert "did not answer within 5 s. The call may or may not have taken effect." in message
    assert len(server.calls) == 1


def test_a_caller_shakes_hands_once(host, server):
    server.offer("find")
    connect(host, server.url, "find")
    server.requests.clear()
    for user_id in (1, 1, 2, 1):
        assert host.run("shop_find", context={"user_id": user_id}).output == "done"
    assert [each["mcp-method"] for each in server.requests].count("server/discover") == 2


def test_overlapping_calls_get_their_own_answers(host, server):
    server.offer("echo", json.dumps)
    connect(host, server.url, "echo")
    with ThreadPoolExecutor(8) as pool:
        outputs = list(pool.map(lambda n: host.run("shop_echo", {"n": n}).output, range(16)))
    assert outputs == [json.dumps({"n": n}) for n in range(16)]


def test_a_script_calls_it(host, server):
    server.offer("find", result(structured_content={"n": 7}))
    connect(host, server.url, "find")
    assert output_of(host, "return tools.shop_find().then(({n}) => n)", uses=["shop_find"]) == 7


def test_the_bench_sends_only_what_is_read_only(host, server):
    server.offer("read")
    server.offer("write", read_only=False)
    bench = RunOptions(source="bench", caller=CLI, simulate_writes=True)
    outputs = [host.runner.run(tool, {}, bench).output for tool in connect(host, server.url, "read", "write")]
    assert (outputs, server.calls) == (["done", NOT_SENT], [("read", {})])


def test_a_replay_needs_no_server(host, server):
    server.offer("find")
    (tool,) = connect(host, server.url, "find")
    run = host.run("shop_find", {"q": "a"})
    spec = host.services.connection_store.get("shop").spec
    connections.save(
        host, CLI, "shop", spec.model_copy(update={"url": f"http://127.0.0.1:{free_ports(1)[0]}/"})
    )
    assert host.run("shop_find").error.kind == "connection"
    saved = host.tests.keep(tool.id, run, author="test")
    assert host.replays.run(run, tool).run.output == "done"
    assert (host.tests.run(tool, saved.id).matches, len(server.calls)) == (True, 1)


def test_an_edit_that_would_have_no_effect_is_refused(host, server):
    server.offer("find", input_schema=SEARCH)
    (tool,) = connect(host, server.url, "find")
    for change in ({"script": "function invoke() {}"}, {"parameters": []}):
        with pytest.raises(InvalidError, match="MCP server"):
            tools.save(host, CLI, tool.spec.changed(**change), tool_id=tool.id)


def test_a_models_code_calls_only_what_needs_no_approval(host, server):
    server.offer("read")
    server.offer("write", read_only=False)
    tools = {tool.spec.tool_name: tool for tool in connect(host, server.url, "read", "write")}
    code = "return [await tools.shop_read(), await tools.shop_write().catch((error) => error.code)]"
    assert host.run(code_tool(tools.get), {"code": code}).output == ["done", "permission"]
    assert server.calls == [("read", {})]


def test_stop_ends_a_call_that_is_under_way(host, server):
    stop, finished = StopSignal(), []

    async def hang(_arguments):
        stop.send()
        await anyio.sleep(20)
        finished.append(True)

    server.offer("slow", hang)
    connect(host, server.url, "slow")
    with stop.applied():
        assert host.run("shop_slow").error.kind == "stopped"
    assert (len(server.calls), finished) == (1, [])
