"""A scripted request takes 18 tokens, and may take 8,192 more for all that the ledger knows."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import timedelta
from threading import Event

import pytest
from sqlalchemy import func, select

from tests.support.personas import store_persona
from tests.support.waiting import wait_until
from toolhost import Toolhost
from toolhost.db.base import now
from toolhost.db.usage import BudgetHoldRow
from toolhost.errors import BudgetError
from toolhost.models.messages import Message, Prompt
from toolhost.models.usage import ledger
from toolhost.models.usage.budgets import BudgetSpec
from toolhost.models.usage.meter import Meter, Party


@pytest.fixture(autouse=True)
def quick_looks(monkeypatch):
    monkeypatch.setattr("toolhost.models.answer.WAITING_SECONDS", 0.05)


def budget(host, **limits):
    host.services.budgets.add(BudgetSpec(scope="site", **limits))


def ask(host):
    models = host.services.models
    return models.ask(models.get("scripted"), Prompt([Message(role="user", content="a")]), streaming=False)


def enter_and_die(host, meter=None):
    model = host.services.models.get("scripted")
    ledger.Ledger(host.services.database).enter(model, meter or Meter(), 1, answer=ledger.Room(8192, 600))


def holds(host):
    with host.services.database.read() as session:
        return session.scalar(select(func.count()).select_from(BudgetHoldRow))


@pytest.mark.parametrize("limit", [{"tokens": 30}, {"cost": 0.3}])
def test_requests_at_once_on_two_nodes_pass_a_budget_by_only_one(host, model, limit):
    host.services.models.remove("scripted")
    model.add_to(host.services, input_price=10_000, output_price=10_000)
    budget(host, **limit)
    released, checked = Event(), []
    model.will(*[lambda _body: released.wait(60) and "a"] * 6)

    def outcome(node):
        with closing(ask(node)) as answer:
            checked.append(next(answer))
            try:
                return list(answer)[-1].finish
            except BudgetError as error:
                return str(error).partition(".")[0]

    with Toolhost() as other, ThreadPoolExecutor(6) as threads:
        outcomes = threads.map(outcome, (host, other) * 3)
        try:
            wait_until(lambda: len(checked) == 6)
        finally:
            released.set()
        assert sorted(outcomes) == ["This site's daily budget for models is spent"] * 4 + ["stop"] * 2
    assert (host.services.budgets.list()[0].tokens_today, holds(host)) == (2 * 18, 0)


def test_requests_that_fit_do_not_wait_for_each_other(host, model):
    budget(host, tokens=9000)
    enter_and_die(host)
    model.will("a")
    assert list(ask(host))[-1].finish == "stop"


def test_nothing_is_held_where_there_is_no_budget(host, model):
    enter_and_die(host)
    assert holds(host) == 0


def test_a_request_that_waits_can_be_cancelled(host, model):
    budget(host, tokens=100)
    enter_and_die(host)
    next(answer := ask(host))
    answer.cancel()
    assert (list(answer)[-1].finish, model.requests) == ("cancelled", [])


def test_what_a_dead_node_held_is_free_at_its_requests_deadline(host, model, monkeypatch):
    monkeypatch.setattr("toolhost.models.service.BUDGET_WAIT_SECONDS", 0)
    budget(host, tokens=100)
    enter_and_die(host)
    with pytest.raises(BudgetError, match="held for answers that are under way"):
        list(ask(host))
    monkeypatch.setattr(ledger, "now", lambda: now() + timedelta(seconds=601))
    model.will("a")
    assert (list(ask(host))[-1].finish, holds(host)) == ("stop", 0)


def test_a_persona_that_called_on_itself_holds_its_budget_once(host, model):
    stored = store_persona(host)
    host.services.budgets.add(BudgetSpec(scope="persona", tokens=100))
    party = Party.of(stored.id, "Helper")
    enter_and_die(host, Meter().nested(persona=party).nested(persona=party))
    assert holds(host) == 1
