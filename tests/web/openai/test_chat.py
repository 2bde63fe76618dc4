import json

import httpx2
import openai
import pytest

from tests.support.api import COUNT, new_key
from tests.support.model_servers import call
from tests.support.personas import store_persona
from tests.support.scripts import store
from tests.support.server import Server
from tests.support.web_server import Reply

HELLO = [{"role": "user", "content": "Hello"}]
NO_CREDIT = Reply({"error": {"message": "No credit"}}, 402)


@pytest.fixture
def client(app, host):
    store(host, COUNT)
    store(host, COUNT, "careful", requires_approval=True)
    store_persona(host, tools=["probe", "careful"])
    store_persona(host, "Private")
    key = new_key(host, personas=["Helper"], tools=["careful"]).key
    http = httpx2.Client(transport=httpx2.WSGITransport(app))
    with openai.OpenAI(base_url="http://127.0.0.1/v1", api_key=key, http_client=http) as client:
        yield client


@pytest.mark.slow
def test_the_official_client_talks_to_a_running_server(host, model):
    store(host, COUNT)
    store_persona(host, "Support / EU", tools=["probe"])
    model.will(call("probe"), "It is 1.", call("probe"), "Now it is 2.")
    with Server() as server, openai.OpenAI(base_url=f"{server.url}/v1", api_key=new_key(host).key) as client:
        (persona,) = client.models.list()
        assert client.models.retrieve(persona.id).id == "Support / EU"

        whole = client.chat.completions.create(model=persona.id, messages=HELLO, temperature=0)
        assert (whole.choices[0].message.content, whole.choices[0].finish_reason) == ("It is 1.", "stop")
        assert (whole.usage.total_tokens, model.results()) == (36, ["1"])

        options = {"include_usage": True}
        with client.chat.completions.stream(
            model=persona.id, messages=HELLO, stream_options=options
        ) as stream:
            pieces = [event.delta for event in stream if event.type == "content.delta" and event.delta]
            final = stream.get_final_completion()
        assert pieces == ["Now i", "t is ", "2."]
        assert (final.choices[0].message.role, final.choices[0].finish_reason) == ("assistant", "stop")
        assert final.usage.total_tokens == 36


def test_history_instructions_and_images_reach_the_model(client, model):
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
    messages = [
        {"role": "developer", "content": "Be brief."},
        *HELLO,
        {"role": "assistant", "content": "Hi"},
        {"role": "user", "content": [{"type": "text", "text": "What is this?"}, image]},
    ]
    model.will("A dot.")
    client.chat.completions.create(model="Helper", messages=messages)
    assert "Help." in model.system() and "Be brief." in model.system()
    assert model.said() == ["Hello", "Hi", messages[-1]["content"]]


def test_a_persona_out_of_reach_is_neither_listed_nor_found(client):
    assert [persona.id for persona in client.models.list()] == ["Helper"]
    with pytest.raises(openai.NotFoundError, match="no enabled persona 'Private'"):
        client.chat.completions.create(model="Private", messages=HELLO)
    with pytest.raises(openai.AuthenticationError) as refused:
        client.with_options(api_key="wrong").models.list()
    assert (refused.value.type, refused.value.code) == ("authentication_error", "unauthenticated")


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"messages": []}, "messages"),
        ({"messages": [*HELLO, {"role": "assistant", "content": "Hi"}]}, "last message"),
        (
            {"messages": [{"role": "user", "content": [{"type": "image_url", "image_url": {"url": "/a"}}]}]},
            "data:",
        ),
        ({"messages": HELLO, "n": 2}, "n: "),
    ],
)
def test_a_request_that_cannot_be_served_is_400_with_its_cause(client, fields, cause):
    with pytest.raises(openai.BadRequestError, match=cause):
        client.chat.completions.create(model="Helper", **fields)


def test_naming_a_user_needs_its_scope(client):
    with pytest.raises(openai.PermissionDeniedError):
        client.chat.completions.create(model="Helper", messages=HELLO, extra_body={"context": {"user_id": 1}})


def test_a_tool_that_needs_approval_does_not_run(client, model):
    model.will(call("careful"), "I cannot.")
    assert (
        client.chat.completions.create(model="Helper", messages=HELLO).choices[0].message.content
        == "I cannot."
    )
    assert "did not run" in model.results()[0]


@pytest.mark.parametrize("stream", [False, True])
def test_a_provider_failure_is_raised_and_the_client_repeats_no_tool(client, model, stream):
    model.will(call("probe"), NO_CREDIT)
    with pytest.raises(openai.APIError, match="No credit"):
        list(client.chat.completions.create(model="Helper", messages=HELLO, stream=stream))
    assert len(model.requests) == 2


@pytest.mark.parametrize(
    ("part", "reason"),
    [
        ({"type": "video"}, "messages.0.content: must be text"),
        ({"type": "file", "file": {"file_id": "file-1"}}, "as file_data"),
        ({"type": "file", "file": {"filename": "a.txt", "file_data": "Plain text"}}, "a.txt is not base64"),
    ],
)
def test_a_part_that_cannot_be_taken_is_refused_in_plain_words(client, part, reason):
    with pytest.raises(openai.BadRequestError, match=reason):
        client.chat.completions.create(model="Helper", messages=[{"role": "user", "content": [part]}])


def test_files_reach_tools_and_keep_their_ids_when_they_are_sent_again(client, host, model):
    store(
        host,
        "const invoke = () => context.attachments.map((f) => [f.filename, upload.getText(f.id)])",
        "read",
    )
    host.personas.store.update("Helper", lambda spec: spec.changed(tools=["read"]), author="test")
    parts = [
        {"type": "file", "file": {"filename": "a.txt", "file_data": "T25l"}},
        {"type": "file", "file": {"file_data": "data:text/csv;base64,VHdv"}},
        {"type": "input_audio", "input_audio": {"format": "wav", "data": "UklGRg=="}},
    ]
    first = [{"role": "user", "content": parts}]
    model.will("Got them", call("read"), "Read")
    client.chat.completions.create(model="Helper", messages=first)
    client.chat.completions.create(
        model="Helper", messages=[*first, {"role": "assistant", "content": "Got them"}, *HELLO]
    )
    before, _, after = (body["messages"] for body in model.bodies)
    assert after[: len(before)] == before
    assert json.loads(after[-1]["content"]) == [["a.txt", "One"], ["file.csv", "Two"], ["audio.wav", "RIFF"]]


def test_the_result_of_an_old_style_function_is_left_out(client, model):
    model.will("Hi")
    result = {"role": "function", "name": "lookup", "content": "Theirs"}
    client.chat.completions.create(model="Helper", messages=[result, *HELLO])
    assert "Theirs" not in str(model.bodies)
