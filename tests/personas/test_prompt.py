import json
import re
from datetime import UTC, datetime
from itertools import pairwise
from types import SimpleNamespace

import pytest

from tests.support.model_servers import OpenAIServer, Thought, call
from tests.support.personas import store_body, store_persona
from tests.support.provider_servers import ClaudeServer
from tests.support.web_server import Reply
from toolhost import Persona, tool
from toolhost.accounts.caller import PYTHON
from toolhost.models.messages import Message
from toolhost.models.tokens import count_tokens
from toolhost.personas import prompt
from toolhost.personas.events import TurnError
from toolhost.personas.options import ChatOptions


@pytest.fixture
def small_model(host):
    with OpenAIServer() as server:
        server.add_to(host.services, context_window=1200, max_output_tokens=200)
        yield server


@tool
def words(n: int) -> str:
    return "word " * n


def test_placeholders_are_filled_once_and_unknown_ones_stay(host, either_model):
    host.services.site.update(title="Cars {username}")
    text = "{site_title} {username} {participants} {nothing} {resource_url} {date}"
    either_model.will("Hi")
    persona = Persona(system_prompt=text, examples=[("I am {username}", "Hello")])
    host.chat(persona, "{date}", context={"username": "sam", "participants": ["a", "b"]})
    assert re.fullmatch(
        r"Cars {username} sam a, b {nothing} {resource_url} \w+ \d+, \d{4}", either_model.system()
    )
    assert either_model.said() == ["I am sam", "Hello", "{date}"]


def test_hooks_add_to_the_prompt_and_a_failing_one_is_logged(host, model):
    both = "const who = context.username; function customSystemMessage() { return 'For ' + who }"
    store_body(host, "good", "", both + "\nfunction customContext() { return 'Facts' }")
    store_body(host, "bad", "", "function customSystemMessage() { throw new Error('Boom') }")
    store_body(host, "odd", "", "function customSystemMessage() { return 7 }")
    store_persona(host, tools=["bad", "good", "odd"], allowed_groups=["everyone"])
    model.will("Hi", "Bye")
    first = host.chat("Helper", "One", context={"username": "sam"})
    host.chat("Helper", "Two", context={"username": "sam"}, conversation=first.conversation_id)
    assert (model.system(), model.said()) == ("Help.\nFor sam", ["Facts\n\nOne", "Hi", "Facts\n\nTwo"])
    logged = host.services.error_log.list().items[0]
    assert (logged.source, logged.subject, "Boom" in logged.message) == ("hook", "bad", True)


def test_a_tool_sees_the_user_the_place_and_the_conversation(host, model):
    store_body(
        host, "look", "return [context.username, context.post_id, context.conversation_id, context.messages]"
    )
    store_persona(host, tools=["look"], allowed_groups=["everyone"])
    model.will(call("look"), "Done")
    reply = host.chat("Helper", "Go", context={"username": "sam", "post_id": 7})
    assert reply.tool_executions[0].output == [
        "sam",
        7,
        reply.conversation_id,
        [{"type": "user", "content": "Go"}],
    ]


def test_a_client_can_bring_the_history(host, either_model):
    history = [Message(role=role, content=role) for role in ("system", "user", "assistant", "tool")]
    either_model.will("Hi")
    host.personas.chat(Persona(system_prompt="Help."), "Now", ChatOptions(history=history, caller=PYTHON))
    assert (either_model.system(), either_model.said()) == ("Help.\nsystem", ["user", "assistant", "Now"])


def test_old_turns_go_first_and_take_their_results_with_them(host, small_model):
    for turn in range(8):
        small_model.will(call("words", n=150), f"Answer {turn}")
        host.chat(Persona(system_prompt="Help."), f"Question {turn}", tools=[words], conversation="c")
    said = small_model.said()
    assert said[0].startswith("Question") and "Question 0" not in said
    assert said[-3:] == ["Question 6", "Answer 6", "Question 7"]


def test_results_that_do_not_fit_together_share_the_room(host, small_model):
    small_model.will([call("words", n=5000) for _ in range(6)], "Done")
    host.chat(Persona(system_prompt="Help."), "Go", tools=[words])
    assert all("cut off" in result for result in small_model.results())
    assert count_tokens(json.dumps(small_model.results())) < 900


def test_a_message_larger_than_the_window_is_refused_and_spoils_nothing(host, small_model):
    with pytest.raises(TurnError, match="do not fit the window"):
        host.chat(Persona(system_prompt="Help."), "word " * 2000, conversation="c")
    small_model.will("Hi")
    assert host.chat(Persona(system_prompt="Help."), "Hello", conversation="c").text == "Hi"


