"""Requests that no script or turn makes itself: those of a Python tool's own code, and embeddings."""

import pytest

from tests.support.embeddings import attach, embeddings, use_endpoint
from tests.support.model_servers import call
from tests.support.personas import store_body, store_persona
from toolhost import tool
from toolhost.accounts.keys import KeySpec
from toolhost.models.usage.budgets import BudgetSpec
from toolhost.models.usage.report import UsageQuery
from toolhost.personas.options import ChatOptions
from toolhost.tools.run import RunOptions


@pytest.fixture
def shop(host):
    return host.services.keys.create(KeySpec(name="Shop")).caller


def lines(host, by):
    report = host.services.usage.report(UsageQuery(by=by))
    return {line.name: (line.requests, line.input_tokens) for line in report.lines}


@pytest.mark.parametrize("way", ["run", "chat", "arun", "achat"])
def test_what_a_python_tool_asks_is_paid_by_the_turns_key(host, model, shop, way):
    store_body(host, "write", "return llm.generate('a')")
    store_persona(host)

    @tool
    def ask():
        return getattr(host, way)(*(["write"] if "run" in way else ["Helper", "Inner"]))

    model.will(call("ask"), "Inner answer", "Done", "Later")
    reply = host.personas.chat("Helper", "Go", ChatOptions(tools=[ask], caller=shop))
    assert (reply.usage.input_tokens, reply.tool_executions[0].usage.input_tokens) == (33, 11)
    host.run("write")
    assert lines(host, "key") == {"Shop": (3, 33), None: (1, 11)}


def test_embeddings_are_counted_and_a_spent_budget_refuses_a_search_but_not_indexing(host, model, shop):
    index, finder = host.services.index, store_body(host, "find", "return index.search('refund')")
    use_endpoint(index, model, lambda request: embeddings(request) | {"usage": {"prompt_tokens": 5}})
    attach(index, finder.id, "one.txt", "A refund takes five days.")
    assert host.runner.run(finder, {}, RunOptions(caller=shop)).usage.input_tokens == 5
    assert (lines(host, "model"), lines(host, "key")["Shop"]) == ({"words": (3, 15)}, (1, 5))

    host.services.budgets.add(BudgetSpec(scope="site", tokens=15))
    assert (host.run("find").error.kind, len(model.requests)) == ("budget", 3)
    assert attach(index, finder.id, "two.txt", "A kitten.").state == "ready"
