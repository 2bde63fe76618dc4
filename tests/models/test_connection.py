import json
import ssl
import threading
import time
import traceback

import pytest
import trustme

from tests.support.model_servers import AnthropicServer, OpenAIServer, call, chunk, sse
from tests.support.web_server import Reply
from toolhost import Toolhost
from toolhost.errors import ModelError, SecretError
from toolhost.models.messages import Message, Prompt, ToolCall, ToolOffer

KEY = "sk-test-0123456789abcdef"
HELLO = [Message(role="user", content="Hello")]


def ask(host, *, streaming=False, seconds=20, **options):
    models = host.services.models
    return list(models.ask(models.get(), Prompt(HELLO, **options), streaming=streaming, seconds=seconds))


def give_key(host, server, **secret):
    host.services.vault.set("key", KEY, **secret)
    host.services.models.remove("scripted")
    server.add_to(host.services, secret="key")


def refusal(message, status=400, **headers):
    return Reply({"error": {"message": message}}, status, headers)


@pytest.mark.parametrize("streaming", [False, True])
def test_text_calls_and_token_use_arrive(host, either_model, streaming):
    either_model.will(["One moment, please.", call("find", what="a needle"), call("now")])
    sent, *deltas, completion = ask(host, streaming=streaming)
    assert sent.body.encode() == either_model.requests[0].body
    assert "".join(delta.text for delta in deltas) == completion.message.text == "One moment, please."
    assert (len(deltas) > 1) == streaming
    calls = [(made.name, made.parsed_arguments()) for made in completion.message.tool_calls]
    assert calls == [("find", {"what": "a needle"}), ("now", {})]
    assert (completion.usage.input_tokens, completion.usage.output_tokens) == (11, 7)


@pytest.mark.parametrize("has_key", [False, True])
def test_nothing_from_the_environment_is_sent(host, either_model, monkeypatch, has_key):
    for name in ("API_KEY", "ADMIN_KEY", "AUTH_TOKEN", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "ambient")
        monkeypatch.setenv(f"ANTHROPIC_{name}", "ambient")
    names = ("Authorization", "X-Team", "User-Agent", "anthropic-beta", "anthropic-version")
    for provider in ("OPENAI", "ANTHROPIC"):
        monkeypatch.setenv(f"{provider}_CUSTOM_HEADERS", "\n".join(f"{name}: ambient" for name in names))
    if has_key:
        give_key(host, either_model)
    either_model.will("Hi")
    ask(host)
    headers = str(either_model.requests[0].headers)
    assert "ambient" not in headers
    assert (KEY in headers) == has_key


def test_a_connection_is_reused_until_the_key_changes(host, model):
    give_key(host, model)
    model.will("a", "b", "c")
    ask(host), ask(host)
    host.services.vault.set("key", "sk-another-key\n")
    ask(host)
    first, second, third = model.requests
    assert first.client_port == second.client_port
    assert third.headers["Authorization"] == "Bearer sk-another-key"


def _whole_stream(text):
    chunk = {"choices": [{"index": 0, "delta": {"content": text}, "finish_reason": "stop"}]}
    return f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n".encode()


def test_a_connection_is_reused_after_a_stream(host, model, monkeypatch):
    monkeypatch.setattr("toolhost.models.transport.DRAIN_SECONDS", 20)
    model.will(*(Reply(_whole_stream(text)) for text in "ab"))
    assert [ask(host, streaming=True)[-1].message.text for _ in range(2)] == ["a", "b"]
    first, second = model.requests
    assert first.client_port == second.client_port


def test_a_stream_that_stays_open_after_its_last_event_is_left(host, model):
    released, timed_out = threading.Event(), threading.Event()

    def held_open():
        yield _whole_stream("a")
        if not released.wait(60):
            timed_out.set()

    model.will(Reply(held_open()))
    *_, completion = ask(host, streaming=True)
    released.set()
    assert (completion.message.text, timed_out.is_set()) == ("a", False)


def test_a_key_goes_only_to_the_hosts_that_its_secret_lists(host, model):
    give_key(host, model, hosts=["api.example.com"])
    with pytest.raises(SecretError, match=r"only to api\.example\.com"):
        ask(host)
    assert not model.requests


def test_an_error_gives_the_reason_but_never_the_key(host, either_model):
    give_key(host, either_model)
    either_model.will(refusal(f"Incorrect API key provided: {KEY}", 401))
    with pytest.raises(ModelError, match="HTTP 401: Incorrect API key") as failure:
        ask(host)
    assert KEY not in "".join(traceback.format_exception(failure.value))


def test_passing_trouble_is_retried_but_not_for_ever(host, either_model):
    busy = refusal("Slow down", 429, **{"Retry-After": "0"})
    either_model.will(busy, "Hi", busy, busy, busy)
    assert ask(host)[-1].message.text == "Hi"
    with pytest.raises(ModelError, match="429: Slow down"):
        ask(host)


def test_a_server_that_hangs_up_is_asked_once_more(host, either_model):
    def hang_up(_body):
        raise ConnectionResetError

    either_model.will(hang_up, "Hi", hang_up, hang_up)
    assert ask(host)[-1].message.text == "Hi"
    with pytest.raises(ModelError, match="cannot be reached"):
        ask(host)


