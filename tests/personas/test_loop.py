import json

import pytest
from pydantic import TypeAdapter

from tests.support.model_servers import Call, call
from tests.support.needs import shared_file
from tests.support.personas import store_body, store_persona, text_of
from tests.support.scripts import key_caller
from toolhost.personas.events import Event
from toolhost.personas.options import ChatOptions
from toolhost.personas.turn import OUT_OF_ROUNDS

NUMBER = [{"name": "n", "type": "integer", "description": "A number", "required": True}]


@pytest.mark.parametrize("streaming", [False, True])
def test_the_loan_advisor_answers_through_its_tool(host, either_model, streaming):
    host.import_file(shared_file("cases/loan_advisor.persona.json"))
    either_model.will(call("loan_quote", amount=1000, rate="5", months=12), "85.61 a month.")
    talk = (lambda *said: list(host.stream(*said))[-1].reply) if streaming else host.chat
    reply = talk("Loan Advisor", "1000 at 5% for a year?")
    assert (reply.text, reply.tool_executions[0].details) == ("85.61 a month.", "<b>85.61</b> a month")
    assert json.loads(either_model.results()[0]) == {"monthly": 85.61, "interest": 27.29}


def test_events_tell_the_turn_in_order_and_survive_json(host, either_model):
    store_body(host, "double", "return params.n * 2", parameters=NUMBER, loading_message="Doubling...")
    store_persona(host, tools=["double"])
    either_model.will(["Wait.", call("double", n=2)], "Four.")
    events = list(host.stream("Helper", "2?"))
    assert [event.type for event in events] == [
        "started",
        "text",
        "tool_started",
        "tool_finished",
        "text",
        "done",
    ]
    assert (events[0].thinking_message, events[2].loading_message) == ("Thinking...", "Doubling...")
    reply = events[-1].reply
    assert text_of(events) == reply.text == "Wait.\n\nFour."
    assert (reply.usage.input_tokens, host.runs.get(reply.tool_executions[0].id).output) == (22, 4)
    for event in events:
        assert TypeAdapter(Event).validate_json(event.model_dump_json()).model_dump() == event.model_dump()


@pytest.mark.parametrize(
    ("body", "result"),
    [
        ("return 'a \"b\"'", 'a "b"'),
        ("return ''", "Success (the result is empty)"),
        ("return null", "Success"),
        ("", "Success"),
        ("return false", "false"),
        ("return {error: 'é'}", '{"error":"é"}'),
        ("throw 'x'", "Error: "),
        ("throw null", "Error: "),
        ("throw new Error()", "Error: "),
    ],
)
def test_every_result_has_a_defined_text(host, model, body, result):
    store_body(host, "probe", body)
    store_persona(host, tools=["probe"])
    model.will(call("probe"), "Done")
    host.chat("Helper", "Go")
    (told,) = model.results()
    assert (told.startswith(result) and told != result) if "throw" in body else told == result


def test_broken_calls_get_a_result_each_and_spoil_no_later_turn(host, either_model):
    store_body(host, "double", "return params.n * 2", parameters=NUMBER)
    store_persona(host, tools=["double"])
    broken = [
        Call("double", '{"n": '),
        Call("no such tool!", "{}"),
        Call("double", "[1]"),
        call("double", n="x"),
    ]
    either_model.will([*broken, call("double", n=1)], "Two", "Bye")
    conversation = list(host.stream("Helper", "Go"))[-1].reply.conversation_id
    assert host.chat("Helper", "Thanks", conversation=conversation).text == "Bye"
    causes = ["not valid JSON", "The tools are: double", "must be a JSON object", "n", "2"]
    assert all(cause in result for cause, result in zip(causes, either_model.results(), strict=True))


@pytest.mark.parametrize("arguments", ["", "null", "{}", '""'])
def test_no_arguments_mean_an_empty_object(host, model, arguments):
    store_body(host, "probe", "return params")
    store_persona(host, tools=["probe"])
    model.will(Call("probe", arguments), "Done")
    assert host.chat("Helper", "Go").tool_executions[0].output == {}


