import pytest

from tests.support.api import ok, refusal
from tests.support.browser import PASSWORD
from tests.support.embeddings import use_endpoint
from tests.support.scripts import store

DAILY = {"name": "Daily", "tool_name": "probe", "trigger": "schedule", "cron": "0 9 * * *"}
MODEL = {"name": "small", "provider": "openai", "model_id": "gpt"}


@pytest.fixture
def edits(host, admin, web_server):
    """What to read, how to save it, and two edits."""
    store(host, "function invoke() {}", secret_contracts=[{"alias": "key"}])
    host.services.admins.create("ada", PASSWORD)
    host.services.admins.create("ben", PASSWORD)
    host.services.vault.set("shop", "sk-some-value")
    use_endpoint(host.services.index, web_server)
    ok(admin.post("/models", json=MODEL), 201)
    automation = ok(admin.post("/automations", json=DAILY), 201)["id"]
    key = ok(admin.post("/keys", json={"name": "Shop"}), 201)["id"]
    embeddings = ok(admin.get("/embedding-model"))
    return [
        (f"/automations/{automation}", "PUT", "", DAILY | {"enabled": False}, DAILY),
        (f"/keys/{key}", "PUT", "", {"name": "Shop", "scopes": {"tools": []}}, {"name": "Till"}),
        ("/secrets/shop", "PUT", "", {"value": "sk-other-value"}, {"hosts": ["example.com"]}),
        ("/tools/probe/secrets", "PUT", "", {"secret_bindings": {"key": "shop"}}, {"secret_bindings": {}}),
        ("/models/small", "PUT", "", MODEL | {"model_id": "other"}, MODEL),
        ("/embedding-model", "PUT", "", embeddings | {"name": "other"}, embeddings),
        ("/site", "PATCH", "", {"title": "One"}, {"title": "Two"}),
        ("/admins/ben", "PUT", "/role", {"role": "read_only"}, {"role": "admin"}),
    ]


def test_if_match_refuses_a_save_over_a_change_that_it_did_not_see(admin, edits):
    for path, method, more, theirs, ours in edits:
        stale = {"If-Match": admin.get(path).headers["ETag"]}
        assert admin.request(method, path + more, json=theirs).is_success, path
        stored = admin.get(path)
        assert refusal(admin.request(method, path + more, json=ours, headers=stale)) == (412, "conflict"), (
            path
        )
        assert admin.get(path).json() == stored.json()
        fresh = {"If-Match": f"W/{stored.headers['ETag']}"}
        assert admin.request(method, path + more, json=ours, headers=fresh).is_success, path


def test_the_use_of_a_key_is_no_change(admin, client_with):
    user = client_with()
    seen = {"If-Match": admin.get(f"/keys/{user.key.id}").headers["ETag"]}
    user.get("/conversations")
    ok(admin.put(f"/keys/{user.key.id}", json={"name": "Shop"}, headers=seen))
