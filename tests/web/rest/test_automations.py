from tests.support.api import ECHO, ok, refusal
from tests.support.scripts import store

DIGEST = {"name": "Digest", "tool_name": "probe", "trigger": "schedule", "cron": "0 9 * * 1"}


def test_an_automation_is_made_changed_run_and_deleted(host, admin):
    store(host, ECHO, parameters=[{"name": "days", "type": "integer"}])
    created = ok(admin.post("/automations", json=DIGEST), 201)
    path = f"/automations/{created['id']}"
    assert "T09:00:00" in created["next_run_at"] and created["last_firing"] is None

    ok(admin.put(path, json=DIGEST | {"params": {"days": 7}}))
    assert ok(admin.patch(path, json={"enabled": False}))["next_run_at"] is None
    firing = ok(admin.post(f"{path}/run"))
    assert host.runs.get(firing["run_id"]).output == {"days": 7}
    assert ok(admin.get(f"{path}/firings"))["items"] == [firing]
    assert [one["last_firing"] for one in ok(admin.get("/automations"))["items"]] == [firing]

    ok(admin.delete(path), 204)
    assert refusal(admin.get(path)) == (404, "not_found")
    actions = [entry.action.removeprefix("automation.") for entry in host.services.audit_log.list().items]
    assert actions == ["delete", "run", "disable", "save", "create"]


def test_bad_input_is_refused(host, admin):
    assert refusal(admin.post("/automations", json=DIGEST)) == (404, "not_found")
    store(host, ECHO)
    assert refusal(admin.post("/automations", json=DIGEST | {"cron": "often"})) == (422, "invalid")
    path = f"/automations/{ok(admin.post('/automations', json=DIGEST), 201)['id']}"
    assert refusal(admin.post(f"{path}/run", json={"post_id": 999})) == (404, "not_found")
    assert refusal(admin.get(f"/automations/{2**70}")) == (404, "not_found")
