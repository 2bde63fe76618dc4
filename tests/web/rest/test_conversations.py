import json
from threading import Event

import pytest

from tests.support.api import COUNT, ok, refusal
from tests.support.model_servers import call
from tests.support.personas import store_persona
from tests.support.scripts import store
from tests.support.web_server import Reply
from toolhost.web.endpoints import streams

HELLO = {"persona": "Helper", "message": "Hello"}


@pytest.fixture
def helper(host):
    store(host, COUNT)
    return store_persona(host, tools=["probe"])


def events_of(response):
    assert response.headers["Content-Type"].startswith("text/event-stream")
    events = response.text.split("\n\n")
    return [json.loads(event.removeprefix("data: ")) for event in events if event.startswith("data: ")]


def test_a_conversation_runs_tools_and_remembers_also_after_a_rename(host, api, model, helper):
    model.will(call("probe"), "It is 1.", "Still 1.")
    reply = ok(api.post("/conversations", json=HELLO))
    assert (reply["text"], reply["tool_executions"][0]["output"]) == ("It is 1.", 1)
    host.personas.store.update("Helper", lambda spec: spec.changed(name="Aide"), author="test")
    path = f"/conversations/{reply['conversation_id']}"
    assert ok(api.post(f"{path}/messages", json={"message": "And now?"}))["text"] == "Still 1."
    assert model.said() == ["Hello", "It is 1.", "And now?"]
    assert ok(api.get(path))["turn"] == 2


def test_a_stream_has_every_event(api, model, helper):
    model.will(call("probe"), "A\n\nB")
    events = events_of(api.post("/conversations", json=HELLO | {"stream": True}))
    assert [event["type"] for event in events] == ["started", "tool_started", "tool_finished", "text", "done"]
    assert events[-2]["text"] == events[-1]["reply"]["text"] == "A\n\nB"


def test_one_key_cannot_reach_the_conversations_of_another(api, admin, client_with, model, helper):
    model.will("Hi")
    path = f"/conversations/{ok(api.post('/conversations', json=HELLO))['conversation_id']}"
    other = client_with()
    assert refusal(other.get(path)) == (404, "not_found")
    assert ok(other.get("/conversations", params={"owner": api.key.caller.reference}))["items"] == []
    for client in (other, admin):
        assert refusal(client.post(f"{path}/messages", json={"message": "Hi"})) == (404, "not_found")
    assert refusal(other.post(f"{path}/resume")) == (404, "not_found")

    assert ok(api.get("/conversations"))["items"] == ok(admin.get("/conversations?text=hello"))["items"] != []
    assert "Hello" in ok(admin.get(f"{path}/requests"))["items"][0]["body"]
    ok(admin.delete(path), 204)
    assert refusal(api.get(path)) == (404, "not_found")


def test_a_persona_out_of_reach_looks_like_one_that_does_not_exist(host, api, client_with):
    missing = api.post("/conversations", json=HELLO)
    store_persona(host)
    store_persona(host, "Other")
    unlisted = client_with(personas=["Other"]).post("/conversations", json=HELLO)
    host.personas.store.update("Helper", lambda spec: spec.changed(enabled=False), author="test")
    for response in (unlisted, api.post("/conversations", json=HELLO)):
        assert (response.status_code, response.text) == (404, missing.text)


def test_naming_a_user_needs_its_scope(api, helper):
    asked = HELLO | {"context": {"username": "system"}}
    assert refusal(api.post("/conversations", json=asked)) == (403, "permission")


def test_a_personas_guarded_tool_is_offered_only_for_a_key_that_names_it(host, client_with, model):
    store(host, COUNT, "plain")
    store(host, COUNT, "mighty", grants=["forum_admin"])
    store_persona(host, tools=["plain", "mighty"])
    model.will(call("mighty"), "No.", "Hi")
    assert ok(client_with(tools=[]).post("/conversations", json=HELLO))["tool_executions"] == []
    assert model.offered() == ["plain"]
    ok(client_with(tools=["mighty"]).post("/conversations", json=HELLO))
    assert model.offered() == ["plain", "mighty"]


