"""Each provider, against a server that refuses what the real one does."""

import json
import subprocess
import sys

import pytest

from tests.support.model_servers import AnthropicServer, Call, OpenAIServer, Thought, call, chunk, sse
from tests.support.personas import store_body, store_persona
from tests.support.provider_servers import (
    AzureServer,
    ClaudeServer,
    CompatibleMistralServer,
    DeepSeekServer,
    GeminiServer,
    MistralServer,
    OllamaServer,
    OpenRouterServer,
    ResponsesServer,
    upstream_error,
)
from tests.support.scripts import output_of
from tests.support.web_server import Reply
from toolhost.errors import ModelError
from toolhost.models.messages import Image, Message, Prompt, ReasoningDelta, TextDelta, ToolCall, ToolOffer
from toolhost.models.providers import PROVIDERS
from toolhost.models.spec import ModelSpec

REASONING = [ResponsesServer, AzureServer, ClaudeServer, OpenRouterServer, DeepSeekServer, GeminiServer]
SERVERS = [*REASONING, MistralServer, CompatibleMistralServer, OllamaServer]
QUESTION = Message(role="user", content="What time is it?")
TOOLS = [ToolOffer(name, "A tool.", {"type": "object", "properties": {}}) for name in ("clock", "other")]
both_ways = pytest.mark.parametrize("streaming", [False, True])


@pytest.fixture
def server(host, request):
    with request.param() as started:
        started.add_to(host.services)
        yield started


def on(*servers):
    return pytest.mark.parametrize("server", servers, indirect=True)


def ask(host, *messages, streaming=True, **options):
    models = host.services.models
    return list(models.ask(models.get(), Prompt(messages or [QUESTION], **options), streaming=streaming))


def stored(message):
    return Message.model_validate_json(message.model_dump_json())


def result_for(answer):
    return Message(role="tool", content="Noon", tool_call_id=answer.tool_calls[0].id)


def test_every_provider_has_a_server_here():
    assert {one.provider for one in SERVERS} | {"anthropic", "openai-compatible"} == set(PROVIDERS)


@on(*SERVERS)
def test_the_test_of_a_model_passes_with_its_key_and_no_other(host, server, monkeypatch):
    for maker in ("OPENAI", "AZURE_OPENAI", "ANTHROPIC", "GOOGLE", "GEMINI", "MISTRAL", "OPENROUTER"):
        monkeypatch.setenv(f"{maker}_API_KEY", "ambient")
    monkeypatch.setenv("OPENROUTER_APP_TITLE", "ambient")
    monkeypatch.setenv("GOOGLE_GENAI_API_VERSION", "ambient")
    host.services.vault.set("key", "sk-the-stored-key")
    server.will([Thought("Look it up."), call("get_wifi_code", room="kitchen")], "It is 4172.", "4172.")
    tested = host.services.models.test(server.add_to(host.services, "keyed", secret="key"))
    assert (tested.message, len(tested.passed), len(server.requests)) == ("4172.", 3, 3)
    for request in server.requests:
        assert request.headers[server.key_header].endswith("sk-the-stored-key")
        assert "ambient" not in f"{request.path}{request.headers}"


@on(*REASONING)
@both_ways
def test_reasoning_is_kept_apart_and_goes_back_whole(host, server, streaming):
    server.will([Thought("I need the clock for this."), "One moment.", call("clock")], "It is noon.")
    sent, *deltas, first = ask(host, streaming=streaming, tools=TOOLS)
    assert sent.body.encode() == server.requests[0].body
    assert (first.usage.input_tokens, first.usage.output_tokens, first.finish) == (11, 7, "stop")
    for kind, whole in ((TextDelta, first.message.text), (ReasoningDelta, first.message.reasoning)):
        assert "".join(delta.text for delta in deltas if isinstance(delta, kind)) == whole
    assert (first.message.text, first.message.reasoning) == ("One moment.", "I need the clock for this.")

    history = [QUESTION, stored(first.message), result_for(first.message)]
    assert ask(host, *history, streaming=streaming, tools=TOOLS)[-1].message.text == "It is noon."
    assert len(server.requests) == 2
    assert server.requests[1].body.count(b"I need the clock for this.") == 1


@on(*SERVERS)
def test_images_and_json_can_be_asked_for(host, server):
    server.will('{"a": 1}', '{"a": 2}')
    schema = {"type": "object", "properties": {"shade": {"type": "string"}}, "required": ["shade"]}
    picture = Message(role="user", content=["Colour?", Image(media_type="image/png", base64="aGVsbG8h")])
    ask(
        host, picture, response_format={"type": "json_schema", "json_schema": {"name": "a", "schema": schema}}
    )
    assert b"shade" in server.requests[0].body and b"aGVsbG8h" in server.requests[0].body
    assert output_of(host, "return llm.generate('a', {json: true})") == {"a": 2}


