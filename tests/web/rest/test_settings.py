from tests.support.api import ECHO, ok, refusal
from tests.support.scripts import store


def test_a_key_is_shown_once_and_each_change_counts_from_the_next_request(host, admin):
    store(host, ECHO)
    store(host, ECHO, "other")
    made = ok(admin.post("/keys", json={"name": "shop"}), 201)
    path = f"/keys/{made['id']}"

    def status_of_a_run():
        return admin.post("/tools/probe/run", headers={"Authorization": f"Bearer {made['key']}"}).status_code

    assert (made["last_used_at"], status_of_a_run()) == (None, 200)
    assert ok(admin.get(path))["last_used_at"]
    assert not any(made["key"] in admin.get(each).text for each in (path, "/keys", "/logs/audit"))
    ok(admin.put(path, json={"name": "shop", "scopes": {"tools": ["other"]}}))
    assert status_of_a_run() == 404
    assert ok(admin.delete(path))["state"] == "revoked"
    assert status_of_a_run() == 401


def test_a_model_is_added_tested_made_the_default_and_deleted(admin, model):
    spec = {"name": "local/small", "provider": "openai", "model_id": "small", "base_url": model.base_url}
    assert ok(admin.post("/models", json=spec), 201)["is_default"] is False
    ok(admin.put("/models/local/small", json=spec | {"model_id": "smaller"}))
    assert refusal(admin.put("/models/local/small", json=spec | {"name": "scripted"})) == (422, "invalid")
    model.will_pass_the_test()
    assert ok(admin.post("/models/local/small/test"))["ok"] is True
    assert model.bodies[0]["model"] == "smaller"
    assert ok(admin.post("/models/local/small/default"))["is_default"] is True
    ok(admin.delete("/models/local/small"), 204)
    assert [each["name"] for each in ok(admin.get("/models"))["items"]] == ["scripted"]


def test_a_persona_is_created_edited_restored_and_deleted(host, admin):
    store(host, ECHO)
    fields = {"name": "Sales / EU", "system_prompt": "Sell.", "tools": ["probe", "Time"]}
    spec, path = ok(admin.post("/personas", json=fields), 201)["spec"], "/personas/Sales / EU"
    assert "Time" in [tool["name"] for tool in ok(admin.get("/builtin-tools"))["items"]]
    assert refusal(admin.delete("/tools/probe")) == (409, "conflict")
    ok(admin.put(path, json={"spec": spec | {"system_prompt": "Buy."}, "base_version": 1}))
    assert refusal(admin.post(f"{path}/versions/1/restore", json={"base_version": 1})) == (409, "conflict")
    ok(admin.post(f"{path}/versions/1/restore"))
    assert ok(admin.get(path))["spec"] == ok(admin.get(f"{path}/versions/1"))["spec"] == spec
    assert len(ok(admin.get(f"{path}/versions"))["items"]) == 3
    ok(admin.delete(path), 204)
    assert ok(admin.get("/personas"))["items"] == []


def test_the_site_keeps_what_a_change_leaves_out(admin):
    ok(admin.patch("/site", json={"title": "Shop", "description": "Things"}))
    ok(admin.patch("/site", json={"title": "Store"}))
    site = ok(admin.get("/site"))
    assert (site["title"], site["description"]) == ("Store", "Things")


def test_a_forum_that_does_not_answer_as_one_is_not_connected(host, admin, web_server):
    host.services.vault.set("forum", "0123456789abcdef")
    forum = {"url": web_server.url, "api_key_secret": "forum", "bot_username": "bot"}
    assert refusal(admin.put("/site/forum", json=forum)) == (502, "forum")
    assert ok(admin.get("/site"))["live_forum"] is ok(admin.delete("/site/forum"))["live_forum"] is None


def test_the_error_log_is_listed(host, admin):
    host.services.error_log.record("hook", "probe", "It broke.")
    assert [each["message"] for each in ok(admin.get("/logs/errors"))["items"]] == ["It broke."]


def test_accounts_are_managed_and_the_last_admin_stays(host, admin):
    for username in ("ada", "rita"):
        ok(admin.post("/admins", json={"username": username, "password": "a long password"}), 201)
    ok(admin.put("/admins/rita/role", json={"role": "read_only"}), 204)
    ok(admin.put("/admins/rita/password", json={"password": "another long one"}), 204)
    assert host.services.admins.sign_in("rita", "another long one")
    assert refusal(admin.delete("/admins/ada")) == (409, "conflict")
    ok(admin.delete("/admins/rita"), 204)
    assert [each["username"] for each in ok(admin.get("/admins"))["items"]] == ["ada"]
