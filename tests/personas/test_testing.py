import json
from threading import Event

import pytest
from sqlalchemy import text

from tests.support.model_servers import call
from tests.support.personas import store_body, store_persona
from tests.support.web_server import Reply
from toolhost.accounts.caller import CLI
from toolhost.admin import budgets, persona_tests
from toolhost.errors import InvalidError, OutdatedError
from toolhost.models.usage.budgets import BudgetSpec
from toolhost.personas.chats import reply_of
from toolhost.personas.events import TurnError
from toolhost.personas.testing.case import CallPattern, Case
from toolhost.personas.testing.comparison import TrialOptions, finished

ID = [{"name": "id", "type": "integer", "required": True}]
COUNTED = "storage.set('runs', (storage.get('runs') ?? 0) + 1);"
HOOKS = "function customSystemMessage() { return 'Be kind.' } function customContext() { return 'Gold.' }"


@pytest.fixture
def shop(host, model):
    body = f"{COUNTED} return {{ id: params.id, state: 'shipped', carrier: 'DHL' }}"
    store_body(host, "order", body, HOOKS, parameters=ID, tags=["shop"])
    store_body(
        host, "refund", f"{COUNTED} return 'done'", parameters=ID, requires_approval=True, tags=["shop"]
    )
    return store_persona(host, tools=["order", "refund"])


def kept(host, model, *answers, question="Where is order 17?", **more):
    model.will(*answers)
    reply = host.chat("Helper", question, **more)
    return persona_tests.keep(host, CLI, reply.conversation_id)


def run(host, times=1, **options):
    options = TrialOptions(times=times, **{"at_once": 1, **options})
    return finished(persona_tests.run(host, CLI, "Helper", options))


def trial(host, model, *answers):
    model.will(*answers)
    return run(host).cases[0].scores[0].trials[0]


def written(host, persona, **fields):
    case = Case.model_validate({"name": "Case", "messages": [{"text": "Hi"}], **fields})
    return persona_tests.save(host, CLI, persona.id, case)


def rows(host, *tables):
    with host.services.database.connect() as connection:
        return [connection.execute(text(f"SELECT * FROM {table}")).all() for table in tables]


def change(host, **fields):
    host.personas.store.update("Helper", lambda spec: spec.changed(**fields), author="test")


def test_a_kept_conversation_expects_what_happened(host, model, shop):
    case = kept(host, model, call("order", id="x"), call("order", id=17), "Order 17 has Shipped.").case
    assert (case.name, case.from_production) == ("Where is order 17?", True)
    assert case.must_call == (CallPattern(tool="order", arguments={"id": 17}),)
    assert (case.must_not_call, case.must_contain) == ((CallPattern(tool="refund"),), ("shipped",))


def test_the_model_is_sent_what_it_was_then_and_nothing_is_left(host, model, shop):
    change(host, system_prompt="Help {username} on {date}.", allowed_groups=["everyone"])
    model.will(call("order", id=3), "It shipped.")
    host.chat("Helper", "And 3?", conversation="c", context={"username": "sam"})
    kept(host, model, call("order", id=17), "It has shipped.", conversation="c", context={"username": "sam"})
    tables = "conversations", "runs", "storage_entries"
    before, sent = rows(host, *tables), (model.system(), model.said(), model.results())

    assert trial(host, model, call("order", id="17"), "SHIPPED").passed
    assert (model.system(), model.said(), model.results()) == sent
    assert "Be kind." in sent[0]
    assert "Gold." in json.dumps(sent[1])
    assert rows(host, *tables) == before


def test_each_kind_of_failure_is_named(host, model, shop):
    kept(host, model, call("order", id=17), "It has shipped.")
    result = trial(host, model, call("order", id=71), call("refund", id=17))
    assert result.failures == [
        'It did not call order({"id": 17}). It called order({"id": 71}).',
        'It called refund({"id": 17}), which it must not.',
        'The answer lacks "shipped".',
    ]
    assert result.notes == ['order({"id": 71}) got a reply recorded for other arguments.']


def test_a_call_with_no_reply_fails_and_does_not_run(host, model, shop):
    written(host, shop, must_not_contain=["sorry"])
    result = trial(host, model, call("order", id=1), "Sorry")
    assert result.failures == [
        'It called order({"id": 1}), for which the case has no reply.',
        'The answer has "sorry".',
    ]
    assert rows(host, "storage_entries") == [[]]


def test_a_call_that_needs_approval_ends_the_trial_or_gets_its_reply(host, model, shop):
    waiting = kept(host, model, call("refund", id=17), conversation="c")
    assert [(one.tool, one.reply) for one in trial(host, model, call("refund", id=17)).calls] == [
        ("refund", "waiting")
    ]
    assert trial(host, model, call("refund", id=17)).passed
    assert not trial(host, model, call("refund", id=18)).passed
    persona_tests.delete(host, CLI, shop.id, waiting.id)

    model.will("That is done.")
    use = host.personas.conversations.get("c").entries[-1].tool_uses[0]
    reply_of(host.personas.decide("c", use.id, approved=True, by="ada"))
    persona_tests.keep(host, CLI, "c")
    before = rows(host, "storage_entries")
    assert trial(host, model, call("refund", id=17), "Done").passed
    assert (model.results(), rows(host, "storage_entries")) == (["done"], before)


