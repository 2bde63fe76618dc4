import json

import pytest

from tests.support.model_servers import OpenAIServer, either_model, model
from tests.support.pictures import as_base64, picture
from tests.support.scripts import output_of, run_body
from toolhost import Toolhost
from toolhost.bindings.scope import TurnInfo

__all__ = ["either_model", "model"]


def test_generate_answers_and_counts_tokens(host, either_model):
    either_model.will("One", "Two")
    run = run_body(host, "return llm.generate('a') + llm.generate('b')")
    assert (run.output, run.usage.input_tokens, run.usage.output_tokens) == ("OneTwo", 22, 14)


def test_every_option_reaches_the_model(host, model):
    model.will("Hi")
    options = {"temperature": 0, "top_p": 0.5, "max_tokens": 9, "response_format": {"type": "text"}}
    run = run_body(host, "return llm.generate('a', params)", {**options, "stop_sequences": ["."], "topP": 1})
    assert model.bodies[0].items() >= {**options, "stop": ["."]}.items()
    assert "topP" in run.logs[0].message


@pytest.mark.parametrize(
    ("answer", "value"),
    [('{"a":1}', {"a": 1}), ('```json\n{"a":1}\n```', {"a": 1}), ("No.", "No."), ("NaN", "NaN")],
)
def test_json_is_asked_for_and_parsed(host, either_model, answer, value):
    either_model.will(answer)
    assert output_of(host, "return llm.generate('a', {json: true})") == value
    assert (
        either_model.bodies[0].get("response_format") == {"type": "json_object"}
        or "JSON" in either_model.system()
    )


def test_messages_of_every_type_are_sent(host, either_model):
    either_model.will("Hi")
    messages = [
        {"type": "system", "content": "Be brief."},
        {"type": "user", "content": "Time?"},
        {"type": "tool_call", "id": "c1", "name": "clock", "content": '{"arguments": {"zone": "UTC"}}'},
        {"type": "tool", "id": "c1", "content": "noon"},
        {"type": "model", "content": "It is noon."},
        {"type": "user", "content": "Thanks \0"},
    ]
    output_of(host, "return llm.generate(params)", {"messages": messages})
    assert (either_model.system(), either_model.results()) == ("Be brief.", ["noon"])
    assert either_model.said() == ["Time?", "It is noon.", "Thanks \0"]


def test_an_image_is_sent_by_its_upload(host, either_model):
    either_model.will("Red")
    body = """const {id} = upload.create('a.png', params.png);
        return llm.generate({messages: [{type: 'user', content: ['Colour?', {upload_id: id}]}]})"""
    assert output_of(host, body, {"png": as_base64(picture())}) == "Red"
    text, image = either_model.bodies[0]["messages"][0]["content"]
    assert text["text"] == "Colour?" and "iVBOR" in json.dumps(image)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("{}", "Prompt must have messages"),
        ("{messages: []}", "Prompt must have messages"),
        ("7", "Prompt must be a string or a hash"),
        ("", "Prompt must be a string or a hash"),
        ("'a', {response_format: 'json'}", "response_format must be a hash"),
        ("{messages: [{type: 'user', content: [{upload_id: 1}]}]}", "not an image that this tool may read"),
        ("'a'", "toolhost model add"),
    ],
)
def test_a_wrong_call_says_why(host, arguments, message):
    assert message in run_body(host, f"llm.generate({arguments})").error.message


def test_secrets_are_masked_before_they_reach_the_model(host, model):
    model.will("Hi")
    output_of(host, "secrets.mask('hunter2-hunter2'); return llm.generate('Use hunter2-hunter2')")
    assert "hunter2" not in model.said()[0]


def test_the_calling_personas_model_is_used(host, model):
    with OpenAIServer() as other:
        other.add_to(host.services, "other")
        other.will("Other")
        assert (
            output_of(host, "return llm.generate('a')", options={"turn": TurnInfo(model="other")}) == "Other"
        )


def test_model_calls_are_limited(host, model):
    model.will("a", "b", "c")
    with Toolhost(limits={"model_calls": 2}) as limited:
        run = run_body(limited, "for (;;) llm.generate('a')")
    assert (run.error.kind, len(model.requests)) == ("limit", 2)


def test_truncate_needs_no_model(host):
    body = "return [llm.truncate('one two three', 2), llm.truncate(null, 5), llm.truncate('a b c', 1.9)]"
    assert output_of(host, body) == ["one two", "", "a"]
