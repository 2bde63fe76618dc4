import re
from io import BytesIO

import pytest

from tests.support.api import ok
from tests.support.model_servers import Thought, call, chunk, sse
from tests.support.panel_client import signed_in_client
from tests.support.personas import store_body, store_persona
from tests.support.pictures import as_base64, picture
from tests.support.waiting import wait_until
from tests.support.web_server import Reply
from tests.web.chat.chatting import Member
from toolhost.accounts.caller import CLI
from toolhost.admin import budgets
from toolhost.errors import NotFoundError
from toolhost.models.usage.budgets import BudgetSpec
from toolhost.web.chat import messages


def test_neither_the_stream_nor_the_page_has_a_prompt_a_trace_reasoning_or_an_error(host, model, mia):
    hooks = "function customContext() { return 'HIDDEN context' }"
    store_body(
        host, "plain", "console.log('HIDDEN log'); return 'HIDDEN result'", hooks, summary="Look it up"
    )
    store_body(host, "broken", "throw new Error('HIDDEN error')")
    store_body(host, "sorry", "return {error: 'HIDDEN refusal'}", returns={"type": "json"})
    store_persona(host, system_prompt="HIDDEN prompt", tools=["plain", "broken", "sorry"])
    calls = [call("plain", q="HIDDEN argument"), call("broken"), call("sorry"), call("HIDDEN_name")]
    model.will(
        [Thought("HIDDEN thought"), "Looking.", *calls], Reply({"error": {"message": "HIDDEN key"}}, 400)
    )
    for shown in (mia.say("Hello"), mia.page):
        assert "HIDDEN" not in shown
        assert "/admin" not in shown
        for words in ("Looking.", "Look it up", "Did not work", "could not be finished"):
            assert words in shown
    assert "HIDDEN key" in mia.transcript.error


def test_a_fault_of_the_site_is_told_to_admins_and_not_to_the_member(host, mia):
    refused = mia.post(f"/personas/{store_persona(host).id}/say", {"message": "Hello"})
    assert refused.status_code == 503
    assert "model" not in refused.text
    (entry,) = host.services.error_log.list().items
    assert (entry.source, "model" in entry.message) == ("chat", True)


def test_a_member_cannot_set_the_context(host, model, mia):
    store_body(host, "who", "return [context.caller, context.username ?? null, context.post_id ?? null]")
    store_persona(host, tools=["who"])
    model.will(call("who"), "Done.")
    mia.say("Hello", username="admin", post_id=1, context='{"username": "admin"}')
    assert model.results() == [f'["{mia.person.reference}",null,null]']


def test_a_member_is_offered_only_the_personas_of_their_groups(app, host, model):
    personas = [store_persona(host, name) for name in ("Sales", "Support", "Payroll")]
    member = Member(app, "max", personas=("Sales", "Support"))
    page = member.client.get("/chat").text
    assert [one.spec.name in page for one in personas] == [True, True, False]
    assert member.client.get(f"/chat?persona={personas[2].id}").status_code == 404
    assert member.post(f"/personas/{personas[2].id}/say", {"message": "Hello"}).status_code == 404
    assert model.requests == []


def test_a_conversation_is_its_owners_alone(app, host, model, mia):
    persona = store_persona(host)
    model.will("Noted.")
    mia.say("My secret", files=(BytesIO(b"private"), "notes.txt"))
    (file,) = mia.transcript.entries[0].attachments
    query = f"?conversation_id={mia.id}"
    assert mia.client.get(f"/chat/files/{file.id}{query}").data == b"private"
    for other in (Member(app, "max").client, signed_in_client(app)):
        assert "My secret" not in other.get("/chat").text
        for path in ("", "/turns", f"/files/{file.id}"):
            assert other.get(f"/chat{path}{query}").status_code == 404
        say = f"personas/{persona.id}/say"
        for path in (
            say,
            "resume",
            "stop",
            "delete",
            "turns/1/rating",
            "calls/1/approve",
            "connections/1/connect",
        ):
            form = {"conversation_id": mia.id, "message": "Hello", "rating": "bad"}
            assert other.post(f"/chat/{path}", form).status_code == 404
    assert (mia.transcript.turn, mia.transcript.ratings) == (1, {})