@pytest.mark.parametrize("approved", [True, False])
def test_only_an_admin_key_decides_a_waiting_call_and_only_once(host, admin, client_with, model, approved):
    store(host, COUNT, requires_approval=True)
    store_persona(host, tools=["probe"])
    asker = client_with(tools=["probe"])
    model.will(call("probe"), "Done.")
    paused = ok(asker.post("/conversations", json=HELLO))
    assert (paused["status"], paused["tool_executions"]) == ("needs_approval", [])

    path = f"/conversations/{paused['conversation_id']}/approvals/{paused['tool_uses'][0]['id']}"
    assert refusal(asker.post(path, json={"approved": True})) == (403, "permission")
    reply = ok(admin.post(path, json={"approved": approved}))
    assert (reply["text"], len(reply["tool_executions"])) == ("Done.", approved)
    assert reply["tool_uses"][0]["decided_by"] == admin.key.actor
    assert refusal(admin.post(path, json={"approved": True})) == (409, "conflict")


def test_a_failed_turn_says_what_was_done_and_resumes_without_repeating_it(api, model, helper):
    model.will(call("probe"), Reply({"error": {"message": "No credit"}}, 402), "It is 1.")
    response = api.post("/conversations", json=HELLO)
    assert refusal(response) == (502, "model")
    so_far = response.json()["reply"]
    reply = ok(api.post(f"/conversations/{so_far['conversation_id']}/resume"))
    assert (reply["text"], reply["tool_executions"]) == ("It is 1.", so_far["tool_executions"])
    assert [run["output"] for run in reply["tool_executions"]] == [1]


@pytest.mark.parametrize("by_admin", [False, True])
def test_a_resumed_turn_keeps_the_limits_of_its_key(host, api, admin, model, by_admin):
    store(host, COUNT, "plain")
    store(host, COUNT)
    store_persona(host, tools=["plain", "probe"])
    model.will(Reply({"error": {"message": "No credit"}}, 402), "Hi")
    failed = api.post("/conversations", json=HELLO).json()["reply"]
    host.tools.update("probe", lambda spec: spec.changed(grants=["forum_admin"]), author="test")
    ok((admin if by_admin else api).post(f"/conversations/{failed['conversation_id']}/resume"))
    assert model.offered() == ["plain"]


def test_a_waiting_stream_is_kept_alive_and_ends_there_if_the_client_leaves(
    host, api, model, web_server, monkeypatch
):
    monkeypatch.setattr(streams, "KEEP_ALIVE_SECONDS", 0.01)
    kept_alive = Event()
    url = web_server.on("/wait", lambda _request: str(kept_alive.wait(60)))
    store(host, f"function invoke() {{ http.get('{url}'); return 1 }}")
    store_persona(host, tools=["probe"])
    model.will(call("probe"))
    with api.stream("POST", "/conversations", json=HELLO | {"stream": True}) as response:
        lines = filter(None, response.iter_lines())
        next(line for line in lines if "tool_started" in line)
        assert next(lines) == ": keep-alive"
        kept_alive.set()
    (conversation,) = ok(api.get("/conversations"))["items"]
    kept = ok(api.get(f"/conversations/{conversation['id']}"))
    assert (kept["status"], kept["entries"][-1]["tool_uses"][0]["result"]) == ("interrupted", "1")
    assert len(model.requests) == 1


def test_an_ordinary_tool_cannot_reach_a_guarded_one_through_a_persona(host, client_with, model):
    store(host, "function invoke() { return discourse.getAgent('Helper').respondTo() }")
    store(host, COUNT, "mighty", grants=["forum_admin"])
    store_persona(host, tools=["mighty"], allowed_groups=["everyone"])
    forum = host.services.forums.setup
    forum.add_user("alice")
    asked = {"context": {"post_id": forum.add_topic("alice", "General", "Printer trouble", "It jams.").id}}
    for named, offered in ([], []), (["mighty"], ["mighty"]):
        model.will("Turn it off and on.")
        ok(client_with(tools=["*", *named], name_user=True).post("/tools/probe/run", json=asked))
        assert model.offered() == offered


def test_a_file_is_attached_and_only_its_conversations_readers_download_it(
    api, admin, client_with, model, helper
):
    model.will("Got it")
    files = [{"filename": "né.html", "base64": "PGI+\nSGk"}]
    reply = ok(api.post("/conversations", json={"persona": "Helper", "files": files}))
    path = f"/conversations/{reply['conversation_id']}"
    (file,) = ok(api.get(path))["entries"][0]["attachments"]
    assert file == {"id": file["id"], "filename": "né.html", "content_type": "text/html", "size": 5}
    for client in (api, admin):
        got = client.get(f"{path}/files/{file['id']}")
        assert (got.content, got.headers["Content-Type"]) == (b"<b>Hi", "application/octet-stream")
    assert client_with().get(f"{path}/files/{file['id']}").status_code == 404
    assert api.get(f"{path}/files/1").status_code == 404
