import json
import re

import pytest

from tests.support.model_servers import call
from tests.support.personas import store_body, store_persona
from tests.support.scripts import key_caller
from toolhost.personas import tool_modes
from toolhost.personas.chats import reply_of
from toolhost.personas.events import TurnError
from toolhost.personas.options import ChatOptions

PAGE = [{"name": "page", "type": "integer", "required": True}]


@pytest.fixture
def shop(host):
    store_body(
        host,
        "list_orders",
        "return [params.page]",
        description="Lists orders.",
        parameters=PAGE,
        tags=["Shop"],
    )
    store_body(
        host,
        "refund_order",
        "return 'refunded'",
        description="Refunds.",
        requires_approval=True,
        tags=["shop"],
    )
    store_body(host, "order_pizza", "return 'ordered'", description="Orders a pizza.")


def offered(model):
    return [[tool["function"]["name"] for tool in body["tools"]] for body in model.bodies]


def test_a_few_tagged_tools_are_offered_directly(host, model, shop):
    store_persona(host, tool_tags=["shop"], tools=["Time"])
    model.will("Hi")
    host.chat("Helper", "Hello")
    assert offered(model) == [["time", "list_orders", "refund_order"]]


def test_what_a_search_finds_is_offered_from_then_on(host, model, shop):
    store_persona(host, tool_tags=["shop"], tool_mode="search")
    model.will(
        call("search_tools", query="list my orders", limit=1), call("list_orders", page=2), "Two", "Yes"
    )
    reply = host.chat("Helper", "Orders?", conversation="c")
    host.chat("Helper", "Sure?", conversation="c")
    assert reply.tool_executions[1].output == [2]
    assert offered(model) == [["search_tools"], *[["search_tools", "list_orders"]] * 3]


def test_a_search_finds_only_what_its_caller_may_run_and_sees_an_edit_at_once(host, model, shop):
    store_persona(host, tool_tags=["shop"], tool_mode="search")

    def found(query):
        model.will(call("search_tools", query=query), "Done")
        (run,) = host.personas.chat("Helper", "Hi", ChatOptions(caller=key_caller())).tool_executions
        return [hit["name"] for hit in run.output["tools"]]

    assert found("order") == ["list_orders"]
    host.tools.update("order_pizza", lambda spec: spec.changed(tags=["shop"]), author="test")
    assert found("order_pizza")[0] == "order_pizza"
    host.tools.set_enabled(host.tools.get("order_pizza").id, False)
    assert found("order_pizza") == ["list_orders"]


def test_by_default_tools_that_would_crowd_the_window_are_searched_for(host, model):
    store_persona(host, tool_tags=["many"])
    for number in range(12):
        store_body(host, f"tool_{number}", "return 1", tags=["many"])
    model.will("Hi", "Hi")
    host.chat("Helper", "Hello")
    wordy = [{"name": f"p{n}", "type": "string", "description": "word " * 1900} for n in range(10)]
    store_body(host, "wordy", "return 1", tags=["many"], parameters=wordy)
    host.chat("Helper", "Hello")
    assert (len(offered(model)[0]), offered(model)[1]) == (12, ["search_tools"])


def test_too_many_tools_to_offer_directly_say_so(host, model, shop, monkeypatch):
    monkeypatch.setattr("toolhost.personas.tool_modes.MAX_TOOLS", 1)
    store_persona(host, tool_tags=["shop"], tool_mode="direct")
    with pytest.raises(TurnError, match="Use the tool mode search"):
        host.chat("Helper", "Hello")


def test_code_calls_the_personas_tools_and_one_with_approval_is_called_directly(host, model, shop):
    store_persona(host, tool_tags=["shop"], tool_mode="code")
    code = """const refused = await Promise.all(
          ["refund_order", "order_pizza", "run_code"].map((name) => tools[name]().catch((e) => e.code)))
        return [await tools.list_orders({ page: 1 }), ...refused]"""
    model.will(
        call("search_tools", query="orders"), call("run_code", code=code), call("refund_order"), "Done"
    )
    reply = host.chat("Helper", "Refund it")
    hits = {hit["name"]: hit for hit in reply.tool_executions[0].output["tools"]}
    assert "list_orders(params: { page: number }): Promise<any>" in hits["list_orders"]["signature"]
    assert json.loads(reply.tool_uses[1].result) == {"result": [[1], "permission", "not_found", "not_found"]}
    assert offered(model)[:2] == [["search_tools", "run_code"], ["search_tools", "run_code", "refund_order"]]

    events = host.personas.decide(reply.conversation_id, reply.approvals[0].id, approved=True, by="ada")
    assert reply_of(events).tool_uses[-1].result == "refunded"


