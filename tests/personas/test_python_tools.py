import json
from contextlib import closing

import pytest
from sqlalchemy import text

from tests.support.model_servers import call
from tests.support.personas import store_body
from toolhost import Persona, ToolContext, tool
from toolhost.errors import InvalidError

PERSONA = Persona(system_prompt="Help.")


@tool
def divide(a: int, b: int, context: ToolContext) -> dict:
    """Divides."""
    return {"quotient": a / b, "for": [context.username, context.conversation_id]}


class Shop:
    @tool
    def stock(self) -> int:
        return 3


PAIR = ({"name": "echo", "description": "Echoes."}, lambda arguments: arguments)


def test_a_python_tool_gets_its_context_and_leaves_a_run(host, model):
    model.will([call("divide", a="6", b=3), call("divide", a=1, b=0), call("divide")], "Done")
    good, raised, refused = host.chat(
        PERSONA, "Go", tools=[divide], conversation="c", context={"username": "sam"}
    ).tool_executions
    assert host.runs.get(good.id).output == {"quotient": 2, "for": ["sam", "c"]}
    assert (raised.error.kind, refused.error.kind) == ("script", "arguments")
    assert model.results()[1] == "Error: division by zero"


@pytest.mark.parametrize(
    ("tools", "names"),
    [
        ([divide, Shop(), PAIR, "Time"], ["divide", "stock", "echo", "time"]),
        (divide, ["divide"]),
        (Shop(), ["stock"]),
        (PAIR, ["echo"]),
        (
            lambda message, conversation: [divide] if (message, conversation) == ("Go", "c") else [],
            ["divide"],
        ),
        (lambda message, conversation: None, []),
        (None, []),
    ],
)
def test_tools_come_in_many_forms(host, model, tools, names):
    model.will("Hi")
    host.chat(PERSONA, "Go", tools=tools, conversation="c")
    assert model.offered() == names


def test_two_tools_of_one_name_are_refused(host, model):
    store_body(host, "divide", "")
    with pytest.raises(InvalidError, match="Two tools are named divide"):
        host.chat(PERSONA, "Go", tools=["divide", divide])


def test_a_result_that_is_not_well_formed_text_is_no_crash(host, model):
    model.will([call("text"), call("items")], "Done")
    tools = [({"name": "text"}, lambda _: "\ud83d"), ({"name": "items"}, lambda _: ["\ud83d"])]
    assert host.chat(PERSONA, "Go", tools=tools).model_dump_json()


def test_ones_own_loop_works_with_openais_sdk(host, model):
    from openai import OpenAI

    store_body(host, "ping", "return 'pong'")
    model.will([call("ping"), call("divide", a=4, b=2), call("ghost")], "Done")
    tools, messages = ["ping", divide], [{"role": "user", "content": "Go"}]
    with closing(OpenAI(base_url=model.base_url, api_key="none")) as client:
        for _ in range(2):
            answer = client.chat.completions.create(
                model="m", messages=messages, tools=host.tool_specs(tools)
            )
            message = answer.choices[0].message
            messages += [message, *(host.execute_tool_call(made, tools) for made in message.tool_calls or [])]
    pong, quotient, ghost = model.results()
    assert (pong, json.loads(quotient)["quotient"], "no tool named" in ghost) == ("pong", 2, True)


def test_ones_own_loop_speaks_anthropic_and_cannot_approve(host):
    store_body(host, "ping", "return 'pong'")
    store_body(host, "wipe", "return 'wiped'", requires_approval=True)
    assert [(spec["name"], "input_schema" in spec) for spec in host.tool_specs(provider="anthropic")] == [
        ("ping", True),
        ("wipe", True),
    ]
    ping, wipe = (host.execute_tool_call({"id": "t", "name": name, "input": {}}) for name in ("ping", "wipe"))
    assert ping == {
        "role": "user",
        "content": [{"type": "tool_result", "tool_use_id": "t", "content": "pong"}],
    }
    assert wipe["content"][0]["is_error"]


@pytest.mark.sqlite_only
def test_a_python_tool_that_has_had_its_effect_answers_although_its_run_cannot_be_recorded(host, model):
    """Only SQLite reports a missing table as a database that cannot be used."""
    with host.services.database.write() as session:
        session.execute(text("ALTER TABLE runs RENAME TO lost_runs"))
    model.will([call("divide", a=6, b=3)], "Done")
    (run,) = host.chat(PERSONA, "Go", tools=[divide]).tool_executions
    assert run.output["quotient"] == 2
    assert run.logs[0].message.startswith("This run was not recorded.")
