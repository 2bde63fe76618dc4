"""Each request is counted once, for whoever caused it."""

from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.community import built_in
from tests.support.model_servers import AnthropicServer, call, chunk, sse
from tests.support.personas import store_body, store_persona
from tests.support.provider_servers import OpenRouterServer
from tests.support.scripts import key_caller, run_body
from tests.support.web_server import Reply
from toolhost import Context
from toolhost.accounts.caller import PYTHON, Caller
from toolhost.accounts.scopes import Scopes
from toolhost.db.base import now
from toolhost.errors import ModelError
from toolhost.jobs import Handler
from toolhost.models.messages import Message, Prompt, TextDelta, Tokens
from toolhost.models.spec import ModelSpec
from toolhost.models.usage.meter import Meter
from toolhost.models.usage.prices import cost_of
from toolhost.models.usage.report import BREAKDOWNS, UsageQuery
from toolhost.operations.housekeeping import Housekeeping
from toolhost.personas.chats import reply_of
from toolhost.personas.options import ChatOptions

__all__ = ["built_in"]

PROMPT = Prompt([Message(role="user", content="Hello " * 100)])
GENERATE = "return llm.generate('a')"


def report(host, by="day", **filters):
    return host.services.usage.report(UsageQuery(by=by, **filters))


def requests_by(host, by, **filters):
    return {line.name: line.requests for line in report(host, by, **filters).lines}


def with_a_price(host, model):
    """A request to it costs $0.18."""
    host.services.models.remove("scripted")
    model.add_to(host.services, input_price=10_000, output_price=10_000)


def test_nested_requests_count_once_and_show_in_every_usage_above_them(host, model, built_in):
    with_a_price(host, model)
    store_body(host, "summarise", "return llm.generate('a') + llm.generate('b')")
    store_body(host, "delegate", "return discourse.getAgent('Inner').respondTo({})")
    store_persona(host, "Inner", tools=["summarise"], allowed_groups=["everyone"])
    store_persona(host, "Outer", tools=["delegate"], allowed_groups=["everyone"])
    model.will(call("delegate"), call("summarise"), "a", "b", "Inner is done.", "Outer is done.")
    context = Context(username="alice", post_id=built_in.public.id)
    caller = key_caller(7).model_copy(update={"trusted": True})
    reply = host.personas.chat("Outer", "Go", ChatOptions(context=context, caller=caller))

    assert dict(reply.usage) == {"input_tokens": 66, "output_tokens": 42, "cost": 1.08}
    (run,) = reply.tool_executions
    assert (run.usage.input_tokens, run.usage.output_tokens, run.usage.cost) == (44, 28, 0.72)
    assert requests_by(host, "persona") == {"Outer": 2, "Inner": 4}
    assert requests_by(host, "tool") == {None: 2, "delegate": 2, "summarise": 2}
    assert (requests_by(host, "key"), requests_by(host, "user")) == ({"test": 6}, {"alice": 6})
    assert requests_by(host, "persona", tool="1") == {"Inner": 2}
    for by in BREAKDOWNS:
        found = report(host, by)
        assert sum(line.input_tokens for line in found.lines) == found.total.input_tokens == 66
        assert found.total.cost == 1.08


def test_a_replys_usage_lasts_through_an_approval_and_starts_afresh_with_the_next_turn(host, model):
    store_body(host, "think", GENERATE)
    store_body(host, "send", "return 1", requires_approval=True)
    store_persona(host, tools=["think", "send"])
    model.will(call("think"), "a", call("send"), "Sent.", "Hi")
    paused = host.chat("Helper", "Go")
    done = reply_of(
        host.personas.decide(paused.conversation_id, paused.approvals[0].id, approved=True, by="a")
    )
    later = host.chat("Helper", "Hello", conversation=done.conversation_id)
    assert [reply.usage.input_tokens for reply in (paused, done, later)] == [33, 44, 11]


def test_a_run_that_fails_later_and_a_prompt_hook_still_count(host, model):
    model.will("a", "b", "Hi")
    assert run_body(host, "llm.generate('a'); throw 1").usage.input_tokens == 11
    store_body(host, "hooked", "return 1", "function customContext() { return llm.generate('a') }")
    assert host.chat(store_persona(host, tools=["hooked"]).spec.name, "Hi").usage.input_tokens == 22
    assert report(host).total.requests == 3


def test_a_retry_is_one_request_and_a_refusal_takes_no_tokens(host, model):
    model.will(Reply("Busy", 429, {"Retry-After": "0"}), "a", Reply("No", 401))
    run_body(host, "llm.generate('a'); llm.generate('b')")
    total = report(host).total
    assert (total.requests, total.failed, total.input_tokens, total.estimated) == (2, 1, 11, 0)