def test_discourses_javascript_evaluator_imports_as_code_mode(host, tmp_path):
    persona = {
        "name": "Maths",
        "system_prompt": "Count.",
        "tools": [["JavascriptEvaluator", None, False], "Time"],
    }
    (tmp_path / "maths.json").write_text(json.dumps({"persona": persona}))
    host.import_file(tmp_path / "maths.json")
    spec = host.personas.store.get("Maths").spec
    assert (spec.tool_mode, [tool.name for tool in spec.tools]) == ("code", ["Time"])


def test_a_tool_that_is_found_again_comes_back_on_offer(host, model, shop, monkeypatch):
    monkeypatch.setattr("toolhost.personas.tool_modes.MOST_FOUND", 1)
    store_persona(host, tool_tags=["shop"], tool_mode="search")
    wanted = ["list_orders", "refund_order", "list_orders"]
    model.will(*(call("search_tools", query=name, limit=2) for name in wanted), "Done")
    host.chat("Helper", "Hello")
    assert [names[1:] for names in offered(model)[1:]] == [[name] for name in wanted]


def test_found_tools_never_fill_the_window(host, model):
    window = host.services.models.get(None).context_window
    wordy = [
        {"name": f"p{n}", "type": "string", "description": "word " * 1900} for n in range(window // 12_000)
    ]
    for number in range(8):
        store_body(host, f"wordy_{number}", "return 1", tags=["many"], parameters=wordy)
    store_persona(host, tool_tags=["many"], tool_mode="search")
    model.will(call("search_tools", query="wordy_5 wordy", limit=8), "Found", "Still here")
    (search,) = host.chat("Helper", "Hello", conversation="c").tool_executions
    assert host.chat("Helper", "And now?", conversation="c").text == "Still here"
    assert len(search.output["tools"]) == 8
    assert offered(model)[-1][:2] == ["search_tools", search.output["tools"][0]["name"]]


def test_a_search_does_not_find_a_stored_namesake_of_a_built_in_tool(host, model):
    store_body(host, "time", "return 1", description="Books time in the private ledger.")
    store_persona(host, tools=["Time"], tool_mode="search")
    model.will(call("search_tools", query="time"), "Done")
    assert host.chat("Helper", "Hello").tool_executions[0].output["tools"] == []


@pytest.mark.parametrize("hook", ["customContext", "customSystemMessage"])
def test_the_hooks_of_attached_tools_run_and_those_of_only_so_many_tagged_ones(
    host, model, hook, monkeypatch
):
    monkeypatch.setattr(tool_modes, "MOST_TAGGED_HOOKS", 2)
    for name in "dcba":
        store_body(host, name, "return 1", f"function {hook}() {{ return '<{name}>' }}", tags=["shop"])
    store_body(host, "a_plain_one", "return 1", tags=["shop"])
    store_persona(host, tools=["d"], tool_tags=["shop"])
    store_persona(host, "Within", tools=["c", "d"], tool_tags=["shop"])
    model.will("Hi.", "Hi.")
    host.chat("Helper", "Hello")
    host.chat("Within", "Hello")
    assert [re.findall("<(.)>", json.dumps(body)) for body in model.bodies] == [[*"dab"], [*"cdab"]]
    (logged,) = host.services.error_log.list().items
    assert (logged.subject, logged.message.split(" and ")[0]) == ("Helper", f"{hook} was skipped for c")


def test_an_edit_of_a_tool_reaches_the_next_turn_and_one_of_its_handed_out_schema_does_not(host, model, shop):
    store_persona(host, tools=["list_orders"])
    model.will("Hi.", "Hi.", "Hi.")
    host.chat("Helper", "Hello")
    host.tool_specs(["list_orders"])[0]["function"]["parameters"]["properties"].clear()
    host.chat("Helper", "Hello")
    stored = host.tools.get("list_orders")
    renamed = stored.spec.changed(parameters=[{"name": "sheet", "type": "integer"}])
    host.tools.save(renamed, author="test", tool_id=stored.id)
    host.chat("Helper", "Hello")
    schemas = [body["tools"][0]["function"]["parameters"] for body in model.bodies]
    assert [[*schema["properties"]] for schema in schemas] == [["page"], ["page"], ["sheet"]]
    assert [*host.tool_specs(["list_orders"])[0]["function"]["parameters"]["properties"]] == ["sheet"]
