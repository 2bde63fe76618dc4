import pytest

from tests.support.api import ok, refusal
from tests.support.personas import store_body, store_persona


def test_a_keys_usage_is_reported_and_its_budget_refuses(host, client_with, admin, model):
    client = client_with()
    store_body(host, "ask", "return llm.generate('a')")
    store_persona(host, allowed_groups=["everyone"])
    made = ok(admin.post("/budgets", json={"scope": "key", "subject": str(client.key.id), "tokens": 18}), 201)
    model.will("a")
    assert ok(client.post("/tools/ask/run", json={}))["usage"]["input_tokens"] == 11

    assert client.post("/tools/ask/run", json={}).json()["error"]["kind"] == "budget"
    assert refusal(client.post("/conversations", json={"persona": "Helper", "message": "Hi"})) == (
        429,
        "budget",
    )
    question = {"model": "Helper", "messages": [{"role": "user", "content": "Hi"}]}
    assert refusal(client.post("http://127.0.0.1/v1/chat/completions", json=question)) == (429, "budget")
    assert len(model.requests) == 1

    (line,) = ok(admin.get("/usage", params={"by": "key"}))["lines"]
    assert (line["id"], line["requests"], line["unpriced"]) == (str(client.key.id), 1, 1)
    assert ok(admin.get("/budgets"))["items"] == [made | {"tokens_today": 18, "is_spent": True}]
    assert [refusal(client.get(path))[0] for path in ("/usage", "/budgets")] == [403, 403]


def test_a_budget_is_changed_only_as_it_was_seen_and_each_change_is_logged(host, admin):
    path = f"/budgets/{ok(admin.post('/budgets', json={'scope': 'site', 'cost': 5}), 201)['id']}"
    seen = {"If-Match": admin.get(path).headers["ETag"]}
    assert ok(admin.put(path, json={"cost": 7.5}, headers=seen))["cost"] == 7.5
    assert admin.put(path, json={"cost": 1}, headers=seen).status_code == 412
    ok(admin.delete(path), 204)
    assert refusal(admin.get(path)) == (404, "not_found")
    logged = [(entry.action, entry.subject) for entry in host.services.audit_log.list().items]
    assert logged == [(f"budget.{verb}", "the site") for verb in ("delete", "save", "create")]


@pytest.mark.parametrize("query", ["by=colour", "since=soon", "since=2027-02-01&until=2027-01-01"])
def test_a_bad_query_is_refused(admin, query):
    assert refusal(admin.get(f"/usage?{query}")) == (422, "invalid")