@pytest.mark.parametrize("reads_to_the_end", [False, True])
def test_tokens_that_the_server_does_not_report_are_estimated(host, model, reads_to_the_end):
    model.will(sse([chunk(content="one two three"), chunk("stop")]))
    answer = host.services.models.ask(host.services.models.get(), PROMPT, streaming=True)
    next(event for event in answer if isinstance(event, TextDelta))
    list(answer) if reads_to_the_end else answer.close()
    total = report(host).total
    assert (total.requests, total.estimated, total.input_tokens, total.output_tokens) == (1, 1, 151, 3)


@pytest.mark.parametrize("count", [-(10**6), 10**30])
def test_absurd_counts_give_no_budget_back_and_break_nothing(host, model, count):
    model.will(Reply(model.whole("Hi", []) | {"usage": {"prompt_tokens": count, "completion_tokens": 7}}))
    run_body(host, GENERATE)
    assert 0 <= report(host).total.input_tokens <= 10**8


def test_cached_tokens_are_counted_and_priced_apart(host):
    with AnthropicServer() as server:
        server.add_to(host.services, input_price=1000, output_price=2000, cached_input_price=100)
        usage = {"input_tokens": 10, "cache_read_input_tokens": 1000, "output_tokens": 5}
        server.will(Reply(server.whole("Hi", []) | {"usage": usage}))
        assert run_body(host, GENERATE).usage.cost == 0.01 + 0.1 + 0.01
    assert (report(host).total.input_tokens, report(host).total.cached_tokens) == (1010, 1000)


def test_the_cost_that_openrouter_states_is_taken(host):
    with OpenRouterServer() as server:
        server.add_to(host.services)
        whole = server.whole("Hi", [], "")
        server.will(Reply(whole | {"usage": whole["usage"] | {"cost": 0.125}}))
        assert run_body(host, GENERATE).usage.cost == 0.125


@pytest.mark.parametrize(
    ("provider", "model_id", "base_url", "cost"),
    [
        ("openai", "gpt-4.1", None, 1.0),
        ("azure", "gpt-4.1", "https://example.openai.azure.com", 1.0),
        ("anthropic", "claude-sonnet-4-5", None, 1.8),
        ("openai", "gemini-2.5-flash", "https://generativelanguage.googleapis.com/v1beta/openai", 0.28),
        ("openai", "no-such-model", None, None),
        ("openai", "gpt-4.1", "http://localhost:8080/v1", None),
        ("ollama", "deepseek-r1", None, None),
    ],
)
def test_the_list_prices_only_what_a_known_provider_serves(provider, model_id, base_url, cost):
    model = ModelSpec(name="a", provider=provider, model_id=model_id, base_url=base_url)
    assert cost_of(model, Tokens(100_000, 100_000)) == pytest.approx(cost)


def test_half_a_price_is_refused():
    with pytest.raises(ValueError, match="both input_price and output_price"):
        ModelSpec(name="a", provider="openai", model_id="a", input_price=1)


@pytest.mark.parametrize(
    ("caller", "context", "references"),
    [
        (PYTHON, {}, []),
        (key_caller(), {"username": "Sam", "user_id": 4}, ["user:4", "username:sam"]),
        (Caller.of_forum("user", 4, "Sam"), {"username": "bot"}, ["user:4", "username:sam"]),
        (Caller.of_forum("automation", 1, "Triage"), {"username": "sam"}, []),
        (Caller(kind="account", id="2", name="ada", scopes=Scopes()), {"username": "sam"}, ["account:2"]),
    ],
)
def test_who_counts_as_the_user(caller, context, references):
    assert [user.reference for user in Meter(caller, Context(**context)).users] == references


@given(st.text(st.characters(), min_size=1, max_size=5000))
def test_any_username_fits_a_key(username):
    (user,) = Meter(key_caller(), Context.model_construct(username=username)).users
    assert len(user.reference.encode()) < 1000 and "\0" not in user.reference


def test_usage_follows_a_rename_and_outlives_a_deletion(host, model):
    model.will("a", "b")
    stored = store_persona(host, "Zed")
    host.chat("Zed", "Hi")
    host.personas.store.update(stored.id, lambda spec: spec.changed(name="Abe"), author="test")
    assert requests_by(host, "persona") == {"Abe": 1}
    host.chat("Abe", "Hi")
    host.personas.store.delete("Abe")
    assert requests_by(host, "persona") == {"Abe": 2}


@pytest.mark.slow
def test_usage_is_kept_for_400_days(host, model):
    model.will("a")
    run_body(host, GENERATE)
    host.services.jobs.start(Handler("idle", print))
    for days, left in ((400, 1), (401, 0)):
        Housekeeping(host).delete_old_records(now() + timedelta(days=days), lambda: None)
        assert report(host).total.requests == left


def test_a_request_with_no_time_left_is_not_sent_and_takes_no_tokens(host, model):
    with pytest.raises(ModelError, match="did not answer in time"):
        host.services.models.complete(host.services.models.get(), PROMPT, seconds=0)
    assert (report(host).total.failed, report(host).total.input_tokens, model.requests) == (1, 0, [])
