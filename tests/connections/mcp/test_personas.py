import json

import pytest

from tests.support.mcp_servers import connect
from tests.support.model_servers import OpenAIServer, call
from tests.support.personas import store_persona


@pytest.fixture
def model(host):
    with OpenAIServer() as server:
        server.add_to(host.services)
        yield server


@pytest.fixture
def shop(server):
    server.offer("find")
    server.offer("refund", read_only=False)
    return server


def test_a_write_waits_for_approval(host, shop, model):
    connect(host, shop.url, "find", "refund")
    store_persona(host, tools=["shop_find", "shop_refund"])
    model.will([call("shop_find"), call("shop_refund")], "Refunded.")
    reply = host.chat("Helper", "Refund it")
    assert (reply.status, shop.calls) == ("needs_approval", [("find", {})])
    list(host.personas.decide(reply.conversation_id, reply.approvals[0].id, approved=True, by="ada"))
    assert shop.calls[1:] == [("refund", {})]


def test_a_turn_outlives_a_server_that_is_down(host, shop, model):
    connect(host, shop.url, "find")
    store_persona(host, tools=["shop_find"])
    shop.refuse = lambda _headers: 502
    model.will([call("shop_find")], "The shop is down.")
    reply = host.chat("Helper", "Find it")
    assert (reply.text, reply.tool_executions[0].error.kind) == ("The shop is down.", "connection")


@pytest.mark.parametrize(("selected", "picked"), [(["refund"], "refund"), (None, "--all")])
def test_an_import_lists_its_servers_as_things_to_connect(host, shop, tmp_path, selected, picked):
    servers = [{"name": "shop", "selected_tool_names": selected}]
    file = tmp_path / "agent.json"
    file.write_text(
        json.dumps({"agent": {"name": "Helper", "system_prompt": "Help.", "mcp_servers": servers}})
    )

    def left():
        return [todo.message for todo in host.todo.all() if "MCP" in todo.message]

    host.import_file(file)
    assert left()[0].endswith(f"add shop --kind mcp --url URL && toolhost connection pick shop {picked}")
    connect(host, shop.url, "refund")
    assert left()
    host.personas.store.update("Helper", lambda spec: spec.changed(tools=["shop_refund", "Time"]), author="a")
    assert not left()

    exported = host.personas.import_export.export("Helper")
    assert exported["agent"]["mcp_servers"] == [{"name": "shop", "selected_tool_names": ["refund"]}]
    assert exported["custom_tools"] == []
    file.write_text(json.dumps(exported))
    assert host.import_files([file]).items[0].outcome == "unchanged"
    host.personas.store.delete("Helper")
    host.import_file(file)
    assert [tool.name for tool in host.personas.store.get("Helper").spec.tools] == ["Time", "shop_refund"]


def test_a_search_says_what_a_picked_tool_does(host, shop, model):
    connect(host, shop.url, "find")
    store_persona(host, tools=["shop_find"], tool_mode="search")
    model.will([call("search_tools", query="find")], "Found.")
    found = host.chat("Helper", "Find it").tool_executions[0].output
    assert found == {"tools": [{"name": "shop_find", "summary": "Does find."}]}