@on(*SERVERS)
@both_ways
def test_an_error_is_given_in_the_servers_words(host, server, streaming):
    server.will(Reply({"error": {"message": "No such model", "code": 404}}, 404))
    with pytest.raises(ModelError, match=r"HTTP 404: No such model$"):
        ask(host, streaming=streaming)
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("provider", "base_url", "served_by"),
    [
        ("openai", None, "openai"),
        ("openai", "https://eu.api.openai.com/v1", "openai"),
        ("openai", "https://api.openai.com.example.com/v1", "openai-compatible"),
        ("openai", "http://localhost:8080/v1", "openai-compatible"),
        ("openai", "https://openrouter.ai/api/v1", "openrouter"),
        ("openai", "https://api.deepseek.com", "deepseek"),
        ("openai-compatible", "https://api.openai.com/v1", "openai-compatible"),
        ("anthropic", "https://openrouter.ai/api", "anthropic"),
    ],
)
def test_a_model_of_the_first_release_gets_its_servers_rules(provider, base_url, served_by):
    assert ModelSpec(name="a", provider=provider, model_id="a", base_url=base_url).served_by == served_by


def test_a_provider_with_no_public_server_needs_a_url():
    with pytest.raises(ValueError, match="azure needs a base_url"):
        ModelSpec(name="a", provider="azure", model_id="a")


@on(ResponsesServer)
def test_the_test_fails_where_only_tools_are_refused_and_names_the_cure(host, server):
    tested = host.services.models.test(server.add_to(host.services, "chat", provider="openai"))
    assert (tested.ok, tested.passed) == (False, [])
    assert "Choose the provider openai-responses" in tested.message


def test_the_test_fails_a_model_that_calls_no_tool(host, model):
    model.will("I do not know.")
    assert "did not call the tool" in host.services.models.test(host.services.models.get()).message


@on(ResponsesServer)
def test_the_responses_api_stores_nothing_and_still_stops_where_it_is_told(host, server):
    server.will("one two. three", "one two three")
    assert output_of(host, "return llm.generate('a', {stop_sequences: ['.']})") == "one two"
    assert output_of(host, "return llm.generate('a', {max_tokens: 1})") == "one"
    assert [body["store"] for body in server.bodies] == [False, False]


@on(ClaudeServer, DeepSeekServer)
def test_a_tool_that_cannot_be_forced_is_asked_for_and_the_prompt_keeps_its_start(host, server):
    server.will([Thought("As asked."), call("clock")], "It is noon.")
    first = stored(ask(host, tools=TOOLS, forced_tool="clock")[-1].message)
    ask(host, QUESTION, first, result_for(first), tools=TOOLS)
    assert [server.said(n) for n in (0, 1)] == [[QUESTION.text, "Call the tool clock now."]] * 2
    assert (len(server.requests), server.offered(0)) == (2, ["clock", "other"])


@on(ClaudeServer)
def test_claude_takes_a_second_turn_though_the_time_and_a_hooks_text_change(host, server):
    hook = "function customContext() { return `Luck: ${Math.random()}` }"
    store_body(host, "clock", "return 'Noon'", hook)
    store_persona(host, system_prompt="It is {time}.", tools=["clock"])
    server.will([Thought("Hm."), call("clock")], [Thought("So."), "Noon."], [Thought("Hm."), "Still noon."])
    first = host.chat("Helper", "Time?")
    assert host.chat("Helper", "And now?", conversation=first.conversation_id).text == "Still noon."
    assert (len(server.requests), server.requests[2].body.count(b'"signature"')) == (3, 2)


@on(ClaudeServer)
def test_claude_goes_on_after_an_admin_edits_the_prompt(host, server):
    server.will([Thought("Hm."), "Noon."], "Still noon.")
    first = stored(ask(host, Message(role="system", content="Old."), QUESTION)[-1].message)
    with pytest.warns(Warning, match="replayed thinking block"):
        *sent, _, _, _, last = ask(host, Message(role="system", content="New."), QUESTION, first, QUESTION)
    assert last.message.text == "Still noon."
    assert [one.body.encode() for one in sent] == [request.body for request in server.requests[1:]]


@on(ClaudeServer, OpenRouterServer)
def test_a_conversation_is_marked_for_the_cache_and_a_single_question_is_not(host, server):
    server.will("Hi", "Hi")
    ask(host, Message(role="system", content="Help."), QUESTION, tools=TOOLS)
    output_of(host, "return llm.generate('a')")
    assert [b"cache_control" in request.body for request in server.requests] == [True, False]


@on(OpenRouterServer, OpenAIServer)
def test_openrouters_real_error_is_shown(host, server):
    body = {"error": upstream_error("At most 4 blocks may be cached.")}
    server.will(Reply(body, 400), Reply(body), sse([body]))
    for streaming in (True, False, True):
        with pytest.raises(ModelError, match=r"Provider returned error: At most 4 blocks may be cached\.$"):
            ask(host, streaming=streaming)