def test_a_case_holds_across_the_tool_modes(host, model, shop):
    change(host, tools=[], tool_tags=["shop"], tool_mode="code")
    code = call("run_code", code="return (await tools.order({ id: 17 })).state")
    case = kept(host, model, call("search_tools", query="order"), code, "shipped").case
    assert case.must_call == (CallPattern(tool="order", arguments={"id": 17}),)
    before = rows(host, "runs", "storage_entries")

    other = call("run_code", code="const { carrier } = await tools.order({ id: 10 + 7 }); return carrier")
    assert trial(host, model, other, "shipped").passed
    assert model.results() == ['{"result":"DHL"}']
    change(host, tool_mode="search")
    assert trial(host, model, call("search_tools", query="order"), call("order", id=17), "shipped").passed
    assert "order" in model.offered()
    assert rows(host, "runs", "storage_entries") == before


def test_versions_and_models_stand_side_by_side_and_are_paid_for(host, model, shop):
    model.add_to(host.services, "other", input_price=1000, output_price=0)
    written(host, shop, must_contain=["yes"], pass_rate=0.5, context={"username": "sam"})
    change(host, system_prompt="Refuse.")
    model.will(*[lambda body: "No" if "Refuse." in json.dumps(body) else "Yes"] * 6)
    report = run(host, 3, variants=[{"version": 1}, {"model": "other"}], at_once=4)
    assert [(one.label, one.model, one.pass_rate) for one in report.variants] == [
        ("version 1", "scripted", 1),
        ("version 2", "other", 0),
    ]
    usage = report.variants[1].usage
    assert usage.cost == pytest.approx(usage.input_tokens / 1000)
    assert usage.input_tokens > 0
    assert not report.passed
    assert "Helper" in str(rows(host, "model_usage"))
    assert "sam" not in str(rows(host, "model_usage"))

    model.will("Yes", "No")
    assert run(host, 2).passed


def test_closing_the_reports_asks_no_more(host, model, shop):
    written(host, shop)
    asked, closed = Event(), Event()
    model.will(lambda _body: (asked.set(), closed.wait(20), "Hi")[-1])
    reports = persona_tests.run(host, CLI, "Helper", TrialOptions(times=5, at_once=1))
    next(reports)
    asked.wait(20)
    reports.close()
    closed.set()
    assert len(model.requests) == 1


def test_a_case_follows_a_renamed_tool_and_refuses_a_stale_edit(host, model, shop):
    test = kept(host, model, call("order", id=17), "shipped")
    host.tools.update("order", lambda spec: spec.changed(tool_name="track"), author="test")
    assert trial(host, model, call("track", id=17), "shipped").passed
    with pytest.raises(OutdatedError):
        persona_tests.save(
            host, CLI, shop.id, test.case, case_id=test.id, base_version=persona_tests.version(test)
        )


def test_a_conversation_whose_runs_are_gone_is_kept_from_what_the_model_was_told(host, model, shop):
    model.will(call("order", id=17), "shipped", "You are welcome")
    host.chat("Helper", "Order 17?", conversation="c")
    host.chat("Helper", "Thanks", conversation="c")
    with host.services.database.write() as session:
        session.execute(text("DELETE FROM runs"))
    case = persona_tests.keep(host, CLI, "c", turn=1).case
    assert (len(case.messages), case.replies[0].result["state"]) == (1, "shipped")
    assert "has no recording" in trial(host, model, call("order", id=17), "shipped").notes[0]


def test_a_turn_that_failed_is_no_test(host, model, shop):
    model.will(Reply(status=400))
    with pytest.raises(TurnError):
        host.chat("Helper", "Hi", conversation="c")
    with pytest.raises(InvalidError, match="Only a turn that ended well"):
        persona_tests.keep(host, CLI, "c")


@pytest.mark.parametrize(
    ("wanted", "given", "fits"),
    [
        ({"city": "new  york"}, {"city": "New York", "days": 2}, True),
        ({"q": {"$contains": "refund"}}, {"q": "Our Refund policy"}, True),
        ({"q": {"$contains": "refund"}}, {}, False),
        ({"all": True}, {"all": 1}, False),
        ({"ids": [1, 2]}, {"ids": [1, 2, 3]}, False),
        ({"to": None}, {}, True),
    ],
)
def test_arguments_are_matched_as_far_as_they_are_named(wanted, given, fits):
    assert CallPattern(tool="a", arguments=wanted).fits("a", given) is fits


def test_a_spent_budget_stops_the_trials(host, model, shop):
    written(host, shop)
    budgets.create(host, CLI, BudgetSpec(scope="persona", subject="Helper", tokens=1))
    model.will("Hi", "Hi", "Hi")
    last = run(host, 3).cases[0].scores[0].trials[-1]
    assert "budget" in last.failures[0]
    assert len(model.requests) <= 1
