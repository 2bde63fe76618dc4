"""How REST and the OpenAI-style endpoint tell the end of an answer."""

import json
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.api import new_key, ok, refusal
from tests.support.endings import FIVE_WORDS, NOTICES, answer_with, ending_in, hanging
from tests.support.personas import store_persona
from tests.support.server import Server
from tests.support.waiting import wait_until
from toolhost.errors import UnavailableError

__all__ = ["hanging"]

HELLO = {"persona": "Helper", "message": "Hello"}
COMPLETION = {"model": "Helper", "messages": [{"role": "user", "content": "Hello"}]}
OPENAI = "http://127.0.0.1/v1/chat/completions"


@pytest.fixture(autouse=True)
def helper(host):
    store_persona(host)


def events_of(response):
    lines = response.text.split("\n\n")
    return [json.loads(line.removeprefix("data: ")) for line in lines if line.startswith("data: {")]


def latest(host):
    conversations = host.personas.conversations
    return conversations.get(conversations.list().items[0].id)


@pytest.mark.parametrize("finish", NOTICES)
def test_a_reply_says_why_it_is_not_whole_and_resume_asks_again(api, model, finish):
    model.will(ending_in(finish), "Whole.")
    reply = ok(api.post("/conversations", json=HELLO))
    assert reply["finish_reason"] == finish and NOTICES[finish] in reply["notice"]
    again = ok(api.post(f"/conversations/{reply['conversation_id']}/resume"))
    assert (again["text"], again["finish_reason"]) == ("Whole.", "stop")


@pytest.mark.parametrize(
    ("finish", "told"),
    [("length", "length"), ("content_filter", "content_filter"), ("refusal", "content_filter")],
)
def test_an_openai_client_gets_a_finish_reason(api, model, finish, told):
    model.will(ending_in(finish), ending_in(finish))
    (whole,) = ok(api.post(OPENAI, json=COMPLETION))["choices"]
    (last,) = events_of(api.post(OPENAI, json=COMPLETION | {"stream": True}))[-1]["choices"]
    assert whole["finish_reason"] == last["finish_reason"] == told
    refused = "I cannot help." if finish == "refusal" else None
    assert whole["message"]["refusal"] == last["delta"].get("refusal") == refused


def test_an_openai_client_gets_an_error_for_an_empty_answer(api, model):
    model.will(ending_in("empty"), ending_in("empty"))
    assert refusal(api.post(OPENAI, json=COMPLETION)) == (502, "model")
    last = events_of(api.post(OPENAI, json=COMPLETION | {"stream": True}))[-1]
    assert NOTICES["empty"] in last["error"]["message"]


def test_only_an_admin_key_can_read_reasoning(host, api, admin, model):
    model.will(*[answer_with(reasoning_content="My secret plan.", content="Hi")] * 2)
    answers = [
        api.post(OPENAI, json=COMPLETION | {"stream": True}),
        api.post("/conversations", json=HELLO | {"stream": True}),
        api.get(f"/conversations/{latest(host).id}"),
    ]
    assert all("Hi" in answer.text and "plan" not in answer.text for answer in answers)
    assert "My secret plan." in admin.get(f"/conversations/{latest(host).id}").text


def test_a_key_stops_its_own_turn_and_no_others(host, api, client_with, model, hanging):
    model.will(hanging)
    with ThreadPoolExecutor(1) as thread:
        answer = thread.submit(api.post, "/conversations", json=HELLO | {"stream": True})
        assert hanging.began.wait(30)
        wait_until(lambda: latest(host).entries[-1].message.text == FIVE_WORDS)
        path = f"/conversations/{latest(host).id}/stop"
        assert refusal(client_with().post(path)) == (404, "not_found")
        assert latest(host).status == "running"
        ok(api.post(path), 204)
        reply = events_of(answer.result(30))[-1]["reply"]
    assert (reply["status"], reply["text"]) == ("interrupted", FIVE_WORDS)


@pytest.mark.parametrize(("path", "body"), [("/conversations", HELLO), (OPENAI, COMPLETION)])
def test_a_database_that_fails_in_a_turn_is_503(host, api, model, monkeypatch, path, body):
    def refuse(**_options):
        raise UnavailableError("The database cannot be used: disk I/O error")

    def answer(_body):
        for method in ("read", "write", "begin"):
            monkeypatch.setattr(host.services.database, method, refuse)
        return "Hi"

    model.will(answer)
    assert refusal(api.post(path, json=body)) == (503, "unavailable")


@pytest.mark.slow
@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_the_words_so_far_outlast_the_server(host, model, hanging, how):
    model.will(hanging, "Hello again.")
    with (
        Server() as server,
        server.client(new_key(host).key) as client,
        client.stream("POST", "/api/v1/conversations", json=HELLO | {"stream": True}) as answer,
    ):
        lines = (line.removeprefix("data: ") for line in answer.iter_lines() if line.startswith("data: "))
        events = map(json.loads, lines)
        # That the model has sent the words does not mean that the server has read them.
        assert any(event.get("text", "").endswith("five") for event in events)
        if how == signal.SIGTERM:
            server.process.terminate()
            *_, last = events
            assert (last["code"], last["reply"]["text"]) == ("unavailable", FIVE_WORDS)
            assert server.process.wait(60) == 0
            assert latest(host).status == "interrupted"
        else:
            wait_until(lambda: latest(host).entries[-1].message.text == FIVE_WORDS)
            server.kill()
            host.personas.stop(latest(host).id)
    host.chat("Helper", "Back", conversation=latest(host).id)
    assert model.said() == ["Hello", FIVE_WORDS, "Back"]