@both_ways
def test_think_tags_are_reasoning(host, model, streaming):
    # Qwen's and DeepSeek-R1's own format, which reaches a client where the server has no parser for it.
    model.will("<think>\nIt must be noon.\n</think>\n\nA List<String> of <order id>.")
    *deltas, completion = ask(host, streaming=streaming)
    assert "".join(delta.text for delta in deltas if isinstance(delta, TextDelta)) == completion.message.text
    assert completion.message.text == "A List<String> of <order id>."
    assert completion.message.reasoning == "It must be noon."


@both_ways
def test_think_tags_that_an_answer_only_mentions_are_text(host, model, streaming):
    said = "Qwen writes <think> before it reasons, and </think> after. It may forget: <think> and so on."
    model.will(said)
    assert ask(host, streaming=streaming)[-1].message.text == said


@both_ways
def test_reasoning_that_is_cut_off_is_no_answer(host, model, streaming):
    model.will("<think>It must be")
    completion = ask(host, streaming=streaming)[-1]
    assert (completion.message.text, completion.message.reasoning) == ("", "It must be")


def test_json_after_think_tags_is_parsed(host, model):
    model.will('<think>An object, then.</think>\n\n{"mood": "good"}')
    assert output_of(host, "return llm.generate('a', {json: true})") == {"mood": "good"}


@on(MistralServer, CompatibleMistralServer)
def test_mistral_gets_call_ids_of_its_own_form_and_the_same_each_time(host, server):
    server.will(Call("clock", "{}", id=""), "Noon.", "Noon.")
    first = ask(host, tools=TOOLS)[-1].message
    for _ in range(2):
        ask(host, QUESTION, first, result_for(first), tools=TOOLS)
    assert server.bodies[1] == server.bodies[2]


@on(DeepSeekServer)
def test_deepseek_takes_over_a_conversation_that_another_model_began(host, server):
    server.will("Noon.")
    theirs = Message(role="assistant", tool_calls=[ToolCall(id="1", name="clock")], model="other")
    assert ask(host, QUESTION, theirs, result_for(theirs), tools=TOOLS)[-1].message.text == "Noon."


@on(AnthropicServer, OpenAIServer)
def test_signed_reasoning_that_the_first_release_stored_goes_back(host, server):
    thinking = {"type": "thinking", "thinking": "Hm", "signature": "abc"}
    redacted = {"type": "redacted_thinking", "data": "def"}
    extra = {"extra_content": {"google": {"thought_signature": "abc"}}}
    is_claude = server.provider == "anthropic"
    old = Message(
        role="assistant",
        model="scripted",
        tool_calls=[ToolCall(id="1", name="clock", opaque={} if is_claude else extra)],
        opaque={"blocks": [thinking, redacted]} if is_claude else {"reasoning_content": "Hm"},
    )
    server.will("Noon.")
    ask(host, QUESTION, old, result_for(old), tools=TOOLS)
    sent = server.bodies[0]["messages"][1]
    if is_claude:
        assert sent["content"][:2] == [thinking, redacted]
    else:
        assert (sent["reasoning_content"], sent["tool_calls"][0]["extra_content"]) == ("Hm", *extra.values())


def test_a_server_that_repeats_its_totals_is_not_added_up(host, model):
    usages = [{"usage": {"prompt_tokens": 11, "completion_tokens": n}} for n in (1, 2)]
    model.will(sse([chunk(content="Hi") | usages[0], chunk("stop") | usages[1]]))
    usage = ask(host)[-1].usage
    assert (usage.input_tokens, usage.output_tokens) == (11, 2)


def test_a_tools_schema_is_sent_as_it_is(host, either_model):
    properties = {"title": {"type": "string", "default": "a", "maxLength": 5}, "n": {"enum": [1, None]}}
    schema = {"type": "object", "properties": properties, "additionalProperties": False}
    either_model.will("Hi")
    ask(host, tools=[ToolOffer("a", "", schema)])
    (tool,) = either_model.bodies[0]["tools"]
    assert (tool.get("input_schema") or tool["function"]["parameters"]) == schema


@pytest.mark.slow
def test_a_run_that_asks_no_model_imports_nothing_for_one(host):
    store_body(host, "short", "return llm.truncate('one two', 1)")
    program = """
import json, sys
from toolhost import Toolhost
with Toolhost() as host:
    assert host.run("short").output == "one"
    host.services.models.list()
print(json.dumps(list(sys.modules)))"""
    imported = json.loads(subprocess.check_output([sys.executable, "-c", program]))
    assert not {"pydantic_ai", "openai", "anthropic", "genai_prices", "opentelemetry"} & set(imported)
