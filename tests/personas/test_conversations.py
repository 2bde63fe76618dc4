from datetime import timedelta

import pytest

from tests.support.model_servers import Call, call
from tests.support.personas import store_body, store_persona
from tests.support.scripts import key_caller
from toolhost import Context, Persona
from toolhost.accounts.caller import PYTHON
from toolhost.db.base import now
from toolhost.errors import DeniedError, InvalidError, NotFoundError
from toolhost.personas.conversations import ConversationFilter
from toolhost.personas.options import ChatOptions


def test_each_request_is_kept_as_it_was_sent(host, either_model):
    store_persona(host, tools=["Time"])
    either_model.will(call("time"), "Noon")
    requests = host.personas.conversations.requests(host.chat("Helper", "When?").conversation_id).items
    assert [request.body.encode() for request in requests] == [sent.body for sent in either_model.requests]
    assert (requests[1].answer.text, requests[1].output_tokens) == ("Noon", 7)


def test_conversations_are_found_and_paged(host, model):
    model.will("Überall 100%", "Hi", "Hi")
    places = {"a": Context(username="Sam", post_id=7), "b": Context(username="kim"), "c": Context()}
    for name, context in places.items():
        options = ChatOptions("rest" if name == "b" else "panel", context, name, caller=PYTHON)
        host.personas.chat(Persona(name=name.upper(), system_prompt="Help."), f"Question {name}", options)

    def found(**wanted):
        return "".join(one.id for one in host.personas.conversations.list(ConversationFilter(**wanted)).items)

    assert found(username="@sam") == found(post_id=7) == found(text="100% überall") == found(text="%") == "a"
    assert found(source="rest") == found(persona="B") == found(username="kim", status="done") == "b"
    assert found(since=now() - timedelta(hours=1), text="QUESTION") == "cba"
    assert found(since=now() + timedelta(hours=1)) == found(until=now() - timedelta(hours=1)) == ""
    first = host.personas.conversations.list(limit=2)
    assert [one.title for one in host.personas.conversations.list(after=first.next).items] == ["Question a"]


def test_an_owner_reaches_only_its_own_conversations(host, model):
    store_persona(host)
    model.will("Hi", "Hi")
    mine = host.personas.chat("Helper", "Hello", ChatOptions(caller=key_caller(1))).conversation_id
    host.personas.chat("Helper", "Again", ChatOptions(caller=key_caller(1), conversation=mine))
    for conversation in (mine, "chosen-by-me"):
        with pytest.raises(NotFoundError):
            host.personas.chat(
                "Helper", "Hello", ChatOptions(caller=key_caller(2), conversation=conversation)
            )
    with pytest.raises(NotFoundError):
        host.personas.conversations.get(mine, owner="key:2")


def test_a_conversation_outlives_its_persona_until_it_is_deleted(host, model):
    store_persona(host, tools=["Time"])
    model.will(call("time"), "Noon")
    host.chat("Helper", "When?", conversation="c")
    host.personas.store.delete("Helper")
    assert host.personas.conversations.get("c").persona == "Helper"
    host.personas.conversations.delete("c")
    assert host.personas.conversations.list().items == []


def test_nul_and_lone_surrogates_leave_a_conversation_readable(host, either_model):
    odd = "a\0\ud83d"
    store_body(host, "odd", r"return ['\0\ud83d']")
    persona = Persona(system_prompt="For {username}", tools=["odd"])
    either_model.will([odd, Call("odd", r'{"x": "\ud83d\u0000"}'), Call(odd, odd)], odd, "Fine")
    events = list(host.stream(persona, odd, conversation="c", context={"username": "a\0", "extra": odd}))
    assert all(event.model_dump_json() for event in events) and events[-1].type == "done"
    assert host.chat(persona, "More", conversation="c").text == "Fine"
    assert host.personas.conversations.get("c").model_dump_json()


def test_a_turn_that_cannot_begin_stores_nothing(host, model):
    store_persona(host)
    store_persona(host, "Off", enabled=False)
    for persona, message, error in [
        ("Helper", " ", InvalidError),
        ("Off", "Hi", DeniedError),
        ("X", "Hi", NotFoundError),
    ]:
        with pytest.raises(error):
            host.stream(persona, message)
    assert host.personas.conversations.list().items == []


@pytest.mark.parametrize(
    ("groups", "admitted"),
    [(["staff"], {"mod", "root"}), (["Team", "admins"], {"alice", "root"}), ([], set())],
)
def test_allowed_groups_apply_where_a_user_is_named(host, model, built_in, groups, admitted):
    store_persona(host, allowed_groups=groups)
    host.stream("Helper", "Hi").close()
    for name in ("alice", "carol", "mod", "root", "stranger", ""):
        if name in admitted:
            host.stream("Helper", "Hi", context={"username": name}).close()
        else:
            with pytest.raises(DeniedError, match="no group"):
                host.stream("Helper", "Hi", context={"username": name})