def test_each_request_begins_as_the_one_before_it_did(host, model, monkeypatch):
    store_body(host, "notes", "return 1", "function customContext() { return `Note ${Math.random()}` }")
    store_body(host, "refund", "return 1", requires_approval=True)
    store_persona(host, system_prompt="It is {time}.", tools=["notes", "refund"])
    model.will("Hi", call("refund"), "Refunded.", "Bye")
    host.chat("Helper", "One", conversation="c")
    later = datetime(2099, 1, 2, tzinfo=UTC)
    monkeypatch.setattr(prompt, "datetime", SimpleNamespace(now=lambda _zone: later))
    (waiting,) = host.chat("Helper", "Two", conversation="c").approvals
    list(host.personas.decide("c", waiting.id, approved=True, by="ada"))
    host.chat("Helper", "Three", conversation="c")

    for before, after in pairwise(model.bodies):
        assert after["messages"][: len(before["messages"])] == before["messages"]
        assert after["tools"] == before["tools"]
    assert re.fullmatch(
        r"\(The time is now 2099-01-02 00:00:00 UTC\.\)\n\nNote \S+\n\nThree", model.said()[-1]
    )
    assert "Note" not in host.personas.conversations.get("c").model_dump_json()


@pytest.mark.parametrize(
    "fields", [{"system_prompt": "It is {date}."}, {"examples": [("What day is it?", "{date}")]}]
)
def test_a_turn_that_is_tried_again_on_a_later_day_is_told_that_day(host, model, monkeypatch, fields):
    store_body(host, "notes", "return 1", "function customContext() { return 'Note' }")
    store_persona(host, tools=["notes"], **fields)
    model.will(Reply("Out of credit", 402), Reply("Out of credit", 402), "Hi")
    with pytest.raises(TurnError):
        host.chat("Helper", "One", conversation="c")
    for day in 2, 3:
        later = datetime(2099, 1, day, tzinfo=UTC)
        monkeypatch.setattr(prompt, "datetime", SimpleNamespace(now=lambda _zone, later=later: later))
        list(host.personas.resume("c"))
        assert model.said()[-1] == f"(The date is now January {day}, 2099.)\n\nNote\n\nOne"


def test_what_a_hook_said_for_one_user_is_not_sent_in_anothers_turn(host, model):
    store_body(host, "notes", "", "function customContext() { return `Of ${context.username}` }")
    store_persona(host, tools=["notes"], allowed_groups=["everyone"])
    model.will("Hi", "Hi")
    for username in ("ann", "bob"):
        host.chat("Helper", "Hello", conversation="c", context={"username": username})
    assert model.said() == ["Hello", "Hi", "Of bob\n\nHello"]


def test_in_a_full_window_most_turns_still_begin_as_the_last(host, small_model):
    for turn in range(40):
        small_model.will("word " * 25)
        host.chat(Persona(system_prompt="Help."), f"Question {turn}", conversation="c")
    starts = [small_model.said(request)[0] for request in range(-15, 0)]
    assert "Question 0" not in starts and len(set(starts)) <= 4


def test_the_clients_system_message_outlasts_a_history_of_any_length(host, model):
    said = [Message(role=("user", "assistant")[n % 2], content=str(n)) for n in range(2100)]
    options = ChatOptions(history=[Message(role="system", content="Be brief."), *said], caller=PYTHON)
    model.will("Hi")
    host.personas.chat(Persona(system_prompt="Help."), "Now", options)
    assert model.system() == "Help.\nBe brief."


def test_claude_accepts_its_earlier_thinking_in_every_later_request(host, monkeypatch):
    store_body(host, "notes", "return 1", "function customContext() { return `Note ${Math.random()}` }")
    store_persona(host, system_prompt="It is {time}.", tools=["notes"])
    with ClaudeServer() as claude:
        claude.add_to(host.services)
        claude.will([Thought("A"), call("notes")], [Thought("B"), "Hi"], [Thought("C"), "Bye"])
        host.chat("Helper", "One", conversation="c")
        monkeypatch.setattr(
            prompt, "datetime", SimpleNamespace(now=lambda zone: datetime(2099, 1, 2, tzinfo=zone))
        )
        assert host.chat("Helper", "Two", conversation="c").text == "Bye"
    # A refusal would have been followed by one more request, which lets the server drop the thinking.
    assert len(claude.requests) == 3
    blocks = [block for message in claude.bodies[-1]["messages"] for block in message["content"]]
    assert [block["thinking"] for block in blocks if block["type"] == "thinking"] == ["A", "B"]
