"""A scripted request takes 18 tokens."""

from datetime import timedelta

import pytest

from tests.support.community import built_in
from tests.support.model_servers import call
from tests.support.personas import store_body, store_persona
from tests.support.scripts import key_caller, run_body
from toolhost.accounts.keys import KeySpec
from toolhost.db.base import now
from toolhost.errors import ConflictError, InvalidError, NotFoundError
from toolhost.models.usage import ledger
from toolhost.models.usage.budgets import BudgetLimits, BudgetSpec
from toolhost.models.usage.report import UsageQuery
from toolhost.personas.chats import reply_of
from toolhost.personas.events import TurnError

__all__ = ["built_in"]


def budget(host, scope, subject=None, **limits):
    return host.services.budgets.add(BudgetSpec(scope=scope, subject=subject, **limits))


def generate(host, key=1, **context):
    """The kind of the run's error, if it has one."""
    run = run_body(host, "llm.generate('a')", context=context, options={"caller": key_caller(key)})
    return run.error and run.error.kind


def test_a_loop_in_one_run_stops_at_its_keys_budget_and_other_keys_go_on(host, model):
    key = host.services.keys.create(KeySpec(name="shop"))
    budget(host, "key", "Shop", tokens=40)
    model.will(*"abcd")
    run = run_body(host, "for (;;) llm.generate('a')", options={"caller": key.caller})
    assert (run.error.kind, run.usage.input_tokens, len(model.requests)) == ("budget", 33, 3)
    assert "The key shop's daily budget for models is spent" in run.error.message
    assert generate(host, key=key.id + 1) is None
    assert host.services.usage.report(UsageQuery()).total.requests == 4


def test_a_budget_in_dollars_holds_and_starts_again_the_next_day(host, model, monkeypatch):
    host.services.models.remove("scripted")
    model.add_to(host.services, input_price=10_000, output_price=10_000)
    made = budget(host, "site", cost=0.36, tokens=10**6)
    model.will(*"abc")
    assert [generate(host) for _ in range(3)] == [None, None, "budget"]
    spent = host.services.budgets.get(made.id)
    assert (spent.is_spent, spent.cost_today, spent.tokens_today) == (True, 0.36, 36)
    monkeypatch.setattr(ledger, "now", lambda: now() + timedelta(days=1))
    assert generate(host) is None


def test_what_was_spent_before_a_budget_was_set_counts(host, model):
    model.will("a")
    generate(host)
    budget(host, "site", tokens=18)
    assert generate(host) == "budget"


def test_each_user_has_the_common_budget_unless_they_have_their_own(host, model):
    budget(host, "user", tokens=1)
    budget(host, "user", "@Ada", tokens=20)
    budget(host, "user", "user:9", tokens=0)
    model.will(*"abcdef")
    assert [generate(host, username=name) for name in ("sam", "SAM", "kim")] == [None, "budget", None]
    assert [generate(host, username="ada", user_id=2) for _ in range(3)] == [None, None, "budget"]
    assert (generate(host, username="renamed", user_id=9), generate(host)) == ("budget", None)


def test_a_turn_that_is_refused_goes_on_once_the_budget_is_raised(host, model):
    store_body(host, "clock", "return 'Noon'")
    store_persona(host, tools=["clock"])
    made = budget(host, "persona", "helper", tokens=10)
    model.will(call("clock"), "Noon.")
    with pytest.raises(TurnError, match="The persona Helper's daily budget") as refused:
        host.chat("Helper", "Time?")
    assert (refused.value.code, len(model.requests)) == ("budget", 1)
    host.services.budgets.update(made.id, BudgetLimits(tokens=100))
    assert reply_of(host.personas.resume(refused.value.reply.conversation_id)).text == "Noon."


def test_a_persona_cannot_pass_its_budget_by_calling_on_another(host, model, built_in):
    store_body(host, "delegate", "return discourse.getAgent('Inner').respondTo({})")
    store_persona(host, "Inner", allowed_groups=["everyone"])
    store_persona(host, "Outer", tools=["delegate"], allowed_groups=["everyone"])
    budget(host, "persona", "Outer", tokens=10)
    model.will(call("delegate"), "Too late.")
    with pytest.raises(TurnError) as refused:
        host.chat("Outer", "Go", context={"username": "alice", "post_id": built_in.public.id})
    assert (refused.value.reply.tool_executions[0].error.kind, len(model.requests)) == ("budget", 1)


def test_a_budget_follows_its_persona_and_goes_with_it(host):
    stored = store_persona(host)
    budget(host, "persona", "Helper", tokens=1)
    host.personas.store.update(stored.id, lambda spec: spec.changed(name="Guide"), author="test")
    assert [one.label for one in host.services.budgets.list()] == ["the persona Guide"]
    host.personas.store.delete("Guide")
    assert host.services.budgets.list() == []


def test_mistakes_are_named(host):
    for _ in range(2):
        host.services.keys.create(KeySpec(name="twin"))
    budget(host, "site", tokens=1)
    for error, words, scope, subject in [
        (ConflictError, "already a budget for the site", "site", None),
        (InvalidError, "names nobody", "site", "a"),
        (NotFoundError, "No persona is named 'Nobody'", "persona", "Nobody"),
        (InvalidError, "ids: 1, 2", "key", "twin"),
    ]:
        with pytest.raises(error, match=words):
            budget(host, scope, subject, tokens=1)
    for limits in ({}, {"cost": float("nan")}, {"tokens": -1}):
        with pytest.raises(ValueError, match=r"tokens|cost"):
            budget(host, "user", **limits)
