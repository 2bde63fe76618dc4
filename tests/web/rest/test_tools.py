import json

from tests.support.api import ECHO, ok, refusal
from tests.support.personas import store_persona
from tests.support.scripts import store

SPEC = {"name": "Echo", "tool_name": "echo", "description": "Echoes.", "summary": "Echo", "script": ECHO}


def audited(admin):
    return [(entry["action"], entry["subject"]) for entry in ok(admin.get("/logs/audit"))["items"]][::-1]


def test_a_tool_is_created_edited_restored_disabled_and_deleted(admin):
    spec = ok(admin.post("/tools", json=SPEC), 201)["spec"]
    edit = {"spec": spec | {"script": "function invoke() { return 2 }"}, "base_version": 1}
    assert ok(admin.put("/tools/echo", json=edit))["version"] == 2
    assert ok(admin.post("/tools/echo/run"))["output"] == 2
    assert ok(admin.get("/tools/echo/schema"))["input_schema"] == {"type": "object", "properties": {}}
    assert ok(admin.get("/tools/echo/versions/1"))["spec"] == spec
    assert ok(admin.post("/tools/echo/versions/1/restore"))["spec"] == spec
    versions = ok(admin.get("/tools/echo/versions"))["items"]
    assert [(each["number"], each["author"]) for each in versions] == [
        (n, admin.key.actor) for n in (3, 2, 1)
    ]
    assert ok(admin.patch("/tools/echo", json={"enabled": False}))["enabled"] is False
    ok(admin.delete("/tools/echo"), 204)
    assert refusal(admin.get("/tools/echo")) == (404, "not_found")
    assert audited(admin) == [
        (f"tool.{verb}", "echo") for verb in ("create", "save", "restore", "disable", "delete")
    ]


def test_a_refused_save_changes_and_logs_nothing(host, admin):
    store(host, ECHO, "echo")
    assert refusal(admin.post("/tools", json=SPEC)) == (409, "conflict")
    assert refusal(admin.put("/tools/echo", json={"spec": SPEC, "base_version": 7})) == (409, "conflict")
    assert refusal(admin.put("/tools/echo", json={"spec": SPEC | {"script": "({"}})) == (422, "syntax")
    assert (host.tools.get("echo").version, audited(admin)) == (1, [])


def test_lists_are_paged_and_searched(host, admin):
    for name in ("a_one", "b_two", "c_one"):
        store(host, ECHO, name)
    first = ok(admin.get("/tools", params={"limit": 2}))
    second = ok(admin.get("/tools", params={"limit": 2, "after": first["next"]}))
    assert [tool["tool_name"] for tool in first["items"] + second["items"]] == ["a_one", "b_two", "c_one"]
    assert second["next"] is None
    assert len(ok(admin.get("/tools?search=one"))["items"]) == 2
    assert refusal(admin.get("/tools?limit=0")) == refusal(admin.get("/tools?serch=x")) == (422, "invalid")


def test_a_preset_becomes_a_tool_that_runs(admin):
    preset = ok(admin.get("/presets"))["items"][0]
    name = ok(admin.post("/tools", json=preset["spec"]), 201)["spec"]["tool_name"]
    assert ok(admin.post(f"/tools/{name}/run", json={"params": preset["sample"]}))["status"] == "ok"


def test_a_secret_is_set_bound_used_and_never_shown(host, admin):
    store(host, "function invoke() { return secrets.get('key').length }", secret_contracts=[{"alias": "key"}])
    answers = [
        admin.put("/secrets/shop/live", json={"value": "hunter2hunter2", "hosts": ["shop.example"]}),
        admin.put("/tools/probe/secrets", json={"secret_bindings": {"key": "shop/live"}}),
        admin.get("/secrets/shop/live"),
        admin.get("/secrets"),
        admin.get("/logs/audit"),
    ]
    assert not any("hunter2" in json.dumps(ok(answer)) for answer in answers)
    assert answers[1].json()["secret_bindings"] == {"key": "shop/live"}
    assert ok(admin.post("/tools/probe/run"))["output"] == 14
    assert refusal(admin.delete("/secrets/shop/live")) == (409, "conflict")
    ok(admin.put("/tools/probe/secrets", json={"secret_bindings": {}}))
    ok(admin.delete("/secrets/shop/live"), 204)


def test_an_import_that_breaks_a_test_needs_allow_failures(host, admin):
    tool = store(host, "function invoke() { return 1 }")
    host.tests.keep(tool.id, host.run("probe"), author="ada")
    changed = admin.get("/tools/probe/export").text.replace("return 1", "return 2")
    assert refusal(admin.post("/import?force=true", content=changed)) == (409, "breaks_tools")
    assert host.run("probe").output == 1
    (item,) = ok(admin.post("/import?force=true&allow_failures=true", content=changed))["items"]
    assert (len(item["broken"]), host.run("probe").output) == (1, 2)


def test_an_export_imports_again_as_users_save_it(host, admin):
    store(host, ECHO)
    store_persona(host, tools=["probe"])
    tool, persona = admin.get("/tools/probe/export").text, admin.get("/personas/Helper/export").text
    host.personas.store.delete("Helper")
    host.tools.delete(host.tools.get("probe").id)

    assert ok(admin.post("/import?preview=true", content=tool))["items"][0]["outcome"] == "created"
    assert ok(admin.get("/tools"))["items"] == []
    ok(admin.post("/import?grant=forum_admin&grant=edit_personas", content=tool.encode("utf-8-sig")))
    assert host.tools.get("probe").spec.grants == ("edit_personas", "forum_admin")
    report = ok(admin.post("/import", content=persona))
    assert [item["outcome"] for item in report["items"]] == ["unchanged", "created"]
    assert audited(admin) == [("tool.import", "probe"), ("persona.import", "Helper")]

    changed = tool.replace("return params", "return 1")
    assert refusal(admin.post("/import", content=changed)) == (409, "conflict")
    assert ok(admin.post("/import?force=true", content=changed))["items"][0]["version"] == 2