def test_an_answer_is_finished_after_the_page_has_closed(host, model, mia, gate):
    def in_halves():
        yield chunk(content="One, ")
        gate.wait(60)
        yield from model.events("two.", [])

    model.will(lambda _body: sse(in_halves()))
    mia.post(f"/personas/{store_persona(host).id}/say", {"message": "Count"}, buffered=False).close()
    gate.set()
    mia.id = host.personas.conversations.list().items[0].id
    wait_until(lambda: mia.transcript.status != "running")
    assert "One, two." in mia.page


def test_ratings_can_be_changed_and_admins_filter_by_them(app, host, model, mia, admin):
    store_persona(host)
    model.will("A.", "B.", Reply({}, 400))
    mia.say("First question")
    first, mia.id = mia.id, ""
    mia.post("/turns/1/rating", {"conversation_id": first, "rating": "good"})
    mia.say("Second question")
    mia.say("Fails")
    for rating in ("good", "bad"):
        assert mia.post("/turns/1/rating", {"rating": rating}).status_code == 200
    assert mia.post("/turns/1/rating", {"rating": "fine"}).status_code == 422
    assert {mia.post(f"/turns/{turn}/rating", {"rating": "bad"}).status_code for turn in (0, 2, 3)} == {409}

    def rated(rating):
        return [one["id"] for one in ok(admin.get("/conversations", params={"rating": rating}))["items"]]

    assert (rated("good"), rated("bad")) == ([first], [mia.id])
    assert ok(admin.get(f"/conversations/{mia.id}"))["ratings"] == {"1": "bad"}
    panel = signed_in_client(app)
    listed = panel.get("/admin/conversations?rating=bad&username=Mia").text
    assert ("First question" in listed, "Second question" in listed) == (False, True)
    assert "Rated bad" in panel.get(f"/admin/conversations/show?conversation_id={mia.id}").text
    mia.post("/turns/1/rating", {"rating": ""})
    assert rated("bad") == []


def test_a_member_deletes_a_conversation_with_its_runs(host, model, mia):
    store_body(host, "plain", "return 1")
    store_persona(host, tools=["plain"])
    model.will(call("plain"), "Done.")
    mia.say("Hello")
    run_id = mia.last_call.run_id
    mia.post("/turns/1/rating", {"rating": "good"})
    assert mia.post("/delete").headers["HX-Redirect"] == "/chat"
    assert host.personas.conversations.list().items == []
    with pytest.raises(NotFoundError):
        host.runs.get(run_id)
    entry = host.services.audit_log.list().items[0]
    assert (entry.action, entry.actor) == ("conversation.delete", mia.person.caller.actor)


def test_a_conversation_stays_readable_once_its_persona_is_gone(host, model, mia):
    persona = store_persona(host)
    model.will("Noted.")
    mia.say("Hello")
    host.personas.store.delete(persona.id)
    assert ("Noted." in mia.page, "no longer available" in mia.page, "composer" in mia.page) == (
        True,
        True,
        False,
    )
    assert mia.post("/resume").status_code == 404


def test_an_image_that_a_tool_made_is_drawn_from_an_address_that_a_member_may_open(host, model, mia):
    body = f"chain.setCustomRaw(`![Chart](${{upload.create('a.png', '{as_base64(picture())}').short_url}})`)"
    store_body(host, "draw", body)
    store_persona(host, tools=["draw"])
    model.will(call("draw"))
    mia.say("Draw")
    (address,) = re.findall(r'<img src="(/chat/images/[^"]+)"', mia.page)
    assert mia.client.get(address).mimetype == "image/png"


def test_a_flood_of_messages_is_refused(host, model, mia, monkeypatch):
    monkeypatch.setattr(messages, "TURNS_A_MINUTE", 1)
    persona = store_persona(host)
    model.will("Hello.")
    mia.say("Hello")
    assert mia.post(f"/personas/{persona.id}/say", {"message": "Again"}).status_code == 429


def test_a_member_is_told_when_their_budget_is_spent(host, model, mia):
    budgets.create(host, CLI, BudgetSpec(scope="member", subject="mia", tokens=1))
    store_persona(host)
    model.will("Hello.")
    mia.say("Hello")
    assert "allowance for answers is used up" in mia.say("Again")
    mia.say("Once more", conversation_id=mia.id)
    assert (mia.page.count("allowance for answers is used up"), "went wrong" in mia.page) == (2, False)
