import pytest

from tests.support.api import COUNT, ok, refusal
from tests.support.scripts import spec_of, store


def draft(script):
    return {"spec": spec_of(script).model_dump(mode="json")}


@pytest.fixture
def fetching(host, web_server):
    """The script of a stored tool that asks a server for a price."""
    script = f"function invoke() {{ return http.get('{web_server.on('/price', '7')}').body }}"
    store(host, script)
    return script


def test_a_draft_runs_unsaved_with_its_writes_simulated(host, admin):
    store(host, COUNT)
    asked = {"tool_name": "probe", **draft(COUNT.replace("return n", "return -n"))}
    runs = [ok(admin.post("/test-runs", json=asked | {"real_writes": real})) for real in (False, True, False)]
    assert [run["output"] for run in runs] == [-1, -1, -2]
    assert (runs[0]["version"], runs[0]["source"]) == (None, "bench") and runs[0]["usage"]["heap_bytes"]
    assert host.tools.get("probe").spec.script == COUNT
    assert refusal(admin.post("/test-runs")) == (422, "invalid")


def test_any_entry_point_runs_in_any_context(admin):
    script = "function customSystemMessage() { return context.username }"
    asked = draft(script) | {"entry": "customSystemMessage", "context": {"username": "sam"}}
    assert ok(admin.post("/test-runs", json=asked))["output"] == "sam"


def test_runs_are_found_traced_counted_and_replayed(host, admin, web_server, fetching):
    run_id = ok(admin.post("/tools/probe/run"))["id"]
    wanted = {"tool_id": host.tools.get("probe").id, "source": "rest", "since": "2020-01-01T00:00:00Z"}
    assert [run["id"] for run in ok(admin.get("/runs", params=wanted))["items"]] == [run_id]
    assert ok(admin.get("/runs?outcome=error"))["items"] == []
    assert ok(admin.get(f"/runs/{run_id}"))["recording"]["calls"][0]["result"]["body"] == "7"
    assert ok(admin.get("/statistics?tool_name=probe"))["total"]["runs"] == 1

    assert ok(admin.post(f"/runs/{run_id}/replay"))["matches"] is True
    changed = ok(admin.post(f"/runs/{run_id}/replay", json=draft(fetching.replace(".body", ".body * 2"))))
    assert (changed["matches"], changed["run"]["output"], len(web_server.requests)) == (False, 14, 1)


def test_a_saved_test_runs_on_every_save_until_its_new_result_is_accepted(admin, fetching):
    run_id = ok(admin.post("/test-runs", json={"tool_name": "probe"}))["id"]
    test = ok(admin.post("/tools/probe/tests", json={"run_id": run_id, "name": "Seven"}), 201)
    path = f"/tools/probe/tests/{test['id']}"
    assert ok(admin.get("/tools/probe/tests"))["items"] == [test]

    suite = ok(admin.put("/tools/probe", json=draft(fetching.replace(".body", ".body * 2"))))["tests"]
    assert suite["failed"] == 1 and "14" in suite["verdicts"][0]["differences"][0]["diff"]
    assert ok(admin.post("/tools/probe/tests/run", json=draft(fetching)))["passed"] == 1
    ok(admin.post(f"{path}/accept"))
    assert ok(admin.get(path))["expected"]["output"] == 14
    assert ok(admin.post("/tools/probe/tests/run"))["passed"] == 1
    ok(admin.delete(path), 204)
    assert refusal(admin.get(path)) == (404, "not_found")
