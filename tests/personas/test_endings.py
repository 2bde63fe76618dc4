import threading
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest

from tests.support.endings import FIVE_WORDS, NOTICES, answer_with, ending_in, hanging
from tests.support.model_servers import call
from tests.support.personas import store_body, store_persona
from tests.support.waiting import wait_until
from tests.support.web_server import Reply
from toolhost import Toolhost, tool
from toolhost.personas import turn
from toolhost.personas.chats import reply_of
from toolhost.personas.events import TurnError

__all__ = ["hanging"]


@pytest.fixture(autouse=True)
def helper(host):
    return store_persona(host)


def stored_words(host):
    return host.personas.conversations.get("c").entries[-1].message.text


@pytest.mark.parametrize("finish", NOTICES)
def test_an_answer_that_is_not_whole_says_so_and_can_be_asked_for_again(host, model, finish):
    model.will(ending_in(finish), "Whole.", "Next.")
    reply = host.chat("Helper", "Go", conversation="c")
    assert (reply.finish_reason, reply.truncated) == (finish, finish == "length")
    assert NOTICES[finish] in reply.notice
    assert host.personas.conversations.get("c").endings[1].finish_reason == finish

    again = reply_of(host.personas.resume("c"))
    assert (again.text, again.finish_reason, again.notice, model.said()) == ("Whole.", "stop", None, ["Go"])
    host.chat("Helper", "More", conversation="c")
    assert model.said() == ["Go", "Whole.", "More"]
    assert host.personas.conversations.get("c").endings == {}


def test_the_calls_of_an_answer_that_was_cut_short_do_not_run(host, model):
    store_body(host, "wipe", "return 'wiped'")
    cut = {"id": "call_1", "type": "function", "function": {"name": "wipe", "arguments": ""}}
    model.will(answer_with("length", tool_calls=[cut]))
    reply = host.chat("Helper", "Go", tools=["wipe"])
    assert (reply.finish_reason, reply.tool_uses) == ("length", [])


@pytest.mark.parametrize(("from_another_node", "whole"), [(False, False), (True, False), (False, True)])
def test_stop_cancels_the_request_keeps_the_words_and_frees_the_conversation(
    host, model, hanging, from_another_node, whole
):
    model.will(hanging, "Hello again.")
    with ThreadPoolExecutor(1) as thread, Toolhost() as other:
        ask = host.chat if whole else lambda *said, **named: reply_of(host.stream(*said, **named))
        reading = thread.submit(ask, "Helper", "Go", conversation="c")
        assert hanging.began.wait(30)
        wait_until(lambda: stored_words(other) == FIVE_WORDS)
        (other if from_another_node else host).personas.stop("c")
        assert other.personas.conversations.get("c").status == "interrupted"
        reply = reading.result(30)
    assert (reply.status, reply.text) == ("interrupted", FIVE_WORDS)
    assert hanging.hung_up.wait(30)
    assert host.chat("Helper", "Back", conversation="c").text == "Hello again."
    assert model.said() == ["Go", FIVE_WORDS, "Back"]


def test_a_server_that_refuses_to_stream_is_asked_for_the_whole_answer(host, model):
    refusal = {"error": {"message": "Your organization must be verified to stream this model."}}
    model.will(Reply(refusal, 400), "Whole.")
    assert host.chat("Helper", "Go").text == "Whole."
    assert [body["stream"] for body in model.bodies] == [True, False]


def test_closing_the_host_ends_a_turn_that_was_left_open_and_its_thread(host, model, hanging):
    model.will(hanging)
    before = set(threading.enumerate())
    with Toolhost() as other:
        events = other.stream("Helper", "Go", conversation="c")
        assert [next(events).type, next(events).type] == ["started", "text"]
    assert "toolhost-lease" not in {thread.name for thread in set(threading.enumerate()) - before}
    assert host.personas.conversations.get("c").status == "interrupted"
    assert stored_words(host) == "One two"
    events.close()


def test_stop_does_not_wait_for_a_tool_and_nothing_follows_it(host, model):
    began, release = Event(), Event()

    @tool
    def slow() -> str:
        began.set()
        release.wait(30)
        return "Finished"

    model.will([call("slow"), call("slow")])
    with ThreadPoolExecutor(1) as thread:
        reading = thread.submit(host.chat, "Helper", "Go", tools=[slow], conversation="c")
        assert began.wait(30)
        host.personas.stop("c")
        assert host.personas.conversations.get("c").status == "interrupted"
        release.set()
        reply = reading.result(30)
    assert (reply.status, [use.result for use in reply.tool_uses]) == ("interrupted", ["Finished", None])
    assert len(model.requests) == 1


def test_a_stall_is_told(host, model, hanging, monkeypatch):
    monkeypatch.setattr(turn, "STALL_SECONDS", 0)
    model.will(hanging)
    events = host.stream("Helper", "Go")
    assert any(event.type == "stalled" for event in events)
    events.close()
    assert hanging.hung_up.wait(30)


def test_an_error_stays_on_its_turn(host, model):
    model.will(Reply("Out of credit", 402), "Hi")
    with pytest.raises(TurnError):
        host.chat("Helper", "One", conversation="c")
    host.chat("Helper", "Two", conversation="c")
    stored = host.personas.conversations.get("c")
    assert (stored.status, stored.error, [*stored.endings]) == ("done", None, [1])
    assert "Out of credit" in stored.endings[1].error


def test_a_withdrawn_call_and_a_returned_error_have_states_of_their_own(host, model):
    store_body(host, "find", "return {error: 'No such order'}")
    store_body(host, "refund", "", requires_approval=True)
    model.will([call("find"), call("refund"), call("find")], "Fine.")
    host.chat("Helper", "Refund", tools=["find", "refund"], conversation="c")
    host.chat("Helper", "Never mind", conversation="c")
    uses = host.personas.conversations.get("c").entries[1].tool_uses
    assert [use.state for use in uses] == ["returned_error", "withdrawn", "withdrawn"]


def test_reasoning_is_kept_beside_the_answer_and_is_not_in_the_reply(host, model):
    model.will(answer_with(reasoning_content="Hmm, a secret plan.", content="Hello."))
    events = list(host.stream("Helper", "Go", conversation="c"))
    assert [event.type for event in events] == ["started", "reasoning", "text", "done"]
    assert "plan" not in events[-1].model_dump_json()
    assert host.personas.conversations.get("c").entries[1].message.reasoning == "Hmm, a secret plan."
