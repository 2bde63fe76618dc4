"""The ways in which servers that imitate OpenAI differ."""

import pytest

from tests.support.model_servers import AnthropicServer, chunk, sse
from tests.support.web_server import Reply
from toolhost.errors import ModelError
from toolhost.models.messages import Message, Prompt

QUESTION = Message(role="user", content="Hello")


def answer(host, *messages):
    models = host.services.models
    *_, completion = models.ask(models.get(), Prompt([QUESTION, *messages]), streaming=True)
    return completion.message


def part(arguments=None, name=None, **fields):
    return chunk(tool_calls=[{**fields, "function": {"name": name, "arguments": arguments}}])


TWO_CALLS = {
    "empty ids later": [
        part('{"x":', "a", id="1", index=0),
        part("1}", "", id="", index=0),
        part("{", "b", id="2", index=1),
        part("}", id="", index=1),
    ],
    "no index": [part('{"x":', "a", id="1"), part("1}"), part("{}", "b", id="2")],
    "one index": [part('{"x":', "a", id="1", index=0), part("1}", index=0), part("{}", "b", id="2", index=0)],
    "interleaved": [
        part('{"x":', "a", id="1", index=0),
        part("{", "b", id="2", index=1),
        part("1}", index=0),
        part("}", index=1),
    ],
    "id and name repeated": [part('{"x":', "a", id="1"), part("1}", "a", id="1"), part("{}", "b", id="2")],
    "no ids": [part('{"x":1}', "a", index=0), part("{}", "b", index=0)],
    "no ids, and the name first": [part("", "a"), part('{"x":1}'), part("", "b"), part("{}")],
    "one id": [part('{"x":1}', "a", id="1", index=0), part("{}", "b", id="1", index=1)],
    "objects as arguments": [part({"x": 1}, "a", id="1", index=0), part({}, "b", id="2", index=1)],
}


@pytest.mark.parametrize("fragments", TWO_CALLS.values(), ids=TWO_CALLS)
def test_fragments_become_calls_though_the_reason_is_stop(host, model, fragments):
    model.will(sse([*fragments, chunk("stop")]))
    calls = answer(host).tool_calls
    assert [(call.name, call.parsed_arguments()) for call in calls] == [("a", {"x": 1}), ("b", {})]
    assert len({call.id for call in calls} - {""}) == 2


def test_fragments_of_white_space_are_kept(host, model):
    model.will(sse([part('{"q":"a', "f", id="1"), part(" "), part(" "), part('b"}'), chunk("stop")]))
    assert answer(host).tool_calls[0].parsed_arguments() == {"q": "a  b"}


def test_opaque_fields_go_back_to_their_model_only(host, model):
    signature = {"google": {"thought_signature": "abc"}}
    thoughts = [chunk(reasoning_content="Let me "), chunk(reasoning_content="see")]
    model.will(sse([*thoughts, part("{}", "f", id="1", extra_content=signature), chunk("stop")]), "a", "b")
    history = [answer(host), Message(role="tool", content="ok", tool_call_id="1")]
    answer(host, *history)
    model.add_to(host.services, "other")
    host.services.models.set_default("other")
    answer(host, *history)
    own, other = (body["messages"][1] for body in model.bodies[1:])
    assert (own["reasoning_content"], own["tool_calls"][0]["extra_content"]) == ("Let me see", signature)
    assert "reasoning_content" not in other and "extra_content" not in other["tool_calls"][0]


def test_a_stream_that_breaks_off_is_no_answer(host, model):
    model.will(sse([part('{"x":', "a", id="1")]))
    with pytest.raises(ModelError, match="broke off"):
        answer(host)


def test_a_server_that_will_not_stream_is_understood(host, either_model):
    either_model.will(Reply(either_model.whole("Hi", [])))
    assert answer(host).text == "Hi"


def test_refused_options_leave_the_retries_for_passing_trouble(host, model):
    refusals = [Reply({"error": words}, 400) for words in ("Unknown: stream_options", "Cannot stream")]
    busy = Reply({"error": "Busy"}, 503, {"Retry-After": "0"})
    model.will(*refusals, busy, busy, "Hi")
    assert answer(host).text == "Hi"
    assert [body["stream"] for body in model.bodies] == [True, True, False, False, False]


def test_a_refusal_that_nothing_mends_is_final(host, model):
    model.will(*[Reply({"error": "Cannot stream"}, 400)] * 2)
    with pytest.raises(ModelError, match="400: Cannot stream"):
        answer(host)
    assert len(model.requests) == 2


def test_an_overload_inside_a_stream_is_retried_until_words_have_come(host, either_model):
    is_anthropic = isinstance(either_model, AnthropicServer)
    error = {"type": "overloaded_error"} if is_anthropic else {"code": 503}
    overload = {"type": "error", "error": {**error, "message": "Overloaded"}}
    events = list(either_model.events("Half", []))
    early, late = (sse([*part, overload], named=is_anthropic) for part in (events[:1], events[:-2]))
    either_model.will(early, "Hi", late, "Never")
    assert answer(host).text == "Hi"
    with pytest.raises(ModelError, match="Overloaded"):
        answer(host)