def test_an_oversized_result_is_cut_and_says_so(host, model):
    store_body(host, "long", "return 'word '.repeat(100000)")
    store_persona(host, tools=["long"])
    model.will(call("long"), "Done")
    assert len(host.chat("Helper", "Go").tool_executions[0].output) == 500_000
    assert len(model.results()[0]) < 160_000 and model.results()[0].endswith("cut off here.]")


def test_forced_tools_are_called_once_each_in_order_until_the_count(host, either_model):
    store_body(host, "first", "")
    store_persona(
        host, tools=[{"name": "first", "forced": True}, {"name": "Time", "forced": True}], forced_tool_count=1
    )
    either_model.will(call("first"), call("time"), "Done", "Bye")
    host.chat("Helper", "Again", conversation=host.chat("Helper", "Go").conversation_id)
    assert [either_model.choice(n) for n in range(4)] == ["first", "time", None, None]


@pytest.mark.parametrize(("last", "text"), [("Enough.", "Enough."), (call("time"), OUT_OF_ROUNDS)])
def test_the_last_round_ends_in_words(host, either_model, last, text):
    store_persona(host, tools=["Time"], max_rounds=3)
    either_model.will(call("time"), call("time"), last)
    events = list(host.stream("Helper", "Go"))
    assert (text_of(events), len(events[-1].reply.tool_executions), either_model.choice()) == (
        text,
        2,
        "none",
    )


def test_a_response_format_is_a_schema_and_the_reply_is_only_its_json(host, either_model):
    store_persona(host, tools=["Time"], response_format=[{"key": "tags", "type": "array"}])
    either_model.will(["Let me see.", call("time")], '{"tags": []}', "Free")
    assert host.chat("Helper", "Go").text == '{"tags": []}'
    host.chat("Helper", "Go", context={"bypass_response_format": True})
    schema = '"tags": {"type": "array", "items": {"type": "string"}}'
    assert [schema in json.dumps(body) for body in either_model.bodies] == [True, True, False]


def test_the_first_custom_raw_ends_the_chain_but_the_other_calls_run(host, either_model):
    store_body(host, "draw", "chain.setCustomRaw('raw ' + params.n); return 1", parameters=NUMBER)
    store_persona(host, tools=["draw"])
    either_model.will([call("draw", n=1), call("draw", n=2)], "Bye")
    reply = host.chat("Helper", "Go")
    assert (reply.text, len(reply.tool_executions), len(either_model.requests)) == ("raw 1", 2, 1)
    host.chat("Helper", "Thanks", conversation=reply.conversation_id)
    assert either_model.said() == ["Go", "raw 1", "Thanks"]


def test_streamed_custom_raw_is_previewed(host, model):
    store_body(host, "draw", "chain.streamCustomRaw('a'); chain.streamCustomRaw('ab')")
    store_persona(host, tools=["draw"])
    model.will(call("draw"))
    shown = [(event.type, event.text) for event in host.stream("Helper", "Go") if hasattr(event, "text")]
    assert shown == [("preview", "a"), ("preview", "ab"), ("text", "ab")]


def test_a_tool_that_is_disabled_or_refused_by_the_caller_is_out_of_reach(host, model):
    hook = "function customSystemMessage() { return 'Hook' }"
    host.tools.set_enabled(store_body(host, "off", "", hook).id, False)
    store_body(host, "mighty", "", hook, grants=["forum_admin"])
    store_persona(host, tools=["off", "mighty", "Time"])
    model.will([call("off"), call("mighty")], "No")
    options = ChatOptions(caller=key_caller())
    assert host.personas.chat("Helper", "Go", options).tool_executions == []
    assert (model.offered(), model.system()) == (["time"], "Help.")


def test_a_tool_with_a_long_name_is_called_by_its_alias(host, model):
    store_body(host, "x" * 90, "return 1")
    store_persona(host, tools=["x" * 90])
    model.will(lambda _body: call(model.offered()[0]), "Done")
    assert host.chat("Helper", "Go").tool_executions[0].tool_name == "x" * 90
