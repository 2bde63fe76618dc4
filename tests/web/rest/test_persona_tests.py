import json

from tests.support.api import ok, refusal
from tests.support.model_servers import call, model
from tests.support.personas import store_body, store_persona

__all__ = ["model"]


def test_a_conversation_is_kept_edited_run_and_deleted(host, admin, model):
    store_body(host, "stock", "return 42")
    store_persona(host, tools=["stock"])
    model.will(call("stock"), "We have 42.")
    host.chat("Helper", "Stock?", conversation="c")
    kept = admin.post("/conversations/c/tests")
    case, url = ok(kept, 201)["case"], f"/personas/Helper/tests/{kept.json()['id']}"
    assert case["must_contain"] == ["42"]

    seen = {"If-Match": kept.headers["ETag"]}
    ok(admin.put(url, json=case | {"pass_rate": 0.5}, headers=seen))
    assert refusal(admin.put(url, json=case, headers=seen))[0] == 412
    assert refusal(admin.post("/personas/Helper/tests", json=case))[0] == 409

    model.will(call("stock"), "42", "No idea")
    report = ok(admin.post("/personas/Helper/tests/run", json={"times": 2, "at_once": 1}))
    assert (report["passed"], report["variants"][0]["pass_rate"]) == (True, 0.5)
    model.will("No idea")
    events = admin.post("/personas/Helper/tests/run", json={"times": 1, "stream": True}).text.split("\n\n")
    assert [json.loads(one[6:])["trials_left"] for one in events if one.startswith("data: ")] == [1, 0]
    assert refusal(admin.post("/personas/Helper/tests/run", json={"only": ["Other"]}))[0] == 404

    assert admin.delete(url).status_code == 204
    assert ok(admin.get("/personas/Helper/tests"))["items"] == []
    logged = [one for one in host.services.audit_log.list().items if one.action.startswith("persona_test")]
    assert [one.action.partition(".")[2] for one in logged] == ["delete", "run", "run", "save", "create"]
    assert "Stock?" not in str(logged)
