"""How an answer ends: by the model, by the provider, or by its reader."""

import json
import ssl
import threading
from threading import Event, Thread

import pytest
import trustme

from tests.support.model_servers import AnthropicServer, OpenAIServer, call, chunk, sse
from tests.support.provider_servers import GeminiServer, ResponsesServer
from tests.support.scripts import run_body
from tests.support.waiting import wait_until
from tests.support.web_server import Reply
from toolhost import Toolhost
from toolhost.errors import ModelError
from toolhost.models import answer as answers
from toolhost.models.messages import Message, Prompt, RequestSent, TextDelta, Waiting

PROMPT = Prompt([Message(role="user", content="Hello")])


def ask(host, streaming=True):
    return host.services.models.ask(host.services.models.get(), PROMPT, streaming=streaming)


def ending(host, streaming=True):
    *_, completion = ask(host, streaming)
    return completion.finish, completion.message.text


@pytest.mark.parametrize(
    ("reason", "fields", "expected"),
    [
        ("stop", {"content": "Hi"}, ("stop", "Hi")),
        ("eos_token", {"content": "Hi"}, ("stop", "Hi")),
        ("length", {"content": "Hi"}, ("length", "Hi")),
        ("content_filter", {"content": "Hi"}, ("content_filter", "Hi")),
        ("stop", {"refusal": "I will not."}, ("refusal", "I will not.")),
        ("stop", {"content": ""}, ("empty", "")),
        ("stop", {"reasoning_content": "Hm"}, ("empty", "")),
    ],
)
def test_chat_completions_say_how_they_ended(host, model, reason, fields, expected):
    whole = {"choices": [{"message": fields, "finish_reason": reason}]}
    model.will(sse([chunk(**fields), chunk(reason)]), Reply(whole))
    assert [ending(host, streaming) for streaming in (True, False)] == [expected] * 2


@pytest.mark.parametrize(
    ("reason", "finish"),
    [("max_tokens", "length"), ("model_context_window_exceeded", "length"), ("refusal", "refusal")],
)
def test_anthropic_says_how_it_ended(host, reason, finish):
    with AnthropicServer() as server:
        server.add_to(host.services)
        events = json.loads(json.dumps(list(server.events("Hi", []))).replace("end_turn", reason))
        server.will(sse(events, named=True), Reply(server.whole("Hi", []) | {"stop_reason": reason}))
        assert [ending(host, streaming) for streaming in (True, False)] == [(finish, "Hi")] * 2


@pytest.mark.parametrize(("reason", "finish"), [("max_output_tokens", "length"), ("content_filter",) * 2])
def test_the_responses_api_says_how_it_ended(host, reason, finish):
    with ResponsesServer() as server:
        server.add_to(host.services)
        *events, last = server.events("Hi", [], "")
        response = last["response"] | {"status": "incomplete", "incomplete_details": {"reason": reason}}
        server.will(sse([*events, {"type": "response.incomplete", "response": response}]), Reply(response))
        assert [ending(host, streaming) for streaming in (True, False)] == [(finish, "Hi")] * 2


def test_gemini_says_how_it_ended(host):
    with GeminiServer() as server:
        server.add_to(host.services)
        blocked = {"promptFeedback": {"blockReason": "SAFETY"}}
        server.will(sse([blocked]), sse([{"candidates": [{"finishReason": "MALFORMED_FUNCTION_CALL"}]}]))
        assert ending(host) == ("content_filter", "")
        with pytest.raises(ModelError, match="MALFORMED_FUNCTION_CALL"):
            ending(host)


@pytest.mark.parametrize("kind", [OpenAIServer, AnthropicServer, ResponsesServer])
def test_a_stream_with_no_end_is_a_failure(host, kind):
    with kind() as server:
        server.add_to(host.services)
        server.will(sse(list(server.events("Half a sentence", [], ""))[:4], named=server.named_events))
        with pytest.raises(ModelError, match="broke off"):
            ending(host)


def test_the_calls_of_a_filtered_answer_are_not_made(host, model):
    model.will(sse([*list(model.events("", [call("send")]))[:-2], chunk("content_filter")]))
    *_, completion = ask(host)
    assert (completion.finish, completion.message.tool_calls) == ("content_filter", [])


def test_a_script_is_told_of_an_unusual_ending(host, model):
    model.will(Reply({"choices": [{"message": {"content": "Half"}, "finish_reason": "content_filter"}]}))
    run = run_body(host, "return llm.generate('a')")
    assert (run.output, "content filter" in run.logs[0].message) == ("Half", True)


def hanging(released):
    yield from sse([chunk(content="One two three four five")]).body
    released.wait(60)


def wait_for_the_request_to_end():
    wait_until(lambda: not any(thread.name == "toolhost-model" for thread in threading.enumerate()))


@pytest.mark.parametrize("has_tls", [False, True])
def test_a_stall_shows_and_another_thread_ends_it(home, tmp_path, monkeypatch, has_tls):
    monkeypatch.setattr(answers, "WAITING_SECONDS", 0.02)
    authority, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    with OpenAIServer(tls if has_tls else None) as server, Toolhost(ca_bundle=tmp_path / "ca.pem") as host:
        server.add_to(host.services)
        server.will(Reply(hanging(released := Event())), "Next")
        answer = ask(host)
        next(event for event in answer if isinstance(event, TextDelta))
        first, second = next(answer), next(answer)
        assert isinstance(first, Waiting) and second.seconds > first.seconds
        Thread(target=answer.cancel).start()
        *_, completion = answer
        assert (completion.finish, completion.message.text) == ("cancelled", "One two three four five")
        assert completion.usage.output_tokens == 5
        wait_for_the_request_to_end()
        released.set()
        assert ending(host) == ("stop", "Next")


@pytest.mark.parametrize("leave", ["cancel", "close"])
def test_the_request_ends_while_the_server_is_still_silent(host, model, leave):
    released = Event()
    model.will(lambda _body: released.wait(60) and "Late")
    answer = ask(host, streaming=False)
    assert isinstance(next(answer), RequestSent)
    wait_until(lambda: model.requests)
    getattr(answer, leave)()
    wait_for_the_request_to_end()
    released.set()
    assert len(model.requests) == 1


def test_an_answer_that_is_cancelled_first_sends_nothing(host, model):
    answer = ask(host)
    answer.cancel()
    (completion,) = answer
    assert (completion.finish, completion.usage.input_tokens, model.requests) == ("cancelled", 0, [])