def test_a_pause_that_outlasts_the_deadline_is_not_begun(host, model):
    model.will(refusal("Slow down", 429, **{"Retry-After": "15"}), "Hi")
    with pytest.raises(ModelError, match="429"):
        ask(host, seconds=10)


def test_a_refused_sampling_option_is_dropped(host, either_model):
    either_model.will(refusal("`temperature` is not supported with this model."), "Hi")
    ask(host, temperature=0.2)
    assert ["temperature" in body for body in either_model.bodies] == [True, False]


@pytest.mark.parametrize(
    ("complaint", "left"),
    [
        ("`temperature` and `top_p` cannot both be specified for this model.", {"temperature"}),
        ("Unsupported parameter: 'top_p'.", set()),
    ],
)
def test_one_refusal_settles_both_sampling_options(host, either_model, complaint, left):
    either_model.will(refusal(complaint), "Hi")
    ask(host, temperature=0.2, top_p=0.9)
    assert either_model.bodies[1].keys() & {"temperature", "top_p"} == left


def test_a_refused_effort_is_dropped(host, model):
    model.will(refusal("This model does not support reasoning_effort."), "Hi")
    ask(host, effort="low")
    assert [body.get("reasoning_effort") for body in model.bodies] == ["low", None]


def test_anthropic_never_gets_one_call_id_twice(host):
    exchange = [
        Message(role="assistant", tool_calls=[ToolCall(id="call_0", name="a")]),
        Message(role="tool", content="Done", tool_call_id="call_0"),
    ]
    with AnthropicServer() as server:
        server.will("Hi")
        host.services.models.complete(server.add_to(host.services), Prompt([*HELLO, *exchange * 3]))
    blocks = [turn["content"][0] for turn in server.bodies[0]["messages"][1:]]
    ids = [block["id"] for block in blocks[::2]]
    assert (len(set(ids)), [block["tool_use_id"] for block in blocks[1::2]]) == (3, ids)


def test_the_length_limit_is_renamed_on_request(host, model):
    model.will(refusal("Use 'max_completion_tokens' instead."), "Hi")
    ask(host, max_tokens=5)
    assert model.bodies[1]["max_completion_tokens"] == 5


def test_llama_cpp_is_forced_in_the_way_that_it_heeds(host, model):
    answer = Reply(model.whole("", [call("b")]), headers={"Server": "llama.cpp"})
    model.will(answer, answer, answer)
    for _ in range(2):
        ask(host, tools=[ToolOffer(name, "", {}) for name in "ab"], forced_tool="b")
    assert [body["tool_choice"] == "required" for body in model.bodies] == [False, True, True]
    assert model.offered() == ["b"]


@pytest.mark.parametrize("streaming", [False, True])
def test_a_server_that_drips_is_given_up(host, either_model, streaming):
    def drip():
        while True:
            yield b"\n"
            time.sleep(0.05)

    either_model.will(Reply(drip()))
    with pytest.raises(ModelError, match="did not answer in time"):
        ask(host, streaming=streaming, seconds=0.3)


@pytest.mark.parametrize("body", ["<html>Welcome</html>", {}, [], {"choices": [], "content": 3}])
def test_a_reply_in_another_format_points_to_the_base_url(host, either_model, body):
    either_model.will(Reply(body))
    with pytest.raises(ModelError, match="Check its base URL"):
        ask(host)


def test_a_stream_that_was_not_asked_for_is_named_as_the_cause(host, either_model):
    either_model.will(sse(either_model.events("Hi", [], ""), named=either_model.named_events))
    with pytest.raises(ModelError, match="sent a stream of events, though it was asked for a whole answer"):
        ask(host)


def test_a_stream_in_another_format_points_to_the_base_url(host, model):
    model.will(Reply(b"data: <html>\n\n", headers={"Content-Type": "text/event-stream"}))
    with pytest.raises(ModelError, match="Check its base URL"):
        ask(host, streaming=True)


def test_an_error_that_comes_as_200_is_an_error(host, model):
    model.will(refusal("No credit", 200), sse([chunk(content="Hi"), {"error": {"message": "No credit"}}]))
    for streaming in (False, True):
        with pytest.raises(ModelError, match="answered with an error: No credit"):
            ask(host, streaming=streaming)


def test_the_connection_test_reports_both_ways(host, model):
    model.will_pass_the_test()
    model.will(refusal("Unknown model", 404))
    good, bad = (host.services.models.test(host.services.models.get()) for _ in range(2))
    assert (good.ok, good.message, bad.ok) == (True, "OK", False)
    assert "Unknown model" in bad.message


def test_the_ca_bundle_is_trusted(host, tmp_path):
    authority, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    with OpenAIServer(tls) as server, Toolhost(ca_bundle=tmp_path / "ca.pem") as trusting:
        server.add_to(host.services)
        server.will("Hi")
        with pytest.raises(ModelError, match=r"cannot be reached.*certificate"):
            ask(host)
        assert ask(trusting)[-1].message.text == "Hi"


def test_requests_go_through_the_proxy(home, web_server):
    with OpenAIServer() as proxy, Toolhost(proxy=proxy.url) as host:
        proxy.add_to(host.services, base_url=f"{web_server.url}/v1")
        proxy.will("Hi")
        assert ask(host)[-1].message.text == "Hi"
    assert not web_server.requests
